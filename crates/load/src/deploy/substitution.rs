//! Flux's `postBuild`: variables in the objects that a Kustomization has built.

use std::collections::BTreeMap;

use iamgate_model::digest;
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span, Str, limits};

/// The label or annotation that exempts an object.
const EXEMPTION: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub(super) struct Substitution {
    /// `None` for one whose value is secret. It stays a placeholder, so that no finding can show it.
    variables: BTreeMap<Str, Option<Node>>,
    /// Every source was read, so a variable that is not here is unset.
    is_whole: bool,
}

impl Substitution {
    /// `sources` are the objects of `substituteFrom`, as far as they are known. `None` if nothing is substituted.
    pub fn new<'s>(options: &Node, sources: impl Iterator<Item = Option<&'s Node>>) -> Option<Self> {
        let (mut variables, mut is_whole) = (BTreeMap::new(), true);
        for source in sources {
            is_whole &= source.is_some();
            let is_secret = source.is_some_and(|it| it.str_at(&["kind"]) == Some("Secret"));
            let entries = source
                .into_iter()
                .flat_map(|it| it.entries_at(&["data"]).iter().chain(it.entries_at(&["stringData"])));
            variables
                .extend(entries.map(|entry| (entry.key.clone(), (!is_secret).then(|| entry.value.clone()))));
        }
        variables.extend(
            options.entries_at(&["substitute"]).iter().map(|it| (it.key.clone(), Some(it.value.clone()))),
        );
        let is_always = options.str_at(&["substituteStrategy"]) == Some("Always");
        (is_always || !variables.is_empty()).then_some(Self { variables, is_whole })
    }

    pub fn digest(&self) -> u64 {
        digest(Vec::from_iter(
            self.variables.iter().map(|(name, it)| (name, it.as_ref().map(Node::scalar_text))),
        ))
    }

    /// Returns each variable that has no value and no default, with its place.
    pub fn apply(&self, object: &mut Node) -> Vec<(String, Span)> {
        let mut unset = Vec::new();
        if ["labels", "annotations"]
            .iter()
            .any(|it| object.str_at(&["metadata", it, EXEMPTION]) == Some("disabled"))
        {
            return unset;
        }
        object.visit_mut(&mut |node| {
            let mut expand =
                |text: &str, span| self.expand(text, 0, &mut |name| unset.push((name.to_owned(), span)));
            for entry in node.entries_mut().iter_mut().filter(|entry| entry.key.contains('$')) {
                entry.key = expand(&entry.key, entry.key_span).into();
            }
            let Some(written) = node.as_str().filter(|text| text.contains('$')) else { return };
            let text = expand(written, node.span);
            if text == written {
                return;
            }
            let name =
                written.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).map(|it| split_name(it).0);
            let given = name
                .and_then(|name| self.variables.get(name)?.as_ref())
                .filter(|it| it.as_str() == Some(&text));
            let reread =
                reread(written, &text).map(|value| value.placed_at(given.map_or(node.span, |it| it.span)));
            *node = reread.or(given.cloned()).unwrap_or_else(|| Node::derived(text, node.span));
        });
        unset
    }

    /// What is not known stays as it is written.
    fn expand(&self, mut text: &str, depth: usize, on_unset: &mut dyn FnMut(&str)) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) =
            text.split_once('$').filter(|_| expanded.len() <= limits::EXPANDED_BYTES)
        {
            expanded += before;
            let Some(end) = closing_brace(after).filter(|_| depth < limits::DEPTH) else {
                expanded.push('$');
                text = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            match self.evaluate(&after[1..end], depth, on_unset) {
                Some(value) => expanded += &value,
                None => expanded.extend(["$", &after[..=end]]),
            }
            text = &after[end + 1..];
        }
        expanded + text
    }

    /// The value of what stands between `${` and `}`.
    fn evaluate(&self, expression: &str, depth: usize, on_unset: &mut dyn FnMut(&str)) -> Option<String> {
        let (name, operation) = split_name(expression);
        let value = match self.variables.get(name) {
            Some(known) => Some(known.as_ref()?.scalar_text().unwrap_or_default().replace('\n', "")),
            None if self.is_whole && !name.is_empty() => None,
            None => return None,
        };
        if let Some(default) =
            [":=", ":-", ":+", ":?", "="].iter().find_map(|sign| operation.strip_prefix(sign))
        {
            return value
                .filter(|it| !it.is_empty())
                .or_else(|| Some(self.expand(default, depth + 1, on_unset)));
        }
        if value.is_none() && operation.is_empty() {
            on_unset(name);
        }
        operate(&value?, &self.expand(operation, depth + 1, on_unset))
    }
}

fn split_name(expression: &str) -> (&str, &str) {
    expression.split_at(
        expression.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(expression.len()),
    )
}

/// Where the brace that `text` starts with is closed.
fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 0;
    text.starts_with('{').then_some(())?;
    text.find(|c| {
        open += i32::from(c == '{') - i32::from(c == '}');
        open == 0
    })
}

/// The shell's operations on a value. `None` for one with a wildcard.
fn operate(value: &str, operation: &str) -> Option<String> {
    if operation.contains(['*', '?', '[']) {
        return None;
    }
    let (sign, argument) =
        operation.split_at(operation.find(|c| !"^,#%/:".contains(c)).unwrap_or(operation.len()));
    let (old, new) = argument.split_once('/').unwrap_or((argument, ""));
    Some(match sign {
        "" if argument.is_empty() => value.into(),
        "^^" => value.to_uppercase(),
        ",," => value.to_lowercase(),
        "#" | "##" => value.strip_prefix(argument).unwrap_or(value).into(),
        "%" | "%%" => value.strip_suffix(argument).unwrap_or(value).into(),
        "/" => value.replacen(old, new, 1),
        "//" => value.replace(old, new),
        ":" => {
            let (start, length) =
                argument.split_once(':').map_or((argument, None), |(start, length)| (start, Some(length)));
            let length = length.map_or(Ok(usize::MAX), str::parse).ok()?;
            value.chars().skip(start.parse().ok()?).take(length).collect()
        }
        _ => return None,
    })
}

/// What `text` is if YAML reads it as more than that string. Flux substitutes in the text of a built object,
/// where a string has quotes only if it needs them, and then reads the object again.
fn reread(written: &str, text: &str) -> Option<Node> {
    let is_bare = written.starts_with(|c: char| c == '$' || c.is_alphanumeric())
        && !["\n", ": ", " #"].iter().any(|sign| written.contains(sign))
        && !written.ends_with([':', ' ']);
    if !is_bare || iamgate_syntax::is_plain_string(text) {
        return None;
    }
    let file = SourceFile::decode("", format!("value: {text}").into());
    let document = iamgate_syntax::read(FileId(0), &file, Dialect::Kubectl).into_iter().next()?;
    document.root?.remove("value").filter(|value| value.as_str() != Some(text))
}
