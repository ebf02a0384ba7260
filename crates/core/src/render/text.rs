//! Writes objects back. Their own text is kept wherever splicing it is seen to give the right object.

use iamgate_syntax::edit::{self, Edit};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span, Style, emit};

use super::{Output, RenderedObject};
use crate::analysis::Analysis;

pub(super) fn documents(analysis: &Analysis, outputs: &[Output]) -> Vec<RenderedObject> {
    iamgate_load::parallel::map(outputs, |output| {
        let node = output.annotated();
        let json = node.to_json();
        let spliced = own_text(analysis.input.source(output.node.span), &output.node)
            .and_then(|text| splice(text, output, Dialect::Kubectl));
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

/// `text` with the annotations of `output`. It holds that object, or a list of that object alone.
pub(super) fn splice(text: String, output: &Output, dialect: Dialect) -> Option<String> {
    output.annotations.iter().try_fold(text, |text, (key, value)| {
        let file = SourceFile::decode("", text.into());
        let root = root_of(&file.text, dialect)?;
        let object = root.items().first().unwrap_or(&root);
        let path = ["metadata", "annotations", key];
        let edit = match (object.at(&path), value) {
            (Some(present), Some(value)) => Edit { span: present.span, text: edit::scalar(value) },
            (None, Some(value)) => edit::set(&file, object, &path, value)?,
            (_, None) => match object.at(&path[..2])? {
                annotations if annotations.entries().len() > 1 => removal(&file, annotations, key)?,
                _ => removal(&file, object.get("metadata")?, "annotations")?,
            },
        };
        Some(edit::apply(&file.text, [&edit]))
    })
}

/// An edit that takes `key` out of `map`, which has other entries too.
fn removal(file: &SourceFile, map: &Node, key: &str) -> Option<Edit> {
    let entries = map.entries();
    let at = entries.iter().position(|entry| entry.key == key)?;
    let (start, end) = (entries[at].key_span.start, entries[at].value.span.end);
    let range = if map.style == Style::Block {
        let line_start = |line| file.line_range(line).start;
        line_start(file.line_of(start))..line_start(file.line_of(end.saturating_sub(1)) + 1)
    } else if let Some(next) = entries.get(at + 1) {
        start as usize..next.key_span.start as usize
    } else {
        entries.get(at.checked_sub(1)?)?.value.span.end as usize..end as usize
    };
    // Entries that a merge key brought in lie elsewhere in the text.
    (range.start < range.end).then(|| Edit { span: Span::new(map.span.file, range), text: String::new() })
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
