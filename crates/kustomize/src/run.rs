//! Gathers a kustomization's resources and runs its steps, in kustomize's order.

use std::sync::Arc;

use iamgate_syntax::{Entry, Node, path, words};
use rustc_hash::FxHashSet;

use crate::build::{Build, Builder, Gap, Problem, ProblemKind, Step};
use crate::kustomization::{Fields, LISTS, SUPPORTED, UNSUPPORTED, is_remote};
use crate::{Resource, generators, names, transform, vars};

const MAX_DEPTH: usize = 64;
/// What running a kustomization counts for, though it has no objects.
const WORK_OF_A_STEP: usize = 20;

fn is_remote_chart(item: &Node) -> bool {
    item.get("repo").is_some()
}

impl Builder<'_> {
    /// What `folder` gives to a kustomization that lists it. [`Builder::finish`] makes that final.
    pub fn accumulate(&mut self, folder: &str) -> Arc<Build> {
        if let Some(build) = self.built.get(folder) {
            return build.clone();
        }
        let mut build = Build::default();
        if let Some(spec) = self.kustomization(folder) {
            self.run(folder, &spec, &mut build);
            let says_nothing =
                |entry: &Entry| entry.value.is_null() || matches!(entry.key.as_str(), "apiVersion" | "kind");
            if spec.is_map() && spec.entries().iter().all(says_nothing) {
                let (span, message) = (spec.span.part(0..0), "this kustomization is empty".into());
                build.problems.push(Problem {
                    kind: ProblemKind::Empty,
                    span,
                    message,
                    help: Some("write `resources: []`".into()),
                });
            }
        }
        self.built.entry(folder.into()).or_insert(Arc::new(build)).clone()
    }

    /// Runs `spec`, a kustomization in `folder`, on what `build` already holds.
    pub fn run(&mut self, folder: &str, spec: &Node, build: &mut Build) {
        self.stack.push(folder.into());
        Step { builder: self, folder, spec, build }.run();
        self.stack.pop();
    }

    /// Adds hashes to generated names, makes references follow what was renamed, and fills in the vars.
    pub fn finish(mut build: Build) -> Build {
        build.resources.iter_mut().for_each(generators::add_hash);
        names::follow(&mut build.resources, &build.config);
        vars::resolve(&mut build);
        let local = |resource: &Resource| {
            resource
                .node
                .str_at(&["metadata", "annotations", "config.kubernetes.io/local-config"])
                .is_some_and(|value| value != "false")
        };
        build.resources.retain(|resource| !local(resource));
        build
    }
}

impl Step<'_, '_> {
    fn run(&mut self) {
        let spec = self.spec;
        self.build.files.insert(spec.span.file);
        self.check_fields();
        if !self.spend(WORK_OF_A_STEP + self.build.resources.len(), spec.span.part(0..0)) {
            return;
        }
        for entry in spec.list("resources").iter().chain(spec.list("bases")) {
            let before = self.build.resources.len();
            self.resource(entry);
            if !self.spend(self.build.resources.len() - before + self.build.vars.len(), entry.span) {
                return;
            }
        }
        for entry in spec.list("configurations") {
            for document in self.documents(entry) {
                self.build.config.extend(&document);
            }
        }
        self.generate();
        for item in spec.list("helmCharts").iter().filter(|item| is_remote_chart(item)) {
            let objects = self.builder.loader.remote_chart(self.folder, spec, item);
            self.build.resources.extend(objects.into_iter().map(Resource::new));
        }
        for entry in spec.list("components") {
            if let Some((folder, component)) = self.subfolder(entry) {
                self.builder.run(&folder, &component, self.build);
            }
        }
        self.strategic_merge_patches();
        self.patches("patches");
        transform::names_and_metadata(spec, self.build);
        self.patches("patchesJson6902");
        transform::replicas_and_images(spec, &mut self.build.resources);
        self.replacements();
        self.declare_vars();
    }

    fn check_fields(&mut self) {
        let spec = self.spec;
        if !spec.is_map() {
            self.problem(
                ProblemKind::Invalid,
                spec.span,
                format!("a kustomization must be a map, but this is {}", spec.describe()),
            );
        }
        for entry in spec.entries() {
            let among = |names: &[&'static str]| {
                names.iter().copied().find(|name| entry.key.eq_ignore_ascii_case(name))
            };
            let empty = entry.value.is_null() || (entry.value.is_list() && entry.value.items().is_empty());
            if let Some(name) = among(&UNSUPPORTED) {
                let fetches = entry
                    .value
                    .items()
                    .iter()
                    .any(|item| item.get("repo").is_some() || item.as_str().is_some_and(is_remote));
                let gap = match fetches {
                    true if name == "helmCharts" && entry.value.items().iter().all(is_remote_chart) => {
                        Gap::Chart(entry.key_span)
                    }
                    true => Gap::Remote(name.into(), entry.key_span),
                    false => Gap::Feature(name.into(), entry.key_span),
                };
                self.gaps((!empty).then_some(gap));
                // Its files are not manifests of their own.
                for file in entry.value.items().iter().filter_map(Node::as_str) {
                    if self.find(file).is_none() {
                        self.builder.listed.insert(path::join(self.folder, file));
                    }
                }
            } else if among(&SUPPORTED).is_none() {
                let meant = words::closest(&entry.key, SUPPORTED.into_iter().chain(UNSUPPORTED));
                self.problem(
                    ProblemKind::Invalid,
                    entry.key_span,
                    format!("a kustomization has no field `{}`", entry.key),
                )
                .help = meant.map(|meant| format!("did you mean `{meant}`?"));
            } else if among(&LISTS).is_some() && !empty && !entry.value.is_list() {
                self.problem(ProblemKind::Invalid, entry.key_span, format!("`{}` must be a list", entry.key));
            }
        }
    }

    fn resource(&mut self, entry: &Node) {
        let file = entry.as_str().and_then(|name| self.find(name));
        if let Some(file) = file {
            self.build.resources.extend(self.builder.loader.objects(file).into_iter().map(Resource::new));
        } else if let Some((folder, _)) = self.subfolder(entry) {
            let base = self.builder.accumulate(&folder);

            self.build.resources.extend(base.resources.iter().cloned());
            self.build.config.merge(&base.config);
            self.build.vars.extend(base.vars.iter().cloned());
            self.build.files.extend(&base.files);
            self.build.copied.extend(&base.copied);
            self.gaps(base.gaps.iter().cloned());
            let known: FxHashSet<Problem> = self.build.problems.iter().cloned().collect();
            self.build
                .problems
                .extend(base.problems.iter().filter(|problem| !known.contains(problem)).cloned());
        }
    }

    /// The folder that `entry` names, and its kustomization.
    fn subfolder(&mut self, entry: &Node) -> Option<(String, Node)> {
        let folder = path::join(self.folder, self.path(entry)?);
        let Some(spec) = self.builder.kustomization(&folder) else {
            self.missing(entry, "no such file, and no such folder with a kustomization");
            return None;
        };
        if self.builder.stack.contains(&folder) || self.builder.stack.len() >= MAX_DEPTH {
            let why = if self.builder.stack.contains(&folder) {
                "lists itself, directly or through others"
            } else {
                "nests too deeply"
            };
            self.problem(
                ProblemKind::Circle,
                entry.span,
                format!("the kustomization in {} {why}", path::shown(&folder)),
            );
            return None;
        }
        self.builder.listed.insert(folder.clone());
        Some((folder, spec))
    }
}
