//! The plugin's parameters that stand for options of Argo CD's own renderers, in both directions.

use iamgate_syntax::{Data, Dialect, Node, SourceFile, Span, Style};
use serde_json::{Map, Value, json};

use super::Renderer::{self, Directory, Helm, Kustomize};
use super::options::is_set;
use super::{Options, helm};

/// How an option is written as a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Text,
    /// `true` or `false`, as a string.
    Flag,
    /// A string of YAML.
    Yaml,
    List,
    Map,
    /// A map, for a list whose items have a `name` and this other field.
    Named(&'static str),
}

impl Shape {
    /// The field of a parameter that holds its value.
    pub fn collection(self) -> &'static str {
        match self {
            Self::Text | Self::Flag | Self::Yaml => "string",
            Self::List => "array",
            Self::Map | Self::Named(_) => "map",
        }
    }
}

pub struct Parameter {
    pub name: &'static str,
    pub shape: Shape,
    /// Those that have the option.
    renderers: &'static [Renderer],
    pub help: &'static str,
}

const fn parameter(
    name: &'static str,
    shape: Shape,
    renderers: &'static [Renderer],
    help: &'static str,
) -> Parameter {
    Parameter { name, shape, renderers, help }
}

/// The two parameters that share Helm's option `parameters`, whose items may have `forceString`.
const SET: &str = "helmParameters";
const SET_STRING: &str = "helmStringParameters";
const RENDERER: &str = "renderer";

#[rustfmt::skip]
pub const PARAMETERS: [Parameter; 32] = [
    parameter(RENDERER, Shape::Text, &[], "directory, helm or kustomize; by default what the folder and the other parameters call for"),
    parameter("recurse", Shape::Flag, &[Directory], "Plain files: true to include subfolders"),
    parameter("include", Shape::Text, &[Directory], "Plain files: a glob of the files to take"),
    parameter("exclude", Shape::Text, &[Directory], "Plain files: a glob of the files to leave out"),
    parameter("releaseName", Shape::Text, &[Helm], "Helm: the release's name; by default the Application's"),
    parameter("valueFiles", Shape::List, &[Helm], "Helm: value files or globs, from the chart's folder or, after /, the repository's top"),
    parameter("ignoreMissingValueFiles", Shape::Flag, &[Helm], "Helm: true to pass over value files that do not exist"),
    parameter("values", Shape::Text, &[Helm], "Helm: values as YAML"),
    parameter("valuesObject", Shape::Yaml, &[Helm], "Helm: values as YAML, in place of `values`"),
    parameter(SET, Shape::Named("value"), &[Helm], "Helm: single values, as for --set"),
    parameter(SET_STRING, Shape::Named("value"), &[Helm], "Helm: single values, as for --set-string"),
    parameter("fileParameters", Shape::Named("path"), &[Helm], "Helm: single values from files, as for --set-file"),
    parameter("skipCrds", Shape::Flag, &[Helm], "Helm: true to leave out the chart's crds folder"),
    parameter("skipTests", Shape::Flag, &[Helm], "Helm: true to leave out the chart's tests"),
    parameter("skipSchemaValidation", Shape::Flag, &[Helm], "Helm: true to ignore the chart's schema of values"),
    parameter("namePrefix", Shape::Text, &[Kustomize], "kustomize: replaces the kustomization's namePrefix"),
    parameter("nameSuffix", Shape::Text, &[Kustomize], "kustomize: replaces the kustomization's nameSuffix"),
    parameter("images", Shape::List, &[Kustomize], "kustomize: images to set, as [old=]name[:tag]"),
    parameter("replicas", Shape::Named("count"), &[Kustomize], "kustomize: the number of replicas for each name"),
    parameter("commonLabels", Shape::Map, &[Kustomize], "kustomize: labels to add"),
    parameter("forceCommonLabels", Shape::Flag, &[Kustomize], "kustomize: true to replace the kustomization's labels of the same name"),
    parameter("labelWithoutSelector", Shape::Flag, &[Kustomize], "kustomize: true to keep the labels out of selectors and templates"),
    parameter("labelIncludeTemplates", Shape::Flag, &[Kustomize], "kustomize: true to put them in templates all the same"),
    parameter("commonAnnotations", Shape::Map, &[Kustomize], "kustomize: annotations to add"),
    parameter("forceCommonAnnotations", Shape::Flag, &[Kustomize], "kustomize: true to replace the kustomization's annotations of the same name"),
    parameter("commonAnnotationsEnvsubst", Shape::Flag, &[Kustomize], "kustomize: true to expand build variables in the annotations"),
    parameter("patches", Shape::Yaml, &[Kustomize], "kustomize: a YAML list of patches to add"),
    parameter("components", Shape::List, &[Kustomize], "kustomize: components to add"),
    parameter("ignoreMissingComponents", Shape::Flag, &[Kustomize], "kustomize: true to pass over components that do not exist"),
    parameter("namespace", Shape::Text, &[Helm, Kustomize], "The namespace of the release, or of the kustomization"),
    parameter("kubeVersion", Shape::Text, &[Helm, Kustomize], "The Kubernetes version that charts are told; by default the cluster's"),
    parameter("apiVersions", Shape::List, &[Helm, Kustomize], "The API versions that charts are told; by default the cluster's"),
];

