use iamgate_catalog::Releases;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unsupported-iam-target",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("unsupported_iam_target.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for policy in &cx.graph.policies {
        let kind = policy.target.name.kind();
        // A dataset's own access list is a policy too, but names no target.
        let Some(object) = cx.as_object(policy.resource).filter(|it| it.kind.starts_with("IAM")) else {
            continue;
        };
        let Some(facts) = cx.kinds_at(object.id).get(kind).filter(|facts| facts.mapping.iam.is_none()) else {
            continue;
        };
        let span =
            object.node.at(&["spec", "resourceRef", "kind"]).map_or(object.name.span, |kind| kind.span);
        let releases = Releases::matching(|release| {
            facts.kind.mapping(release).is_some_and(|mapping| mapping.iam.is_some())
        });
        let help = match kind {
            _ if !releases.is_empty() => format!("it can in {releases}"),
            "BigQueryDataset" => "list the grant in the dataset's `spec.access`".into(),
            _ => {
                "grant the role on the project, with a condition if it should cover only this resource".into()
            }
        };
        let uncertain =
            object.release.is_ahead() || (object.release.installed.is_none() && !releases.is_empty());
        out.report(object.id, span, format!("{} cannot target {}", article(object.kind), article(kind)))
            .severity(if uncertain { Severity::Warning } else { Severity::Error })
            .against(LinkId::Naming(object.id, policy.target.value.span))
            .note("the webhook denies the object, or it never becomes Ready")
            .help(help);
    }
}
