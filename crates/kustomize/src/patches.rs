//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: finding each patch and what it applies to.

use iamgate_syntax::{Data, Dialect, Entry, Node, embedded, words};

use crate::build::Step;
use crate::kustomization::Fields;
use crate::select::Selector;
use crate::{ProblemKind, Resource, json_patch, merge};

impl Step<'_, '_> {
    pub fn strategic_merge_patches(&mut self) {
        for entry in self.spec.list("patchesStrategicMerge") {
            let is_inline = entry.as_str().is_some_and(|text| text.contains('\n') || text.contains(": "));
            for patch in if is_inline { self.inline(entry) } else { self.patch_file(entry) } {
                self.merge_by_identity(&patch, entry);
            }
        }
    }

    pub fn patches(&mut self, field: &str) {
        for entry in self.spec.list(field) {
            let documents = match (entry.field("patch"), entry.field("path")) {
                (Some(text), None) if text.as_str().is_some() => self.inline(text),
                (None, Some(path)) => self.patch_file(path),
                // The oldest spelling: a bare path.
                (None, None) if entry.as_str().is_some() => self.patch_file(entry),
                _ => {
                    self.problem(
                        ProblemKind::Invalid,
                        entry.span,
                        "a patch needs either `path`, or `patch` as a string".into(),
                    );
                    continue;
                }
            };
            for patch in documents {
                match entry.field_entry("target") {
                    Some(target) => self.apply_to_target(field, &patch, target, entry),
                    None if patch.is_list() => {
                        _ = self.problem(
                            ProblemKind::Invalid,
                            entry.span,
                            "a JSON patch needs a `target`".into(),
                        )
                    }
                    None => self.merge_by_identity(&patch, entry),
                }
            }
        }
    }

    fn inline(&mut self, text: &Node) -> Vec<Node> {
        embedded::documents(text, self.builder.loader.source(text.span.file), Dialect::Kustomize)
            .unwrap_or_else(|(span, message)| {
                self.problem(ProblemKind::Invalid, span, format!("the patch cannot be read: {message}"));
                Vec::new()
            })
    }

    fn patch_file(&mut self, path: &Node) -> Vec<Node> {
        let mut documents = self.documents(path);
        for document in &mut documents {
            let source = self.builder.loader.source(document.span.file);
            iamgate_syntax::stringify_annotations(document, source);
        }
        documents
    }

    /// A patch with no target names its object itself.
    fn merge_by_identity(&mut self, patch: &Node, entry: &Node) {
        let named = Resource::new(patch.clone());
        self.stand_in_for(&named);
        let same_kind = |resource: &Resource| {
            resource.kind() == named.kind() && resource.group_and_version() == named.group_and_version()
        };
        let found =
            self.build.resources.iter().position(|resource| {
                resource.answers_to(named.namespace(), named.name()) && same_kind(resource)
            });
        if let Some(at) = found {
            if !merge::object(&mut self.build.resources[at], patch, entry.field("options")) {
                self.build.resources.remove(at);
            }
        } else if !self.is_partial() {
            let span = patch.at(&["metadata", "name"]).map_or(patch.span, |name| name.span);
            let help = self.hint(named.kind(), named.name());
            let message = format!(
                "the patch is for {}/{}, which the kustomization does not have",
                named.kind(),
                named.name()
            );
            self.problem(ProblemKind::UnmatchedPatch, span, message).help = help;
        }
    }

    fn apply_to_target(&mut self, field: &str, patch: &Node, target: &Entry, entry: &Node) {
        let (span, target) = (target.key_span, &target.value);
        let selector = match Selector::new(target, true) {
            Ok(selector) => selector,
            Err(message) => {
                self.problem(ProblemKind::Invalid, span, message);
                return;
            }
        };
        self.stand_in_for_target(target, &selector, patch);
        let (mut matched, mut failures) = (false, Vec::new());
        self.build.resources.retain_mut(|resource| {
            if !selector.matches(resource) {
                return true;
            }
            matched = true;
            if !patch.is_list() {
                return merge::object(resource, patch, entry.field("options"));
            }
            // kustomize keeps an object's earlier names in annotations, and `patches` records the present one first.
            let has_own_annotations = field == "patches" || !resource.earlier.is_empty();
            resource.remember();
            self.build.copied.extend(json_patch::copied(&resource.node, patch.items()));
            if let Err((span, why)) = apply_json_patch(&mut resource.node, patch, has_own_annotations) {
                failures.push((
                    span,
                    format!("the patch does not apply to {}/{}: {why}", resource.kind(), resource.name()),
                ));
            }
            stringify_annotations(&mut resource.node);
            true
        });
        if self.is_partial() {
            return;
        }
        if let Some((span, message)) = failures.into_iter().next() {
            self.problem(ProblemKind::UnmatchedPatch, span, message);
        } else if !matched && self.spec.text("kind") != Some("Component") {
            // A component, or a target that names no object, may well be written for whatever is there.
            let Some(name) = target.field("name") else { return };
            let help = self.hint(target.text("kind").unwrap_or_default(), name.as_str().unwrap_or_default());
            self.problem(ProblemKind::IdlePatch, name.span, "the patch's target matches no object".into())
                .help = help;
        }
    }

    /// What the patch was probably meant for.
    fn hint(&self, kind: &str, name: &str) -> Option<String> {
        let resources = &self.build.resources;
        let called = |resource: &&Resource| resource.identities().any(|had| had.1 == name);
        if let Some(found) = resources.iter().filter(called).max_by_key(|resource| resource.kind() == kind) {
            let place = if found.namespace().is_empty() {
                "with no namespace".into()
            } else {
                format!("in namespace {}", found.namespace())
            };
            return Some(format!(
                "there is {}/{} of `{}`, {place}",
                found.kind(),
                found.name(),
                found.node.str_at(&["apiVersion"])?
            ));
        }
        let names = resources
            .iter()
            .filter(|resource| kind.is_empty() || resource.kind() == kind)
            .map(Resource::name);
        words::closest(name, names).map(|meant| format!("did you mean `{meant}`?"))
    }
}

/// With `has_annotations`, the patch finds `/metadata/annotations` though the object's file has none.
fn apply_json_patch(
    object: &mut Node,
    patch: &Node,
    has_annotations: bool,
) -> Result<(), json_patch::Failure> {
    let lacking = object.get_mut("metadata").filter(|it| has_annotations && it.get("annotations").is_none());
    let is_lent = lacking.map(|it| it.set("annotations", patch.span, Node::empty_map(patch.span))).is_some();
    let outcome = json_patch::apply(object, patch.items());
    if is_lent && object.entries_at(&["metadata", "annotations"]).is_empty() {
        object.get_mut("metadata").map(|metadata| metadata.remove("annotations"));
    }
    outcome
}

fn stringify_annotations(object: &mut Node) {
    let annotations = object.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    for entry in annotations.into_iter().flat_map(Node::entries_mut) {
        if let Some(text) = entry.value.scalar_text() {
            entry.value.data = Data::String(text);
        }
    }
}
