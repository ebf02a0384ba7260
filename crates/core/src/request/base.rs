//! Loads the earlier revision.

use iamgate_load::{Host, Source, Unchecked};
use iamgate_syntax::path;

use super::Request;
use crate::loosening::SettingsChange;
use crate::mask::Masks;
use crate::snapshot::{Loosenings, Snapshot};

/// An earlier revision of the sources, for [`Request::base`].
#[derive(Debug)]
pub struct Base {
    pub(crate) snapshot: Snapshot,
    /// What it was read with.
    pub(super) request: Request,
}

impl Base {
    /// `name` is what findings call the revision. `sources` and `host` must use the paths of the later
    /// revision, wherever the files really are.
    pub fn load(name: &str, sources: Vec<Source>, request: &Request, host: &dyn Host) -> Self {
        Self::load_with(name, sources, request, SettingsChange::default(), host)
    }

    /// Like [`Base::load`], for a revision with settings of its own. They say what it deploys.
    pub fn load_with(
        name: &str,
        sources: Vec<Source>,
        request: &Request,
        change: SettingsChange,
        host: &dyn Host,
    ) -> Self {
        let (mut own, broken) = request.of_base(&change);
        let mut adopted = own.charts_to_adopt(host);
        let again = (!adopted.is_empty()).then(|| sources.clone());
        let mut input = iamgate_load::load(sources, &own, host);
        // A deployer has said how its chart is rendered.
        adopted.retain(|(folder, _)| {
            !input.units.iter().any(|unit| unit.deployed_by.is_some() && unit.path == path::shown(folder))
        });
        if let Some(sources) = again.filter(|_| !adopted.is_empty()) {
            own.settings.charts.extend(adopted.into_iter().map(|(_, entry)| entry));
            input = iamgate_load::load(sources, &own, host);
        }
        let loosenings = Loosenings::find(&change, &mut input.files, host);
        let gap = |gap: Unchecked| Unchecked::new(gap.file, format!("in {name}: {}", gap.reason));
        let snapshot = Snapshot {
            name: name.into(),
            masks: Masks::new(&input.files),
            input,
            loosenings,
            newly_ignored: change.newly_ignored.into_iter().collect(),
            gaps: broken.into_iter().map(gap).collect(),
            copy: None,
        };
        Self { snapshot, request: own }
    }

    /// Says that the file or folder at `path` cannot be compared. No manifest in it counts as created or removed.
    pub fn add_gap(&mut self, path: &str, reason: &str) {
        self.snapshot.gaps.push(Unchecked::new(path::shown(path), reason));
    }

    /// Has findings give real paths: the revision lies at `copy`, which stands for `original`.
    #[must_use]
    pub fn copied_to(mut self, copy: &str, original: &str) -> Self {
        self.snapshot.copy = Some((path::normalise(copy), path::normalise(original)));
        self
    }

    /// Whether it has no objects and no Terraform.
    pub fn is_empty(&self) -> bool {
        self.snapshot.input.units.is_empty()
    }
}
