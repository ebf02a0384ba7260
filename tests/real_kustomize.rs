//! Overlay evaluation against the real kustomize, and the fall-back to it.

use std::collections::BTreeSet;
use std::path::Path;

use iamgate_kustomize::{Builder, FILE_NAMES, Loader, ProblemKind};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile};

use crate::support::examples::cases;
use crate::support::{Folder, run};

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
