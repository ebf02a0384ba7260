//! The remote modules that a root asks for.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_syntax::Span;

use crate::module::Library;
use crate::tree::{self, Tree};

/// A `module` block in the user's own files whose source is not a local folder.
#[derive(Debug)]
pub struct RemoteCall {
    /// The names of the calls that lead to it, as `terraform init` records them: `network.subnets`.
    pub key: String,
    pub source: String,
    pub version: Option<String>,
    pub span: Span,
    /// The module is downloaded or modelled.
    pub is_read: bool,
}

/// The remote calls of each of `folders` that no other of them calls.
pub fn remote_calls(
    library: &mut Library<'_>,
    folders: &BTreeSet<&str>,
) -> BTreeMap<String, Vec<RemoteCall>> {
    let (mut roots, mut called) = (BTreeMap::new(), BTreeSet::new());
    for &folder in folders {
        let Some(tree) = Tree::load(library, folder) else { continue };
        called.extend(tree.nodes[1..].iter().filter_map(|node| node.folder.clone()));
        let mut calls = Vec::new();
        for node in tree.nodes.iter().filter(|node| node.fixed.is_none()) {
            for call in node.module.all("module") {
                let text = |name| call.get(name)?.text().map(String::from);
                let Some(source) = text("source").filter(|source| !tree::is_local(source)) else { continue };
                let address = format!("{}{}", node.prefix, call.address());
                calls.push(RemoteCall {
                    key: address.split('.').skip(1).step_by(2).collect::<Vec<_>>().join("."),
                    source,
                    version: text("version"),
                    span: call.span,
                    is_read: node.children.contains_key(&call.address()),
                });
            }
        }
        roots.insert(folder.to_owned(), calls);
    }
    roots.retain(|folder, _| !called.contains(folder));
    roots
}
