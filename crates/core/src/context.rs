//! Everything that a rule can ask.

use std::ops::Deref;
use std::sync::OnceLock;

use iamgate_model::{Graph, KubernetesAccount, Value};
use iamgate_syntax::Span;
use iamgate_syntax::edit::{self, Edit};

use rustc_hash::FxHashSet;

use crate::change::Diff;
use crate::inventory::Inventory;
use crate::load::{Gap, Stake};
use crate::object::Object;
use crate::order::Order;
use crate::references::References;
use crate::schema::Verdicts;
use crate::suppress::Suppressions;
use crate::{Location, UnitKind};

pub(crate) struct Context<'a> {
    inventory: &'a Inventory<'a>,
    pub references: References<'a>,
    pub graph: Graph<'a>,
    pub order: Order,
    /// What the API server would say of each object.
    pub verdicts: Verdicts<'a>,
    pub suppressions: Suppressions,
    /// The comparison with the base, if there is one.
    pub change: Option<Box<Diff<'a>>>,
    vital_in_base: OnceLock<FxHashSet<String>>,
}

impl<'a> Context<'a> {
    pub fn new(inventory: &'a Inventory<'a>) -> Self {
        let links = || {
            let references = References::resolve(inventory);
            let graph = crate::graph::build(inventory, &references);
            (Order::new(inventory, &references, &graph), references, graph)
        };
        let ((order, references, graph), (suppressions, verdicts)) =
            crate::parallel::join(links, || (Suppressions::collect(inventory), Verdicts::reach(inventory)));
        Self {
            inventory,
            references,
            graph,
            order,
            verdicts,
            suppressions,
            change: None,
            vital_in_base: OnceLock::new(),
        }
    }

    /// The place that a user would edit.
    pub fn locate(&self, span: Span) -> Location {
        let span = self.input.origin(span);
        Location::new(self.input.source(span), span)
    }

    /// The file that a user would edit.
    pub fn file_of(&self, object: &Object<'_>) -> &'a str {
        &self.input.source(self.input.origin(object.node.span)).path
    }

    /// Whether the base shows that `object` is not live yet.
    pub fn is_new(&self, object: &Object<'_>) -> bool {
        self.change.as_ref().is_some_and(|diff| diff.is_created(object.id))
    }

    /// Whether `account` asks for a Google account. Unknown annotations may, unless their unit has nothing of Google's.
    pub fn asks_for_account(&self, account: &KubernetesAccount) -> bool {
        let unit = self.input.unit(self.object(account.resource).unit);
        account.annotation.is_some() && (unit.bears || unit.kind != UnitKind::Terraform)
    }

    /// What bears on Google Cloud and could not be checked.
    pub fn gaps(&self) -> impl Iterator<Item = &'a Gap> {
        self.input.gaps.iter().filter(|gap| {
            gap.stake == Stake::Bears || (gap.cause.hides_objects() && self.was_vital(gap.span))
        })
    }

    /// Whether the file at `span` served a unit that bears on Google Cloud in the base, and no longer seems to.
    /// A change that breaks a unit can hide what it holds.
    pub fn was_vital(&self, span: Span) -> bool {
        let file = self.input.source(span);
        self.change.as_ref().is_some_and(|diff| {
            let earlier = &diff.base.input;
            let paths = self.vital_in_base.get_or_init(|| {
                earlier.vital.iter().map(|id| earlier.files[id.0 as usize].path.clone()).collect()
            });
            paths.contains(&file.path)
                && !self.input.vital.contains(&span.file)
                && !self.settings.excludes(&file.path)
        })
    }

    /// An edit that writes `new` for `value`.
    pub fn replace(&self, value: &Value, new: &str) -> Option<Edit> {
        self.rewrite(value.span, value.text(), new)
    }

    /// An edit that writes `new` for the `old` at `span`.
    pub fn rewrite(&self, span: Span, old: &str, new: &str) -> Option<Edit> {
        edit::replace(self.input.source(span), span, old, new)
    }

    /// An edit that sets the string at `path` in `object`.
    pub fn set(&self, object: &Object<'_>, path: &[&str], value: &str) -> Option<Edit> {
        edit::set(self.input.source(object.node.span), object.node, path, value)
            .filter(|_| object.terraform.is_none())
    }

    pub fn annotate(&self, object: &Object<'_>, key: &str, value: &str) -> Option<Edit> {
        self.set(object, &["metadata", "annotations", key], value)
    }
}

impl<'a> Deref for Context<'a> {
    type Target = Inventory<'a>;

    fn deref(&self) -> &Inventory<'a> {
        self.inventory
    }
}
