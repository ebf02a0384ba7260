use std::collections::BTreeMap;

use iamgate_catalog::annotations::{self, STATE_INTO_SPEC};
use iamgate_catalog::{Controller, Facts, Schema};
use iamgate_syntax::words::count;
use iamgate_syntax::{Node, Span};

use crate::rules::prelude::*;
use iamgate_semantic::release::{ABSENT_BY_DEFAULT, Release};

pub(super) const RULE: Rule = Rule {
    name: "upgrade-changes-behaviour",
    family: Family::Version,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("upgrade_changes_behaviour.md"),
    check: Check::Manifests(check),
};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Difference {
    what: String,
    note: &'static str,
    help: String,
}

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let Some(target) = cx.assumed.upgrade_to else { return };
    let later = iamgate_semantic::Kinds::new(cx.kinds.catalog, Release::select(Some(target)));
    let mut affected = BTreeMap::<Difference, (&Object<'_>, Span, usize)>::new();
    for object in cx.objects {
        let (Some(from), Some(to)) = (object.managed(), later.in_group(object.group, object.kind)) else {
            continue;
        };
        for (span, difference) in differences(cx, object, from, to) {
            affected.entry(difference).or_insert((object, span, 0)).2 += 1;
        }
    }
    for (Difference { what, note, help }, (first, span, objects)) in affected {
        out.report(first.id, span, format!("in {target} {what}"))
            .label(if objects == 1 {
                "this is affected".into()
            } else {
                format!("this is the first of {}", count(objects, "affected object"))
            })
            .note(note)
            .help(help);
    }
}

fn differences(
    cx: &Manifests<'_>,
    object: &Object<'_>,
    from: &Facts<'_>,
    to: &Facts<'_>,
) -> Vec<(Span, Difference)> {
    let (kind, mut found) = (object.kind, Vec::new());
    let mut add = |span, what: String, note, help: &str| {
        found.push((span, Difference { what, note, help: help.into() }))
    };

    let [was, is] =
        [from, to].map(|facts| if facts.release >= ABSENT_BY_DEFAULT { "absent" } else { "merge" });
    if was != is
        && cx.state_into_spec(object).is_none()
        && matches!(from.controller, Controller::Terraform | Controller::Dcl)
    {
        add(
            object.name.span,
            format!("the default of `state-into-spec` is `{is}`, and no longer `{was}`"),
            "live objects keep the value that they were given; those that are created or recreated get the new one, which decides whether Google's defaults are written into their spec",
            &format!(
                "set `stateIntoSpec` on the ConfigConnectorContext, or `{STATE_INTO_SPEC}` on new objects"
            ),
        );
    }
    if from.controller != to.controller
        && to.controller == Controller::Direct
        && from.controller != Controller::None
    {
        let note = if !matches!(
            to.update_check(),
            iamgate_catalog::Check::Provider | iamgate_catalog::Check::FixedList
        ) {
            "it ignores `state-into-spec`, parses `external` references, and the webhook no longer guards immutable fields"
        } else {
            "it ignores `state-into-spec`, and parses `external` references"
        };
        add(
            object.span_of("kind"),
            format!("{kind} is reconciled by a direct controller"),
            note,
            "try the upgrade on a copy of these resources first",
        );
    }
    for entry in object.annotations {
        let Some(annotation) = annotations::find(&entry.key) else { continue };
        if !annotation.is_read(kind, from.release) && annotation.is_read(kind, to.release) {
            let what = format!("`{}` takes effect", entry.key);
            add(
                entry.key_span,
                what,
                "the installed release ignores it",
                "make sure that its value is still what you want",
            );
        }
    }
    let [before, after] = [from, to].map(|facts| facts.definition.schema(object.version)?.fields.get("spec"));
    if let (Some(spec), Some(before), Some(after)) = (object.node.entry("spec"), before, after) {
        defaults("spec", &spec.value, [before, after], &mut |path, value| {
            let what = format!("`{path}` of {kind} defaults to {value}");
            add(
                spec.key_span,
                what,
                "the API server fills in defaults whenever it reads an object",
                "state the value that you want",
            );
        });
    }
    found
}

/// Calls `visit` for each field that `node` omits and whose default differs between the schemas.
fn defaults(path: &str, node: &Node, [before, after]: [&Schema; 2], visit: &mut dyn FnMut(&str, &str)) {
    if before.identity() == after.identity() {
        return;
    }
    for (name, after) in &after.fields {
        let Some(before) = before.fields.get(name) else { continue };
        let path = format!("{path}.{name}");
        match node.get(name) {
            Some(node) => defaults(&path, node, [before, after], visit),
            None if before.default == after.default => {}
            None => {
                visit(&path, &after.default.as_ref().map_or("nothing".into(), |value| format!("`{value}`")))
            }
        }
    }
}
