//! `vars`: a field of one object, put in the place of `$(NAME)` in certain fields of all, once the build is done.

use std::sync::{Arc, LazyLock};

use iamgate_syntax::{Data, Node, Span, Str, words};
use rustc_hash::FxHashMap;

use crate::Resource;
use crate::build::{Build, Problem, ProblemKind, Step, Var};
use crate::fields::FieldSpec;
use crate::kustomization::Fields;
use crate::replacements::segments;
use crate::resource::retext;

/// The fields that kustomize looks in, unless `configurations` name more.
static BUILT_IN: LazyLock<Vec<FieldSpec>> = LazyLock::new(|| {
    let template = "spec/template/spec";
    let pods = ["Deployment", "DaemonSet", "ReplicaSet", "Job", "StatefulSet"].map(|kind| (kind, template));
    let mut all = Vec::new();
    for (kind, pod) in
        pods.into_iter().chain([("Pod", "spec"), ("CronJob", "spec/jobTemplate/spec/template/spec")])
    {
        for list in ["containers", "initContainers"] {
            let fields = ["args", "command", "env/value", "volumeMounts/mountPath"];
            all.extend(fields.map(|field| FieldSpec::new(kind, &format!("{pod}/{list}/{field}"), false)));
        }
        let has_nfs = !matches!(kind, "StatefulSet" | "CronJob");
        all.extend(has_nfs.then(|| FieldSpec::new(kind, &format!("{pod}/volumes/nfs/server"), false)));
    }
    let others = [
        ("", "metadata/labels"),
        ("", "metadata/annotations"),
        ("Deployment", "spec/template/metadata/annotations"),
        ("StatefulSet", "spec/volumeClaimTemplates/spec/nfs/server"),
        ("PersistentVolume", "spec/nfs/server"),
        ("Service", "spec/ports/port"),
        ("Service", "spec/ports/targetPort"),
        ("Ingress", "spec/rules/host"),
        ("Ingress", "spec/tls/hosts"),
        ("Ingress", "spec/tls/secretName"),
    ];
    all.extend(others.map(|(kind, path)| FieldSpec::new(kind, path, false)));
    all
});

impl Step<'_, '_> {
    pub fn declare_vars(&mut self) {
        for item in self.spec.list("vars") {
            let (Some(name), Some(wanted)) = (item.text("name"), item.field("objref")) else {
                self.problem(ProblemKind::Invalid, item.span, "a var needs a `name` and an `objref`".into());
                continue;
            };
            let mut meant = self.build.resources.iter_mut().filter(|it| is_meant(it, wanted));
            match (meant.next(), meant.next()) {
                (Some(only), None) => only.vars.push(name.into()),
                (Some(_), Some(_)) => {
                    self.problem(
                        ProblemKind::Invalid,
                        wanted.span,
                        format!("several objects fit the var `{name}`"),
                    );
                }
                (None, _) => {}
            }
            let field = item.field("fieldref").and_then(|it| it.text("fieldpath")).unwrap_or("metadata.name");
            self.build.vars.push(Arc::new(Var { name: name.into(), span: item.span, field: field.into() }));
        }
    }
}

fn is_meant(resource: &Resource, wanted: &Node) -> bool {
    let text = |field| wanted.text(field).unwrap_or_default();
    let api = match wanted.text("apiVersion") {
        Some(api_version) => api_version.rsplit_once('/').unwrap_or(("", api_version)),
        None => (text("group"), text("version")),
    };
    (resource.kind(), resource.group_and_version()) == (text("kind"), api)
        && match wanted.text("namespace") {
            Some(namespace) => resource.answers_to(namespace, text("name")),
            None => resource.identities().any(|(_, name)| name == text("name")),
        }
}

