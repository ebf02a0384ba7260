//! Overlay evaluation against the real kustomize, and the fall-back to it.

use std::collections::BTreeSet;
use std::path::Path;

use iamgate_kustomize::{Builder, FILE_NAMES, Loader, ProblemKind};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile};

use crate::support::examples::cases;
use crate::support::{Folder, faults, run};

#[derive(Default)]
struct Disk {
    files: Vec<SourceFile>,
    unreadable: bool,
}

impl Loader for Disk {
    fn open(&mut self, path: &str) -> Option<FileId> {
        self.files.push(SourceFile::decode(path, std::fs::read(path).ok()?));
        Some(FileId(self.files.len() as u32 - 1))
    }

    fn source(&self, file: FileId) -> &SourceFile {
        &self.files[file.0 as usize]
    }

    fn documents(&mut self, file: FileId) -> Vec<Node> {
        let documents = iamgate_syntax::read(file, self.source(file), Dialect::Kustomize);
        // kustomize lets its own file repeat a key.
        let own = FILE_NAMES.iter().any(|name| self.source(file).path.ends_with(name));
        self.unreadable |= !own && documents.iter().any(|document| !document.problems.is_empty());
        documents.into_iter().filter_map(|document| document.root).collect()
    }

    fn objects(&mut self, file: FileId) -> Vec<Node> {
        let mut objects: Vec<Node> = self
            .documents(file)
            .into_iter()
            .flat_map(|root| iamgate_syntax::objects(root, Dialect::Kustomize, &mut Vec::new()))
            .collect();
        objects
            .iter_mut()
            .for_each(|object| iamgate_syntax::stringify_annotations(object, self.source(file)));
        objects
    }
}

/// One line for each value, so that a difference is easy to read.
fn flatten(objects: impl Iterator<Item = Node>) -> BTreeSet<String> {
    fn visit(node: &Node, path: String, lines: &mut BTreeSet<String>) {
        node.items().iter().enumerate().for_each(|(at, item)| visit(item, format!("{path}[{at}]"), lines));
        node.entries().iter().for_each(|entry| visit(&entry.value, format!("{path}.{}", entry.key), lines));
        // Whether an empty field is kept depends on which of kustomize's steps happen to touch it.
        lines.extend(node.scalar_text().map(|_| format!("{path} = {}", node.to_json())));
    }
    let mut lines = BTreeSet::new();
    for object in objects {
        let part = |path: &[&str]| object.str_at(path).unwrap_or_default();
        visit(
            &object,
            format!(
                "{} {} {}/{} ",
                part(&["apiVersion"]),
                part(&["kind"]),
                part(&["metadata", "namespace"]),
                part(&["metadata", "name"])
            ),
            &mut lines,
        );
    }
    lines
}

