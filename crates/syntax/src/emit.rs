//! Writes a tree as YAML that kubectl and kustomize both read back as the same values.

use crate::edit::scalar;
use crate::{Data, Node};

pub fn yaml(node: &Node) -> String {
    let mut out = String::new();
    write(node, 0, &mut out);
    out
}

/// The first line continues whatever `out` ends in; the others are indented.
fn write(node: &Node, indent: usize, out: &mut String) {
    let is_block = |node: &Node| !node.items().is_empty() || !node.entries().is_empty();
    let pad = |at: usize, out: &mut String| out.push_str(&" ".repeat(if at == 0 { 0 } else { indent }));
    match &node.data {
        Data::List(items) if is_block(node) => {
            for (at, item) in items.iter().enumerate() {
                pad(at, out);
                out.push_str("- ");
                write(item, indent + 2, out);
            }
        }
        Data::Map(entries) if is_block(node) => {
            for (at, entry) in entries.iter().enumerate() {
                pad(at, out);
                let gap =
                    if is_block(&entry.value) { format!("\n{}", " ".repeat(indent + 2)) } else { " ".into() };
                out.push_str(&format!("{}:{gap}", scalar(&entry.key)));
                write(&entry.value, indent + 2, out);
            }
        }
        Data::String(text) => out.push_str(&format!("{}\n", scalar(text))),
        _ => out.push_str(&format!("{}\n", node.to_json())),
    }
}
