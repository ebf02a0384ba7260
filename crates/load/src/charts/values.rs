//! A release's values, with the place of each.

use iamgate_syntax::{Data, Dialect, FileId, Node, Span, embedded};

use crate::files::Files;

/// The values in the string `text`.
pub(crate) fn from_text(files: &Files<'_>, text: &Node) -> Result<Node, String> {
    if text.is_map() {
        return Ok(text.clone());
    }
    let documents =
        embedded::documents(text, files.input.source(text.span), Dialect::Kubectl).map_err(|(_, why)| why)?;
    Ok(merged(&documents, text.span))
}

/// The values of a file. Helm takes the last of two equal keys.
pub(crate) fn from_file(files: &mut Files<'_>, id: FileId) -> Result<Node, String> {
    let file = &files.input.files[id.0 as usize];
    let read = || {
        let documents = iamgate_syntax::read(id, file, Dialect::Kubectl);
        if let Some(problem) =
            documents.iter().filter(|it| it.root.is_none()).find_map(|it| it.problems.first())
        {
            return Err(format!(
                "line {} of {}: {}",
                file.line_of(problem.span.start),
                file.path,
                problem.message
            ));
        }
        match &Vec::from_iter(documents.into_iter().filter_map(|it| it.root))[..] {
            [only] => Ok(only.clone()),
            all => Ok(merged(all, Span::new(id, 0..0))),
        }
    };
    files.values.entry(id).or_insert_with(read).clone()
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
