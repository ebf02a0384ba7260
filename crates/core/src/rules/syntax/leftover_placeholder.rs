use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::Node;

use crate::rules::prelude::*;
use iamgate_load::ACCOUNT_ANNOTATION;
use iamgate_semantic::schema::{self, is_placeholder};

pub(super) const RULE: Rule = Rule {
    name: "leftover-placeholder",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("leftover_placeholder.md"),
    check: Check::Manifests(check),
};

/// Fields that hold a name, an id or a member, where any placeholder is a fault. Other text may
/// rightly hold `${...}`: scripts, templates and build steps do.
const IDENTIFIERS: [&str; 9] = [
    "resourceID",
    "member",
    "members",
    "role",
    "googleServiceAccount",
    "billingProject",
    "location",
    "region",
    "zone",
];

/// The ids of secrets, tables and the like may rightly be in capitals. A project's or an account's may not.
fn forms_of_external(text: &str, is_project: bool) -> Forms {
    let project = text.strip_prefix("projects/").and_then(|rest| rest.split('/').next());
    let shouts =
        is_project || text.contains('@') || project.is_some_and(|id| placeholder::any(id, Forms::All));
    if shouts { Forms::All } else { Forms::Marked }
}

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for fault in cx.input.faults(iamgate_load::FaultKind::Unset).filter(|_| !cx.input.is_complete) {
        out.report_fault(fault)
            .severity(Severity::Warning)
            .note("from kustomize-controller 1.9 the build fails; before that, the variable becomes empty");
    }
    if !(cx.input.is_complete || cx.input.live) {
        return;
    }
    for object in cx.objects.iter().filter(|object| object.is_written()) {
        let mut judge = |node: &Node, forms: Forms| {
            let first = node.as_str().and_then(|text| Some(&text[placeholder::find(text, forms).next()?]));
            if is_placeholder(node, forms) && (first.is_some() || node.as_str().is_none()) {
                let what = first.map_or("a placeholder".into(), |text| format!("the placeholder `{text}`"));
                let finding = out.report(object.id, node.span, format!("{object} still holds {what}"));
                match cx.input.live {
                    true => finding.help("substitute the value before applying"),
                    false => finding
                        .note("the input was declared complete, so this text is applied as it stands")
                        .help("substitute the value before checking, or drop `--complete`"),
                };
            }
        };
        let pod_account = iamgate_semantic::pod_template(object)
            .and_then(|template| template.at(&["spec", "serviceAccountName"]));
        let metadata =
            ["name", "namespace"].into_iter().filter_map(|field| object.node.at(&["metadata", field]));
        let annotation = object.annotation(ACCOUNT_ANNOTATION).map(|entry| &entry.value);
        // RBAC objects may have capitals in their names.
        let metadata = metadata.filter(|_| object.group != "rbac.authorization.k8s.io");
        metadata.chain(annotation).chain(pod_account).for_each(|node| judge(node, Forms::All));

        schema::walk_spec(object, &mut |field, node, schema| match schema.ty {
            _ if schema.reference.is_some() => {
                ["name", "namespace"]
                    .iter()
                    .filter_map(|part| node.get(part))
                    .for_each(|node| judge(node, Forms::All));
                if let Some(external) = node.get("external") {
                    let is_project = field == "projectRef" || node.str_at(&["kind"]) == Some("Project");
                    judge(external, forms_of_external(external.as_str().unwrap_or_default(), is_project));
                }
            }
            iamgate_catalog::Type::String
                if node.as_str().is_some() && schema.allowed.is_empty() && schema.listed.is_empty() =>
            {
                if IDENTIFIERS.contains(&field) {
                    let names_principal = field.starts_with("member") || field == "googleServiceAccount";
                    let shouts =
                        names_principal && !node.as_str().is_some_and(|text| text.starts_with("principal"));
                    judge(node, if shouts { Forms::All } else { Forms::Marked });
                }
            }
            iamgate_catalog::Type::Any => {}
            _ => judge(node, Forms::Marked),
        });
    }
}
