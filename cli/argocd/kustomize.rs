//! Builds the current folder as Argo CD's kustomize source does: it edits the kustomization, then builds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Error, Result, anyhow, ensure};
use iamgate_core::argocd::{self, Options};
use iamgate_core::{Bundle, Host};
use iamgate_syntax::{Data, Node, emit, path};

use super::checkout::Checkout;
use super::{draft, helm, yaml};
use crate::machine::Machine;
use crate::{files, process};
use files::KUSTOMIZATIONS;

/// A host whose kustomize applies an Application's options.
pub struct Editor<'a> {
    options: Options,
    /// The operator's flags for `kustomize build`.
    build_options: Vec<&'a str>,
    checkout: &'a Checkout,
    machine: &'a Machine,
}

impl<'a> Editor<'a> {
    pub fn new(
        mut options: Options,
        build_options: Option<&'a str>,
        checkout: &'a Checkout,
        machine: &'a Machine,
    ) -> Result<Self> {
        ensure!(
            kustomization_in(Path::new(".")).is_some(),
            "there are options for kustomize, but {} has no kustomization",
            path::shown(&checkout.folder)
        );
        let is_optional = options.flag("ignoreMissingComponents");
        if let Some(components) = options.block.get_mut("components").filter(|_| is_optional) {
            let mut present = Vec::new();
            for component in components.items() {
                let folder = path::join(&checkout.folder, component.as_str().unwrap_or_default());
                if checkout.locate(&folder).map_err(Error::msg)?.exists() {
                    present.push(component.clone());
                }
            }
            components.data = Data::List(present.into());
        }
        let build_options = build_options.unwrap_or_default().split_whitespace().collect();
        Ok(Self { options, build_options, checkout, machine })
    }

    pub fn bundle(&self) -> Bundle {
        Bundle::EditedKustomization { folder: String::new(), options: self.options.block.clone() }
    }

    fn edit_and_build(&self) -> Result<Vec<u8>> {
        let scratch = tempfile::Builder::new().prefix("iamgate-kustomize").tempdir()?;
        // One level down, so that a path just outside the checkout leads nowhere.
        let top = scratch.path().join("checkout");
        let inside =
            files::on_disk(path::below(&self.checkout.sent, &self.checkout.folder).unwrap_or_default());
        let folder = draft::copy_for_editing(&self.checkout.on_disk, &inside, &top)
            .context("cannot copy the kustomization")?;
        let run = |command: &mut Command| {
            let in_repository = |why: String| why.replace(&format!("{}/", top.display()), "");
            process::output(command.current_dir(&folder), b"")
                .map_err(|why| anyhow!(in_repository(why.to_string())))
        };

        for edit in self.edits() {
            run(Command::new("kustomize").arg("edit").args(edit))?;
        }
        // No command adds a patch.
        let patches = self.options.block.items_at(&["patches"]);
        if let Some(file) = kustomization_in(&folder).filter(|_| !patches.is_empty()) {
            let own = yaml::parse("the kustomization", files::read(&file)?)?;
            let mut kustomization = own.into_iter().next().context("the kustomization is empty")?;
            argocd::append(&mut kustomization, "patches", patches);
            fs::write(file, emit::yaml(&kustomization))?;
        }

        let mut build = Command::new("kustomize");
        build.args(["build", "."]).args(&self.build_options);
        if self.build_options.iter().any(|flag| flag.starts_with("--enable-helm")) {
            let (kube_version, api_versions) = helm::capabilities(&self.options);
            build.args(kube_version.map(|version| format!("--helm-kube-version={version}")));
            build.args(api_versions.iter().map(|version| format!("--helm-api-versions={version}")));
        }
        run(&mut build)
    }

    /// The arguments of each `kustomize edit`, in Argo CD's order.
    fn edits(&self) -> Vec<Vec<String>> {
        let options = &self.options;
        let text = |node: Option<&Node>| node.and_then(Node::scalar_text).unwrap_or_default();
        let one = |field| Vec::from_iter(options.text(field).map(String::from));
        let list = |field| options.texts(field).into_iter().map(String::from).collect();
        let pairs = |field| {
            options
                .block
                .entries_at(&[field])
                .iter()
                .map(|it| format!("{}:{}", it.key, text(Some(&it.value))))
                .collect()
        };
        let replicas = options.block.items_at(&["replicas"]).iter();
        let replicas =
            replicas.map(|it| format!("{}={}", text(it.get("name")), text(it.get("count")))).collect();
        let label_flags = [
            ("forceCommonLabels", "--force"),
            ("labelWithoutSelector", "--without-selector"),
            ("labelIncludeTemplates", "--include-templates"),
        ];

        let mut edits = Vec::new();
        let mut add = |command: &str, flags: &[(&str, &str)], values: Vec<String>| {
            if !values.is_empty() {
                let flags = flags.iter().filter(|(option, _)| options.flag(option)).map(|(_, flag)| *flag);
                edits.push(
                    command.split(' ').chain(flags).chain(["--"]).map(String::from).chain(values).collect(),
                );
            }
        };
        add("set nameprefix", &[], one("namePrefix"));
        add("set namesuffix", &[], one("nameSuffix"));
        add("set image", &[], list("images"));
        add("set replicas", &[], replicas);
        add("add label", &label_flags, pairs("commonLabels"));
        add("add annotation", &[("forceCommonAnnotations", "--force")], pairs("commonAnnotations"));
        add("set namespace", &[], one("namespace"));
        add("add component", &[], list("components"));
        edits
    }

    /// Fails if the build lists a base or a component that Argo CD has not sent.
    fn ensure_bases_were_sent(&self) -> Result<(), String> {
        let own = &self.checkout.folder;
        let mut pending =
            Vec::from_iter(self.options.texts("components").into_iter().map(|it| path::join(own, it)));
        pending.push(own.clone());
        let mut seen = BTreeSet::new();
        while let Some(folder) = pending.pop() {
            let Some(file) = kustomization_in(&self.checkout.locate(&folder)?) else { continue };
            if seen.insert(fs::canonicalize(&file).ok()) {
                for kustomization in yaml::read(&file).unwrap_or_default() {
                    let listed =
                        ["resources", "bases", "components"].map(|field| kustomization.items_at(&[field]));
                    pending.extend(
                        listed
                            .into_iter()
                            .flatten()
                            .filter_map(Node::as_str)
                            .map(|it| path::join(&folder, it)),
                    );
                }
            }
        }
        Ok(())
    }
}

impl Host for Editor<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.machine.read(path)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.machine.list(folder)
    }

    fn kustomize(&self, folder: &str) -> Result<Vec<u8>, String> {
        let built = match self.options.block.entries().is_empty() && self.build_options.is_empty() {
            true => self.machine.kustomize(folder),
            false => self.edit_and_build().map_err(|why| format!("{why:#}")),
        };
        built.or_else(|why| self.ensure_bases_were_sent().and(Err(why)))
    }
}

fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    KUSTOMIZATIONS.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}
