//! What bears on Google Cloud and could not be checked.

mod not_checked;

use super::Rule;

pub(super) const RULES: &[Rule] = &[not_checked::RULE];
