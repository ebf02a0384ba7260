//! The resources of a network, and what each inherits from.

use iamgate_syntax::Span;
use rustc_hash::FxHashMap;

use crate::email::Email;
use crate::estate::Named;
use crate::pattern::Pattern;
use crate::places::UnitId;
use crate::resource_name::ResourceName;
use crate::value::{Answer, Value, digest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopeId(pub(super) u32);

/// The parents of what is not known to lie in any one project, or in any one folder.
pub(super) const SOME_PROJECT: ScopeId = ScopeId(0);
pub(super) const SOME_FOLDER: ScopeId = ScopeId(1);
pub(super) const ACCOUNT: &str = "IAMServiceAccount";

/// A resource that can have a policy.
#[derive(Debug, Default)]
pub struct Scope {
    pub kind: String,
    /// As people type it: a path, `gs://bucket` or an email.
    pub path: String,
    /// What declares it: `Kind/name`, or a Terraform address.
    pub labels: Vec<String>,
    /// Where it is declared, or else first named.
    pub span: Option<Span>,
    /// With the place that says so, if its name does not.
    pub(super) parent: Option<(ScopeId, Option<Span>)>,
    pub(super) parts: Vec<Value>,
    is_settled: bool,
    pub(super) bindings: Vec<usize>,
    /// Positions among the graph's deny rules.
    pub(super) denies: Vec<usize>,
}

impl Scope {
    pub fn is_account(&self) -> bool {
        self.kind == ACCOUNT
    }

    fn may_be(&self, other: &Self) -> bool {
        let is_number = |part: &Value| part.text().parse::<u64>().is_ok();
        let may_equal =
            |(own, theirs): (&Value, &Value)| match (own.written(), theirs.written(), own.equals(theirs)) {
                // A project goes by its id or its number.
                (.., Answer::No) => self.path.starts_with("projects/") && is_number(own) != is_number(theirs),
                (Some(_), Some(_), Answer::Unknown) => Pattern::of(own).may_match(&theirs.filled("*")),
                _ => true,
            };
        self.parts.len() == other.parts.len() && self.parts.iter().zip(&other.parts).all(may_equal)
    }
}

#[derive(Default)]
pub(super) struct Scopes {
    pub all: Vec<Scope>,
    by_key: FxHashMap<u64, ScopeId>,
    /// By their kind and their last part: those that are settled, and those that are not.
    by_id: FxHashMap<u64, [Vec<ScopeId>; 2]>,
    /// By their kind, those whose last part is not known.
    nameless: FxHashMap<String, Vec<ScopeId>>,
}

impl std::ops::Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.all[id.0 as usize]
    }
}

impl std::ops::IndexMut<ScopeId> for Scopes {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.all[id.0 as usize]
    }
}

impl Scopes {
    pub fn new() -> Self {
        let some_project = Scope { parent: Some((SOME_FOLDER, None)), ..Scope::default() };
        Self { all: vec![some_project, Scope::default()], ..Self::default() }
    }

    /// Those that stand for a resource.
    pub fn ids(&self) -> impl Iterator<Item = ScopeId> + use<> {
        (SOME_FOLDER.0 + 1..self.all.len() as u32).map(ScopeId)
    }

    fn add(&mut self, key: u64, scope: Scope) -> ScopeId {
        let id = ScopeId(self.all.len() as u32);
        match scope.parts.last() {
            Some(last) if last.is_identified() => {
                self.by_id.entry(digest((&scope.kind, last.text()))).or_default()
                    [usize::from(!scope.is_settled)]
                .push(id)
            }
            _ => self.nameless.entry(scope.kind.clone()).or_default().push(id),
        }
        self.all.push(scope);
        self.by_key.insert(key, id);
        id
    }

