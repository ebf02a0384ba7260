//! A rule is lowered or turned off, everywhere or for some paths.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_syntax::{Node, Span};

use super::Written;
use super::patterns::subject;
use crate::rules::{Rule, rules};
use crate::settings::{Glob, Level, RuleName};
use crate::snapshot::Loosenings;

/// A `rules` table, and where it is written. A profile's is not.
type Table<'a> = (&'a BTreeMap<RuleName, Level>, Option<&'a Node>);

impl Loosenings {
    pub(super) fn in_levels(&mut self, before: &Written, after: &Written) {
        // Each path that an override of either revision singles out, with its pattern.
        let mut paths = BTreeMap::new();
        for revision in [before, after] {
            for glob in revision.settings.overrides.iter().flat_map(|entry| &entry.paths) {
                paths.insert(revision.settings.resolve(&glob.sample), subject(glob));
            }
        }
        let mut reported = BTreeSet::new();
        for scope in [None].into_iter().chain(paths.iter().map(Some)) {
            let path = scope.map(|(path, _)| &**path);
            let (old_tables, new_tables) = (before.tables(path), after.tables(path));
            for rule in rules() {
                let ((was, old_place), (is, new_place)) =
                    (before.level(rule, &old_tables), after.level(rule, &new_tables));
                let place = match (old_place, new_place) {
                    // The line that is gone says more than a profile that was there all along.
                    (Some(_), _) if old_place != before.profile() && new_place == after.profile() => {
                        old_place
                    }
                    (_, None) if old_place == before.profile() => after.profile().or(old_place),
                    _ => new_place.or(old_place),
                };
                if is >= was || !reported.insert((place, rule.name)) {
                    continue;
                }
                let within = scope.map(|(_, pattern)| format!(" for `{pattern}`")).unwrap_or_default();
                let effect = match is.severity() {
                    Some(severity) => format!("lowers `{}` to a {severity}{within}", rule.name),
                    None => format!("turns off `{}`{within}", rule.name),
                };
                self.add(place, effect);
            }
        }
    }
}

impl Written {
    /// The tables that count at `path`, or else where no override does. The strongest comes first.
    fn tables(&self, path: Option<&str>) -> Vec<Table<'_>> {
        let (settings, mut tables) = (&self.settings, Vec::new());
        if let Some(path) = path.map(|path| settings.relative(path)) {
            for (entry, node) in settings.overrides.iter().zip(self.root.items_at(&["overrides"])).rev() {
                tables.extend(Glob::cover(&entry.paths, &path).then(|| (&entry.rules, node.get("rules"))));
            }
        }
        tables.push((&settings.rules, self.root.get("rules")));
        tables.extend(settings.profile.map(|profile| (&profile.settings().rules, None)));
        tables
    }

    /// The level of `rule`, and the place that sets it.
    fn level(&self, rule: &Rule, tables: &[Table<'_>]) -> (Level, Option<Span>) {
        let family = rule.family.to_string();
        for (table, node) in tables {
            for name in [rule.name, &family] {
                if let Some(&level) = table.get(name) {
                    return (level, node.and_then(|it| Some(it.entry(name)?.key_span)).or(self.profile()));
                }
            }
        }
        (Level::of(rule.severity), None)
    }
}
