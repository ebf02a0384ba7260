//! Folders, their options for Argo CD's own renderer and for the plugin, and what must come of both.

use serde_json::{Value, json};

use crate::support::{Folder, Run, documents, run};

/// The Application of every case: its name, its destination's namespace, and its folder.
pub const NAME: &str = "till";
pub const NAMESPACE: &str = "shop";
pub const PATH: &str = "apps/till";

pub struct Case {
    pub name: &'static str,
    /// Paths start in the Application's folder or, after `/`, at the top of the repository.
    files: &'static [&'static [(&'static str, &'static str)]],
    /// The `directory`, `helm` or `kustomize` block of the source, as YAML.
    source: &'static str,
    /// The plugin's parameters, as a YAML map from each name to its string, array or map.
    parameters: &'static str,
    /// `kustomize.buildOptions` in `argocd-cm`, and the plugin's `--kustomize-build-options`.
    pub build_options: &'static str,
    /// The Application's `manifest-generate-paths` annotation, which is a folder from the top. The plugin is sent only that.
    pub generate_paths: &'static str,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// Both give the same objects, which have these names.
    Same(&'static [&'static str]),
    /// The plugin refuses, with this text.
    Refused(&'static str),
    /// Argo CD refuses the plugin's Application with [`MULTIPLE_SOURCES`], before it runs the plugin.
    /// Its own renderer gives objects with these names, and so does the plugin if it is run by hand.
    RefusedByArgoCd(&'static [&'static str]),
}

pub const MULTIPLE_SOURCES: &str = "multiple application sources defined";

impl Case {
    /// Each file's path from the top of the repository, and its text.
    pub fn files(&self) -> Vec<(String, &'static str)> {
        let place = |path: &str| path.strip_prefix('/').map_or(format!("{PATH}/{path}"), String::from);
        self.files.concat().into_iter().map(|(path, text)| (place(path), text)).collect()
    }

    /// The fields to add to `spec.source` for Argo CD's own renderer.
    pub fn source(&self) -> Value {
        documents(self.source).remove(0)
    }

    /// `spec.source.plugin.parameters`.
    pub fn parameters(&self) -> Value {
        let parameter = |(name, value): (&String, &Value)| match value {
            Value::Array(_) => json!({"name": name, "array": value}),
            Value::Object(_) => json!({"name": name, "map": value}),
            _ => json!({"name": name, "string": value}),
        };
        documents(self.parameters)[0].as_object().unwrap().iter().map(parameter).collect()
    }
}

macro_rules! map {
    ($name:literal) => {
        concat!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ", $name, "\n")
    };
}

const TREE: &[(&str, &str)] = &[
    ("a.yaml", map!("a")),
    ("old.yaml", map!("old")),
    ("in/b.yml", map!("in-b")),
    ("in/old.yaml", map!("in-old")),
    ("in/deep/old.yaml", map!("deep-old")),
];

const KUSTOMIZATION: &[(&str, &str)] = &[
    ("kustomization.yaml", "namePrefix: own-\nresources: [listed.yaml]\n"),
    ("listed.yaml", map!("listed")),
];

const WORKLOAD: &[(&str, &str)] = &[
    (
        "kustomization.yaml",
        "resources: [../../base]\ncommonAnnotations: {team: one}\nimages: [{name: web, newName: mirror/web}]\n",
    ),
    ("/base/kustomization.yaml", "resources: [web.yaml]\n"),
    (
        "/base/web.yaml",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: web}}\n    spec: {containers: [{name: web, image: web}]}\n",
    ),
    (
        "/parts/extra/kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [extra.yaml]\n",
    ),
    ("/parts/extra/extra.yaml", map!("extra")),
];

/// It has one object, named after the value `pick`, which shows all that Helm was told.
const CHART: &[(&str, &str)] = &[
    ("Chart.yaml", "apiVersion: v2\nname: till\nversion: 1.0.0\n"),
    ("values.yaml", "pick: default\n"),
    (
        "templates/told.yaml",
        concat!(
            map!("{{ .Values.pick }}"),
            "data:\n  values: {{ toJson .Values | quote }}\n  release: {{ .Release.Namespace }}/{{ .Release.Name }}\n"
        ),
    ),
];

const CRD_AND_TEST: &[(&str, &str)] = &[
    (
        "crds/widgets.yaml",
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.acme.example}\nspec:\n  group: acme.example\n  names: {kind: Widget, plural: widgets}\n  scope: Namespaced\n  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]\n",
    ),
    ("templates/tests/probe.yaml", concat!(map!("probe"), "  annotations: {helm.sh/hook: test}\n")),
];

