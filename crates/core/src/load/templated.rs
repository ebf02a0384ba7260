//! Marks the values that a comment hands over to a tool: kpt setters and ytt expressions.

use iamgate_syntax::{Node, SourceFile, Span, Style};
use rustc_hash::FxHashSet;

/// With `complete`, a setter's present value is final. A ytt expression has none.
pub(super) fn mark(root: &mut Node, comments: &[Span], file: &SourceFile, complete: bool) {
    let hands_over = |comment: &&Span| {
        let text = file.slice(**comment);
        let setter = text.contains("kpt-set") || text.contains("{\"$ref\"") || text.contains("{\"$openapi\"");
        text.starts_with("#@ ") || (setter && !complete)
    };
    let lines: FxHashSet<usize> =
        comments.iter().filter(hands_over).map(|comment| file.line_of(comment.start)).collect();
    if !lines.is_empty() {
        visit(root, false, &|offset| lines.contains(&file.line_of(offset)));
    }
}

fn visit(node: &mut Node, inherited: bool, commented: &dyn Fn(u32) -> bool) {
    let scalar = !node.is_map() && !node.is_list();
    let marked = inherited || ((scalar || node.style == Style::Flow) && commented(node.span.end));
    node.templated = marked;
    for item in node.items_mut() {
        visit(item, marked, commented);
    }
    for entry in node.entries_mut() {
        // A comment on a key's line covers the list or the block of text below it.
        let covered = !entry.value.is_map() && commented(entry.key_span.start);
        visit(&mut entry.value, marked || covered, commented);
    }
}
