use iamgate_model::placeholder::Forms;

use crate::rules::prelude::*;
use iamgate_semantic::order::{argo, depends_on};
use iamgate_semantic::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "invalid-sync-annotation",
    family: Family::Order,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("invalid_sync_annotation.md"),
    check: Check::Manifests(check),
};

const OPTIONS: [&str; 12] = [
    "Prune=false",
    "Prune=confirm",
    "Delete=false",
    "Delete=confirm",
    "PruneLast=true",
    "Replace=true",
    "Force=true",
    "Validate=false",
    "ServerSideApply=true",
    "ServerSideApply=false",
    "SkipDryRunOnMissingResource=true",
    "Replace=false",
];

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.objects {
        for entry in object.annotations.iter().filter(|entry| !is_placeholder(&entry.value, Forms::Marked)) {
            let (text, span) = (entry.value.as_str().unwrap_or_default(), entry.value.span);
            match entry.key.as_str() {
                argo::WAVE | argo::HOOK | argo::OPTIONS if !cx.order.uses_argo(object.unit) => {}
                argo::WAVE
                    if entry.value.as_str().is_some()
                        && argo::wave(entry).is_none()
                        && !is_placeholder(&entry.value, Forms::All) =>
                {
                    out.report(
                        object.id,
                        span,
                        format!("`{text}` is not a wave, so {object} is applied in wave 0"),
                    )
                    .help("use a whole number in quotes")
                    .suggest(
                        text,
                        text.trim().trim_end_matches(".0").parse::<i64>().ok().map(|wave| wave.to_string()),
                    );
                }
                argo::HOOK => {
                    for item in argo::items(entry).filter(|item| !argo::HOOKS.contains(item)) {
                        let never = argo::items(entry).all(|item| !argo::HOOKS.contains(&item));
                        out.report(object.id, span, format!("`{item}` is not one of Argo CD's hooks"))
                            .severity(if never { Severity::Error } else { Severity::Warning })
                            .note(if never {
                                format!("{object} is never applied, and the sync succeeds without it")
                            } else {
                                "it is ignored".into()
                            })
                            .help(format!("use {}", list(argo::HOOKS, "or")))
                            .suggest(text, closest(item, argo::HOOKS).map(|meant| text.replace(item, meant)));
                    }
                }
                argo::OPTIONS => {
                    for item in argo::items(entry).filter(|item| !OPTIONS.contains(item)) {
                        let Some(meant) = closest(item, OPTIONS) else { continue };
                        out.report(object.id, span, format!("Argo CD ignores the sync option `{item}`"))
                            .suggest(text, Some(text.replace(item, meant)));
                    }
                }
                depends_on::ANNOTATION => {}
                key => {
                    let Some(meant) =
                        closest(key, [argo::WAVE, argo::HOOK, argo::OPTIONS, depends_on::ANNOTATION])
                    else {
                        continue;
                    };
                    out.report(
                        object.id,
                        entry.key_span,
                        format!("no deployer reads the annotation `{key}`"),
                    )
                    .suggest(key, Some(meant).filter(|meant| object.annotation(meant).is_none()));
                }
            }
        }
    }
}
