//! What the rules about Terraform's providers share.

use iamgate_catalog::provider::{self, Availability};
use iamgate_load::Input;
use iamgate_terraform::constraint::Constraint;
use iamgate_terraform::{Provider, Requirement, Usage};

/// The Google provider of each root where its constraints can be met, and the releases that `init` may pick.
pub(super) fn google(input: &Input) -> impl Iterator<Item = (&Provider, Constraint)> {
    let all = input.in_roots(|root| &root.providers).map(|(_, provider)| provider);
    let all = all.filter(|provider| provider.name == "hashicorp/google");
    all.filter_map(|provider| {
        let allowed = provider.allowed();
        let locked = provider.lock.map(|(version, _)| Constraint::exactly(version));
        Some((provider, locked.map_or(allowed.clone(), |locked| locked.and(&allowed))))
            .filter(|(_, picked)| !picked.is_empty() && !picked.prerelease)
    })
}

/// What is used, and when it came. What came with the block that holds it is left to that block.
pub(super) fn dated(provider: &Provider) -> impl Iterator<Item = (&Usage, Availability)> {
    provider.usages.iter().filter_map(|usage| {
        let own = provider::availability(&usage.path)?;
        let parent = usage.path.rsplit_once('.').and_then(|(parent, _)| provider::availability(parent));
        let is_inherited = parent.is_some_and(|parent| {
            own.since <= parent.since.next_minor()
                && own.since >= parent.since
                && parent.lacking_below.is_some()
                && own.removed == parent.removed
        });
        (usage.path.ends_with('!') || !is_inherited).then_some((usage, own))
    })
}

/// The constraint that sets the ceiling.
pub(super) fn lowest_ceiling(provider: &Provider) -> Option<&Requirement> {
    let ceilings = provider
        .requirements
        .iter()
        .filter_map(|requirement| Some((requirement.constraint.as_ref().ok()?.ceiling?, requirement)));
    ceilings.min_by_key(|(ceiling, _)| *ceiling).map(|(_, requirement)| requirement)
}

/// The constraint that sets the floor.
pub(super) fn highest_floor(provider: &Provider) -> Option<&Requirement> {
    let floors = provider
        .requirements
        .iter()
        .filter_map(|requirement| Some((requirement.constraint.as_ref().ok()?.floor?, requirement)));
    floors.max_by_key(|(floor, _)| *floor).map(|(_, requirement)| requirement)
}

/// "`google_service_account.member`", and which module uses it if that is not plain to see.
pub(super) fn subject(usage: &Usage) -> String {
    let user = usage
        .model
        .map(|release| format!(", which the workload-identity module {release} sets,"))
        .unwrap_or_default();
    format!("`{}`{user}", usage.path.trim_end_matches('!'))
}
