//! Edits to what cannot change once an object exists.
//!
//! The API server enforces CEL rules. Config Connector's webhook, in
//! `pkg/webhook/immutable_fields_validator.go`, enforces the rest in a way that depends on the controller.

use iamgate_catalog::annotations::{PROJECT_ID, STATE_INTO_SPEC};
use iamgate_catalog::{Controller, Facts, Immutability, Parent, Schema, Version};
use iamgate_model::placeholder::Forms;
use iamgate_model::{Answer, Value};
use iamgate_syntax::{Entry, Node, Span};

use super::fields::{self, child};
use crate::context::Context;
use crate::object::Object;
use crate::schema::is_placeholder;

/// The release from which CEL rules, and not the webhook, guard the IAM policy kinds.
const IAM_BY_CEL: Version = Version::new(1, 136, 0);

/// The direct kinds whose fields the webhook still guards.
const GUARDED: [(&str, &[&str]); 2] = [
    (
        "LoggingLogMetric",
        &["resourceID", "projectRef", "metricDescriptor.metricKind", "metricDescriptor.valueType"],
    ),
    (
        "GKEHubFeatureMembership",
        &["featureRef", "location", "projectRef", "membershipLocation", "membershipRef"],
    ),
];

pub(crate) struct Breach {
    /// A path such as `spec.role`, or an annotation's key.
    pub name: String,
    pub is_annotation: bool,
    /// Where each revision has it.
    pub old: Option<Span>,
    pub new: Option<Span>,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    RefusedByApiServer,
    RefusedByWebhook,
    /// Refused, unless the live object has been given this very value.
    RefusedUnlessStamped,
    /// Admitted, and then the controller cannot make the change.
    Fails,
}

impl Breach {
    pub fn is_refused(&self) -> bool {
        matches!(self.effect, Effect::RefusedByApiServer | Effect::RefusedByWebhook)
    }
}

pub(super) fn breaches<'a>(
    old: &Object<'a>,
    new: &Object<'a>,
    before: &Context<'a>,
    after: &Context<'a>,
) -> Vec<Breach> {
    let (Some(facts), Some(controller)) = (new.facts, new.controller()) else { return Vec::new() };
    let projects = before.project(old).equals(&after.project(new));
    let merges = !before.keeps_state_absent(old);
    let mut walk =
        Walk { old, new, facts, controller, projects, merges, path: Vec::new(), found: Vec::new() };
    if let Some(schema) = new.spec_schema() {
        walk.field(old.node.entry("spec"), new.node.entry("spec"), schema, false);
    }
    if new.managed().is_some() && controller != Controller::Iam {
        walk.state_into_spec();
        facts.mapping.containers.iter().for_each(|&parent| walk.container(parent));
        if !facts.inherits_parent && new.spec("projectRef").is_none() && projects == Answer::No {
            walk.annotation(PROJECT_ID, Effect::Fails);
        }
    }
    walk.found
}

struct Walk<'w, 'a> {
    old: &'w Object<'a>,
    new: &'w Object<'a>,
    facts: &'w Facts<'w>,
    controller: Controller,
    /// Whether the object is in the same project as before.
    projects: Answer,
    /// The live spec also holds what Google filled in.
    merges: bool,
    /// Below `spec`.
    path: Vec<&'a str>,
    found: Vec<Breach>,
}

fn value(entry: Option<&Entry>) -> Option<&Node> {
    entry.map(|entry| &entry.value).filter(|value| !value.is_null())
}

