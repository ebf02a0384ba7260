use iamgate_terraform::{Place, Requirement};

use super::providers;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unsatisfiable-constraint",
    family: Family::Version,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("unsatisfiable_constraint.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for (unit, provider) in input.in_roots(|root| &root.providers) {
        let (name, allowed) = (&provider.name, provider.allowed());
        let wants = |requirement: &Requirement| {
            let who =
                Some(&*requirement.place.address).filter(|module| !module.is_empty()).unwrap_or("the root");
            format!("{who} wants `{}`", requirement.text)
        };
        for requirement in &provider.requirements {
            if let Err(why) = &requirement.constraint {
                out.report_place(
                    &requirement.place,
                    format!("`{}` is not a version constraint", requirement.text),
                )
                .unit(unit)
                .label(why)
                .note("`init` fails");
            }
        }
        if allowed.is_empty() {
            let (Some(ceiling), floor) =
                (providers::lowest_ceiling(provider), providers::highest_floor(provider))
            else {
                continue;
            };
            let finding = out
                .report_place(&ceiling.place, format!("no version of {name} meets every constraint"))
                .unit(unit)
                .label(wants(ceiling))
                .note("one version serves the whole configuration, so `init` fails")
                .help("widen a constraint, or use another release of the module");
            floor
                .filter(|floor| floor.place != ceiling.place)
                .into_iter()
                .for_each(|floor| _ = finding.related_place(&floor.place, wants(floor)));
        } else if let Some((version, span)) = provider.lock {
            let refuses = |requirement: &&Requirement| {
                requirement.constraint.as_ref().is_ok_and(|constraint| !constraint.allows(version))
            };
            if let Some(requirement) = provider.requirements.iter().find(refuses) {
                out.report_place(
                    &requirement.place,
                    format!("{name} is locked to {version}, which is not allowed"),
                )
                .unit(unit)
                .label(wants(requirement))
                .related_place(&Place { address: String::new(), span }, "the locked version")
                .note("`init` fails")
                .help("run `terraform init -upgrade`, and commit the lock file");
            }
        }
    }
}
