//! Which names of namespaces look like slips for each other, and which like siblings.

use std::collections::BTreeSet;

use iamgate_syntax::words::{Typos, is_typo};
use rustc_hash::FxHashMap;

/// In a name or a part of one that is no longer, another letter makes another word: `shop-eu`, `shop-au`.
const SHORT: usize = 3;

pub(crate) fn is_slip(a: &str, b: &str) -> bool {
    let (ours, theirs) = (a.split('-'), b.split('-'));
    if ours.clone().count() != theirs.clone().count() {
        return is_typo(a, b);
    }
    let mut differing = ours.zip(theirs).filter(|(a, b)| a != b);
    let is_close = |(a, b)| is_typo(a, b) || is_jumbled(a, b);
    differing.next().is_some_and(is_close) && differing.next().is_none()
}

/// Whether two short words differ only in the order of their letters, or in a doubled one.
fn is_jumbled(a: &str, b: &str) -> bool {
    a.len().min(b.len()) <= SHORT
        && a.len().abs_diff(b.len()) <= 1
        && !a.contains(|c: char| c.is_ascii_digit())
        && letters(a) == letters(b)
}

fn letters(name: &str) -> BTreeSet<char> {
    name.chars().collect()
}

/// Whether `namespace` is `name` with a slip, and not another form of it, as `argocd` and `workers` are of
/// `argo-cd` and `worker`.
pub(crate) fn is_slip_for_name(namespace: &str, name: &str) -> bool {
    let [a, b] = [namespace, name].map(|it| it.replace('-', ""));
    let is_other_form = a == b || ((a.contains(&b) || b.contains(&a)) && undoubled(&a) != undoubled(&b));
    is_slip(namespace, name) && !is_other_form
}

fn undoubled(name: &str) -> Vec<u8> {
    let mut letters = name.as_bytes().to_vec();
    letters.dedup();
    letters
}

/// Finds the slips of a namespace among many, without comparing it with each.
pub struct NamespaceSlips<'a> {
    typos: Typos<'a>,
    short_by_letters: FxHashMap<BTreeSet<char>, Vec<&'a str>>,
}

impl<'a> NamespaceSlips<'a> {
    pub(super) fn among(names: impl Iterator<Item = &'a str> + Clone) -> Self {
        let mut short_by_letters = FxHashMap::<_, Vec<_>>::default();
        for name in names.clone().filter(|it| it.len() <= SHORT + 1) {
            short_by_letters.entry(letters(name)).or_default().push(name);
        }
        Self { typos: Typos::new(names), short_by_letters }
    }

    /// The namespaces that `name` may be a slip for.
    pub fn of(&self, name: &str) -> BTreeSet<&'a str> {
        let short = self.short_by_letters.get(&letters(name)).into_iter().flatten().copied();
        self.typos.of(name).into_iter().chain(short).filter(|other| is_slip(name, other)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_told_from_siblings() {
        let names = ["billing", "external-dns", "shop-eu", "jx", "team-a", "node-12", "api", "kube-system"];
        let slips = NamespaceSlips::among(names.into_iter());
        let meant = |name| slips.of(name).into_iter().next();
        for (slip, name) in [
            ("biling", "billing"),
            ("external-dsn", "external-dns"),
            ("externl-dns", "external-dns"),
            ("kubesystem", "kube-system"),
            ("jxx", "jx"),
            ("aip", "api"),
        ] {
            assert_eq!(meant(slip), Some(name));
        }
        for sibling in ["billing", "billing2", "shop-au", "team-b", "team-aa", "node-21", "app", "jy"] {
            assert_eq!(meant(sibling), None, "{sibling}");
        }
    }

    #[test]
    fn another_form_of_a_name_is_no_slip() {
        assert!(is_slip_for_name("backedn", "backend") && is_slip_for_name("dll", "dl"));
        assert!(!is_slip_for_name("argocd", "argo-cd") && !is_slip_for_name("workers", "worker"));
    }
}
