use iamgate_catalog::Releases;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unsupported-iam-target",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("unsupported_iam_target.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for policy in cx.graph.policies.iter().filter(|policy| cx.object(policy.resource).terraform.is_none()) {
        let kind = policy.target.kind.as_str();
        let Some(facts) = cx.kinds.get(kind).filter(|facts| facts.mapping.iam.is_none()) else { continue };
        let object = cx.object(policy.resource);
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
        let uncertain = cx.release.is_ahead() || (cx.release.installed.is_none() && !releases.is_empty());
        out.report(object.id, span, format!("{} cannot target {}", article(object.kind), article(kind)))
            .severity(if uncertain { Severity::Warning } else { Severity::Error })
            .note("the webhook denies the object, or it never becomes Ready")
            .help(help);
    }
}
