//! Tells the items of `depends-on` that iamgate added from the user's own.
//!
//! `kpt fn` writes its output back into the package, so the added items come in again. A second
//! annotation lists them. A key has no such list: there, any item that names an account counts as added.

use iamgate_catalog::GROUP_SUFFIX;
use rustc_hash::FxHashSet;

use super::{ACCOUNT, Annotation};
use crate::adapters::KEY;
use crate::object::Object;
use crate::order::depends_on::ANNOTATION;

const ADDED: &str = "iamgate/added-depends-on";

fn items<'a>(object: &Object<'a>, annotation: &str) -> Vec<&'a str> {
    let text = object.annotation_text(annotation).filter(|text| !text.trim().is_empty());
    text.into_iter().flat_map(|text| text.split(',')).map(str::trim).collect()
}

pub(super) fn users_items<'a>(object: &Object<'a>) -> Vec<&'a str> {
    let added: FxHashSet<&str> = items(object, ADDED).into_iter().collect();
    let mut own = items(object, ANNOTATION);
    own.retain(|item| !(added.contains(item) || (object.is(KEY) && names_account(item))));
    own
}

fn names_account(item: &str) -> bool {
    let parts: Vec<&str> = item.split('/').collect();
    matches!(parts[..], [group, "namespaces", _, ACCOUNT, _] if group.ends_with(GROUP_SUFFIX))
}

/// The changes after which `object` has the user's items and `needed`, and no others.
pub(super) fn changes(object: &Object<'_>, needed: &[String]) -> Vec<Annotation> {
    let own = users_items(object);
    let is_own: FxHashSet<&str> = own.iter().copied().collect();
    let mut added: Vec<&str> =
        needed.iter().map(String::as_str).filter(|item| !is_own.contains(item)).collect();
    added.sort_unstable();
    added.dedup();
    let all = [&own[..], &added].concat();
    let listed = if object.is(KEY) { Vec::new() } else { added };

    let mut changes = Vec::new();
    for (annotation, wanted) in [(ANNOTATION, all), (ADDED, listed)] {
        let present: FxHashSet<&str> = items(object, annotation).into_iter().collect();
        if present != wanted.iter().copied().collect() {
            changes.push((annotation, (!wanted.is_empty()).then(|| wanted.join(","))));
        }
    }
    changes
}
