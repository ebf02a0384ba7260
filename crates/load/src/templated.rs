//! Marks the values that a comment hands over to a tool: kpt setters and ytt expressions.

use iamgate_syntax::{Node, SourceFile, Span, Style};
use rustc_hash::FxHashSet;

/// What a template leaves in a name or an address where a value is missing.
const GAPS: [&str; 14] =
    ["@.", ":@", ":.", "[/", "/]", "-]", "-@", "[-", "/-", ":-", "/@", "<no value>", "%!s(", "<nil>"];

/// With `complete`, a setter's present value is final. A ytt expression has none.
pub(crate) fn mark(root: &mut Node, comments: &[Span], file: &SourceFile, complete: bool) {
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

/// Marks the values into which a chart's defaults put nothing, as they do where a user must fill in.
pub(crate) fn mark_blanks(node: &mut Node) {
    let gapped = |text: &str| {
        let edges = ['-', '/', '@', ':', '.'];
        text.is_empty()
            || text.starts_with(edges)
            || text.ends_with(edges)
            || text.replace("://", "").contains("//")
            || GAPS.iter().any(|gap| text.contains(gap))
    };
    node.templated |= node.is_null() || node.as_str().is_some_and(gapped);
    node.items_mut().iter_mut().for_each(mark_blanks);
    node.entries_mut().iter_mut().for_each(|entry| mark_blanks(&mut entry.value));
}

/// Whether any value in `node` is empty, or has a gap inside it.
pub(crate) fn has_blank(node: &Node) -> bool {
    node.is_null()
        || node.as_str().is_some_and(|text| text.is_empty() || GAPS.iter().any(|gap| text.contains(gap)))
        || node.items().iter().any(has_blank)
        || node.entries().iter().any(|entry| has_blank(&entry.value))
}