    /// Within `unit`, each symbol stands for one thing.
    pub fn named(&mut self, Named { name, key, span }: &Named, unit: Option<UnitId>) -> ScopeId {
        let is_picked = name.parts().last().is_none_or(|last| !last.is_stated());
        let key = match name.settled_key() {
            Some(settled) => digest(settled),
            None if is_picked => key.map_or_else(|| digest(span), digest),
            None => digest(name.key_within(unit)),
        };
        if let Some(&known) = self.by_key.get(&key) {
            return known;
        }
        let parent = match (name.parent(), name.kind()) {
            (Some(parent), _) => Some(self.parent(parent, *span, unit)),
            (None, "Project" | "Folder") => Some(SOME_FOLDER),
            (None, _) => (!name.is_above_projects()).then_some(SOME_PROJECT),
        };
        let is_by_number = name.project().is_some_and(|it| it.text().parse::<u64>().is_ok());
        let scope = Scope {
            kind: name.kind().into(),
            path: name.path(),
            span: unit.map(|_| *span),
            parent: parent.map(|parent| (parent, None)),
            parts: name.parts().into(),
            is_settled: name.is_settled() && !is_by_number,
            ..Scope::default()
        };
        self.add(key, scope)
    }

    fn parent(&mut self, name: ResourceName, span: Span, unit: Option<UnitId>) -> ScopeId {
        if name.kind() == "Project" && !name.parts()[0].is_stated() {
            return SOME_PROJECT;
        }
        self.named(&Named { name, key: None, span }, unit)
    }

    pub fn project(&mut self, id: &Value, unit: Option<UnitId>) -> ScopeId {
        self.parent(ResourceName::parse("Project", id), id.span, unit)
    }

    pub fn account(&mut self, email: &Email, unit: Option<UnitId>) -> ScopeId {
        let (path, is_settled) = (email.to_string(), email.is_settled());
        let key = digest((ACCOUNT, &path, (!is_settled).then(|| email.declared.ok_or(unit))));
        if let Some(&known) = self.by_key.get(&key) {
            return known;
        }
        let parent = match email.project.text() {
            _ if email.standard => self.project(&email.project, unit),
            "appspot.gserviceaccount.com" => self.project(&email.id, unit),
            _ => SOME_PROJECT,
        };
        let parts = vec![email.project.clone(), email.id.clone()];
        let (span, parent) = (unit.map(|_| email.id.span), Some((parent, None)));
        self.add(
            key,
            Scope { kind: ACCOUNT.into(), path, span, parent, parts, is_settled, ..Scope::default() },
        )
    }

    /// Says what `child` lies in, unless that would close a circle.
    pub fn set_parent(&mut self, child: ScopeId, parent: ScopeId, span: Span) {
        if self.upward(parent).all(|above| above != child) {
            self[child].parent = Some((parent, Some(span)));
        }
    }

    /// `id`, and each scope that it certainly lies in.
    pub fn upward(&self, id: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(id), |&it| Some(self[it].parent?.0)).take_while(|&it| it > SOME_FOLDER)
    }

    /// The other scopes that may be the same resource as `id`, since a name is not wholly known.
    pub fn aliases(&self, id: ScopeId) -> Vec<ScopeId> {
        let scope = &self[id];
        let of_kind = |kinds: &[&str]| self.ids().filter(|&it| kinds.contains(&&*self[it].kind)).collect();
        match id {
            SOME_PROJECT => return of_kind(&["Project"]),
            SOME_FOLDER => return of_kind(&["Folder", "Organization"]),
            _ => {}
        }
        let same_id = scope.parts.last().and_then(|last| self.by_id.get(&digest((&scope.kind, last.text()))));
        let same_id = same_id.into_iter().flat_map(|both| &both[usize::from(scope.is_settled)..]).flatten();
        let nameless = self.nameless.get(&scope.kind).filter(|_| scope.is_settled).into_iter().flatten();
        // What the input makes and Google names is not one that is named by its number.
        let nameless = nameless
            .filter(|&&it| self[it].labels.is_empty() || self[it].parts.last().is_some_and(Value::is_stated));
        same_id.chain(nameless).copied().filter(|&other| other != id && scope.may_be(&self[other])).collect()
    }
}
