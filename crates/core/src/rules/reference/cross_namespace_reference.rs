use iamgate_model::{Answer, Value};
use rustc_hash::FxHashSet;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "cross-namespace-reference",
    family: Family::Reference,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("cross_namespace_reference.md"),
    check: Check::Manifests(check),
};

const RBAC: &str = "rbac.authorization.k8s.io";
const CONTROLLER: &str = "cnrm-controller-manager-";

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    // Which namespace each binding opens, to which namespace's controller. `None` is any.
    let mut access = FxHashSet::<(Option<&str>, Option<String>)>::default();
    for binding in cx.all(RBAC, "RoleBinding").chain(cx.all(RBAC, "ClusterRoleBinding")) {
        for subject in binding.node.items_at(&["subjects"]) {
            let Some(name) = subject.get("name").map(Value::of) else { continue };
            let open = (name.known().is_none() && (name.is_opaque() || name.text().starts_with(CONTROLLER)))
                || name.text().starts_with("system:serviceaccounts");
            let reader = name.text().rsplit(':').next().and_then(|name| name.strip_prefix(CONTROLLER));
            if open || reader.is_some() {
                access.insert((binding.namespace.known(), reader.filter(|_| !open).map(String::from)));
            }
        }
    }
    let mut reported = FxHashSet::default();
    for reference in cx.references.all() {
        let from = cx.object(reference.from);
        let there = reference.namespace(from);
        if there.equals(&from.namespace) != Answer::No || !cx.is_namespaced_mode(from) {
            continue;
        }
        let readers = [Some(from.namespace.to_string()), None];
        let granted = readers
            .into_iter()
            .any(|reader| [there.known(), None].iter().any(|&ns| access.contains(&(ns, reader.clone()))));
        if granted || !reported.insert((from.unit, from.namespace.text(), there.to_string())) {
            continue;
        }
        let finding = out
            .report(
                from.id,
                there.span,
                format!(
                    "nothing lets the controller of namespace {} read objects in {there}",
                    from.namespace
                ),
            )
            .note("in namespaced mode the reference fails with a 403 from the API server")
            .help(format!(
                "add a RoleBinding in {there} of the ClusterRole `cnrm-viewer` to cnrm-system/{CONTROLLER}{}",
                from.namespace
            ));
        match cx.context(from).or(cx.installation(from)) {
            Some(shown) => {
                finding.related(shown.id, shown.name.span, "each namespace has a controller of its own")
            }
            None => finding.severity(Severity::Note),
        };
    }
}
