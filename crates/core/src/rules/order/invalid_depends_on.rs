use iamgate_model::Answer;
use rustc_hash::FxHashSet;

use crate::rules::prelude::*;
use iamgate_semantic::order::depends_on::{Dependency, Named, item_for};

pub(super) const RULE: Rule = Rule {
    name: "invalid-depends-on",
    family: Family::Order,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("invalid_depends_on.md"),
    check: Check::Manifests(check),
};

const REFUSED: &str = "kpt and Config Sync refuse the object";

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let mut seen = FxHashSet::default();
    for dependency in &cx.order.depends_on.dependencies {
        let (object, item) = (cx.object(dependency.from), &dependency.value);
        if !cx.order.uses_depends_on(object.unit) {
            continue;
        }
        match &dependency.names {
            None if item.known().is_none() && (item.is_opaque() || !item.text().contains('/')) => {}
            None => malformed(out, dependency),
            Some(_) if !seen.insert((object.id, item.text())) => {
                out.report(object.id, item.span, format!("`depends-on` lists `{item}` twice")).note(REFUSED);
            }
            Some(names) => target(cx, out, dependency, names),
        }
    }
}

fn malformed(out: &mut Findings<'_>, dependency: &Dependency) {
    let item = &dependency.value;
    let is_version = |part: &&str| {
        part.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut parts: Vec<&str> = item.text().split('/').collect();
    let meant = match parts.iter().take(2).position(is_version) {
        Some(1) => Some(parts.remove(1)),
        _ if parts[0] == "namespaces" => {
            parts.insert(0, "");
            Some("")
        }
        _ => None,
    };
    let message = if item.is_stated() {
        format!("`{item}` is not in the form that `depends-on` takes")
    } else {
        "`depends-on` has an empty item".into()
    };
    out.report(dependency.from, item.span, message)
        .note(REFUSED)
        .help("write `GROUP/namespaces/NAMESPACE/KIND/NAME` or `GROUP/KIND/NAME`, with no version, and no group for core kinds")
        .suggest(item.text(), meant.filter(|_| matches!(parts.len(), 3 | 5)).map(|_| parts.join("/")));
}

fn target(cx: &Manifests<'_>, out: &mut Findings<'_>, dependency: &Dependency, names: &Named) {
    let (object, item) = (cx.object(dependency.from), &dependency.value);
    let found = dependency.target.map(|id| cx.object(id));
    // The short form is only for objects that have no namespace, and the long form only for those that do.
    let wrong_form = found.filter(|found| match names.namespace.is_stated() {
        true => found.cluster_scoped,
        false => !found.cluster_scoped && (found.facts.is_some() || found.group.is_empty()),
    });
    if item.known().is_none()
        || (wrong_form.is_none() && found.is_some_and(|found| found.unit == object.unit))
    {
        return;
    }
    let other_group = || {
        let address = iamgate_semantic::inventory::Address {
            group: cx.kinds.group(names.kind.text()),
            ..names.address()
        };
        cx.find(object.id, address).filter(|found| found.namespace.equals(&names.namespace) != Answer::No)
    };
    let near = || cx.near_miss(object.id, names.address()).map(|near| near.object()).or_else(other_group);
    let near = wrong_form.or_else(|| near().filter(|near| found.is_none() && near.unit == object.unit));
    let severity = match near {
        _ if wrong_form.is_some() || (cx.input.is_complete && found.is_none()) => Severity::Error,
        Some(_) => Severity::Warning,
        None if found.is_none() && cx.may_hide(names.address()) => return,
        None => Severity::Note,
    };
    let finding = out
        .report(
            object.id,
            item.span,
            format!("{object} depends on `{item}`, which is not among the objects applied with it"),
        )
        .severity(severity)
        .note(format!("{REFUSED}, even if the cluster has the dependency"));
    if let Some(near) = near {
        finding
            .related(near.id, near.name.span, format!("there is {}", near.qualified()))
            .suggest(item.text(), item_for(near));
    }
}
