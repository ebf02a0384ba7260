//! A scalar as kustomize holds it: the text that was typed, and the type that it had when it was read.

use iamgate_syntax::{Data, Dialect, FileId, Node, SourceFile, Str, Style};

use crate::Loader;

/// The text of a scalar as it was typed, so `1.10` and not `1.1`. A collection has none.
pub(crate) fn text(node: &Node, loader: &dyn Loader) -> Str {
    let typed = loader.source(node.span.file).slice(node.span);
    let is_as_typed = node.style == Style::Plain
        && node.as_str() != Some(typed)
        && Node { data: unquoted(typed), ..node.clone() }.to_json() == node.to_json();
    if is_as_typed { typed.into() } else { node.scalar_text().unwrap_or_default() }
}

/// Whether a replacement created this field, which then takes its type from whatever text it gets.
pub(crate) fn is_untyped(field: &Node) -> bool {
    field.style == Style::Derived && field.as_str().is_none()
}

/// The string `new` as a value of the type of `field`, or `None` if kustomize fails to read it as one.
pub(crate) fn with_type_of(field: &Node, new: Node, loader: &dyn Loader) -> Option<Node> {
    if field.as_str().is_some() {
        return Some(new);
    }
    let new_text = new.as_str()?;
    let data = unquoted(new_text);
    if is_untyped(field) || new.templated {
        let is_same = matches!(&data, Data::String(text) if text == new_text);
        return Some(if is_same { new } else { Node { data, style: Style::Derived, ..new } });
    }
    let fits = match (&field.data, &data) {
        // `2.0` is read as a whole number, but to kustomize it is a float.
        (Data::Int(_), Data::Int(_) | Data::Float(_)) => {
            !new_text.contains('.') || text(field, loader).contains('.')
        }
        (Data::Float(_), Data::Int(_) | Data::Float(_))
        | (Data::Bool(_), Data::Bool(_))
        | (Data::Null, Data::Null) => true,
        _ => false,
    };
    fits.then_some(Node { data, style: Style::Plain, ..new })
}

/// What `text` means without quotes.
fn unquoted(text: &str) -> Data {
    if matches!(text, "" | "~" | "null" | "Null" | "NULL") {
        return Data::Null;
    }
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "+-._:".contains(c)) {
        let documents =
            iamgate_syntax::read(FileId(0), &SourceFile::decode("", text.into()), Dialect::Kustomize);
        if let Some(root) = documents.into_iter().find_map(|document| document.root)
            && root.scalar_text().is_some()
        {
            return root.data;
        }
    }
    Data::String(text.into())
}