impl<'a> Walk<'_, 'a> {
    fn field(&mut self, old: Option<&'a Entry>, new: Option<&'a Entry>, schema: &Schema, in_list: bool) {
        let (a, b) = (value(old), value(new));
        let is_default = |node: &Node| schema.default.as_ref() == Some(&node.to_json());
        if !fields::differ(a, b) || [a, b].into_iter().flatten().all(is_default) || self.is_stamped(a, b) {
            return;
        }
        match self.effect(a, b, schema) {
            Some(effect) => self.record(old, new, if in_list { Effect::Fails } else { effect }),
            None => self.children(a, b, schema, in_list),
        }
    }

    fn children(&mut self, old: Option<&'a Node>, new: Option<&'a Node>, schema: &Schema, in_list: bool) {
        for key in fields::keys(old, new) {
            if let Some(schema) = schema.fields.get(key) {
                self.path.push(key);
                let [old, new] = [old, new].map(|node| node?.entry(key));
                self.field(old, new, schema, in_list);
                self.path.pop();
            }
        }
        // Items have no names, so only a list of one can be told to be the same item, edited.
        if let (Some([old]), Some([new]), Some(items)) =
            (old.map(Node::items), new.map(Node::items), &schema.items)
        {
            self.children(Some(old), Some(new), items, true);
        }
    }

    /// Whether the edit only spells out, or leaves out, what Config Connector writes into the live object.
    fn is_stamped(&self, old: Option<&Node>, new: Option<&Node>) -> bool {
        let one_sided = old.is_none() || new.is_none();
        match self.path[..] {
            ["resourceID"] if one_sided => {
                self.facts.mapping.generated_id
                    || self.old.resource_id().equals(&self.new.resource_id()).is_possible()
            }
            ["projectRef"] if one_sided => self.projects.is_possible(),
            ["resourceRef"] if self.controller == Controller::Iam => {
                fields::keys(old, new).into_iter().all(|key| {
                    let (old, new) = (child(old, key), child(new, key));
                    !fields::differ(old, new) || (key == "apiVersion" && old.and(new).is_none())
                })
            }
            _ => false,
        }
    }

    /// What a change to this very field leads to. With none, the fields inside it decide.
    fn effect(&self, old: Option<&Node>, new: Option<&Node>, schema: &Schema) -> Option<Effect> {
        let both = (old.is_some() && new.is_some()) || schema.default.is_some();
        if schema.immutable == Some(Immutability::Rule) && both {
            return Some(Effect::RefusedByApiServer);
        }
        let is_identity = matches!(self.path[..], ["resourceID" | "location"]);
        let is_marked = schema.immutable.is_some() || is_identity;
        let is_block = !schema.fields.is_empty() && schema.reference.is_none();
        let holds_blocks =
            schema.items.as_ref().is_some_and(|items| !items.fields.is_empty() && items.reference.is_none());
        let name = self.path.join(".");
        match self.controller {
            Controller::Iam if self.facts.release < IAM_BY_CEL => {
                let is_fixed =
                    self.new.kind == "IAMPolicyMember" || matches!(&*name, "resourceRef" | "service");
                (self.path.len() == 1 && is_fixed).then_some(Effect::RefusedByWebhook)
            }
            Controller::Terraform if is_block && both => None,
            Controller::Terraform | Controller::Dcl if is_marked => Some(match old {
                Some(_) if holds_blocks && both => Effect::Fails,
                None if self.merges => Effect::RefusedUnlessStamped,
                _ => Effect::RefusedByWebhook,
            }),
            Controller::Direct
                if GUARDED.iter().any(|(kind, all)| *kind == self.new.kind && all.contains(&&*name)) =>
            {
                Some(Effect::RefusedByWebhook)
            }
            Controller::Direct => {
                let moves = matches!(&*name, "resourceID" | "projectRef");
                (moves || (is_marked && both && !is_block)).then_some(Effect::Fails)
            }
            _ => None,
        }
    }

    fn record(&mut self, old: Option<&Entry>, new: Option<&Entry>, effect: Effect) {
        let (mut name, mut entries) = (format!("spec.{}", self.path.join(".")), [old, new]);
        // Point at the one value that differs, if there is just one.
        while let [Some(old), Some(new)] = entries.map(value) {
            let mut differing = fields::keys(Some(old), Some(new));
            differing.retain(|key| fields::differ(old.get(key), new.get(key)));
            let [key] = differing[..] else { break };
            (name, entries) =
                (format!("{}.{key}", name.trim_end_matches('.')), [old.entry(key), new.entry(key)]);
        }
        self.push(name.trim_end_matches('.').into(), false, entries, effect);
    }

    fn annotation(&mut self, key: &str, effect: Effect) {
        let entries = [self.old, self.new].map(|object| object.annotation(key));
        if fields::differ(value(entries[0]), value(entries[1])) {
            self.push(key.into(), true, entries, effect);
        }
    }

    fn push(&mut self, name: String, is_annotation: bool, entries: [Option<&Entry>; 2], effect: Effect) {
        // A placeholder may stand for the value that it replaces. A setter's value is what kpt applies.
        let is_open = |node: &Node| !node.templated && is_placeholder(node, Forms::Marked);
        if entries.into_iter().filter_map(value).any(is_open) {
            return;
        }
        let place = |entry: &Entry| {
            if entry.value.scalar_text().is_some() { entry.value.span } else { entry.key_span }
        };
        let [old, new] = entries.map(|entry| entry.filter(|entry| !entry.value.is_null()).map(place));
        self.found.push(Breach { name, is_annotation, old, new, effect });
    }

    fn state_into_spec(&mut self) {
        let effect = match [self.old, self.new].map(|object| object.annotation_text(STATE_INTO_SPEC)) {
            [Some(_), _] => Effect::RefusedByWebhook,
            [None, Some("absent")] if !self.merges => return,
            [None, Some("merge")] if self.merges => return,
            [None, Some("absent")] => Effect::RefusedByWebhook,
            // An object from before 1.123 carries `merge`.
            [None, _] => Effect::RefusedUnlessStamped,
        };
        self.annotation(STATE_INTO_SPEC, effect);
    }

    fn container(&mut self, parent: Parent) {
        let Some(key) = parent.annotation() else { return };
        let [old, new] = [self.old, self.new].map(|object| value(object.annotation(key)).map(Value::of));
        let has_field = !self.facts.mapping.parents.is_empty();
        let effect = match (old, new) {
            // A project or a folder can move to another parent of the same type.
            (Some(_), Some(_)) if !has_field && matches!(self.new.kind, "Project" | "Folder") => return,
            (Some(old), Some(new)) if old.equals(&new).is_possible() => return,
            (Some(_), None) if has_field => return,
            (Some(_), _) => Effect::RefusedByWebhook,
            (None, _) if parent == Parent::Project && self.projects == Answer::No => Effect::RefusedByWebhook,
            (None, _) if has_field => Effect::RefusedUnlessStamped,
            (None, _) => return,
        };
        self.annotation(key, if self.controller == Controller::Direct { Effect::Fails } else { effect });
    }
}
