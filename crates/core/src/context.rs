//! Everything that a rule can ask.

use std::ops::Deref;

use iamgate_model::{Graph, Value};
use iamgate_syntax::Span;
use iamgate_syntax::edit::{self, Edit};

use crate::Location;
use crate::change::Diff;
use crate::inventory::Inventory;
use crate::object::Object;
use crate::order::Order;
use crate::references::References;
use crate::schema::Verdicts;
use crate::suppress::Suppressions;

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
        Self { inventory, references, graph, order, verdicts, suppressions, change: None }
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
