//! The modules that a root calls. Terraform loads them all, whatever their `count`.

use std::sync::Arc;

use iamgate_catalog::Version;
use iamgate_syntax::{Span, path};
use rustc_hash::FxHashMap;

use crate::ast::Block;
use crate::module::{Library, Module};
use crate::workload_identity::{self, UnknownInput};
use crate::{Problem, ProblemKind, models};

const MOST_MODULES: usize = 5000;
const DEEPEST: usize = 24;

pub struct Node {
    pub module: Arc<Module>,
    /// `None` for a model.
    pub folder: Option<String>,
    /// Such as `module.a.module.b.`; empty for the root.
    pub prefix: String,
    /// The calling node, and the call's address there.
    pub caller: Option<(usize, String)>,
    pub children: FxHashMap<String, usize>,
    /// The release of the workload-identity module that this models.
    pub model: Option<Version>,
    /// Where findings in it go, if it is not the user's own.
    pub fixed: Option<Span>,
}

impl Node {
    fn root(module: Arc<Module>, folder: &str) -> Self {
        let (folder, prefix, children) = (Some(folder.into()), String::new(), FxHashMap::default());
        Self { module, folder, prefix, caller: None, children, model: None, fixed: None }
    }

    pub fn is_model(&self) -> bool {
        self.folder.is_none()
    }
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub unknown_inputs: Vec<UnknownInput>,
    /// It calls a module whose requirements could not be read.
    pub is_partial: bool,
    /// From `terraform init`: each call's folder and version.
    downloads: FxHashMap<String, (String, Option<Version>)>,
}

impl Tree {
    pub fn load(library: &mut Library<'_>, folder: &str) -> Option<Self> {
        let module = library.module(folder, None)?;
        Some(Self::of(library, module, folder))
    }

    /// The tree of a root whose local modules lie beside `folder`.
    pub fn of(library: &mut Library<'_>, module: Arc<Module>, folder: &str) -> Self {
        let root = Node::root(module, folder);
        let mut tree = Self { nodes: vec![root], downloads: downloads(library, folder), ..Self::default() };
        let mut at = 0;
        while let Some(module) = tree.nodes.get(at).map(|node| node.module.clone()) {
            for call in module.all("module") {
                if let Some(child) = tree.follow(library, at, call) {
                    let position = tree.nodes.len();
                    tree.nodes[at].children.insert(call.address(), position);
                    tree.nodes.push(child);
                }
            }
            at += 1;
        }
        tree
    }

    /// A root that calls nothing.
    pub fn of_one(module: Arc<Module>, folder: &str) -> Self {
        Self { nodes: vec![Node::root(module, folder)], ..Self::default() }
    }

    /// The `module` block that calls `node`, and the node that it stands in.
    pub fn call(&self, node: usize) -> Option<(usize, &Block)> {
        let (caller, address) = self.nodes[node].caller.as_ref()?;
        Some((*caller, self.nodes[*caller].module.get(address)?))
    }

    /// The calls that lead to `node`, innermost first.
    pub fn calls(&self, node: usize) -> impl Iterator<Item = (usize, &Block)> {
        std::iter::successors(self.call(node), |(caller, _)| self.call(*caller))
    }

    /// How findings name `block`. What is inside a model goes by the name of its call.
    pub fn address(&self, node: usize, block: &Block) -> String {
        let prefix = &self.nodes[node].prefix;
        if self.nodes[node].is_model() {
            prefix.trim_end_matches('.').into()
        } else {
            format!("{prefix}{}", block.address())
        }
    }

    fn follow(&mut self, library: &mut Library<'_>, at: usize, call: &Block) -> Option<Node> {
        let caller = &self.nodes[at];
        let address = format!("{}{}", caller.prefix, call.address());
        let Some((source, span)) = call.get("source").and_then(|source| Some((source.text()?, source.span)))
        else {
            library.gap(call.span, format!("the source of {address} is not a literal"));
            return None;
        };
        if self.nodes.len() >= MOST_MODULES || self.calls(at).count() >= DEEPEST {
            library.limit(span, format!("modules are followed up to {MOST_MODULES} calls, {DEEPEST} deep"));
            return None;
        }
        let node = |module, folder, model, fixed| Node {
            module,
            folder,
            prefix: format!("{address}."),
            caller: Some((at, call.address())),
            children: FxHashMap::default(),
            model,
            fixed,
        };
        let key = address.split('.').skip(1).step_by(2).collect::<Vec<_>>().join(".");
        let download = self.downloads.get(&key);
        let is_downloaded = download.is_some_and(|(folder, _)| !library.files.list(folder).is_empty());
        if let Some(release) =
            workload_identity::Release::called(source, call, download.and_then(|download| download.1))
        {
            self.unknown_inputs.extend(release.unknown_inputs(call, &address));
            // The module annotates an existing account by running kubectl, which only the model can show.
            if !is_downloaded || call.get("use_existing_k8s_sa").is_some() {
                return Some(node(
                    Arc::new(release.module(call.span)),
                    None,
                    Some(release.version),
                    Some(call.span),
                ));
            }
        }
        if let Some(model) = (!is_downloaded).then(|| models::called(source, call)).flatten() {
            self.is_partial = true;
            return Some(node(Arc::new(model), None, None, Some(call.span)));
        }
        let (folder, fixed) = match download {
            _ if is_local(source) => (path::join(caller.folder.as_deref()?, source), caller.fixed),
            Some((folder, _)) => (folder.clone(), caller.fixed.or(Some(call.span))),
            None => {
                self.is_partial = true;
                return None;
            }
        };
        if self
            .calls(at)
            .map(|(above, _)| above)
            .chain([at])
            .any(|above| self.nodes[above].folder.as_ref() == Some(&folder))
        {
            library.problem(Problem {
                span,
                message: "this module calls itself, directly or through others".into(),
                kind: ProblemKind::Refused,
            });
            return None;
        }
        let Some(module) = library.module(&folder, fixed) else {
            library.gap(span, format!("there is no module in {}", path::shown(&folder)));
            return None;
        };
        Some(node(module, Some(folder), None, fixed))
    }
}

pub fn is_local(source: &str) -> bool {
    source.starts_with("./") || source.starts_with("../") || matches!(source, "." | "..")
}

fn downloads(library: &mut Library<'_>, root: &str) -> FxHashMap<String, (String, Option<Version>)> {
    let record = library.files.open(&path::join(root, ".terraform/modules/modules.json"));
    let record: Option<serde_json::Value> =
        record.and_then(|id| serde_json::from_str(&library.files.source(id).text).ok());
    let entry = |module: &serde_json::Value| {
        let version = module["Version"].as_str().and_then(|version| version.parse().ok());
        Some((module["Key"].as_str()?.into(), (path::join(root, module["Dir"].as_str()?), version)))
    };
    record.iter().filter_map(|record| record["Modules"].as_array()).flatten().filter_map(entry).collect()
}