impl Parameter {
    /// The name of the option that it stands for.
    fn option(&self) -> &'static str {
        if matches!(self.name, SET | SET_STRING) { "parameters" } else { self.name }
    }

    /// The option's value for the parameter's.
    fn to_option(&self, value: &Node) -> Result<Node, String> {
        let (name, span) = (self.name, value.span);
        let derived = |data| Node::new(data, span, Style::Derived);
        match (self.shape, value.as_str().unwrap_or_default()) {
            (Shape::Flag, text) => match text.parse() {
                Ok(flag) => Ok(derived(Data::Bool(flag))),
                Err(_) => Err(format!("the parameter `{name}` must be true or false")),
            },
            (Shape::Yaml, text) => {
                let documents =
                    iamgate_syntax::read(span.file, &SourceFile::decode("", text.into()), Dialect::Kubectl);
                let root = match &documents[..] {
                    [only] if only.problems.is_empty() => only.root.clone(),
                    _ => None,
                };
                let root = root.ok_or_else(|| format!("the parameter `{name}` must be one YAML document"))?;
                Ok(root.placed_at(span))
            }
            (Shape::Named(field), _) => {
                let mut items = Vec::new();
                for entry in value.entries() {
                    let mut item = Node::empty_map(span);
                    item.set("name", span, Node::derived(entry.key.clone(), entry.key_span));
                    item.set(field, span, entry.value.clone());
                    if name == SET_STRING {
                        item.set("forceString", span, derived(Data::Bool(true)));
                    }
                    items.push(item);
                }
                Ok(derived(Data::List(items.into())))
            }
            (Shape::Text | Shape::List | Shape::Map, _) => Ok(value.clone()),
        }
    }

    /// The parameter's value for the option's, if that has the right type.
    fn of_option(&self, value: &Node) -> Option<Value> {
        let text = |node: &Node| node.scalar_text().map(|text| Value::from(text.as_str()));
        match self.shape {
            Shape::Text => value.as_str().map(Value::from),
            Shape::Flag => value.is_true().then(|| "true".into()),
            Shape::Yaml => {
                let fits = if self.name == "patches" { value.is_list() } else { value.is_map() };
                fits.then(|| iamgate_syntax::emit::yaml(value).into())
            }
            Shape::List if value.is_list() => value.items().iter().map(|item| item.as_str()).collect(),
            Shape::Map if value.is_map() => {
                value.entries().iter().map(|entry| Some((entry.key.as_str(), text(&entry.value)?))).collect()
            }
            Shape::Named(field) if value.is_list() => {
                let mut map = Map::new();
                for item in
                    value.items().iter().filter(|item| helm::is_forced(item) == (self.name == SET_STRING))
                {
                    let value =
                        item.get(field).filter(|value| !value.is_null()).map_or(Some("".into()), text)?;
                    map.insert(item.str_at(&["name"])?.into(), value);
                }
                Some(map.into())
            }
            _ => None,
        }
    }
}

