//! Finds what must not be shown of a configuration, a plan or a state.

use std::collections::BTreeSet;
use std::ops::Range;

use iamgate_syntax::secrets::{in_text, is_google_name, is_login_name, is_reference_name, is_secret_name};
use iamgate_syntax::{FileId, SourceFile};

use crate::ast::{Block, Expr, Form};
use crate::{FileKind, parse, plan};

/// The keys of a plan whose values are only ever addresses and the like.
const SHOWN: [&str; 8] = [
    "address",
    "module_address",
    "mode",
    "type",
    "provider_name",
    "action_reason",
    "format_version",
    "terraform_version",
];

/// The variables that a configuration declares `sensitive`. If it cannot be read, any of them may be.
pub fn sensitive_variables(source: &SourceFile) -> Vec<String> {
    if !(source.contains("variable") && (source.contains("sensitive") || source.contains("ephemeral"))) {
        return Vec::new();
    }
    let Ok(file) = parse::file(FileId(0), source, None) else {
        let headers = source.text.lines().filter_map(|line| line.trim_start().strip_prefix("variable "));
        return headers
            .filter_map(|rest| rest.split(['"', ' ', '{']).find(|name| !name.is_empty()))
            .map(String::from)
            .collect();
    };
    file.nested("variable").filter(|block| is_marked(block)).map(|block| block.label(0).into()).collect()
}

fn is_marked(block: &Block) -> bool {
    let mut marks = ["sensitive", "ephemeral"].into_iter().filter_map(|name| block.get(name));
    marks.any(|mark| !matches!(mark.form, Form::Bool(false)))
}

/// `None` if the file is not Terraform's. `variables` are those that any file declares `sensitive`.
pub fn secrets(source: &SourceFile, variables: &BTreeSet<String>) -> Option<Vec<Range<usize>>> {
    if plan::is_output(&source.text) {
        return Some(values(&source.text));
    }
    let is_variable_file = FileKind::of(&source.path)? == FileKind::Variables;
    let mut search = Search { source, variables, found: Vec::new() };
    match parse::file(FileId(0), source, None) {
        Ok(file) => {
            search.block(&file, is_variable_file);
            search.inputs(&file);
            search.comments();
        }
        Err(_) => search.lines(is_variable_file),
    }
    Some(search.found)
}

fn is_data_name(name: &str) -> bool {
    matches!(name, "data" | "data_wo" | "binary_data" | "string_data" | "stringData")
}

struct Search<'s> {
    source: &'s SourceFile,
    variables: &'s BTreeSet<String>,
    found: Vec<Range<usize>>,
}