/// Compares every kustomization under `root` that needs nothing unsupported, and tells how many that was.
fn compare_all(root: &Path) -> usize {
    let walk = ignore::WalkBuilder::new(root).standard_filters(false).build().map(Result::unwrap);
    let (mut compared, mut differences) = (0, Vec::new());
    for entry in walk.filter(|entry| FILE_NAMES.iter().any(|name| entry.file_name() == *name)) {
        let (folder, mut disk) = (entry.path().parent().unwrap().to_str().unwrap(), Disk::default());
        let mut builder = Builder::new(&mut disk);
        let is_component =
            builder.kustomization(folder).is_some_and(|spec| spec.str_at(&["kind"]) == Some("Component"));
        let ours = Builder::finish((*builder.accumulate(folder)).clone());
        // Only what is local is ever given to the real one.
        if !ours.gaps.is_empty() || is_component {
            continue;
        }
        compared += 1;
        let fails =
            disk.unreadable || ours.problems.iter().any(|problem| problem.kind != ProblemKind::IdlePatch);
        let theirs = run(
            std::process::Command::new("kustomize").args([
                "build",
                "--load-restrictor",
                "LoadRestrictionsNone",
                folder,
            ]),
            "",
        );
        if fails != (theirs.status != 0) {
            differences
                .push(format!("{folder}: ours has {:?}; kustomize says {}", ours.problems, theirs.stderr));
        } else if !fails {
            let theirs = iamgate_syntax::read(
                FileId(0),
                &SourceFile::decode("", theirs.stdout.into()),
                Dialect::Kubectl,
            );
            let theirs = flatten(theirs.into_iter().filter_map(|document| document.root));
            let ours = flatten(ours.resources.into_iter().map(|resource| resource.node));
            differences
                .extend(ours.difference(&theirs).take(5).map(|line| format!("{folder}: only ours: {line}")));
            differences.extend(
                theirs.difference(&ours).take(5).map(|line| format!("{folder}: only theirs: {line}")),
            );
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    compared
}

/// `IAMGATE_MORE_OVERLAYS` names a folder whose kustomizations are compared too.
#[test]
#[ignore = "needs kustomize: run `cargo xtask test`"]
fn builds_agree() {
    let ours: usize = cases().iter().map(|(_, example)| compare_all(&example.folder().path(""))).sum();
    assert!(ours >= 8);
    if let Some(folder) = std::env::var_os("IAMGATE_MORE_OVERLAYS") {
        let more = compare_all(Path::new(&folder));
        assert!(more > 0);
        std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("compared {more} more kustomizations\n").as_bytes(),
        )
        .unwrap();
    }
}

fn with_transformer() -> Folder {
    Folder::with([
        ("app/kustomization.yaml", "resources: [account.yaml]\ntransformers: [prefix.yaml]\n"),
        (
            "app/prefix.yaml",
            "{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: p}, prefix: a-rather-long-prefix-for-, fieldSpecs: [{path: metadata/name}]}",
        ),
        (
            "app/account.yaml",
            "apiVersion: iam.cnrm.cloud.google.com/v1beta1\nkind: IAMServiceAccount\nmetadata:\n  name: checkout\n",
        ),
        ("other.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"),
    ])
}

#[test]
#[ignore = "needs kustomize: run `cargo xtask test`"]
fn what_is_not_evaluated_goes_to_the_real_one() {
    let report = run(&mut with_transformer().iamgate_with_tools(&["check", "--format", "json"]), "").json();
    let finding = &report["findings"][0];
    assert_eq!(finding["rule"], "invalid-resource-id");
    assert_eq!(
        (&finding["location"]["file"], &finding["location"]["line"]),
        (&"app/account.yaml".into(), &4.into())
    );
}

#[test]
fn without_it_the_unit_is_listed_as_unchecked() {
    let report = with_transformer().check(&[]);
    let unchecked = &report["summary"]["unchecked"][0];
    assert!(
        unchecked["file"] == "app" && unchecked["reason"].as_str().unwrap().contains("`transformers`"),
        "{report}"
    );
    assert_eq!(report["summary"]["resources"], 1);
}

/// Copies `source` to `path`, where the target has `target`, or no such field if that is `None`.
fn replacement(source: &str, path: &str, target: Option<&str>, options: &str) -> (String, String) {
    let field = target.map(|value| format!("z: {value}")).unwrap_or_default();
    let [spec, labels, annotations] =
        ["spec", "labels", "annotations"].map(|part| if path.ends_with(part) { &field } else { "" });
    let objects = format!(
        "{{apiVersion: a/v1, kind: Source, metadata: {{name: s}}, v: {source}}}\n---\n\
         apiVersion: a/v1\nkind: Target\nspec:\n  a: b\n  {spec}\nmetadata:\n  name: t\n  \
         labels:\n    a: b\n    {labels}\n  annotations:\n    a: b\n    {annotations}\n"
    );
    let create = target.is_none();
    let kustomization = format!(
        "resources: [a.yaml]\nreplacements:\n- source: {{kind: Source, fieldPath: v}}\n  \
         targets: [{{select: {{kind: Target}}, fieldPaths: [{path}.z], options: {{create: {create}, {options}}}}}]\n"
    );
    (objects, kustomization)
}

#[test]
#[ignore = "needs kustomize: run `cargo xtask test`"]
fn replacements_give_the_same_types() {
    let sources = [
        "'true'",
        "true",
        "'12'",
        "12",
        "abc",
        "'yes'",
        "1.50",
        "'007'",
        "0x10",
        "''",
        "'null'",
        "'2020-01-01'",
        "'a: b'",
        "null",
        "{a: 1}",
        "[]",
    ];
    let targets = ["x", "''", "1", "2.0", "false", "null", "", "{b: 1}"].map(Some);
    let mut cases = Vec::new();
    for source in sources {
        cases.extend(targets.into_iter().chain([None]).map(|target| replacement(source, "spec", target, "")));
    }
    for source in ["'true'", "12", "abc"] {
        for target in [Some("x"), Some("1"), Some(""), None] {
            cases.push(replacement(source, "spec", target, "delimiter: /"));
            cases.push(replacement(source, "metadata.labels", target, ""));
            cases.push(replacement(source, "metadata.annotations", target, ""));
        }
    }
    // A created field stays without a type for the next replacement.
    let append = "- {sourceValue: b, targets: [{select: {kind: Target}, fieldPaths: [spec.z], options: {delimiter: '-', index: 1}}]}";
    let (objects, kustomization) = replacement("'12'", "spec", None, "");
    cases.push((objects, kustomization + append));

    let folder = Folder::empty();
    for (at, (objects, kustomization)) in cases.iter().enumerate() {
        folder.write(&format!("{at}/a.yaml"), objects);
        folder.write(&format!("{at}/kustomization.yaml"), kustomization);
    }
    assert_eq!(compare_all(&folder.path("")), cases.len());
}

#[test]
fn a_replacement_is_judged_by_the_type_that_it_writes() {
    let check = |value: &str, field: &str, target: &str| {
        let topic = crate::changes::object(
            "PubSubSubscription",
            "jobs",
            &format!("spec: {{topicRef: {{external: projects/acme-media/topics/jobs}}, {target}}}"),
        );
        let kustomization = format!(
            "resources: [a.yaml]\nconfigMapGenerator: [{{name: vars, literals: [v={value}]}}]\nreplacements:\n\
             - source: {{name: vars, fieldPath: data.v}}\n  \
             targets: [{{select: {{name: jobs}}, fieldPaths: [spec.{field}], options: {{create: true}}}}]"
        );
        faults(&Folder::with([("a.yaml", topic), ("kustomization.yaml", kustomization)]).check(&[]))
    };
    assert_eq!(check("30", "ackDeadlineSeconds", ""), [""; 0]);
    assert_eq!(check("30", "ackDeadlineSeconds", "ackDeadlineSeconds: 10"), [""; 0]);
    assert_eq!(check("30", "ackDeadlineSeconds", "ackDeadlineSeconds: soon"), ["error: wrong-type"]);
    assert_eq!(check("30", "filter", ""), ["error: wrong-type"]);
    assert_eq!(check("soon", "ackDeadlineSeconds", "ackDeadlineSeconds: 10"), ["error: unmatched-patch"]);
}

#[test]
#[ignore = "needs kustomize: run `cargo xtask test`"]
fn a_replacement_inside_a_string_goes_to_the_real_one() {
    let objects = crate::changes::object("ConfigMap", "app", r#"data: {config: '{"account": "unset"}'}"#)
        + &crate::changes::object("ServiceAccount", "checkout", "");
    let kustomization = "resources: [a.yaml]\nreplacements:\n- source: {kind: ServiceAccount}\n  \
        targets: [{select: {name: app}, fieldPaths: [data.config.account]}]";
    let folder = Folder::with([("a.yaml", &*objects), ("kustomization.yaml", kustomization)]);
    let report = run(&mut folder.iamgate_with_tools(&["check", "--complete", "--format", "json"]), "").json();
    assert_eq!((faults(&report), &report["summary"]["resources"]), (vec![], &2.into()), "{report}");
}
