//! The options of an Application's source.

use iamgate_syntax::{Data, Node, words};

use super::{Renderer, Variables, helm, parameters};

/// These only say how other options work, so they alone do not choose kustomize.
const MODIFIERS: [&str; 5] = [
    "forceCommonLabels",
    "forceCommonAnnotations",
    "commonAnnotationsEnvsubst",
    "labelWithoutSelector",
    "labelIncludeTemplates",
];

/// A renderer, and its block of the source.
#[derive(Clone, Debug)]
pub struct Options {
    pub renderer: Renderer,
    /// Empty if the source has none.
    pub block: Node,
}

/// The files in a source's folder that change its options. The second wins.
pub fn override_files(application: &str) -> [String; 2] {
    [".argocd-source.yaml".into(), format!(".argocd-source-{application}.yaml")]
}

impl Options {
    /// The options of `source` under the contents of its [`override_files`]. Those of our own plugin
    /// are in its parameters. `found` is the renderer of the folder.
    ///
    /// # Errors
    /// If they are for several renderers, or a parameter is malformed.
    pub fn read(source: &Node, overrides: &[Node], mut found: Renderer) -> Result<Self, String> {
        let mut source = source.clone();
        if parameters::is_our_plugin(&source) {
            overrides.iter().for_each(|patch| source.merge(patch));
            (source, found) =
                parameters::to_source(source.items_at(&["plugin", "parameters"]), source.span, found)?;
        }
        for renderer in Renderer::ALL {
            let chooses = |block: &Node| {
                block
                    .entries()
                    .iter()
                    .any(|entry| is_set(&entry.key, &entry.value) && !MODIFIERS.contains(&&*entry.key))
            };
            if !source.get(renderer.field()).is_some_and(chooses) {
                source.remove(renderer.field());
            }
        }
        overrides.iter().for_each(|patch| source.merge(patch));

        let stated: Vec<_> = Renderer::ALL
            .into_iter()
            .filter_map(|renderer| Some((renderer, source.get(renderer.field())?)))
            .collect();
        match stated[..] {
            [] => Ok(Self { renderer: found, block: Node::empty_map(source.span) }),
            [(renderer, block)] => Ok(Self { renderer, block: block.clone() }),
            _ => {
                let fields = words::list(stated.iter().map(|(renderer, _)| renderer.field()), "and");
                Err(format!("there are options for {fields}, but a source has only one renderer"))
            }
        }
    }

    /// Expands the build variables, in those options in which Argo CD does.
    pub fn expand(&mut self, variables: &Variables) {
        let expand_path = |node: &mut Node| {
            let Some(text) = node.as_str().filter(|text| text.contains('$')) else { return };
            let (source, path) = text.split_at(helm::other_source(text).map_or(0, str::len));
            *node = Node::derived(format!("{source}{}", variables.expand(path)), node.span);
        };
        let expand_value = |node: &mut Node| {
            if let Some(text) = node.as_str().filter(|text| text.contains('$')) {
                *node = Node::derived(variables.expand(text), node.span);
            }
        };
        let in_annotations = self.flag("commonAnnotationsEnvsubst");
        for option in self.block.entries_mut() {
            let value = &mut option.value;
            match &*option.key {
                "valueFiles" => value.items_mut().iter_mut().for_each(expand_path),
                "fileParameters" => {
                    value.items_mut().iter_mut().filter_map(|item| item.get_mut("path")).for_each(expand_path)
                }
                "parameters" => value
                    .items_mut()
                    .iter_mut()
                    .filter_map(|item| item.get_mut("value"))
                    .for_each(expand_value),
                "images" => value.items_mut().iter_mut().for_each(expand_value),
                "commonAnnotations" if !in_annotations => {}
                "commonAnnotations" | "commonLabels" => {
                    value.entries_mut().iter_mut().for_each(|entry| expand_value(&mut entry.value))
                }
                _ => {}
            }
        }
    }

    /// The block, if it is for `renderer`.
    pub fn of(&self, renderer: Renderer) -> Option<&Node> {
        (self.renderer == renderer).then_some(&self.block)
    }

    pub fn flag(&self, field: &str) -> bool {
        self.block.get(field).is_some_and(Node::is_true)
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.block.str_at(&[field]).filter(|text| !text.is_empty())
    }

    pub fn texts(&self, field: &str) -> Vec<&str> {
        self.block.items_at(&[field]).iter().filter_map(Node::as_str).collect()
    }
}

/// Whether an option differs from its default.
pub(super) fn is_set(field: &str, value: &Node) -> bool {
    match &value.data {
        Data::Null | Data::Bool(false) => false,
        Data::String(text) => !text.is_empty(),
        Data::List(items) => !items.is_empty(),
        Data::Map(entries) if field == "jsonnet" => entries.iter().any(|entry| is_set("", &entry.value)),
        // Even an empty `valuesObject` hides `values`.
        Data::Map(entries) => !entries.is_empty() || field == "valuesObject",
        _ => true,
    }
}
