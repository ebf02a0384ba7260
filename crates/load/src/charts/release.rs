//! One way in which a chart is deployed.

use iamgate_kustomize::Loader;
use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{FileId, Node, Span};

use crate::files::Files;
use crate::host::HelmRelease;
use crate::{bearing, templated};

/// The name that Helm is given for a release whose own is not known.
pub(super) const UNKNOWN_NAME: &str = "release-name";

pub(crate) struct Release {
    /// For a remote chart, `chart` is its name.
    pub helm: HelmRelease,
    pub is_remote: bool,
    /// Where it is asked for.
    pub span: Span,
    /// What tells it from the chart's other releases: its deployer, its entry in the settings, or its value file.
    pub label: Option<String>,
    pub name: Option<Node>,
    pub namespace: Option<Node>,
    /// The value files that were found.
    pub value_files: Vec<FileId>,
    /// The values that it is given, each layer over those before it.
    pub layers: Vec<Node>,
    /// Something says what the chart is deployed with, and all of that was read.
    pub has_all_values: bool,
    /// Why the value files that its deployer names cannot all be found.
    pub lacks: Option<String>,
    /// Why Helm would not take its values.
    pub refusal: Option<String>,
}

impl Release {
    /// One that no deployer names. `span` is in its chart.
    pub fn new(files: &mut Files<'_>, mut helm: HelmRelease, span: Span) -> Self {
        let layout = files.layout;
        let namespace =
            layout.defaults(&helm.chart, None).namespace.or(layout.is_complete().then_some("default"));
        helm.namespace = helm.namespace.or(namespace.map(String::from));
        helm.skip_tests = true;
        let mut words = Vec::from_iter((!helm.name.is_empty()).then(|| helm.name.clone()));
        words.extend(helm.value_files.iter().map(|file| layout.relative(file)));
        let [name, namespace] = [(!helm.name.is_empty()).then_some(&helm.name), helm.namespace.as_ref()]
            .map(|text| text.map(|text| Node::derived(text.as_str(), span)));
        if helm.name.is_empty() {
            helm.name = UNKNOWN_NAME.into();
        }
        let value_files: Vec<FileId> = helm.value_files.iter().filter_map(|file| files.open(file)).collect();
        let (mut layers, mut refusal) = (Vec::new(), None);
        for &file in &value_files {
            match files.values(file) {
                Ok(layer) => layers.push(layer),
                Err(why) => refusal = Some(format!("its values cannot be read: {why}")),
            }
        }
        let (label, has_all_values) = ((!words.is_empty()).then(|| words.join(" ")), !value_files.is_empty());
        Self {
            helm,
            is_remote: false,
            span,
            label,
            name,
            namespace,
            value_files,
            layers,
            has_all_values,
            lacks: None,
            refusal,
        }
    }

    /// One that `deployer` has `described` at `span`, of `chart`. It has only the values of its files so far.
    pub fn deployed(
        files: &mut Files<'_>,
        described: Result<HelmRelease, String>,
        chart: &str,
        is_remote: bool,
        deployer: &str,
        span: Span,
    ) -> Self {
        let helm = described.clone().unwrap_or(HelmRelease { chart: chart.into(), ..HelmRelease::default() });
        let mut needed = helm.value_files.iter().chain(helm.set_file.iter().map(|(_, file)| file));
        let absent = needed.find(|file| files.find(file).is_none());
        let lacks =
            described.err().or(absent.map(|file| format!("its value file {file} is not in the repository")));
        let own = Self::new(files, helm, span);
        let (label, has_all_values) = (Some(deployer.into()), lacks.is_none());
        Self { is_remote, label, name: None, namespace: None, has_all_values, lacks, ..own }
    }

    /// Gives it its deployer's name and namespace, if its options have none.
    pub fn default_to(&mut self, name: Option<&Node>, namespace: Option<&Node>) {
        let stated = |own: Option<Node>| own.filter(|it| it.as_str().is_some_and(|text| !text.is_empty()));
        self.name = stated(self.name.take()).or(stated(name.cloned()));
        self.namespace = stated(self.namespace.take()).or(stated(namespace.cloned()));
        let known =
            self.name.as_ref().and_then(Node::as_str).filter(|name| !placeholder::any(name, Forms::All));
        self.helm.name = known.unwrap_or(UNKNOWN_NAME).into();
        self.helm.namespace =
            self.namespace.as_ref().and_then(Node::as_str).map(String::from).or(self.helm.namespace.take());
    }

    /// What templates read of it: its name, its namespace and its values.
    pub fn inputs(&self) -> impl Iterator<Item = Node> {
        let facts = [("Name", &self.name), ("Namespace", &self.namespace)].into_iter();
        let facts =
            facts.filter_map(|(key, value)| Some((key, value.clone().filter(|it| it.span != self.span)?)));
        [Node::map(facts, self.span)].into_iter().chain(self.layers.iter().cloned())
    }

    /// The values that its deployer writes out, and that come from no file of their own.
    pub fn inline_values(&self) -> impl Iterator<Item = &Node> {
        self.layers.iter().filter(|it| !self.value_files.contains(&it.span.file))
    }

    /// Whether its deployer writes out a value that is empty.
    pub fn is_given_a_blank(&self) -> bool {
        self.inline_values().any(templated::has_blank)
    }

    pub fn has_only_defaults(&self) -> bool {
        self.layers.is_empty() && self.helm.value_files.is_empty() && self.helm.set_file.is_empty()
    }

    /// Whether its values bear on Google Cloud.
    pub fn bears(&self, files: &mut Files<'_>) -> bool {
        files.any_bears(&self.value_files) || self.layers.iter().any(bearing::node_bears)
    }
}
