use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "binding-before-pool",
    family: Family::Order,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("binding_before_pool.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for (unit, early) in input.in_roots(|root| &root.early_grants) {
        out.report_place(&early.grant, format!("nothing makes {} wait for the pool {}", early.grant.address, early.pool)).unit(unit).values([&early.pool])
            .cause(&format!("{} {}", unit.0, early.cluster.address))
            .related_place(&early.cluster, "the pool exists only once this cluster does")
            .note("in a project that never had such a cluster, the first apply fails with `Identity Pool does not exist`")
            .help("put `depends_on` the cluster on the grant itself, or take the pool from the cluster's `workload_identity_config`");
    }
}
