//! Edits to what cannot change once an object exists.
//!
//! The catalog tells which fields the API server and Config Connector's webhook guard. They compare an
//! update with the live object, which also holds what was stamped on it since it was applied.

use iamgate_catalog::annotations::{PROJECT_ID, STATE_INTO_SPEC};
use iamgate_catalog::{
    Check, Controller, Facts, Immutability, Parent, Refuses, Schema, Variant, is_beyond_controller,
};
use iamgate_model::placeholder::Forms;
use iamgate_model::{Answer, Value};
use iamgate_syntax::{Entry, Node, Span};

use super::fields::{self, child, value};
use crate::object::Object;
use crate::revision::Revision;
use crate::schema::{Violation, ViolationKind, is_placeholder};

pub struct Breach {
    /// A path such as `spec.role`, or an annotation's key.
    pub name: String,
    pub is_annotation: bool,
    /// Where each revision has it.
    pub old: Option<Span>,
    pub new: Option<Span>,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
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
    before: &Revision<'_>,
    after: &Revision<'_>,
) -> Vec<Breach> {
    let (Some(facts), Some(controller)) = (new.facts, new.controller()) else { return Vec::new() };
    let was_direct = old.controller() == Some(Controller::Direct);
    let violations = &before.verdicts.violations;
    let violations = &violations[violations.partition_point(|it| it.object < old.id)..];
    let old_project = before.project(old);
    let mut walk = Walk {
        old,
        new,
        facts,
        controller,
        was_direct,
        same_project: old_project.equals(&after.project(new)),
        old_project,
        merges: !was_direct && facts.allows_merge() && !before.keeps_state_absent(old),
        old_violations: &violations[..violations.partition_point(|it| it.object == old.id)],
        path: Vec::new(),
        found: Vec::new(),
    };
    if let Some(schema) = new.spec_schema() {
        walk.field(old.node.entry("spec"), new.node.entry("spec"), schema, false);
    }
    walk.annotations();
    walk.found
}

struct Walk<'w, 'a> {
    old: &'w Object<'a>,
    new: &'w Object<'a>,
    facts: &'w Facts<'w>,
    /// The controller that has to carry out the update.
    controller: Controller,
    /// A direct controller has reconciled the live object, and those stamp nothing on it.
    was_direct: bool,
    old_project: Value,
    same_project: Answer,
    /// The live spec also holds what Google filled in.
    merges: bool,
    /// Why the API server refuses the old object, if it does.
    old_violations: &'w [Violation<'w>],
    /// Below `spec`.
    path: Vec<&'a str>,
    found: Vec<Breach>,
}

