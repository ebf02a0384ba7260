//! What a patch sets on an object that would have to be fetched.
//!
//! An empty object stands in for the one that is out of reach, so that the patch has something to apply to.

use iamgate_syntax::Node;

use crate::Resource;
use crate::build::{Gap, Step};
use crate::kustomization::Fields;
use crate::select::Selector;

impl Step<'_, '_> {
    /// For a patch that names its object itself.
    pub fn stand_in_for(&mut self, named: &Resource) {
        let is_it =
            |it: &Resource| it.kind() == named.kind() && it.answers_to(named.namespace(), named.name());
        if self.lacks_remote_objects() && !self.build.resources.iter().any(is_it) {
            let field = |name| named.node.at(&["metadata", name]);
            let (api_version, kind) = (named.node.get("apiVersion"), named.node.get("kind"));
            self.build.resources.extend(fragment(api_version, kind, field("name"), field("namespace")));
        }
    }

    /// For a patch with a `target`, if that names one object.
    pub fn stand_in_for_target(&mut self, target: &Node, selector: &Selector<'_>, patch: &Node) {
        if !self.lacks_remote_objects() || self.build.resources.iter().any(|it| selector.matches(it)) {
            return;
        }
        let api_version = match (target.text("group"), target.text("version")) {
            (Some(group), Some(version)) => Some(format!("{group}/{version}")),
            (None, _) if target.text("kind") == Some("ServiceAccount") => Some("v1".into()),
            _ => None,
        };
        let api_version = api_version.map(|text| Node::derived(text, target.span));
        let api_version = patch.get("apiVersion").or(api_version.as_ref());
        let made =
            fragment(api_version, target.field("kind"), target.field("name"), target.field("namespace"));
        self.build.resources.extend(made.filter(|it| selector.matches(it)));
    }

    fn lacks_remote_objects(&self) -> bool {
        self.build.gaps.iter().any(|gap| matches!(gap, Gap::Remote(..) | Gap::Chart(_)))
    }
}

fn fragment(
    api_version: Option<&Node>,
    kind: Option<&Node>,
    name: Option<&Node>,
    namespace: Option<&Node>,
) -> Option<Resource> {
    let span = name?.span;
    let names = [("name", name), ("namespace", namespace)].into_iter();
    let names = names.filter_map(|(field, value)| Some((field, value?.clone())));
    let metadata = Node::map(names.chain([("annotations", Node::empty_map(span))]), span);
    let fields = [("apiVersion", api_version?.clone()), ("kind", kind?.clone()), ("metadata", metadata)];
    let spec = (kind?.as_str() != Some("ServiceAccount")).then(|| ("spec", Node::empty_map(span)));
    Some(Resource { is_fragment: true, ..Resource::new(Node::map(fields.into_iter().chain(spec), span)) })
}
