//! Faults that are peculiar to Terraform.

mod account_collision;
mod deferred_lookup;
mod grant_created_before_destroy;
mod invalid_account_id;
mod needless_replacement;
mod stranded_grant;
mod unknown_for_each_key;
use iamgate_terraform::Place;

use crate::rules::prelude::*;

pub(super) const RULES: &[Rule] = &[
    deferred_lookup::RULE,
    needless_replacement::RULE,
    grant_created_before_destroy::RULE,
    stranded_grant::RULE,
    invalid_account_id::RULE,
    account_collision::RULE,
    unknown_for_each_key::RULE,
];

/// How many of the resources that one cause affects are shown.
const SHOWN: usize = 3;

/// "a", or "a and 2 more".
fn first_of<'a>(mut places: impl ExactSizeIterator<Item = &'a Place>) -> String {
    match (places.next(), places.len()) {
        (Some(first), 0) => first.address.clone(),
        (first, more) => format!("{} and {more} more", first.map_or("", |first| &first.address)),
    }
}