impl Search<'_> {
    /// With `sets_variables`, each attribute gives its value to the variable of that name.
    fn block(&mut self, block: &Block, sets_variables: bool) {
        let is_declaration = matches!(block.kind.as_str(), "variable" | "output");
        let label =
            if is_declaration { Some(block.label(0)) } else { block.get("name").and_then(Expr::text) };
        for attribute in &block.attributes {
            let (name, value) = (attribute.name.as_str(), &attribute.value);
            let is_own_value = matches!(name, "default" | "value");
            if block.kind == "set_sensitive"
                || (is_own_value && is_marked(block))
                || (sets_variables && self.variables.contains(name))
            {
                self.all_of(value);
            } else {
                self.field(label.filter(|_| is_own_value).unwrap_or(name), value, false);
            }
        }
        block.blocks.iter().for_each(|nested| self.block(nested, nested.kind == "module"));
    }

    /// A Terragrunt unit gives values to variables too.
    fn inputs(&mut self, file: &Block) {
        let mut secret = Vec::new();
        file.get("inputs").into_iter().for_each(|inputs| {
            inputs.walk(&mut |it| secret.extend(self.variables.iter().filter_map(|name| it.entry(name))))
        });
        secret.into_iter().for_each(|value| self.all_of(value));
    }

    /// `in_secret` tells that a field above this one is named as a secret.
    fn field(&mut self, name: &str, value: &Expr, in_secret: bool) {
        if is_data_name(name) {
            return self.all_of(value);
        }
        let is_login = is_login_name(name) && value.text().is_some();
        self.expression(value, is_secret_name(name) || is_login || (in_secret && !is_reference_name(name)));
    }

    fn expression(&mut self, expr: &Expr, in_secret: bool) {
        match &expr.form {
            Form::Object(parts) => {
                let label = expr.entry("name").and_then(Expr::text).filter(|label| is_secret_name(label));
                for pair in parts.chunks(2) {
                    let name = pair[0].text().unwrap_or_default();
                    self.field(label.filter(|_| name == "value").unwrap_or(name), &pair[1], in_secret);
                }
            }
            Form::Call(name, _) if name == "sensitive" => self.all_of(expr),
            Form::List(parts) | Form::Call(_, parts) | Form::Template(parts) => {
                // The literal parts of a template all have the span of the whole, which is searched once.
                let mut searched = None;
                for part in parts {
                    if part.text().is_none() || searched.replace(part.span) != Some(part.span) {
                        self.expression(part, in_secret);
                    }
                }
            }
            Form::Traversal(start, _) => self.expression(start, in_secret),
            Form::For(each) => {
                [&each.collection, &each.value].into_iter().for_each(|part| self.expression(part, in_secret))
            }
            Form::Text(text, _) if in_secret && !is_google_name(text) => self.found.push(expr.span.range()),
            Form::Number(_) if in_secret => self.found.push(expr.span.range()),
            Form::Text(..) => self.free_text(expr.span.range()),
            _ => {}
        }
    }

    fn all_of(&mut self, expr: &Expr) {
        expr.walk(&mut |part| {
            if matches!(part.form, Form::Text(..) | Form::Number(_)) {
                self.found.push(part.span.range());
            }
        });
    }

    fn free_text(&mut self, range: Range<usize>) {
        let inside = in_text(self.source.text.get(range.clone()).unwrap_or_default());
        self.found.extend(inside.into_iter().map(|part| range.start + part.start..range.start + part.end));
    }

    /// An old value is often kept in a comment, where a variable's name still marks it.
    fn comments(&mut self) {
        let (mut start, mut in_block) = (0, false);
        for line in self.source.text.split_inclusive('\n') {
            let opens = line.trim_start().starts_with("/*");
            let mark = ["#", "//", "/*"].into_iter().filter_map(|mark| line.find(mark)).min();
            if let Some(at) = if in_block { Some(0) } else { mark } {
                let (comment, end) = (&line[at..], start + line.len());
                self.free_text(start + at..end);
                if let Some((name, value)) = comment.split_once('=')
                    && self.variables.contains(name.trim_matches(['#', '/', '*', ' ', '\t']))
                {
                    self.found.push(end - value.len()..end);
                }
            }
            in_block = (in_block || opens) && !line.contains("*/");
            start += line.len();
        }
    }

    /// For a file that cannot be read. In a variable file, any value may then be a sensitive one.
    fn lines(&mut self, is_variable_file: bool) {
        self.free_text(0..self.source.text.len());
        let mut start = 0;
        for line in self.source.text.split_inclusive('\n') {
            let assignment =
                line.split_once(['=', ':']).map(|(name, value)| (name.trim().trim_matches('"'), value));
            let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
            let is_encoded = line.trim().len() >= 40 && !line.trim().contains([' ', '"']);
            let secret = match assignment {
                _ if is_encoded => line,
                Some((name, value)) if is_variable_file && is_name(name) => value,
                _ if is_variable_file => line,
                Some((name, value))
                    if name == "default" || is_data_name(name) || self.variables.contains(name) =>
                {
                    value
                }
                _ => "",
            };
            start += line.len();
            self.found.extend((!secret.is_empty()).then(|| start - secret.len()..start));
        }
    }
}

/// Every string and number of JSON text that is a value, except the few that name a change. It need not parse.
fn values(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found) = (text.as_bytes(), Vec::new());
    let (mut at, mut depth, mut key) = (0, 0_usize, "");
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ if byte.is_ascii_alphanumeric() => found.push(start..at),
            b'"' => {
                while bytes.get(at).is_some_and(|&byte| byte != b'"') {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                let inside = start + 1..at.min(bytes.len());
                at += 1;
                match text.get(at..).is_some_and(|rest| rest.trim_start().starts_with(':')) {
                    true => key = text.get(inside).unwrap_or_default(),
                    false if (depth <= 3 && SHOWN.contains(&key)) || (key, depth) == ("actions", 5) => {}
                    false => found.push(inside),
                }
            }
            _ => {}
        }
    }
    found
}
