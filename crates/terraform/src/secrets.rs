//! Finds what must not be shown of a configuration, a plan or a state.

use std::ops::Range;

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

/// `None` if the file is not Terraform's. `is_sensitive` judges a name.
pub fn secrets(source: &SourceFile, is_sensitive: &dyn Fn(&str) -> bool) -> Option<Vec<Range<usize>>> {
    if plan::is_output(&source.text) {
        return Some(values(&source.text));
    }
    FileKind::of(&source.path)?;
    let is_sensitive = |name: &str| {
        is_sensitive(name)
            || name.ends_with("secret")
            || matches!(name, "data" | "binary_data" | "credentials" | "secret_data_wo")
    };
    let mut found = Vec::new();
    match parse::file(FileId(0), source, None) {
        Ok(file) => in_block(&file, false, &is_sensitive, &mut found),
        Err(_) => {
            let mut start = 0;
            for line in source.text.split_inclusive('\n') {
                let is_secret = |&(name, value): &(&str, &str)| {
                    is_sensitive(name.trim().trim_matches('"'))
                        || name.trim() == "default"
                        || value.contains("PRIVATE KEY")
                };
                let is_encoded = line.trim().len() >= 40 && !line.trim().contains([' ', '"']);
                let from = line
                    .split_once(['=', ':'])
                    .filter(is_secret)
                    .map(|(name, _)| name.len() + 1)
                    .or(is_encoded.then_some(0));
                found.extend(from.map(|from| start + from..start + line.len()));
                start += line.len();
            }
        }
    }
    Some(found)
}

fn in_block(block: &Block, inside: bool, is_sensitive: &dyn Fn(&str) -> bool, found: &mut Vec<Range<usize>>) {
    let is_marked = block.get("sensitive").is_some_and(|mark| matches!(mark.form, Form::Bool(true)));
    let is_named = block.get("name").and_then(Expr::text).is_some_and(is_sensitive)
        || (block.kind == "variable" && is_sensitive(block.label(0)));
    for attribute in &block.attributes {
        let holds = matches!(attribute.name.as_str(), "default" | "value") && (is_marked || is_named);
        let mut hide =
            |expr: &Expr| expr.walk(&mut |part| found.extend(part.text().map(|_| part.span.range())));
        if inside || holds || is_sensitive(&attribute.name) {
            hide(&attribute.value);
        }
        attribute.value.walk(&mut |part| match &part.form {
            Form::Object(parts) => parts
                .chunks(2)
                .filter(|pair| pair[0].text().is_some_and(is_sensitive))
                .for_each(|pair| hide(&pair[1])),
            Form::Text(text, _) if text.contains("PRIVATE KEY") => hide(part),
            _ => {}
        });
    }
    block
        .blocks
        .iter()
        .for_each(|nested| in_block(nested, inside || nested.kind == "set_sensitive", is_sensitive, found));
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
