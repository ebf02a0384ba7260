//! A guardrail is removed or widened.

use iamgate_catalog::Catalog;
use iamgate_syntax::words::matches_pattern;

use super::{Loosenings, Written};
use crate::Guardrails;

impl Loosenings {
    pub(super) fn in_guardrails(&mut self, before: &Written, after: &Written) {
        let (old, new) = (&before.settings.guardrails, &after.settings.guardrails);
        for (at, role) in old.forbidden_roles.iter().enumerate() {
            if !new.forbidden_roles.iter().any(|pattern| matches_pattern(pattern, role)) {
                let keys = ["guardrails", "forbiddenRoles"];
                self.add(
                    after.place(&keys).or(before.item(&keys, at)),
                    format!("no longer forbids `{role}`"),
                );
            }
        }
        self.in_allowed("allowedDomains", |it| it.allowed_domains.as_deref(), before, after);
        self.in_allowed("allowedProjects", |it| it.allowed_projects.as_deref(), before, after);
        for (kind, annotations) in &old.required_annotations {
            for (at, annotation) in annotations.iter().enumerate().filter(|(_, it)| !requires(new, kind, it))
            {
                let keys = ["guardrails", "requiredAnnotations", kind];
                let effect = format!("no longer requires `{annotation}` on `{kind}`");
                self.add(after.place(&keys).or(before.item(&keys, at)), effect);
            }
        }
        let forbids_keys = |it: &Written| it.settings.all_guardrails().any(|guardrails| guardrails.no_keys);
        if forbids_keys(before) && !forbids_keys(after) {
            let keys = ["guardrails", "noKeys"];
            let place = match old.no_keys {
                true => after.place(&keys).or(before.place(&keys)),
                false => after.profile().or(before.profile()),
            };
            self.add(place, "no longer forbids keys".into());
        }
    }

    fn in_allowed(
        &mut self,
        key: &str,
        list: fn(&Guardrails) -> Option<&[String]>,
        before: &Written,
        after: &Written,
    ) {
        let keys = ["guardrails", key];
        let Some(old) = list(&before.settings.guardrails) else { return };
        let Some(new) = list(&after.settings.guardrails) else {
            return self.add(after.place(&keys).or(before.place(&keys)), format!("drops `{key}`"));
        };
        for (at, allowed) in new.iter().enumerate() {
            if !old.iter().any(|pattern| matches_pattern(&pattern.to_lowercase(), &allowed.to_lowercase())) {
                self.add(after.item(&keys, at), format!("adds `{allowed}` to `{key}`"));
            }
        }
    }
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