/// The spec.
impl<'a> Walk<'_, 'a> {
    fn field(&mut self, old: Option<&'a Entry>, new: Option<&'a Entry>, schema: &Schema, in_list: bool) {
        let (a, b) = (value(old), value(new));
        let is_default = |node: &Node| schema.default.as_ref() == Some(&node.to_json());
        if !fields::differ(a, b)
            || [a, b].into_iter().flatten().all(is_default)
            || self.spells_out_api_version(a, b)
        {
            return;
        }
        match self.effect(a, b, schema, in_list) {
            Some(_) if self.was_never_admitted() => {}
            Some(effect) => self.record(old, new, schema, effect),
            None => self.children(a, b, schema, in_list),
        }
    }

    fn children(&mut self, old: Option<&'a Node>, new: Option<&'a Node>, schema: &Schema, in_list: bool) {
        for (key, [old, new]) in fields::pairs(old, new) {
            if let Some(schema) = schema.fields.get(key) {
                self.path.push(key);
                self.field(old, new, schema, in_list);
                self.path.pop();
            }
        }
        if let (Some([old, new]), Some(items)) = (only_items(old, new), &schema.items) {
            self.children(Some(old), Some(new), items, true);
        }
    }

    /// What a change to this very field leads to. With none, the fields inside it decide.
    fn effect(
        &self,
        old: Option<&Node>,
        new: Option<&Node>,
        schema: &Schema,
        in_list: bool,
    ) -> Option<Effect> {
        let both_have_it = (old.is_some() && new.is_some()) || schema.default.is_some();
        if schema.immutable == Some(Immutability::Rule) && both_have_it {
            return Some(if in_list { Effect::Fails } else { Effect::RefusedByApiServer });
        }
        let guard = self.facts.guard(&self.path).filter(|guard| !in_list && self.is_variant(guard.only));
        match guard.map(|guard| guard.refuses) {
            Some(Refuses::Presence) if both_have_it => {
                // The webhook does not look at a list's items, but the controller does.
                (schema.items.is_some() && only_items(old, new).is_none()).then_some(Effect::Fails)
            }
            Some(_) => match (old, new) {
                (None, Some(added)) if schema.default.is_none() => self.effect_of_adding(added),
                _ => Some(Effect::RefusedByWebhook),
            },
            None => {
                let differs = match self.path[..] {
                    _ if both_have_it || in_list => true,
                    ["resourceID"] => !self.may_keep_id(),
                    ["projectRef"] => self.same_project == Answer::No,
                    _ => false,
                };
                let fails = differs && is_beyond_controller(self.controller, &self.path, schema, in_list);
                fails.then_some(Effect::Fails)
            }
        }
    }

    /// The webhook sees no change if a guarded field is added with the value that the live object has.
    fn effect_of_adding(&self, added: &Node) -> Option<Effect> {
        let parent = self.facts.mapping.parents.iter().find(|parent| self.path == [parent.field()]);
        match (&self.path[..], parent) {
            (["resourceID"], _) if !self.may_keep_id() => Some(Effect::RefusedByWebhook),
            (["resourceID"], _) => self.was_direct.then_some(Effect::RefusedUnlessStamped),
            (_, Some(&parent)) => {
                (!self.may_be_stamped_parent(parent, added)).then_some(Effect::RefusedByWebhook)
            }
            _ if self.merges && self.controller != Controller::Iam => Some(Effect::RefusedUnlessStamped),
            _ => Some(Effect::RefusedByWebhook),
        }
    }

    fn is_variant(&self, variant: Option<Variant>) -> bool {
        let Some(variant) = variant else { return true };
        if self.new.spec("instanceTemplateRef").is_some() {
            return variant == Variant::Template;
        }
        let location = self.new.spec("location").map(Value::of);
        location.is_some_and(|location| location.known().and_then(Variant::of_location) == Some(variant))
    }

    /// Whether stating or omitting `resourceID` may leave the resource's id as it is.
    fn may_keep_id(&self) -> bool {
        self.facts.mapping.generated_id
            || self.old.resource_id().equals(&self.new.resource_id()).is_possible()
    }

    /// An object that is created with no parent gets one as `external`, with the bare id from an annotation.
    fn may_be_stamped_parent(&self, parent: Parent, added: &Node) -> bool {
        let had_parent = self.facts.mapping.parents.iter().any(|it| self.old.spec(it.field()).is_some());
        let Some(external) = added.get("external").filter(|_| !had_parent).map(Value::of) else {
            return false;
        };
        let stamped = match parent {
            Parent::Project => Some(self.old_project.clone()).filter(Value::is_stated),
            _ => parent.annotation().and_then(|key| value(self.old.annotation(key))).map(Value::of),
        };
        match stamped {
            Some(stamped) => stamped.equals(&external).is_possible(),
            None => external.known().is_none_or(|id| !id.contains('/')),
        }
    }

    /// Whether the edit only adds the `apiVersion` that a policy's target was given when it was created.
    fn spells_out_api_version(&self, old: Option<&Node>, new: Option<&Node>) -> bool {
        self.controller == Controller::Iam
            && self.path == ["resourceRef"]
            && child(old, "apiVersion").is_none()
            && fields::differing(old, new) == ["apiVersion"]
    }

    /// Whether the API server refuses the old value, so that no live object has it.
    fn was_never_admitted(&self) -> bool {
        self.old_violations.iter().any(|violation| {
            let path = ["spec"].into_iter().chain(self.path.iter().copied());
            matches!(
                violation.kind,
                ViolationKind::WrongType | ViolationKind::NotAllowed | ViolationKind::BadValue(_)
            ) && violation.path.fields().take(self.path.len() + 1).eq(path)
        })
    }

    fn record(&mut self, old: Option<&Entry>, new: Option<&Entry>, schema: &Schema, effect: Effect) {
        let (mut path, mut entries) = ([&["spec"], &self.path[..]].concat(), [old, new]);
        // Point at the one value that differs, if there is just one.
        while let [Some(old), Some(new)] = entries.map(value) {
            let [key] = fields::differing(Some(old), Some(new))[..] else { break };
            path.push(key);
            entries = [old.entry(key), new.entry(key)];
        }
        // Where a list belongs, `[SOME_NAME]` is one, and no placeholder.
        let inner = schema.at(path[self.path.len() + 1..].iter().copied());
        let wants_list = inner.is_some_and(|schema| schema.items.is_some());
        if !entries.into_iter().filter_map(value).any(|node| is_open(node) && !(wants_list && node.is_list()))
        {
            self.push(path.join("."), false, entries, effect);
        }
    }

    fn push(&mut self, name: String, is_annotation: bool, entries: [Option<&Entry>; 2], effect: Effect) {
        let place = |entry: &Entry| {
            if entry.value.scalar_text().is_some() { entry.value.span } else { entry.key_span }
        };
        let [old, new] = entries.map(|entry| entry.filter(|entry| !entry.value.is_null()).map(place));
        self.found.push(Breach { name, is_annotation, old, new, effect });
    }
}

