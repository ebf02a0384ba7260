//! The values that deployers hand to charts, with the place of each.

use base64::Engine;
use iamgate_syntax::{Data, Dialect, FileId, Node, SourceFile, Span, embedded};

use crate::input::Input;

/// The values in the string `text`.
pub(crate) fn from_text(input: &Input, text: &Node) -> Result<Node, String> {
    if text.is_map() {
        return Ok(text.clone());
    }
    let documents =
        embedded::documents(text, input.source(text.span), Dialect::Kubectl).map_err(|(_, why)| why)?;
    Ok(of_documents(documents, text.span))
}

/// The values of a file. Helm takes the last of two equal keys.
pub(crate) fn from_file(id: FileId, file: &SourceFile) -> Result<Node, String> {
    let documents = iamgate_syntax::read(id, file, Dialect::Kubectl);
    if let Some(problem) = documents.iter().filter(|it| it.root.is_none()).find_map(|it| it.problems.first())
    {
        return Err(format!(
            "line {} of {}: {}",
            file.line_of(problem.span.start),
            file.path,
            problem.message
        ));
    }
    Ok(of_documents(documents.into_iter().filter_map(|it| it.root).collect(), Span::new(id, 0..0)))
}

/// A single document keeps its nulls, which take away the values of the layers below it.
fn of_documents(documents: Vec<Node>, span: Span) -> Node {
    <[Node; 1]>::try_from(documents).map_or_else(|all| merged(&all, span), |[only]| only)
}

/// The text under `key` in a ConfigMap or a Secret, unless it is encrypted.
pub(crate) fn entry_of(object: &Node, key: &str) -> Option<Node> {
    let is_secret = object.str_at(&["kind"]) == Some("Secret");
    let plain = object.at(&[if is_secret { "stringData" } else { "data" }, key]);
    let decoded = || {
        let encoded = object.at(&["data", key])?;
        let bytes = base64::engine::general_purpose::STANDARD.decode(encoded.as_str()?).ok()?;
        Some(Node::derived(String::from_utf8(bytes).ok()?, encoded.span))
    };
    plain.cloned().or_else(decoded).filter(|text| !text.as_str().is_some_and(|text| text.starts_with("ENC[")))
}

/// The values that `--set path=value` gives. A backslash keeps a dot from parting two keys.
pub(crate) fn at_path(path: &Node, value: &Node) -> Node {
    let written = path.as_str().unwrap_or_default().replace("\\.", "\0");
    let value = match value.as_str().and_then(|text| text.parse().ok()) {
        Some(flag) => Node { data: Data::Bool(flag), ..value.clone() },
        None => value.clone(),
    };
    written.rsplit('.').fold(value, |inner, key| {
        let mut outer = Node::empty_map(path.span);
        outer.set(&key.replace('\0', "."), path.span, inner);
        outer
    })
}

/// Each layer over those before it.
pub(crate) fn merged<'l>(layers: impl IntoIterator<Item = &'l Node>, span: Span) -> Node {
    let mut all = Node::empty_map(span);
    layers.into_iter().filter(|layer| layer.is_map()).for_each(|layer| all.merge(layer));
    all
}
