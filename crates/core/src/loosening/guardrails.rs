//! A guardrail is removed or widened.

use iamgate_catalog::Catalog;
use iamgate_syntax::words::matches_pattern;
use iamgate_syntax::{Node, Span};

use super::Written;
use crate::guardrails::{ForbiddenAccess, Guardrails};
use crate::settings::{Glob, Override};
use crate::snapshot::Loosenings;

/// One set of guardrails, and the map that it is written in.
#[derive(Clone, Copy)]
struct Set<'w> {
    guardrails: &'w Guardrails,
    node: Option<&'w Node>,
}

impl Set<'_> {
    /// Where the last of `keys` is written.
    fn place(self, keys: &[&str]) -> Option<Span> {
        let (key, above) = keys.split_last()?;
        Some(self.node?.at(above)?.entry(key)?.key_span)
    }

    fn item(self, keys: &[&str], at: usize) -> Option<Span> {
        self.node?.items_at(keys).get(at).map(|item| item.span)
    }
}

impl Written {
    fn general(&self) -> Set<'_> {
        Set { guardrails: &self.settings.guardrails, node: self.root.get("guardrails") }
    }

    fn of_cluster(&self, at: usize) -> Set<'_> {
        let node = self.root.items_at(&["clusters"]).get(at).and_then(|entry| entry.get("guardrails"));
        Set { guardrails: &self.settings.clusters[at].guardrails, node }
    }

    fn of_override(&self, at: usize) -> Set<'_> {
        let node = self.root.items_at(&["overrides"]).get(at).and_then(|entry| entry.get("guardrails"));
        Set { guardrails: &self.settings.overrides[at].guardrails, node }
    }

    fn forbids_keys(&self) -> bool {
        self.settings.general_guardrails().any(|guardrails| guardrails.no_keys)
    }
}

impl Loosenings {
    pub(super) fn in_guardrails(&mut self, before: &Written, after: &Written) {
        let (old, new) = (before.general(), after.general());
        self.in_set(old, new, "");
        if before.forbids_keys() && !after.forbids_keys() {
            let place = match old.guardrails.no_keys {
                true => new.place(&["noKeys"]).or(old.place(&["noKeys"])),
                false => after.profile().or(before.profile()),
            };
            self.add(place, "no longer forbids keys".into());
        }
        for at in 0..before.settings.clusters.len() {
            self.in_cluster(before, at, after);
        }
        for at in 0..before.settings.overrides.len() {
            self.in_override(before, at, after);
        }
        let forbidden = |it: &Written| {
            it.settings.profile.is_some_and(|it| !it.settings().guardrails.forbidden_access.is_empty())
        };
        if forbidden(before) && !forbidden(after) {
            self.add(after.profile().or(before.profile()), "drops the profile's `forbiddenAccess`".into());
        }
    }

    /// For the override at position `at` of the base. Its place is taken by one that covers all the same paths.
    fn in_override(&mut self, before: &Written, at: usize, after: &Written) {
        let (entry, old, none) =
            (&before.settings.overrides[at], before.of_override(at), Guardrails::default());
        let covered = entry.paths.iter().chain(after.settings.overrides.iter().flat_map(|it| &it.paths));
        let covered = Vec::from_iter(covered.filter(|glob| Glob::cover(&entry.paths, &glob.sample)));
        let is_successor = |it: &Override| {
            it.guardrails.forbid_anything() && covered.iter().all(|glob| Glob::cover(&it.paths, &glob.sample))
        };
        let successors = Vec::from_iter(
            (0..after.settings.overrides.len()).filter(|&it| is_successor(&after.settings.overrides[it])),
        );
        let kept = successors.iter().find(|&&it| it == at).or(successors.first());
        let new = kept.map_or(Set { guardrails: &none, node: None }, |&at| after.of_override(at));
        let within = covered
            .first()
            .map(|glob| format!(" in `{}`", super::patterns::subject(glob)))
            .unwrap_or_default();
        self.in_set(old, new, &within);
        if old.guardrails.no_keys && !new.guardrails.no_keys && !after.forbids_keys() {
            self.add(
                new.place(&["noKeys"]).or(old.place(&["noKeys"])),
                format!("no longer forbids keys{within}"),
            );
        }
    }

