//! Where and when a fault arises, if that is not plain from its place.

use iamgate_core::{Finding, Occurrence};
use iamgate_syntax::path;

/// How many overlays, units or instances are named.
const NAMED: usize = 3;

pub(crate) fn circumstances(finding: &Finding) -> Vec<String> {
    let mut lines = match finding.affects.iter().all(|it| it.message == finding.message) {
        true => Vec::from_iter(overlays(finding).or_else(|| names(finding))),
        false => messages(finding),
    };
    lines.extend(match &finding.clusters[..] {
        [] => None,
        [only] => Some(format!("in the cluster {only}")),
        all => Some(format!("in the clusters {}", some_of(all))),
    });
    lines.extend(finding.upgrade.map(|release| format!("after the upgrade to {release}")));
    lines
}

/// What is wrong in each occurrence, where that is not the same in all.
fn messages(finding: &Finding) -> Vec<String> {
    let [first, others @ ..] = &finding.affects[..] else { return Vec::new() };
    let has_several_units = others.iter().any(|it| unit(it) != unit(first));
    let place =
        |it| unit(it).filter(|_| has_several_units).map(|unit| format!(" in {unit}")).unwrap_or_default();
    let mut lines = Vec::from_iter(has_several_units.then(|| format!("this is{}", place(first))));
    lines.extend(others.iter().take(NAMED).map(|it| format!("also{}: {}", place(it), it.message)));
    lines.extend(
        others
            .len()
            .checked_sub(NAMED)
            .filter(|&more| more > 0)
            .map(|more| format!("and {more} more like these")),
    );
    lines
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
fn names(finding: &Finding) -> Option<String> {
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
