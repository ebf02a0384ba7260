//! Reads YAML that is written inside a string of another file.

use crate::{Dialect, Node, SourceFile, Span, Style};

/// The documents in the string `holder`. Where it is a `|` block they keep their exact places.
///
/// # Errors
/// The first problem, and its place.
pub fn documents(holder: &Node, source: &SourceFile, dialect: Dialect) -> Result<Vec<Node>, (Span, String)> {
    let inner = SourceFile::decode("", holder.as_str().unwrap_or_default().into());
    let first_line = source.line_of(holder.span.start);
    let blank_lines = inner.text.lines().take_while(|line| line.trim().is_empty()).count();
    // Each inner line is the end of an outer one.
    let offset = |at: u32| {
        let line = inner.line_of(at);
        let (within, outer) = (
            inner.line_range(line),
            source.line_range((first_line + line).checked_sub(1 + blank_lines).filter(|&line| line > 0)?),
        );
        let verbatim =
            holder.style == Style::Block && source.text[outer.clone()].ends_with(&inner.text[within.clone()]);
        Some(outer.end.checked_sub(within.end.checked_sub(at as usize)?)? as u32).filter(|_| verbatim)
    };
    let place = |span: Span| {
        Some(Span { file: holder.span.file, start: offset(span.start)?, end: offset(span.end)? })
    };

    let mut roots = Vec::new();
    for document in crate::read(holder.span.file, &inner, dialect) {
        if let Some(problem) = document.problems.first() {
            return Err((place(problem.span).unwrap_or(holder.span), problem.message.clone()));
        }
        if let Some(mut root) = document.root {
            if dialect == Dialect::Kustomize {
                crate::stringify_annotations(&mut root, &inner);
            }
            relocate(&mut root, &place, holder.span);
            roots.push(root);
        }
    }
    Ok(roots)
}

fn relocate(node: &mut Node, place: &dyn Fn(Span) -> Option<Span>, otherwise: Span) {
    match place(node.span) {
        Some(span) => node.span = span,
        None => (node.span, node.style) = (otherwise, Style::Derived),
    }
    node.items_mut().iter_mut().for_each(|item| relocate(item, place, otherwise));
    for entry in node.entries_mut() {
        entry.key_span = place(entry.key_span).unwrap_or(otherwise);
        relocate(&mut entry.value, place, otherwise);
    }
}