    /// For the cluster at position `at` of the base.
    fn in_cluster(&mut self, before: &Written, at: usize, after: &Written) {
        let (cluster, old) = (&before.settings.clusters[at], before.of_cluster(at));
        let (none, within) = (Guardrails::default(), format!(" in the cluster `{}`", cluster.name));
        let kept = after.settings.clusters.iter().position(|other| other.name == cluster.name);
        let new = kept.map_or(Set { guardrails: &none, node: None }, |at| after.of_cluster(at));
        self.in_set(old, new, &within);
        if old.guardrails.no_keys && !new.guardrails.no_keys && !after.forbids_keys() {
            self.add(
                new.place(&["noKeys"]).or(old.place(&["noKeys"])),
                format!("no longer forbids keys{within}"),
            );
        }
        let Some(kept) = kept.filter(|_| old.guardrails.forbid_anything()) else { return };
        let is_taken_out = |glob: &&Glob| {
            let path = before.settings.resolve(&glob.sample);
            before.settings.clusters_at(&path).contains(&at)
                && !after.settings.clusters_at(&path).contains(&kept)
        };
        for glob in cluster.paths.iter().chain(&after.settings.clusters[kept].paths).filter(is_taken_out) {
            let place = after.root.items_at(&["clusters"]).get(kept).and_then(|entry| entry.get("name"));
            let effect = format!("takes `{}` out of the guardrails{within}", super::patterns::subject(glob));
            self.add(place.map(|name| name.span), effect);
        }
    }

    /// `within` ends each sentence.
    fn in_set(&mut self, old: Set<'_>, new: Set<'_>, within: &str) {
        for (at, role) in old.guardrails.forbidden_roles.iter().enumerate() {
            if !new.guardrails.forbidden_roles.iter().any(|pattern| matches_pattern(pattern, role)) {
                let keys = ["forbiddenRoles"];
                self.add(
                    new.place(&keys).or(old.item(&keys, at)),
                    format!("no longer forbids `{role}`{within}"),
                );
            }
        }
        for (at, entry) in old.guardrails.forbidden_access.iter().enumerate() {
            if !new.guardrails.forbidden_access.iter().any(|it| forbids_as_much(it, entry)) {
                let keys = ["forbiddenAccess"];
                self.add(
                    new.place(&keys).or(old.item(&keys, at)),
                    format!("narrows or drops entry {} of `forbiddenAccess`{within}", at + 1),
                );
            }
        }
        self.in_allowed("allowedDomains", |it| it.allowed_domains.as_deref(), [old, new], within);
        self.in_allowed("allowedProjects", |it| it.allowed_projects.as_deref(), [old, new], within);
        for (kind, annotations) in &old.guardrails.required_annotations {
            for (at, annotation) in
                annotations.iter().enumerate().filter(|(_, it)| !requires(new.guardrails, kind, it))
            {
                let keys = ["requiredAnnotations", kind];
                let effect = format!("no longer requires `{annotation}` on `{kind}`{within}");
                self.add(new.place(&keys).or(old.item(&keys, at)), effect);
            }
        }
    }

    fn in_allowed(
        &mut self,
        key: &str,
        list: fn(&Guardrails) -> Option<&[String]>,
        [old, new]: [Set<'_>; 2],
        within: &str,
    ) {
        let Some(was) = list(old.guardrails) else { return };
        let Some(is) = list(new.guardrails) else {
            return self.add(new.place(&[key]).or(old.place(&[key])), format!("drops `{key}`{within}"));
        };
        for (at, allowed) in is.iter().enumerate() {
            if !was.iter().any(|pattern| matches_pattern(&pattern.to_lowercase(), &allowed.to_lowercase())) {
                self.add(new.item(&[key], at), format!("adds `{allowed}` to `{key}`{within}"));
            }
        }
    }
}

fn forbids_as_much(new: &ForbiddenAccess, old: &ForbiddenAccess) -> bool {
    let covers = |wide: &[String], narrow: &[String]| {
        narrow.iter().all(|it| wide.iter().any(|pattern| matches_pattern(pattern, it)))
    };
    let permissions =
        |it: &ForbiddenAccess| Vec::from_iter(it.permissions.iter().map(|it| it.as_str().to_owned()));
    covers(&new.who, &old.who)
        && covers(&permissions(new), &permissions(old))
        && covers(&old.except, &new.except)
        && (new.resources.is_empty() || (!old.resources.is_empty() && covers(&new.resources, &old.resources)))
}

/// Whether `guardrails` ask at least as much of `kind` as `annotation` does.
fn requires(guardrails: &Guardrails, kind: &str, annotation: &str) -> bool {
    fn split(annotation: &str) -> (&str, &str) {
        annotation.split_once('=').unwrap_or((annotation, "*"))
    }
    // A pattern stands for Config Connector's kinds alone.
    let is_managed = kind.contains('*') || Catalog::default().kind(kind).is_some();
    let covers = |other: &str| other == kind || (is_managed && matches_pattern(other, kind));
    let (key, value) = split(annotation);
    let required = guardrails.required_annotations.iter().filter(|(other, _)| covers(other));
    required
        .flat_map(|(_, all)| all)
        .map(|it| split(it))
        .any(|it| it.0 == key && matches_pattern(value, it.1))
}
