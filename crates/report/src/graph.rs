//! The access graph as a tree, Mermaid, DOT or JSON.

use iamgate_core::{AccessGraph, AccessLink, AccessNode, LinkState, NodeKind};
use serde_json::json;

use crate::json::pretty;
use crate::printable;

/// A picture has no room for the reason.
fn label(link: &AccessLink) -> String {
    state(link).map_or_else(|| link.label.clone(), |state| format!("{} ({state})", link.label))
}

/// The state of a link that does not hold.
fn state(link: &AccessLink) -> Option<&'static str> {
    match link.state {
        LinkState::Broken => Some("BROKEN"),
        LinkState::Unconfirmed => Some("unconfirmed"),
        _ => None,
    }
}

fn name(node: &AccessNode) -> String {
    node.cluster.as_ref().map_or_else(|| node.label.clone(), |cluster| format!("{} [{cluster}]", node.label))
}

/// Each tree starts at something that nothing else leads to. A node is unfolded only once.
pub fn graph_tree(graph: &AccessGraph) -> String {
    /// Chains of impersonation can be any length; deeper nodes start trees of their own.
    const MAX_DEPTH: usize = 12;
    let mut links: Vec<Vec<&AccessLink>> = vec![Vec::new(); graph.nodes.len()];
    let mut reached = vec![false; graph.nodes.len()];
    for link in &graph.links {
        links[link.from].push(link);
        reached[link.to] = true;
    }
    let mut roots: Vec<usize> = (0..graph.nodes.len()).collect();
    roots.sort_by_key(|&node| (reached[node], graph.nodes[node].kind, &graph.nodes[node].label));

    let (mut out, mut unfolded) = (String::new(), vec![false; graph.nodes.len()]);
    for root in roots {
        if unfolded[root] || (reached[root] && links[root].is_empty()) {
            continue;
        }
        unfolded[root] = true;
        out += &format!("{}\n", printable(&name(&graph.nodes[root])));
        let children = |node: usize, indent: String, depth: usize| {
            links[node]
                .iter()
                .rev()
                .enumerate()
                .map(move |(at, &link)| (link, indent.clone(), at == 0, depth))
        };
        let mut pending: Vec<_> = children(root, String::new(), 1).collect();
        while let Some((link, indent, last, depth)) = pending.pop() {
            let unfold = depth < MAX_DEPTH && !std::mem::replace(&mut unfolded[link.to], true);
            let on = if link.label.contains("roles/") { " on" } else { "" };
            let again = if unfold || links[link.to].is_empty() { "" } else { " (shown elsewhere)" };
            let reason = link.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            let line = format!("{}{on} {}{again}{reason}", label(link), name(&graph.nodes[link.to]));
            out += &format!("{indent}{} {}\n", if last { "└─" } else { "├─" }, printable(&line));
            if unfold {
                pending.extend(children(
                    link.to,
                    format!("{indent}{}  ", if last { " " } else { "│" }),
                    depth + 1,
                ));
            }
        }
    }
    out
}

pub fn graph_mermaid(graph: &AccessGraph) -> String {
    let mut out = String::from("flowchart LR\n");
    for (at, node) in graph.nodes.iter().enumerate() {
        let (open, close) = if matches!(node.kind, NodeKind::Workload | NodeKind::Resource) {
            ("[", "]")
        } else {
            ("([", "])")
        };
        out += &format!("  n{at}{open}{}{close}\n", mermaid_text(&name(node)));
    }
    for link in &graph.links {
        let arrow = if link.state == LinkState::Holds { "-->" } else { "-.->" };
        out += &format!("  n{} {arrow}|{}| n{}\n", link.from, mermaid_text(&label(link)), link.to);
    }
    out
}

pub fn graph_dot(graph: &AccessGraph) -> String {
    let mut out = String::from("digraph iamgate {\n  rankdir=LR;\n");
    for (at, node) in graph.nodes.iter().enumerate() {
        let shape =
            if matches!(node.kind, NodeKind::Workload | NodeKind::Resource) { "box" } else { "ellipse" };
        out += &format!("  n{at} [label={}, shape={shape}];\n", dot_text(&name(node)));
    }
    for link in &graph.links {
        let style = match link.state {
            LinkState::Broken => ", style=dashed, color=red",
            LinkState::Unconfirmed => ", style=dashed",
            _ => "",
        };
        out += &format!("  n{} -> n{} [label={}{style}];\n", link.from, link.to, dot_text(&label(link)));
    }
    out + "}\n"
}

pub fn graph_json(graph: &AccessGraph) -> String {
    pretty(
        &json!({"version": 1, "nodes": graph.nodes, "links": graph.links, "gaps": graph.gaps, "clusters": graph.clusters}),
    )
}

pub(crate) fn mermaid_text(text: &str) -> String {
    let entity = |c: char| {
        if c.is_alphanumeric() || " -_./@():".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    format!("\"{}\"", printable(text).chars().map(entity).collect::<String>())
}

pub(crate) fn dot_text(text: &str) -> String {
    format!("\"{}\"", printable(text).replace('\\', "\\\\").replace('"', "\\\""))
}
