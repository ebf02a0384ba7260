//! `configMapGenerator` and `secretGenerator`, and the hashes in their names.

use base64::Engine;
use iamgate_syntax::{Entry, Node, Span, Style, path};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::build::Step;
use crate::kustomization::Fields;
use crate::resource::retext;
use crate::transform::set_pairs;
use crate::{ProblemKind, Resource};

impl Step<'_, '_> {
    pub fn generate(&mut self) {
        for (field, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            for generator in self.spec.list(field) {
                let made = self.make(generator, kind);
                self.absorb(made, generator);
            }
        }
    }

    fn make(&mut self, generator: &Node, kind: &str) -> Resource {
        let span = generator.field("name").map_or(generator.span, |name| name.span);
        let options =
            || [self.spec.field("generatorOptions"), generator.field("options")].into_iter().flatten();
        let mut metadata = Node::empty_map(span);
        for field in ["name", "namespace"] {
            generator.field(field).inspect(|&value| metadata.set(field, value.span, value.clone()));
        }
        for field in ["labels", "annotations"] {
            let pairs: Vec<Entry> = options()
                .filter_map(|options| options.field(field))
                .flat_map(Node::entries)
                .cloned()
                .collect();
            extend(&mut metadata, field, &pairs);
        }
        let mut node = Node::empty_map(span);
        node.set("apiVersion", span, Node::derived("v1", span));
        node.set("kind", span, Node::derived(kind, span));
        node.set("metadata", span, metadata);
        options()
            .filter(|options| options.flag("immutable"))
            .filter_map(|options| options.field("immutable"))
            .for_each(|flag| node.set("immutable", span, flag.clone()));
        let hashed = !options().any(|options| options.flag("disableNameSuffixHash"));
        if kind == "Secret" {
            node.set("type", span, Node::derived(generator.text("type").unwrap_or("Opaque"), span));
        }
        let mut data = self.data(generator);
        for entry in data.iter_mut().filter(|_| kind == "Secret") {
            let text = entry.value.as_str().unwrap_or_default();
            entry.value =
                Node::derived(base64::engine::general_purpose::STANDARD.encode(text), entry.key_span);
        }
        extend(&mut node, "data", &data);
        Resource { hashed, ..Resource::new(node) }
    }

    fn data(&mut self, generator: &Node) -> Vec<Entry> {
        let entry = |key: &str, key_span, value| Entry { key: key.into(), key_span, value };
        let mut data = Vec::new();
        for file in generator.list("envs").iter().chain(generator.field("env")) {
            let content = self.content_of(file);
            let lines = content.as_str().unwrap_or_default().lines().map(str::trim_start);
            for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
                let (key, value) = line.split_once('=').unwrap_or((line, ""));
                data.push(entry(key, file.span, Node::derived(value, file.span)));
            }
        }
        for literal in generator.list("literals") {
            let (key, value) = literal.as_str().and_then(|text| text.split_once('=')).unwrap_or_default();
            let unquoted =
                ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
            data.push(entry(key, literal.span, Node::derived(unquoted.unwrap_or(value), literal.span)));
        }
        for file in generator.list("files") {
            let text = file.as_str().unwrap_or_default();
            let (key, name) = text.split_once('=').unwrap_or((path::name(text), text));
            data.push(entry(key, file.span, self.content_of(&Node::derived(name, file.span))));
        }
        data
    }

    /// The text of the file that `entry` names, as a block that starts at its first line with content.
    fn content_of(&mut self, entry: &Node) -> Node {
        let name = entry.as_str().unwrap_or_default();
        let Some(file) = self.find(name) else {
            let message = format!("the generator reads `{name}`, but there is no such file");
            self.problem(ProblemKind::MissingData, entry.span, message);
            return Node::derived("", entry.span);
        };
        let text = &self.builder.loader.source(file).text;
        let span = Span::new(file, text.len() - text.trim_start().len()..text.len());
        Node { style: Style::Block, ..Node::derived(text.as_str(), span) }
    }

    /// Adds a generated object, or merges it into the one that it overrides.
    fn absorb(&mut self, made: Resource, generator: &Node) {
        let behavior = generator.text("behavior").filter(|&behavior| matches!(behavior, "merge" | "replace"));
        let partial = self.is_partial();
        let overridden = self
            .build
            .resources
            .iter_mut()
            .find(|old| old.kind() == made.kind() && old.answers_to(made.namespace(), made.name()));
        match (behavior, overridden) {
            (Some(behavior), Some(old)) => {
                if behavior == "replace" {
                    old.node.remove("data");
                }
                // The generated object takes the old one's place, and inherits only its `data` and metadata.
                old.node.remove("stringData");
                made.node.entry("type").inspect(|it| old.node.set("type", it.key_span, it.value.clone()));
                extend(&mut old.node, "data", made.node.entries_at(&["data"]));
                for (field, metadata) in ["labels", "annotations"]
                    .into_iter()
                    .map(|field| (field, made.node.entries_at(&["metadata", field])))
                {
                    old.node.get_mut("metadata").into_iter().for_each(|old| extend(old, field, metadata));
                }
                old.hashed &= made.hashed;
            }
            (Some(behavior), None) if !partial => {
                let message = format!("there is no {}/{} to {behavior}", made.kind(), made.name());
                self.problem(ProblemKind::UnmatchedPatch, made.node.span, message);
            }
            _ => self.build.resources.push(made),
        }
    }
}

fn extend(node: &mut Node, field: &str, pairs: &[Entry]) {
    let Some(first) = pairs.first() else { return };
    let mut map = node.get(field).cloned().unwrap_or_else(|| Node::empty_map(first.key_span));
    set_pairs(&mut map, pairs);
    node.set(field, first.key_span, map);
}

/// Appends ten characters of a digest of the content, spelt so that they form no words.
pub(crate) fn add_hash(resource: &mut Resource) {
    if !std::mem::take(&mut resource.hashed) {
        return;
    }
    let part = |field| resource.node.get(field).map_or(json!(""), Node::to_json);
    let mut content = json!({"data": part("data"), "kind": resource.kind(), "name": ""});
    if resource.kind() == "Secret" {
        content["type"] = part("type");
        content["data"] = resource.node.get("data").map_or(json!({}), Node::to_json);
    }
    content.sort_all_objects();
    // Go's encoder escapes these.
    let encoded = ['<', '>', '&', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(content.to_string(), |text, c| text.replace(c, &format!("\\u{:04x}", u32::from(c))));
    let digest = Sha256::digest(encoded);
    let digits = digest[..5].iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let hash: String = digits.map(|digit| char::from(b"gh2k456789mbcdtf"[usize::from(digit)])).collect();
    let name = format!("{}-{hash}", resource.name());
    resource.remember();
    resource.name_mut().into_iter().for_each(|node| retext(node, &name));
}