/// Whether `source` names this plugin.
pub fn is_our_plugin(source: &Node) -> bool {
    source.str_at(&["plugin", "name"]).is_some_and(|name| name == "iamgate" || name.starts_with("iamgate-"))
}

/// The source that `given` stands for, and its renderer if it has no options. `found` is the folder's.
pub(super) fn to_source(given: &[Node], span: Span, found: Renderer) -> Result<(Node, Renderer), String> {
    let value_of = |parameter: &Parameter| {
        let last = given.iter().rfind(|item| item.str_at(&["name"]) == Some(parameter.name))?;
        last.get(parameter.shape.collection()).filter(|value| is_set("", value))
    };
    let (mut options, mut chosen) = (Vec::new(), None);
    for parameter in &PARAMETERS {
        let Some(value) = value_of(parameter) else { continue };
        if parameter.name == RENDERER {
            let named = Renderer::ALL.into_iter().find(|renderer| value.as_str() == Some(renderer.field()));
            chosen = Some(named.ok_or("the parameter `renderer` must be directory, helm or kustomize")?);
            continue;
        }
        let value = parameter.to_option(value)?;
        if is_set(parameter.name, &value) {
            if let [only] = parameter.renderers {
                chosen.get_or_insert(*only);
            }
            options.push((parameter, value));
        }
    }

    let (renderer, mut block) = (chosen.unwrap_or(found), Node::empty_map(span));
    for (parameter, value) in options {
        if !parameter.renderers.contains(&renderer) {
            return Err(format!(
                "the parameter `{}` is not for the {} renderer, which the folder or another parameter calls for",
                parameter.name,
                renderer.field()
            ));
        }
        match parameter.shape {
            Shape::Named(_) => super::append(&mut block, parameter.option(), value.items()),
            _ => block.set(parameter.option(), span, value),
        }
    }
    let mut source = Node::empty_map(span);
    source.set(renderer.field(), span, block);
    Ok((source, renderer))
}

impl Options {
    /// The plugin's parameters for these options, in a folder whose own renderer is `found`.
    ///
    /// # Errors
    /// If there is an option that the plugin cannot honour.
    pub fn to_parameters(&self, found: Renderer) -> Result<Vec<Value>, String> {
        let (mut parameters, mut implied) = (Vec::new(), found);
        for entry in self.block.entries().iter().filter(|entry| is_set(&entry.key, &entry.value)) {
            let option = format!("{}.{}", self.renderer.field(), entry.key);
            let is_for_it =
                |it: &&Parameter| it.option() == entry.key && it.renderers.contains(&self.renderer);
            match &*option {
                // The first is Argo CD's default, and the second is only for fetching dependencies.
                "helm.version" if entry.value.as_str() == Some("v3") => continue,
                "helm.passCredentials" => continue,
                "directory.jsonnet" => return Err("the plugin cannot render Jsonnet".into()),
                _ if PARAMETERS.iter().any(|it| is_for_it(&it)) => {}
                _ => return Err(format!("the plugin cannot honour the option `{option}`")),
            }
            for parameter in PARAMETERS.iter().filter(is_for_it) {
                let value = parameter
                    .of_option(&entry.value)
                    .ok_or_else(|| format!("`{option}` has the wrong type"))?;
                if value != json!({}) {
                    parameters.push(json!({"name": parameter.name, parameter.shape.collection(): value}));
                }
                if let [only] = parameter.renderers {
                    implied = *only;
                }
            }
        }
        if implied != self.renderer {
            parameters.insert(0, json!({"name": RENDERER, "string": self.renderer.field()}));
        }
        helm::ensure_files_are_local(self)?;
        Ok(parameters)
    }
}
