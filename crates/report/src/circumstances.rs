//! Where and when a fault arises, if that is not plain from its place.

use iamgate_core::{Finding, Occurrence};
use iamgate_syntax::path;

/// How many overlays, units or instances are named.
const NAMED: usize = 3;

pub(crate) fn circumstances(finding: &Finding) -> impl Iterator<Item = String> {
    let upgrade = finding.upgrade.map(|release| format!("after the upgrade to {release}"));
    overlays(finding).or_else(|| occurrences(finding)).into_iter().chain(upgrade)
}

/// "in the overlays a, b and 8 more", if those are all that the finding affects, and it is not in its
/// only overlay's own folder.
fn overlays(finding: &Finding) -> Option<String> {
    match &finding.overlays[..] {
        all if all.is_empty() || all.len() < finding.affects.len() => None,
        [only] if only == path::shown(path::parent(&finding.location.file)) => None,
        [only] => Some(format!("in the overlay {only}")),
        all => Some(format!("in the overlays {}", some_of(all))),
    }
}

/// Each occurrence, by what tells it from the others.
fn occurrences(finding: &Finding) -> Option<String> {
    let all = &finding.affects;
    let first = all.first()?;
    let has_several_resources = all.iter().any(|it| it.resource != first.resource);
    let has_several_units = all.iter().any(|it| unit(it) != unit(first));
    let name = |it: &Occurrence| {
        let resource =
            it.resource.as_ref().filter(|_| has_several_resources).map(|resource| resource.id.as_str());
        let unit = unit(it).filter(|_| has_several_units);
        resource.into_iter().chain(unit).collect::<Vec<_>>().join(" in ")
    };
    let mut names: Vec<String> = all.iter().map(name).filter(|name| !name.is_empty()).collect();
    names.dedup();
    match &first.deployer {
        _ if !names.is_empty() => Some(format!("it affects {}", some_of(&names))),
        Some(deployer) if finding.overlays.is_empty() => Some(format!("as deployed by {deployer}")),
        _ => None,
    }
}

fn unit(occurrence: &Occurrence) -> Option<&str> {
    occurrence.deployer.as_deref().or(occurrence.unit.as_deref())
}

fn some_of(names: &[String]) -> String {
    match names.len().checked_sub(NAMED) {
        None | Some(0) => names.join(", "),
        Some(more) => format!("{} and {more} more", names[..NAMED].join(", ")),
    }
}
