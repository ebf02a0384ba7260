//! The stages of `graph --order`.

use iamgate_core::{Staged, UnitOrder, Unmet};
use serde_json::json;

use crate::graph::{dot_text, mermaid_text};
use crate::json::pretty;
use crate::printable;

pub fn unmet(unmet: &Unmet) -> String {
    printable(&format!("warning: {}:{}: {}", unmet.location.file, unmet.location.line, unmet.message)).into()
}

pub fn order_tree(units: &[UnitOrder]) -> String {
    let mut lines = Vec::new();
    for unit in units {
        lines.push(format!("{} ({})", unit.unit, unit.orderer));
        for stage in &unit.stages {
            lines.push(format!("  {}", stage.name));
            for object in &stage.objects {
                lines.push(format!("    {}", object.resource.id));
                lines.extend(
                    object.needs.iter().map(|need| format!("      needs {}: {}", need.resource.id, need.why)),
                );
                lines.extend(
                    object.unsettled.iter().map(|why| format!("      nothing is made to wait for it: {why}")),
                );
            }
        }
        lines.extend(unit.unmet.iter().map(unmet));
    }
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}

pub fn order_json(units: &[UnitOrder]) -> String {
    pretty(&json!({"version": 1, "units": units}))
}

pub fn order_mermaid(units: &[UnitOrder]) -> String {
    let group = |id: &str, title: &str, nodes: String| {
        format!("  subgraph {id}[{}]\n{nodes}  end\n", mermaid_text(title))
    };
    let body = diagram(
        units,
        group,
        |id, label| format!("    {id}[{}]\n", mermaid_text(label)),
        |from, to| format!("  {from} --> {to}\n"),
    );
    format!("flowchart LR\n{body}")
}

pub fn order_dot(units: &[UnitOrder]) -> String {
    let group = |id: &str, title: &str, nodes: String| {
        format!("  subgraph cluster_{id} {{\n    label={};\n{nodes}  }}\n", dot_text(title))
    };
    let body = diagram(
        units,
        group,
        |id, label| format!("    {id} [label={}];\n", dot_text(label)),
        |from, to| format!("  {from} -> {to};\n"),
    );
    format!("digraph iamgate {{\n  rankdir=LR;\n  node [shape=box];\n{body}}}\n")
}

/// A group for each stage, and an arrow from each object to those that need it.
fn diagram(
    units: &[UnitOrder],
    group: impl Fn(&str, &str, String) -> String,
    node: impl Fn(&str, &str) -> String,
    arrow: impl Fn(&str, &str) -> String,
) -> String {
    let mut out = String::new();
    for (number, unit) in units.iter().enumerate() {
        let objects = || unit.stages.iter().flat_map(|stage| &stage.objects);
        let key = |resource: &iamgate_core::Resource| (resource.id.clone(), resource.namespace.clone());
        let ids: std::collections::BTreeMap<_, _> = objects()
            .enumerate()
            .map(|(at, object)| (key(&object.resource), format!("u{number}n{at}")))
            .collect();
        let id = |object: &Staged| &ids[&key(&object.resource)];
        for (at, stage) in unit.stages.iter().enumerate() {
            let nodes = stage.objects.iter().map(|object| node(id(object), &object.resource.id)).collect();
            out += &group(&format!("u{number}s{at}"), &format!("{}: {}", unit.unit, stage.name), nodes);
        }
        out.extend(objects().flat_map(|object| {
            object.needs.iter().map(|need| arrow(&ids[&key(&need.resource)], id(object)))
        }));
    }
    out
}
