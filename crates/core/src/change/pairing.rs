//! Which object of one revision is which of the other.

use std::hash::Hash;

use iamgate_model::ResourceId;
use iamgate_syntax::path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::doubt::Doubts;
use super::fields;
use crate::context::Context;
use crate::load::is_kustomization;
use crate::object::Object;
use crate::{Unchecked, UnitKind};

/// How many namesakes an object is compared with, so that the work stays linear.
const CANDIDATES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Partner {
    Is(ResourceId),
    None,
    /// It is not applied, or the other revision cannot be read where it would be.
    Unknown,
}

pub(super) struct Pairing {
    of_old: Vec<Partner>,
    of_new: Vec<Partner>,
}

impl Pairing {
    /// `gaps` are what the host could not read of either revision.
    pub fn new<'a>(before: &Context<'a>, after: &Context<'a>, gaps: &[Unchecked]) -> Self {
        let (old, new) = (Side::new(before), Side::new(after));
        let mut pairing = Self { of_old: old.applied(&new), of_new: new.applied(&old) };

        // An object that leaves a unit is pruned by that unit's deployer, wherever else it turns up.
        let stays = |a: &Object<'_>, b: &Object<'_>| {
            old.unit(a) == new.unit(b) || !(old.is_deployed_alone(a) && new.units.contains(&old.unit(a)))
        };
        let alike = |a: &Object<'_>, b: &Object<'_>| fields::changed(a.node, b.node).is_empty();
        let floats =
            |a: &Object<'_>, b: &Object<'_>| a.namespace.equals(&b.namespace).is_possible() && stays(a, b);
        let sides = [&old, &new];
        pairing.pair(sides, |side, it| (it.namespace.text(), side.unit(it), side.folder(it)), |_, _| true);
        pairing.pair(sides, |_, it| it.namespace.text(), |a, b| stays(a, b) && alike(a, b));
        pairing.pair(sides, |side, it| (it.namespace.text(), path::name(side.folder(it))), stays);
        pairing.pair(sides, |_, it| it.namespace.text(), stays);
        pairing.pair(sides, |side, it| side.folder(it), floats);
        pairing.pair(sides, |_, _| (), floats);

        old.doubt(&new, gaps, &mut pairing.of_old);
        new.doubt(&old, gaps, &mut pairing.of_new);
        pairing
    }

    /// Pairs the namesakes that are still single, have the same `key`, and `fit`.
    fn pair<'a, K: Hash + Eq>(
        &mut self,
        [old, new]: [&Side<'_, 'a>; 2],
        key: impl Fn(&Side<'_, 'a>, &'a Object<'a>) -> K,
        fit: impl Fn(&Object<'_>, &Object<'_>) -> bool,
    ) {
        let mut single = FxHashMap::<_, Vec<&Object<'_>>>::default();
        for object in new.cx.objects.iter().rev().filter(|it| self.of_new[it.id.index()] == Partner::None) {
            single.entry((name(object), key(new, object))).or_default().push(object);
        }
        for object in old.cx.objects {
            if self.of_old[object.id.index()] != Partner::None {
                continue;
            }
            let Some(candidates) = single.get_mut(&(name(object), key(old, object))) else { continue };
            if let Some(back) = candidates.iter().rev().take(CANDIDATES).position(|other| fit(object, other))
            {
                let partner = candidates.remove(candidates.len() - 1 - back);
                self.of_old[object.id.index()] = Partner::Is(partner.id);
                self.of_new[partner.id.index()] = Partner::Is(object.id);
            }
        }
    }

    pub fn old(&self, new: ResourceId) -> Option<ResourceId> {
        if let Partner::Is(old) = self.of_new[new.index()] { Some(old) } else { None }
    }

    pub fn new_of(&self, old: ResourceId) -> Option<ResourceId> {
        if let Partner::Is(new) = self.of_old[old.index()] { Some(new) } else { None }
    }

    pub fn is_created(&self, new: ResourceId) -> bool {
        self.of_new[new.index()] == Partner::None
    }

    pub fn is_removed(&self, old: ResourceId) -> bool {
        self.of_old[old.index()] == Partner::None
    }
}

fn name<'a>(object: &'a Object<'a>) -> (&'a str, &'a str, &'a str) {
    let name = match object.terraform.filter(|_| object.group == "terraform") {
        Some(resource) => &resource.place.address,
        None => object
            .node
            .str_at(&["metadata", "generateName"])
            .filter(|_| !object.name.is_stated())
            .unwrap_or(object.name.text()),
    };
    (object.group, object.kind, name)
}

type UnitName<'a> = (&'a str, Option<&'a str>);

/// One revision.
struct Side<'c, 'a> {
    cx: &'c Context<'a>,
    units: FxHashSet<UnitName<'a>>,
    /// The folders that hold a kustomization.
    kustomizations: FxHashSet<&'a str>,
}

impl<'c, 'a> Side<'c, 'a> {
    fn new(cx: &'c Context<'a>) -> Self {
        let paths = cx.input.files.iter().map(|file| file.path.as_str());
        Self {
            cx,
            units: cx.input.units.iter().map(|unit| (&*unit.path, unit.deployed_by.as_deref())).collect(),
            kustomizations: paths.filter(|file| is_kustomization(file)).map(path::parent).collect(),
        }
    }

    fn unit(&self, object: &Object<'_>) -> UnitName<'a> {
        let unit = self.cx.input.unit(object.unit);
        (&unit.path, unit.deployed_by.as_deref())
    }

    fn folder(&self, object: &Object<'_>) -> &'a str {
        &self.cx.input.manifests[object.id.index()].context.folder
    }

    fn kind(&self, object: &Object<'_>) -> UnitKind {
        self.cx.input.unit(object.unit).kind
    }

    fn is_deployed_alone(&self, object: &Object<'_>) -> bool {
        self.kind(object) != UnitKind::Files || self.unit(object).1.is_some()
    }

    /// Leaves out the plain files that a kustomization could list and does not: those beside one, and
    /// those that it lists in the `other` revision.
    fn applied(&self, other: &Self) -> Vec<Partner> {
        let is_listed = |object: &&Object<'_>| {
            other.kind(object) == UnitKind::Kustomization
                && self.kustomizations.contains(other.folder(object))
        };
        let listed: FxHashSet<&str> =
            other.cx.objects.iter().filter(is_listed).map(|it| other.cx.file_of(it)).collect();
        let is_spare = |object: &Object<'_>| {
            !self.is_deployed_alone(object)
                && (self.kustomizations.contains(self.folder(object))
                    || listed.contains(self.cx.file_of(object)))
        };
        self.cx.objects.iter().map(|it| if is_spare(it) { Partner::Unknown } else { Partner::None }).collect()
    }

    /// An object is not missing from a file or a unit of the `other` revision that could not be read.
    fn doubt(&self, other: &Self, gaps: &[Unchecked], partners: &mut [Partner]) {
        if !partners.contains(&Partner::None) {
            return;
        }
        let mut doubts = Doubts::new(other.cx.input, self.cx.input, gaps);
        for (object, partner) in
            self.cx.objects.iter().zip(partners).filter(|(_, partner)| **partner == Partner::None)
        {
            if doubts.cover(self.cx.file_of(object))
                || doubts.cover_unit(self.cx.input.unit(object.unit))
                || (self.kind(object) == UnitKind::Kustomization && doubts.spoil_build(self.folder(object)))
            {
                *partner = Partner::Unknown;
            }
        }
    }
}
