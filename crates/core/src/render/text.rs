//! Writes objects back. Their own text is kept wherever splicing it is seen to give the right object.

use iamgate_syntax::edit::{self, Edit};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span, Style, emit};

use super::{Output, RenderedObject};
use crate::Analysis;

pub(super) fn documents(analysis: &Analysis, outputs: &[Output]) -> Vec<RenderedObject> {
    crate::parallel::map(outputs, |output| {
        let node = output.annotated();
        let json = node.to_json();
        let spliced = own_text(analysis.file(output.node.span.file), &output.node)
            .and_then(|text| splice(text, output));
        let yaml =
            spliced.filter(|text| root_of(text, Dialect::Kubectl).is_some_and(|root| root.to_json() == json));
        RenderedObject { json, yaml: yaml.unwrap_or_else(|| emit::yaml(&node)) }
    })
}

/// The document around `node`, without its separator. For an item of a list this is not the object.
fn own_text(file: &SourceFile, node: &Node) -> Option<String> {
    let (start, end) = (node.span.start as usize, node.span.end as usize);
    if node.style != Style::Block || !(start == 0 || file.text[..start].ends_with(['\n', '\u{FEFF}'])) {
        return None;
    }
    let from =
        file.text[..start].rfind("\n---").map(|at| at + 1).or(file.text.starts_with("---").then_some(0));
    let from = from.map_or(0, |at| at + file.text[at..].find('\n').map_or(0, |length| length + 1));
    let to = file.text[end..].find("\n---").map_or(file.text.len(), |length| end + length + 1);
    let text = file.text.get(from..to)?.trim_start_matches(['\u{FEFF}', '\n']).replace("\r\n", "\n");
    // What follows a `...` would be dropped.
    (!text.contains("\n...")).then(|| if text.ends_with('\n') { text } else { text + "\n" })
}

fn splice(text: String, output: &Output) -> Option<String> {
    output.annotations.iter().try_fold(text, |text, (key, value)| {
        let file = SourceFile::decode("", text.into());
        let edit = annotation(&file, &root_of(&file.text, Dialect::Kubectl)?, key, value)?;
        Some(edit::apply(&file.text, [&edit]))
    })
}

pub(super) fn annotation(file: &SourceFile, object: &Node, key: &str, value: &str) -> Option<Edit> {
    match object.at(&["metadata", "annotations", key]) {
        Some(present) => Some(Edit { span: present.span, text: edit::scalar(value) }),
        None => edit::set(file, object, &["metadata", "annotations", key], value),
    }
}

/// The one value that `text` holds, if it can be read without any problem.
pub(super) fn root_of(text: &str, dialect: Dialect) -> Option<Node> {
    let mut documents = iamgate_syntax::read(FileId(0), &SourceFile::decode("", text.into()), dialect);
    documents.retain(|document| document.root.is_some() || !document.problems.is_empty());
    documents.pop().filter(|only| documents.is_empty() && only.problems.is_empty())?.root
}

/// A tree for what we have to say ourselves.
pub(super) fn node(json: &serde_json::Value) -> Node {
    root_of(&json.to_string(), Dialect::Kubectl).unwrap_or_else(|| Node::empty_map(Span::default()))
}
