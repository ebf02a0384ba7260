//! Whether a live object can take a fix, judged as `--base` would judge the fixed files.

use iamgate_catalog::Controller;
use iamgate_model::ResourceId;
use iamgate_syntax::edit::Edit;
use iamgate_syntax::{Entry, Node, Span};
use rustc_hash::FxHashMap;

use super::edited::edited;
use super::immutable::Breach;
use super::{Diff, Update, fields};
use crate::adapters::KEY;
use crate::object::Object;
use crate::revision::Revision;

/// A list or a map with more entries than this is judged as a whole.
const LONG: usize = 64;

/// Judging an edit takes time in proportion to its object, which can have thousands of values to fix in
/// one guarded list or map. A live object takes an edit to all of those or to none, so they share a caveat.
#[derive(Default)]
pub struct Caveats(FxHashMap<(ResourceId, Span), Shared>);

#[derive(Default)]
struct Shared {
    judged: usize,
    caveat: Option<String>,
}

impl Caveats {
    /// What to tell with a fix that makes `edit`, if it changes what cannot change on a live `object`.
    pub fn of<'a>(
        &mut self,
        cx: &Revision<'a>,
        diff: Option<&Diff<'a>>,
        object: &Object<'_>,
        edit: &Edit,
    ) -> Option<String> {
        // At admission there is no file to fix.
        let is_new = diff.is_some_and(|diff| diff.is_created(object.id));
        if cx.input.live || is_new || !object.is_written() || !may_be_guarded(object, edit) {
            return None;
        }
        let Some((name, collection)) = long_collection(object, edit) else {
            return judge(cx, diff, object, edit, None);
        };
        let shared = self.0.entry((object.id, collection.span)).or_default();
        // One edit may have no caveat because it undoes a change since the base. Two cannot both do that.
        if shared.caveat.is_none() && shared.judged < 2 {
            shared.judged += 1;
            shared.caveat = judge(cx, diff, object, edit, Some(&name));
        }
        shared.caveat.clone()
    }
}

/// The long list, or the long map of the user's own keys, that holds `edit`, and its dotted path.
fn long_collection<'a>(object: &Object<'a>, edit: &Edit) -> Option<(String, &'a Node)> {
    let (mut node, mut schema, mut name) =
        (object.node.get("spec")?, object.spec_schema()?, "spec".to_owned());
    loop {
        if node.items().len() > LONG || (node.entries().len() > LONG && schema.values.is_some()) {
            return Some((name, node));
        }
        if node.is_list() {
            node = node.items().iter().find(|item| item.span.contains(edit.span))?;
            schema = schema.element();
        } else {
            let entry = entry_with(node, edit)?;
            name = format!("{name}.{}", entry.key);
            (node, schema) = (&entry.value, schema.child(&entry.key)?);
        }
    }
}

/// The entry of `map` whose value holds `edit`.
fn entry_with<'a>(map: &'a Node, edit: &Edit) -> Option<&'a Entry> {
    map.entries().iter().find(|entry| entry.value.span.contains(edit.span))
}

/// The caveat on `edit`. It names nothing below `collection`.
fn judge<'a>(
    cx: &Revision<'a>,
    diff: Option<&Diff<'a>>,
    object: &Object<'_>,
    edit: &Edit,
    collection: Option<&str>,
) -> Option<String> {
    let node = edited(object.node, cx.input.source(edit.span), edit)?;
    let fixed = object.with_node(&node);
    let changed = fields::changed(object.node, &node);
    if changed.iter().any(|field| field == "metadata.name") {
        return None;
    }
    // The live object is the base's, so a fix that undoes a change is no edit to it.
    let update = match diff.and_then(|diff| Some((diff.update(object.id)?.old, &diff.before))) {
        Some((old, before)) => Update::new(old, &fixed, before, cx),
        None => Update::new(object, &fixed, cx, cx),
    };
    let caused = update.breaches.iter().filter(|breach| changed.iter().any(|field| overlaps(breach, field)));
    let breach = caused.min_by_key(|breach| !breach.is_refused())?;

    let name = collection.filter(|name| breach.name.starts_with(name)).unwrap_or(&breach.name);
    let kind = object.kind;
    if update.recreates {
        return Some(format!(
            "the fix to `{name}` has the deployer delete a live {kind} and create it again"
        ));
    }
    let how = match object.controller() {
        Some(Controller::Iam) => "give it a new name too",
        _ if object.is(KEY) => {
            "add a key under a new name, and remove this one once nothing reads its Secret"
        }
        _ => "add an object under a new name, and then remove this one",
    };
    Some(if breach.is_refused() {
        format!("a live {kind} refuses the fix to `{name}` and must be replaced: {how}")
    } else {
        format!("a live {kind} may not take the fix to `{name}`, and must then be replaced: {how}")
    })
}

/// False for an edit inside a list or a map that nothing guards, such as the members or the labels.
fn may_be_guarded(object: &Object<'_>, edit: &Edit) -> bool {
    let holds_edit = |node: &Node| node.span.contains(edit.span);
    let Some(facts) = object.facts else { return false };
    if object.node.at(&["metadata", "labels"]).is_some_and(holds_edit) {
        return false;
    }
    let (mut node, mut schema, mut path) = (object.node.get("spec"), object.spec_schema(), Vec::new());
    while let (Some(value), Some(field)) = (node, schema) {
        if field.immutable.is_some() || facts.guard(&path).is_some() {
            break;
        }
        let block = match value.items() {
            [] if field.values.is_none() => value,
            [only] => only,
            _ => return false,
        };
        let Some(entry) = entry_with(block, edit) else { break };
        path.push(&entry.key);
        (node, schema) = (Some(&entry.value), field.element().fields.get(entry.key.as_str()));
    }
    true
}

/// Whether `breach` is at the dotted path `field`, above it or below it.
fn overlaps(breach: &Breach, field: &str) -> bool {
    let above: &[&str] = if breach.is_annotation { &["metadata", "annotations"] } else { &[] };
    above.iter().copied().chain(breach.name.split('.')).zip(field.split('.')).all(|(a, b)| a == b)
}
