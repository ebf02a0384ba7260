//! What pairing asks of the resources of one revision.

use iamgate_load::{Unchecked, Unit, UnitKind, is_kustomization};
use iamgate_model::{ResourceId, Value, digest};
use iamgate_syntax::path;
use rustc_hash::FxHashSet;

use super::deployers::{Deployers, Fate};
use super::doubt::Doubts;
use crate::revision::Revision;

/// What a resource is in the other revision.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Partner {
    Is(ResourceId),
    None,
    /// It is not applied, or the other revision cannot be read where it would be.
    Unknown,
}

/// What tells a unit from others in both revisions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum UnitName<'a> {
    /// All that one deployer deploys is pruned as one.
    Deployed(usize),
    At(&'a str),
}

pub(super) struct Side<'r, 'a> {
    revision: &'r Revision<'a>,
    deployers: &'r Deployers<'a>,
    is_earlier: bool,
    /// The paths of the units that have no deployer.
    units: FxHashSet<&'a str>,
    /// The folders that hold a kustomization.
    kustomizations: FxHashSet<&'a str>,
}

impl<'r, 'a> Side<'r, 'a> {
    pub fn new(revision: &'r Revision<'a>, deployers: &'r Deployers<'a>, is_earlier: bool) -> Self {
        let paths = revision.input.files.iter().map(|file| file.path.as_str());
        Self {
            revision,
            deployers,
            is_earlier,
            units: revision
                .input
                .units
                .iter()
                .filter(|it| it.deployer_id.is_none())
                .map(|it| &*it.path)
                .collect(),
            kustomizations: paths.filter(|file| is_kustomization(file)).map(path::parent).collect(),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = ResourceId> + use<> {
        self.revision.places.ids()
    }

    /// An object's group, kind and name, or a Terraform resource's type and address.
    pub fn name(&self, id: ResourceId) -> [&'a str; 3] {
        if let Some(terraformed) = self.revision.as_terraformed(id) {
            return [
                "",
                terraformed.resource().map_or("", |it| &it.resource_type),
                &terraformed.place().address,
            ];
        }
        let object = self.revision.object(id);
        let generated =
            object.node.str_at(&["metadata", "generateName"]).filter(|_| !object.name.is_stated());
        [object.group, object.kind, generated.unwrap_or(object.name.text())]
    }

    pub fn namespace(&self, id: ResourceId) -> Option<&'a Value> {
        Some(&self.revision.as_object(id)?.namespace)
    }

    pub fn unit(&self, id: ResourceId) -> UnitName<'a> {
        let unit = self.revision.unit_of(id);
        match unit.deployer_id {
            Some(deployer) if self.is_earlier => UnitName::Deployed(deployer.0 as usize),
            Some(deployer) => UnitName::Deployed(self.deployers.number_of_new(deployer)),
            None => UnitName::At(&unit.path),
        }
    }

