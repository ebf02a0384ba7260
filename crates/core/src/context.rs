//! All that is known of one revision in a run. A rule is handed only the part that it declares.

use std::ops::Deref;
use std::sync::OnceLock;

use iamgate_load::{Cause, Gap, Stake};
use iamgate_semantic::Revision;
use iamgate_semantic::change::Diff;
use iamgate_syntax::Span;
use rustc_hash::FxHashSet;

use crate::finding::Location;
use crate::guardrails::InForce;
use crate::snapshot::Snapshot;
use crate::suppress::Suppressions;

pub(crate) struct Context<'c, 'a> {
    revision: &'c Revision<'a>,
    pub suppressions: &'c Suppressions,
    pub guardrails: &'c InForce<'c>,
    /// The comparison with the base, if there is one.
    pub change: Option<Comparison<'c, 'a>>,
    vital_in_base: OnceLock<FxHashSet<String>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Comparison<'c, 'a> {
    pub diff: &'c Diff<'a>,
    pub base: &'c Snapshot,
    /// Those of the base.
    pub suppressions: &'c Suppressions,
}

impl<'c, 'a> Context<'c, 'a> {
    pub fn new(
        revision: &'c Revision<'a>,
        suppressions: &'c Suppressions,
        guardrails: &'c InForce<'c>,
        change: Option<Comparison<'c, 'a>>,
    ) -> Self {
        Self { revision, suppressions, guardrails, change, vital_in_base: OnceLock::new() }
    }

    /// The place that a user would edit.
    pub fn locate(&self, span: Span) -> Location {
        let span = self.input.origin(span);
        Location::new(self.input.source(span), span)
    }

    /// What bears on Google Cloud and could not be checked.
    pub fn gaps(&self) -> impl Iterator<Item = &'a Gap> {
        let bears = |gap: &&Gap| {
            gap.stake == Stake::Bears
                || (gap.cause.hides_objects() && gap.cause != Cause::Unneeded && self.was_vital(gap.span))
        };
        self.input.gaps.iter().filter(bears)
    }

    /// Whether the file at `span` served a unit that bears on Google Cloud in the base, and no longer seems to.
    /// A change that breaks a unit can hide what it holds.
    pub fn was_vital(&self, span: Span) -> bool {
        let (Some(change), file) = (self.change, self.input.source(span)) else { return false };
        let earlier = &change.base.input;
        let paths = self.vital_in_base.get_or_init(|| {
            earlier.vital.iter().map(|id| earlier.files[id.0 as usize].path.clone()).collect()
        });
        paths.contains(&file.path)
            && !self.input.vital.contains(&span.file)
            && !self.assumed.layout.excludes(&file.path)
    }
}

impl<'a> Deref for Context<'_, 'a> {
    type Target = Revision<'a>;

    fn deref(&self) -> &Revision<'a> {
        self.revision
    }
}
