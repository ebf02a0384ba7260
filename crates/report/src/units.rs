//! What was checked: each unit under the deployers that lead to it.

use iamgate_core::{Analysis, Unit};
use iamgate_syntax::words::count;

/// The lines of the tree, and then why each other file was passed over.
pub fn units(analysis: &Analysis) -> impl Iterator<Item = String> {
    let mut units = Vec::from_iter(&analysis.units);
    units.sort_by_key(|unit| &unit.deployers);
    let (mut lines, mut above) = (Vec::new(), &[][..]);
    for unit in units {
        let shared = unit.deployers.iter().zip(above).take_while(|(a, b)| a == b).count();
        let opened = unit.deployers.iter().enumerate().skip(shared);
        lines.extend(opened.map(|(depth, deployer)| format!("{}{deployer}", "  ".repeat(depth))));
        lines.push(format!("{}{}", "  ".repeat(unit.deployers.len()), describe(unit)));
        above = &unit.deployers;
    }
    let passed_over = analysis.passed_over.iter().map(|it| format!("passed over {}: {}", it.file, it.reason));
    lines.into_iter().chain(passed_over)
}

fn describe(unit: &Unit) -> String {
    let kind = format!("{:?}", unit.kind).to_lowercase();
    let facts = [
        Some(unit.remote_chart.as_ref().map_or(kind, |name| format!("the remote chart {name}"))),
        unit.cluster.as_ref().map(|name| format!("in the cluster {name}")),
        (!unit.value_files.is_empty()).then(|| format!("with {}", unit.value_files.join(" and "))),
    ];
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(", ");
    format!("unit {} ({facts}): {}", unit.path, count(unit.resources, "resource"))
}
