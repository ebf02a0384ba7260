//! What bears on Google Cloud and could not be checked.

mod not_checked;

use super::Rule;

pub(super) const NOT_CHECKED: Rule = not_checked::RULE;
pub(super) const RULES: &[Rule] = &[NOT_CHECKED];