const VALUE_FILES: &[(&str, &str)] = &[
    ("envs/till.yaml", "pick: by-name\n"),
    ("envs/z.yaml", "pick: last\n"),
    ("envs/a/inner.yaml", "pick: inner\n"),
    ("/apps/common.yaml", "pick: common\n"),
    ("/top.yaml", "pick: top\n"),
];

const fn case(
    name: &'static str,
    files: &'static [&'static [(&'static str, &'static str)]],
    source: &'static str,
    parameters: &'static str,
    outcome: Outcome,
) -> Case {
    Case { name, files, source, parameters, build_options: "", generate_paths: "", outcome }
}

use Outcome::{Refused, RefusedByArgoCd, Same};

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("plain", &[TREE], "{}", "{}", Same(&["a", "old"])),
    case("odd-files", &[&[
            (".hidden.yml", map!("hidden")),
            ("upper.YAML", map!("upper")),
            ("skipped.yaml", concat!(map!("skipped"), "# +argocd:skip-file-rendering\n")),
            ("values.yaml", "replicas: {{ x }}\n"),
            ("late.yaml", "null\n---\n{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"late\"}}\n"),
            ("list.json", r#"{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "item"}}]}"#),
        ]], "{}", "{}", Same(&["hidden", "item", "late"])),
    case("double-star-needs-a-slash", &[TREE],
        "directory: {recurse: true, exclude: '**/old.yaml'}", "{recurse: 'true', exclude: '**/old.yaml'}",
        Same(&["a", "in-b", "old"])),
    case("double-star-between-texts", &[TREE],
        "directory: {recurse: true, include: 'in/**/old.yaml'}", "{recurse: 'true', include: 'in/**/old.yaml'}",
        Same(&["deep-old", "in-old"])),
    case("double-star-then-star", &[TREE],
        "directory: {recurse: true, exclude: 'in/**/*.yaml'}", "{recurse: 'true', exclude: 'in/**/*.yaml'}",
        Same(&["a", "in-b", "in-old", "old"])),
    case("choices-and-classes", &[TREE],
        "directory: {recurse: true, include: '{[!o].yaml,in?{b,c}.yml, old.yaml}'}",
        "{recurse: 'true', include: '{[!o].yaml,in?{b,c}.yml, old.yaml}'}",
        Same(&["a", "in-b"])),
    case("bad-glob", &[TREE], "directory: {exclude: '[a-z0-9].yaml'}", "{exclude: '[a-z0-9].yaml'}", Refused("`exclude`")),
    case("recurse-beside-kustomization", &[TREE, KUSTOMIZATION],
        "directory: {recurse: true}", "{recurse: 'true'}",
        Same(&["a", "deep-old", "in-b", "in-old", "listed", "old"])),
    case("no-recurse-beside-kustomization", &[TREE, KUSTOMIZATION],
        "directory: {recurse: false}", "{recurse: 'false'}", Same(&["own-listed"])),
    case("include-beside-chart", &[TREE, CHART], "directory: {include: a.yaml}", "{include: a.yaml}", Same(&["a"])),
    case("kustomization-beside-chart", &[KUSTOMIZATION, CHART], "{}", "{}", Same(&["own-listed"])),
    case("helm-options-beside-kustomization", &[KUSTOMIZATION, CHART],
        "helm: {releaseName: other}", "{releaseName: other}", Same(&["default"])),
    case("helm-namespace-beside-kustomization", &[KUSTOMIZATION, CHART],
        "helm: {namespace: other}", "{renderer: helm, namespace: other}", Same(&["default"])),
    case("jsonnet", &[TREE, &[("b.jsonnet", "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'b'}}")]],
        "{}", "{}", Refused("b.jsonnet is Jsonnet")),

    case("variables-in-parameters", &[CHART],
        "helm: {parameters: [{name: pick, value: '$ARGOCD_APP_NAME-${ARGOCD_APP_NAMESPACE}$UNSET$KUBE_VERSION'}, {name: odd, value: 'a$$b $1x ${} $ c$'}, {name: path, value: $ARGOCD_APP_SOURCE_PATH}]}",
        "helmParameters: {pick: '$ARGOCD_APP_NAME-${ARGOCD_APP_NAMESPACE}$UNSET$KUBE_VERSION', odd: 'a$$b $1x ${} $ c$', path: $ARGOCD_APP_SOURCE_PATH}",
        Same(&["till-shop"])),
    case("commas-strings-and-files", &[CHART, &[("till, pick.txt", "from-file")]],
        r"helm: {parameters: [{name: a, value: 'x,y\,z'}, {name: b, value: '{1,2}'}, {name: c, value: '1', forceString: true}], fileParameters: [{name: pick, path: '$ARGOCD_APP_NAME, pick.txt'}]}",
        r"{helmParameters: {a: 'x,y\,z', b: '{1,2}'}, helmStringParameters: {c: '1'}, fileParameters: {pick: '$ARGOCD_APP_NAME, pick.txt'}}",
        Same(&["from-file"])),
    case("values-object-hides-values", &[CHART],
        "helm: {values: 'pick: text', valuesObject: {kept: $ARGOCD_APP_NAME}}",
        r#"{values: 'pick: text', valuesObject: '{"kept":"$ARGOCD_APP_NAME"}'}"#, Same(&["default"])),
    case("variable-in-value-file", &[CHART, VALUE_FILES],
        "helm: {valueFiles: [/top.yaml, envs/$ARGOCD_APP_NAME.yaml, ../../top.yaml]}",
        "valueFiles: [/top.yaml, envs/$ARGOCD_APP_NAME.yaml, ../../top.yaml]", Same(&["by-name"])),
    case("value-glob", &[CHART, VALUE_FILES], "helm: {valueFiles: ['envs/*.yaml']}", "valueFiles: ['envs/*.yaml']", Same(&["last"])),
    case("value-glob-through-folders", &[CHART, VALUE_FILES],
        "helm: {valueFiles: ['envs/**/*.yaml']}", "valueFiles: ['envs/**/*.yaml']", Same(&["inner"])),
    case("value-glob-with-choices", &[CHART, VALUE_FILES],
        "helm: {valueFiles: ['envs/**/*.{yml,yaml}']}", "valueFiles: ['envs/**/*.{yml,yaml}']", Same(&["last"])),
    case("value-glob-and-name", &[CHART, VALUE_FILES],
        "helm: {valueFiles: [envs/z.yaml, 'envs/*.yaml']}", "valueFiles: [envs/z.yaml, 'envs/*.yaml']", Same(&["by-name"])),
    case("missing-values-ignored", &[CHART, VALUE_FILES],
        "helm: {valueFiles: [../common.yaml, none.yaml, 'none/*'], ignoreMissingValueFiles: true}",
        "{valueFiles: [../common.yaml, none.yaml, 'none/*'], ignoreMissingValueFiles: 'true'}", Same(&["common"])),
    case("missing-values", &[CHART], "helm: {valueFiles: ['none/*']}", "valueFiles: ['none/*']", Refused("none/*")),
    case("values-of-another-source", &[CHART, VALUE_FILES],
        "helm: {valueFiles: [$values/top.yaml], ignoreMissingValueFiles: true}",
        "{valueFiles: [$values/top.yaml], ignoreMissingValueFiles: 'true'}", Refused("`$values` is another source")),
    case("crds-and-tests", &[CHART, CRD_AND_TEST], "{}", "{}", Same(&["default", "probe", "widgets.acme.example"])),
    case("skips", &[CHART, CRD_AND_TEST, &[("values.schema.json", r#"{"required": ["absent"]}"#)]],
        "helm: {skipCrds: true, skipTests: true, skipSchemaValidation: true}",
        "{skipCrds: 'true', skipTests: 'true', skipSchemaValidation: 'true'}", Same(&["default"])),
    case("capabilities", &[CHART, &[("templates/able.yaml", map!("'{{ .Capabilities.KubeVersion.Version }}-{{ .Capabilities.APIVersions.Has \"acme.example/v1\" }}'"))]],
        "helm: {kubeVersion: v1.31.2-gke.7, apiVersions: [acme.example/v1]}",
        "{kubeVersion: v1.31.2-gke.7, apiVersions: [acme.example/v1]}", Same(&["default", "v1.31.2-true"])),
    case("dependency-not-built", &[&[
            ("Chart.yaml", "apiVersion: v2\nname: till\nversion: 1.0.0\ndependencies: [{name: part, version: 1.0.0, repository: 'file://../part'}]\n"),
            ("../part/Chart.yaml", "apiVersion: v2\nname: part\nversion: 1.0.0\n"),
            ("../part/templates/a.yaml", map!("part")),
        ]], "{}", "{}", Refused("helm dependency build")),

    case("names-replace-the-kustomizations-own", &[KUSTOMIZATION],
        "kustomize: {namePrefix: new-, nameSuffix: -x, namespace: other}",
        "{namePrefix: new-, nameSuffix: -x, namespace: other}", Same(&["new-listed-x"])),
    case("images-and-replicas", &[WORKLOAD],
        "kustomize: {images: ['web:$ARGOCD_APP_NAME'], replicas: [{name: web, count: 3}]}",
        "{images: ['web:$ARGOCD_APP_NAME'], replicas: {web: '3'}}", Same(&["web"])),
    case("labels-and-annotations", &[WORKLOAD],
        "kustomize: {commonLabels: {of: $ARGOCD_APP_NAME}, commonAnnotations: {team: 'a:$ARGOCD_APP_NAME'}, forceCommonAnnotations: true}",
        "{commonLabels: {of: $ARGOCD_APP_NAME}, commonAnnotations: {team: 'a:$ARGOCD_APP_NAME'}, forceCommonAnnotations: 'true'}",
        Same(&["web"])),
    case("labels-without-selector", &[WORKLOAD],
        "kustomize: {commonLabels: {a: b}, labelWithoutSelector: true, labelIncludeTemplates: true, commonAnnotations: {of: $ARGOCD_APP_NAME}, commonAnnotationsEnvsubst: true}",
        "{commonLabels: {a: b}, labelWithoutSelector: 'true', labelIncludeTemplates: 'true', commonAnnotations: {of: $ARGOCD_APP_NAME}, commonAnnotationsEnvsubst: 'true'}",
        Same(&["web"])),
    case("patches-come-before-the-prefix", &[KUSTOMIZATION],
        "kustomize: {patches: [{patch: '- {op: replace, path: /metadata/name, value: patched}', target: {name: listed}}]}",
        r#"patches: '[{"patch":"- {op: replace, path: /metadata/name, value: patched}","target":{"name":"listed"}}]'"#,
        Same(&["own-patched"])),
    case("components", &[WORKLOAD],
        "kustomize: {components: [../../parts/extra, ../../parts/none], ignoreMissingComponents: true, namePrefix: a-}",
        "{components: [../../parts/extra, ../../parts/none], ignoreMissingComponents: 'true', namePrefix: a-}",
        Same(&["a-extra", "a-web"])),
    case("kustomize-options-without-kustomization", &[TREE],
        "kustomize: {namePrefix: a-}", "namePrefix: a-", Refused("has no kustomization")),
    Case { build_options: "--load-restrictor LoadRestrictionsNone", ..case("build-options",
        &[&[("kustomization.yaml", "resources: [../../far.yaml]\n"), ("/far.yaml", map!("far"))]], "{}", "{}", Same(&["far"])) },

    case("override-of-kustomize", &[KUSTOMIZATION, &[
            (".argocd-source.yaml", "kustomize: {namePrefix: all-, nameSuffix: -all}\n"),
            (".argocd-source-till.yaml", "kustomize: {nameSuffix: -till}\n"),
            (".argocd-source-other.yaml", "kustomize: {nameSuffix: -other}\n"),
        ]], "kustomize: {namePrefix: app-}", "namePrefix: app-", RefusedByArgoCd(&["all-listed-till"])),
    case("override-of-helm", &[CHART, &[(".argocd-source-till.yaml", "helm: {parameters: [{name: tag, value: '2', forcestring: true}]}\n")]],
        "helm: {parameters: [{name: pick, value: replaced}]}", "helmParameters: {pick: replaced}", RefusedByArgoCd(&["default"])),
    case("override-of-another-application", &[KUSTOMIZATION, &[(".argocd-source-other.yaml", "kustomize: {nameSuffix: -other}\n")]],
        "{}", "{}", Same(&["own-listed"])),

    Case { generate_paths: "/apps", ..case("base-not-sent", &[WORKLOAD], "{}", "{}", Refused("manifest-generate-paths")) },
    Case { generate_paths: "/apps", ..case("values-sent", &[CHART, VALUE_FILES],
        "helm: {valueFiles: [/apps/common.yaml]}", "valueFiles: [/apps/common.yaml]", Same(&["common"])) },
    Case { generate_paths: "/apps/till", ..case("optional-values-not-sent", &[CHART, VALUE_FILES],
        "helm: {valueFiles: [/top.yaml], ignoreMissingValueFiles: true}",
        "{valueFiles: [/top.yaml], ignoreMissingValueFiles: 'true'}", Refused("manifest-generate-paths")) },
    Case { generate_paths: "/apps/till", ..case("optional-component-not-sent", &[WORKLOAD, KUSTOMIZATION],
        "kustomize: {components: [../../parts/extra], ignoreMissingComponents: true}",
        "{components: [../../parts/extra], ignoreMissingComponents: 'true'}", Refused("manifest-generate-paths")) },
];

/// Runs the plugin as its server does: on a copy of what was sent, which it must leave as it was.
pub fn generate(case: &Case) -> Run {
    let sent = |path: &str| {
        let rest = format!("/{path}/").strip_prefix(&format!("{}/", case.generate_paths))?.to_owned();
        Some(format!("sent/{}", rest.trim_end_matches('/')))
    };
    let files: std::collections::BTreeMap<String, &str> =
        case.files().into_iter().filter_map(|(path, text)| Some((sent(&path)?, text))).collect();
    let folder = Folder::with(&files);
    let mut plugin = folder.iamgate_with_tools(&["argocd", "generate"]);
    if !case.build_options.is_empty() {
        plugin.args(["--kustomize-build-options", case.build_options]);
    }
    let parameters = case.parameters().to_string();
    let variables =
        [("NAME", NAME), ("NAMESPACE", NAMESPACE), ("SOURCE_PATH", PATH), ("PARAMETERS", &parameters)];
    plugin.envs(variables.map(|(name, value)| (format!("ARGOCD_APP_{name}"), value)));
    let generated =
        run(plugin.env("KUBE_VERSION", "1.34.0").current_dir(folder.path(&sent(PATH).unwrap())), "");
    assert!(files.iter().all(|(path, text)| folder.read(path) == *text), "{} changed a file", case.name);
    generated
}

#[test]
#[ignore = "needs kustomize and helm: run `cargo xtask test`"]
fn the_plugin_gives_each_cases_objects_or_its_refusal() {
    let mut wrong = Vec::new();
    for case in CASES {
        let generated = generate(case);
        let objects = documents(&generated.stdout);
        let mut names: Vec<&str> =
            objects.iter().filter_map(|object| object["metadata"]["name"].as_str()).collect();
        names.sort_unstable();
        let is_right = match case.outcome {
            Same(expected) | RefusedByArgoCd(expected) => generated.status == 0 && names == expected,
            Refused(text) => generated.status != 0 && objects.is_empty() && generated.stderr.contains(text),
        };
        if !is_right {
            wrong.push(format!("{}: {names:?} {}", case.name, generated.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs kustomize and helm: run `cargo xtask test`"]
fn migrate_turns_each_source_into_parameters_that_give_the_same_objects() {
    for case in CASES.iter().filter(|case| case.generate_paths.is_empty()) {
        let generated = generate(case);
        let mut source = case.source();
        source["path"] = PATH.into();
        let policy = json!({"syncOptions": ["ApplyOutOfSyncOnly=true"]});
        let spec = json!({"source": source, "destination": {"namespace": NAMESPACE}, "syncPolicy": policy});
        let folder = Folder::with(case.files());
        folder.write(
            "app.json",
            json!({"kind": "Application", "metadata": {"name": NAME}, "spec": spec}).to_string(),
        );
        folder.write("now.yaml", if generated.status == 0 { &generated.stdout } else { map!("a") });
        let mut migrate =
            folder.iamgate_with_tools(&["argocd", "migrate", "app.json", "--manifests", "now.yaml"]);
        migrate.args(["--kustomize-build-options", case.build_options]).env("KUBE_VERSION", "1.34.0");
        let migrated = run(&mut migrate, "");

        let (status, said) = match case.outcome {
            Same(_) => (0, "Nothing would be pruned"),
            Refused(text) => (2, text),
            RefusedByArgoCd(_) => (2, "Argo CD refuses a source that has both"),
        };
        let is_right = migrated.status == status
            && migrated.stderr.contains(said)
            && migrated.stderr.lines().count() == 1;
        assert!(is_right, "{}: {}", case.name, migrated.stderr);
        if status == 0 {
            // What it printed is the source of an Application that has already moved.
            let mut moved = json!({"kind": "Application", "metadata": {"name": NAME}, "spec": spec});
            moved["spec"]["source"] = documents(&migrated.stdout)[0]["source"].take();
            folder.write("app.json", moved.to_string());
            let again = run(&mut migrate, "");
            assert_eq!((again.stdout, again.stderr), (migrated.stdout, migrated.stderr), "{}", case.name);
        }
    }
}