    pub fn folder(&self, id: ResourceId) -> &'r str {
        &self.revision.places.site(id).folder
    }

    pub fn cluster(&self, id: ResourceId) -> Option<&'a str> {
        self.revision.places.cluster_name(id)
    }

    /// A digest of all that is applied of an object, but for its namespace.
    pub fn content(&self, id: ResourceId) -> Option<u64> {
        let mut json = self.revision.as_object(id)?.node.to_json();
        json.as_object_mut()?.remove("status");
        json.get_mut("metadata")?.as_object_mut()?.remove("namespace");
        Some(digest(json.to_string()))
    }

    /// A digest of what it manages, sets a policy on or asks for in Google Cloud, if that is known.
    pub fn google_resource(&self, id: ResourceId) -> Option<u64> {
        let (revision, graph) = (self.revision, &self.revision.graph);
        if let Ok(at) = graph.policies.binary_search_by_key(&id, |policy| policy.resource) {
            return graph.policies[at].target.name.settled_key().map(digest);
        }
        let email = (graph.google_account(id).map(|account| &account.email))
            .or_else(|| graph.kubernetes_account(id)?.email())
            .or_else(|| Some(&graph.key(id)?.account));
        if let Some(email) = email {
            return email.known().map(digest);
        }
        let object = revision.as_object(id)?;
        if object.is_core("Namespace") {
            return object.annotation_text(iamgate_catalog::annotations::PROJECT_ID).map(digest);
        }
        let (project, resource_id) =
            (object.managed().map(|_| revision.project(object))?, object.resource_id());
        // A bucket's name is unique by itself.
        let project = if object.kind == "StorageBucket" { "" } else { project.known()? };
        Some(digest((project, resource_id.known()?)))
    }

    /// Whether what applies `id`, of the earlier revision, deletes it once the `other` no longer has it there.
    pub fn is_pruned_by_unit_in(&self, other: &Self, id: ResourceId) -> bool {
        let unit = self.revision.unit_of(id);
        match unit.deployer_id {
            Some(_) => !matches!(self.deployers.fate(unit), Fate::Stays(_)),
            None => !unit.is_loose() && other.units.contains(&*unit.path),
        }
    }

    /// Tells what is only left over in this revision: the files that a deployer took in the `other`, and none does now.
    fn leftovers(&self, other: &Self) -> impl Fn(ResourceId) -> bool {
        let is_deployed =
            |&id: &ResourceId| !self.is_earlier && other.revision.unit_of(id).deployer_id.is_some();
        let files: FxHashSet<&str> =
            other.ids().filter(is_deployed).map(|id| other.revision.file_of(id)).collect();
        let deployed = other.revision.input.units.iter().filter(|unit| unit.deployer_id.is_some());
        let folders: FxHashSet<&str> = deployed.map(|unit| &*unit.path).collect();
        move |id| match self.revision.unit_of(id) {
            _ if self.is_earlier => false,
            Unit { deployer_id: Some(deployer), .. } => self.deployers.is_leftover(*deployer),
            unit if unit.kind.is_plain() => files.contains(self.revision.file_of(id)),
            // The settings may have taken over from a chart's deployer.
            unit if unit.kind == UnitKind::Chart
                && !self.revision.assumed.layout.releases_of(&unit.path).is_empty() =>
            {
                false
            }
            unit => folders.contains(&*unit.path) && !other.units.contains(&*unit.path),
        }
    }

    /// Leaves out the plain files that a kustomization could list and does not: those beside one, and
    /// those that it lists in the `other` revision.
    pub fn applied(&self, other: &Self) -> Vec<Partner> {
        let is_listed = |&id: &ResourceId| {
            other.revision.unit_of(id).kind == UnitKind::Kustomization
                && self.kustomizations.contains(other.folder(id))
        };
        let listed: FxHashSet<&str> =
            other.ids().filter(is_listed).map(|id| other.revision.file_of(id)).collect();
        let is_spare = |id| {
            self.revision.unit_of(id).is_loose()
                && (self.kustomizations.contains(self.folder(id))
                    || listed.contains(self.revision.file_of(id)))
        };
        let is_leftover = self.leftovers(other);
        self.ids()
            .map(|id| if is_spare(id) || is_leftover(id) { Partner::Unknown } else { Partner::None })
            .collect()
    }

    /// A resource is not missing from a file or a unit of the `other` revision that could not be read.
    pub fn doubt(&self, other: &Self, gaps: &[Unchecked], partners: &mut [Partner]) {
        if !partners.contains(&Partner::None) {
            return;
        }
        let mut doubts = Doubts::new(other.revision.input, self.revision.input, gaps);
        // A chart's values are a guess while nothing names them. The guess is withdrawn once something does.
        let charts = other.revision.input.units.iter().filter(|unit| unit.kind == UnitKind::Chart);
        let (named, guessed): (Vec<_>, Vec<_>) = charts.partition(|unit| unit.deployer_id.is_some());
        let named: FxHashSet<&str> = named.iter().map(|unit| &*unit.path).collect();
        let given: FxHashSet<&str> =
            guessed.iter().filter(|it| it.release.is_some()).map(|it| &*it.path).collect();
        let is_guess = |unit: &Unit| {
            self.is_earlier
                && unit.kind == UnitKind::Chart
                && unit.deployer_id.is_none()
                && (named.contains(&*unit.path) || (unit.release.is_none() && given.contains(&*unit.path)))
        };
        for (id, partner) in self.ids().zip(partners).filter(|(_, partner)| **partner == Partner::None) {
            let unit = self.revision.unit_of(id);
            let mut deployers = self.revision.input.deployers_of(unit);
            let is_hidden = |doubts: &mut Doubts<'_>, (id, deployer): (_, &iamgate_load::Deployer)| {
                (!self.is_earlier || self.deployers.is_gone(id))
                    && (doubts.cover(&deployer.file) || doubts.spoil_build(&deployer.holder))
            };
            if doubts.cover(self.revision.file_of(id))
                || deployers.any(|deployer| is_hidden(&mut doubts, deployer))
                || is_guess(unit)
                || doubts.cover_unit(unit)
                || (unit.kind == UnitKind::Kustomization && doubts.spoil_build(self.folder(id)))
            {
                *partner = Partner::Unknown;
            }
        }
    }
}