/// A placeholder may stand for the value that it replaces. A setter's value is what kpt applies.
fn is_open(node: &Node) -> bool {
    !node.templated && is_placeholder(node, Forms::Marked)
}

/// Items have no names, so only in lists of one can an item be told to be the same one, edited.
fn only_items<'a>(old: Option<&'a Node>, new: Option<&'a Node>) -> Option<[&'a Node; 2]> {
    if let ([old], [new]) = (old?.items(), new?.items()) { Some([old, new]) } else { None }
}

/// The annotations.
impl Walk<'_, '_> {
    fn annotations(&mut self) {
        let check = self.facts.update_check();
        if matches!(check, Check::Provider | Check::FixedList | Check::StateIntoSpec) {
            self.state_into_spec();
        }
        if check == Check::Provider {
            self.facts.mapping.containers.iter().for_each(|&parent| self.container(parent));
        } else if self.controller == Controller::Direct
            && self.new.spec("projectRef").is_none()
            && self.same_project == Answer::No
        {
            self.annotation(PROJECT_ID, Effect::Fails);
        }
    }

    fn annotation(&mut self, key: &str, effect: Effect) {
        let entries = [self.old, self.new].map(|object| object.annotation(key));
        let [old, new] = entries.map(value);
        if fields::differ(old, new) && !old.into_iter().chain(new).any(is_open) {
            self.push(key.into(), true, entries, effect);
        }
    }

    fn state_into_spec(&mut self) {
        let effect = match [self.old, self.new].map(|object| object.annotation_text(STATE_INTO_SPEC)) {
            [Some(_), _] => Effect::RefusedByWebhook,
            // The kind has had another controller, which stamped the objects of its time.
            [None, _] if self.was_direct && self.facts.inherits_parent => Effect::RefusedUnlessStamped,
            [None, _] if self.was_direct => Effect::RefusedByWebhook,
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
        // Such a kind is stamped with the field and not the annotation, which can then only be removed.
        let has_field = !self.facts.mapping.parents.is_empty();
        let is_refused = match (old, new) {
            // A project or a folder can move to another parent of the same type.
            (Some(_), Some(_)) if !has_field && matches!(self.new.kind, "Project" | "Folder") => false,
            (Some(old), Some(new)) => old.equals(&new) == Answer::No,
            (Some(_), None) => !has_field,
            (None, _) => has_field || (parent == Parent::Project && self.same_project == Answer::No),
        };
        if is_refused {
            self.annotation(key, Effect::RefusedByWebhook);
        }
    }
}
