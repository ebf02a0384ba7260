//! The earlier revision, as it was read.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_load::{Input, Unchecked};
use iamgate_syntax::{FileId, Span, path};

use crate::finding::Location;
use crate::mask::Masks;

#[derive(Debug)]
pub(crate) struct Snapshot {
    /// What findings call it.
    pub name: String,
    /// Its files end with the settings and ignore files that `loosenings` point into.
    pub input: Input,
    pub loosenings: Loosenings,
    /// The present sources that an ignore file names, and that none did in the base.
    pub newly_ignored: BTreeSet<String>,
    /// What cannot be compared, besides the gaps in each revision's input.
    pub gaps: Vec<Unchecked>,
    pub masks: Masks,
    /// For `--base PATH`: the folder or file that holds the base, and the checked path that it replaces.
    pub copy: Option<(String, String)>,
}

/// The ways in which a change makes the settings ask for less.
#[derive(Debug, Default)]
pub(crate) struct Loosenings {
    /// What each place gives up. A place is in the present revision, unless the change has removed it.
    pub by_place: BTreeMap<Span, Vec<String>>,
    /// The files that those places are in and that belong to the present revision.
    pub present_files: Vec<FileId>,
}

impl Loosenings {
    /// The rule that reports them.
    pub const RULE: &str = "settings-loosened";
}

impl Snapshot {
    pub fn locate(&self, span: Span) -> Location {
        let span = self.input.origin(span);
        let mut location = Location { in_base: true, ..Location::new(self.input.source(span), span) };
        match &self.copy {
            _ if self.loosenings.present_files.contains(&span.file) => {}
            Some((copy, original)) => {
                location.file = path::join(copy, &path::relative(original, &location.file))
            }
            None => location.revision = Some(self.name.clone()),
        }
        location
    }

    /// The text of a file, with secrets masked.
    pub fn text(&self, span: Span) -> &str {
        self.masks.text(span.file, self.input.source(span))
    }

    /// What could not be read in this revision alone, and what the host could not compare.
    pub fn gaps_beside(&self, present: &Input) -> Vec<Unchecked> {
        let shared: BTreeSet<Unchecked> = present.gaps().into_iter().collect();
        let own = self.input.gaps().into_iter().filter(|gap| !shared.contains(gap));
        let own = own.map(|gap| Unchecked::new(gap.file, format!("in {}: {}", self.name, gap.reason)));
        own.chain(self.gaps.iter().cloned()).collect()
    }
}
