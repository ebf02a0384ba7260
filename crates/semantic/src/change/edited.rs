//! What an object becomes when a fix is made to the text that it was read from.
//!
//! An overlay puts an object together from several files, so the edit is carried over to the object's
//! own tree. The spans of what the edit writes point nowhere.

use iamgate_syntax::edit::Edit;
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span, Style};

use super::fields;

/// `object` with `edit` made to `source`, if the edit is to the object.
pub(super) fn edited(object: &Node, source: &SourceFile, edit: &Edit) -> Option<Node> {
    with_word_edited(object, source, edit).or_else(|| with_text_reread(object, source, edit))
}

/// For an edit within one key or scalar, which may have come from a patch.
fn with_word_edited(node: &Node, source: &SourceFile, edit: &Edit) -> Option<Node> {
    let reread = |span: Span| {
        let text = spliced(source, span, edit);
        let scalar = parse(text.clone()).filter(|node| node.scalar_text().is_some());
        Node { span, ..scalar.unwrap_or_else(|| Node::derived(text, span)) }
    };
    // An insertion that only touches a word adds something beside it.
    let holds_edit =
        |span: Span| span.contains(edit.span) && span.start < edit.span.end && edit.span.start < span.end;
    if node.scalar_text().is_some() {
        return holds_edit(node.span).then(|| reread(node.span));
    }
    let mut copy = None;
    for (at, item) in node.items().iter().enumerate() {
        if let Some(item) = with_word_edited(item, source, edit) {
            copy.get_or_insert_with(|| node.clone()).items_mut()[at] = item;
        }
    }
    for (at, entry) in node.entries().iter().enumerate() {
        if let Some(value) = with_word_edited(&entry.value, source, edit) {
            copy.get_or_insert_with(|| node.clone()).entries_mut()[at].value = value;
        } else if holds_edit(entry.key_span) {
            copy.get_or_insert_with(|| node.clone()).entries_mut()[at].key =
                reread(entry.key_span).scalar_text()?;
        }
    }
    copy
}

/// For any other edit to the object's own text, such as one that adds a field.
fn with_text_reread(object: &Node, source: &SourceFile, edit: &Edit) -> Option<Node> {
    let (mut span, mut indent) = (object.span, 0);
    if span.file != edit.span.file {
        return None;
    }
    if object.style == Style::Block {
        // A field can be added after the last line, and an item of a `List` is indented.
        let rest = &source.text[span.end as usize..];
        span.end += rest.find('\n').map_or(rest.len(), |at| at + 1) as u32;
        indent = source.position(span.start).column - 1;
    }
    if !span.contains(edit.span) {
        return None;
    }
    let before = parse(" ".repeat(indent) + source.slice(span))?;
    let after = parse(" ".repeat(indent) + &spliced(source, span, edit))?;
    let mut copy = object.clone();
    carry_over(&before, &after, &mut copy);
    Some(copy)
}

/// Does to `target` what turned `before` into `after`.
fn carry_over(before: &Node, after: &Node, target: &mut Node) {
    if before.is_list() && [after, target].iter().all(|list| list.items().len() == before.items().len()) {
        for ((before, after), target) in before.items().iter().zip(after.items()).zip(target.items_mut()) {
            if !fields::same(before, after) {
                carry_over(before, after, target);
            }
        }
    } else if before.is_map() && after.is_map() {
        for key in fields::differing(Some(before), Some(after)) {
            match (before.get(key), after.get(key), target.get_mut(key)) {
                (Some(before), Some(after), Some(target)) => carry_over(before, after, target),
                (None, Some(after), Some(target)) => carry_over(&Node::empty_map(after.span), after, target),
                (_, Some(after), None) => target.set(key, after.span, after.clone()),
                (_, None, _) => _ = target.remove(key),
            }
        }
    } else {
        *target = after.clone();
    }
}

/// The text at `span`, with `edit` made inside it.
fn spliced(source: &SourceFile, span: Span, edit: &Edit) -> String {
    let head = Span { end: edit.span.start, ..span };
    let tail = Span { start: edit.span.end, ..span };
    [source.slice(head), &edit.text, source.slice(tail)].concat()
}

fn parse(text: String) -> Option<Node> {
    let file = SourceFile::decode("", text.into());
    iamgate_syntax::read(FileId(0), &file, Dialect::Kubectl).into_iter().next()?.root
}
