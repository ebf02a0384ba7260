//! The earlier revision.

use std::collections::BTreeSet;

use iamgate_syntax::{Span, path};

use crate::load::{self, Input};
use crate::mask::Masks;
use crate::settings::loosening::Loosenings;
use crate::{Host, Location, Settings, SettingsChange, Source, Unchecked};

/// An earlier revision of the sources, for [`Settings::base`].
#[derive(Debug)]
pub struct Base {
    pub(crate) name: String,
    /// Its files end with the settings and ignore files that `loosenings` point into.
    pub(crate) input: Input,
    /// What it was read with.
    pub(crate) settings: Settings,
    pub(crate) loosenings: Loosenings,
    /// The present sources that an ignore file names, and that none did in the base.
    pub(crate) newly_ignored: BTreeSet<String>,
    /// What cannot be compared, besides the gaps in each revision's input.
    pub(crate) gaps: Vec<Unchecked>,
    masks: Masks,
    /// For `--base PATH`: the folder or file that holds the base, and the checked path that it replaces.
    copy: Option<(String, String)>,
}

impl Base {
    /// `name` is what findings call the revision. `sources` and `host` must use the paths of the later
    /// revision, wherever the files really are.
    pub fn load(name: &str, sources: Vec<Source>, settings: &Settings, host: &dyn Host) -> Self {
        Self::load_with(name, sources, settings, SettingsChange::default(), host)
    }

    /// Like [`Base::load`], for a revision with settings of its own. They say what it deploys.
    pub fn load_with(
        name: &str,
        sources: Vec<Source>,
        settings: &Settings,
        change: SettingsChange,
        host: &dyn Host,
    ) -> Self {
        let (mut own, broken) = settings.of_base(&change);
        let mut adopted = own.charts_to_adopt(host);
        let again = (!adopted.is_empty()).then(|| sources.clone());
        let mut input = load::load(sources, &own, host);
        // A deployer has said how its chart is rendered.
        adopted.retain(|(folder, _)| {
            !input.units.iter().any(|unit| unit.deployed_by.is_some() && unit.path == path::shown(folder))
        });
        if let Some(sources) = again.filter(|_| !adopted.is_empty()) {
            own.charts.extend(adopted.into_iter().map(|(_, entry)| entry));
            input = load::load(sources, &own, host);
        }
        let loosenings = Loosenings::find(&change, &mut input.files, host);
        let gap = |Unchecked { file, reason }| Unchecked { file, reason: format!("in {name}: {reason}") };
        Self {
            name: name.into(),
            masks: Masks::new(&input.files),
            input,
            settings: own,
            loosenings,
            newly_ignored: change.newly_ignored.into_iter().collect(),
            gaps: broken.into_iter().map(gap).collect(),
            copy: None,
        }
    }

    /// Says that the file or folder at `path` cannot be compared. No manifest in it counts as created or removed.
    pub fn add_gap(&mut self, path: &str, reason: &str) {
        self.gaps.push(Unchecked { file: path::shown(path).into(), reason: reason.into() });
    }

    /// Has findings give real paths: the revision lies at `copy`, which stands for `original`.
    #[must_use]
    pub fn copied_to(self, copy: &str, original: &str) -> Self {
        Self { copy: Some((path::normalise(copy), path::normalise(original))), ..self }
    }

    /// Whether it has no objects and no Terraform.
    pub fn is_empty(&self) -> bool {
        self.input.units.is_empty()
    }

    pub(crate) fn locate(&self, span: Span) -> Location {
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

    pub(crate) fn masks(&self) -> &Masks {
        &self.masks
    }

    /// The text of a file, with secrets masked.
    pub(crate) fn text(&self, span: Span) -> &str {
        self.masks.text(span.file, self.input.source(span))
    }
}
