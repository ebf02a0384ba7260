//! Edits to the files of the input.

use iamgate_model::Value;
use iamgate_syntax::edit::{self, Edit};
use iamgate_syntax::{Node, Span};

use super::Inventory;
use crate::object::Object;

impl Inventory<'_> {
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
        self.set_in(object, object.node, path, value)
    }

    /// An edit that sets the string at `path` in `node`, which is a part of `object`.
    pub fn set_in(&self, object: &Object<'_>, node: &Node, path: &[&str], value: &str) -> Option<Edit> {
        // The next run of a setter would undo it.
        let is_handed_over = node.at(path).is_some_and(|it| it.templated);
        (object.is_written() && !is_handed_over)
            .then(|| edit::set(self.input.source(node.span), node, path, value))
            .flatten()
    }

    pub fn annotate(&self, object: &Object<'_>, key: &str, value: &str) -> Option<Edit> {
        self.set(object, &["metadata", "annotations", key], value)
    }
}