pub(crate) fn resolve(build: &mut Build) {
    if build.vars.is_empty() {
        return;
    }
    let values = values(build);
    let mut fields = Vec::from_iter(BUILT_IN.iter().cloned());
    for spec in build.config.section("varReference") {
        let is_new =
            !fields.iter().any(|it| it.path == spec.path && (it.kind.is_empty() || it.kind == spec.kind));
        fields.extend(is_new.then(|| FieldSpec { create: false, ..spec.clone() }));
    }
    let is_refused = |spec: &&FieldSpec| build.resources.iter().any(|it| spec.has_position_in(it));
    let refused = Vec::from_iter(fields.iter().filter(is_refused).map(|spec| spec.path.join("/")));
    if !refused.is_empty() {
        let message = format!(
            "`varReference` has a position in {}, which kustomize refuses",
            words::list(refused, "and")
        );
        let help = Some("leave the numbers out: a path leads through every item of a list".into());
        build.problems.push(Problem { kind: ProblemKind::Invalid, span: build.vars[0].span, message, help });
    }
    for resource in &mut build.resources {
        for spec in &fields {
            spec.apply(resource, Span::default(), &mut |field| {
                expand(field, &values);
                field.items_mut().iter_mut().for_each(|item| expand(item, &values));
                field.entries_mut().iter_mut().for_each(|entry| expand(&mut entry.value, &values));
            });
        }
    }
    build.copied.extend(values.values().map(|value| value.span));
}

fn values(build: &mut Build) -> FxHashMap<Str, Node> {
    let sources: FxHashMap<&Str, &Resource> =
        build.resources.iter().rev().flat_map(|it| it.vars.iter().map(move |name| (name, it))).collect();
    let (mut values, mut problems) = (FxHashMap::default(), Vec::new());
    for Var { name, span, field } in build.vars.iter().map(|it| &**it) {
        let message = match sources.get(name).map(|source| read(&source.node, field)) {
            Some(Some(value)) if values.insert(name.clone(), value.clone()).is_none() => continue,
            Some(Some(_)) => format!("the var `{name}` is declared twice"),
            // What could not be read may have it.
            _ if !build.gaps.is_empty()
                || build.problems.iter().any(|it| it.kind != ProblemKind::IdlePatch) =>
            {
                continue;
            }
            Some(None) => format!("the object of the var `{name}` has no field `{field}`"),
            None => format!("no object fits the var `{name}`"),
        };
        problems.push(Problem { kind: ProblemKind::Invalid, span: *span, message, help: None });
    }
    build.problems.append(&mut problems);
    values
}

/// The field at a path such as `spec.ports[0].port` or `metadata.annotations.[acme.example/team]`.
fn read<'n>(object: &'n Node, path: &str) -> Option<&'n Node> {
    let step = |node: &'n Node, segment: &String| {
        let (key, inside) =
            segment.strip_suffix(']').and_then(|it| it.split_once('[')).unwrap_or(("", segment));
        let node = if key.is_empty() { node } else { node.get(key)? };
        let is_it = |item: &&Node| {
            inside.split_once('=').is_some_and(|(key, value)| item.str_at(&[key]) == Some(value))
        };
        let at = || node.items().get(inside.parse::<usize>().ok()?);
        node.get(inside).or_else(at).or_else(|| node.items().iter().find(is_it))
    };
    segments(path).iter().try_fold(object, step)
}

/// A value that is only `$(NAME)` takes the var's type, and its place. `$$` is one dollar.
fn expand(node: &mut Node, values: &FxHashMap<Str, Node>) {
    let Data::String(text) = &node.data else { return };
    let (mut rest, mut expanded, mut templated) = (text.as_str(), String::new(), node.templated);
    while let Some((before, after)) = rest.split_once('$') {
        expanded += before;
        let Some((name, beyond)) = after.strip_prefix('(').and_then(|inside| inside.split_once(')')) else {
            expanded.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        match values.get(name).and_then(|value| Some((value, value.scalar_text()?))) {
            Some((value, _)) if text.len() == name.len() + "$()".len() => {
                *node = value.clone();
                return;
            }
            Some((value, text)) => {
                expanded += &text;
                templated |= value.templated;
            }
            None => expanded += &format!("$({name})"),
        }
        rest = beyond;
    }
    expanded += rest;
    retext(node, &expanded);
    node.templated = templated;
}
