//! What a block depends on, as Terraform's graph has it: by what is written, whatever its value.

use rustc_hash::FxHashSet;

use crate::ast::{Block, Reference};
use crate::tree::Tree;

/// Every block that `block` waits for, however indirectly, with its node.
pub fn of<'t>(tree: &'t Tree, node: usize, block: &'t Block) -> Vec<(usize, &'t Block)> {
    let mut walk = Walk { tree, seen: FxHashSet::default(), found: vec![(node, block)] };
    let mut at = 0;
    while let Some(&(node, block)) = walk.found.get(at) {
        walk.visit(node, block);
        at += 1;
    }
    walk.found.split_off(1)
}

struct Walk<'t> {
    tree: &'t Tree,
    seen: FxHashSet<(usize, String)>,
    found: Vec<(usize, &'t Block)>,
}

impl<'t> Walk<'t> {
    fn visit(&mut self, node: usize, block: &'t Block) {
        let tree = self.tree;
        self.follow(node, block.references());
        if block.kind == "variable"
            && let Some((caller, call)) = tree.call(node)
        {
            self.follow(caller, call.get(block.label(0)).map(|input| input.references()).unwrap_or_default());
        }
        for (caller, call) in tree.calls(node) {
            let meta = ["depends_on", "count", "for_each"].iter().filter_map(|name| call.get(name));
            self.follow(caller, meta.flat_map(|expr| expr.references()).collect());
        }
        // A resource waits for its provider's configuration, which for Kubernetes often names a cluster.
        if matches!(block.kind.as_str(), "resource" | "data") {
            let name = block.label(0).split('_').next().unwrap_or_default();
            for above in tree.calls(node).map(|(caller, _)| caller).chain([node]) {
                let providers =
                    tree.nodes[above].module.all("provider").filter(|provider| provider.label(0) == name);
                providers.for_each(|provider| self.follow(above, provider.references()));
            }
        }
    }

    fn follow(&mut self, node: usize, references: Vec<Reference>) {
        for Reference { address, attribute, .. } in references {
            match (self.tree.nodes[node].children.get(&address), attribute) {
                (Some(&child), Some(output)) => self.add(child, format!("output.{output}")),
                (Some(&child), None) => self.add_all(child),
                (None, _) => self.add(node, address),
            }
        }
    }

    fn add_all(&mut self, node: usize) {
        let all =
            self.tree.nodes[node].module.blocks.iter().filter(|_| self.seen.insert((node, String::new())));
        if all.take(1).count() == 1 {
            let whole =
                |block: &Block| Reference { address: block.address(), attribute: None, span: block.span };
            self.follow(node, self.tree.nodes[node].module.blocks.iter().map(whole).collect());
        }
    }

    fn add(&mut self, node: usize, address: String) {
        let block = self.tree.nodes[node].module.get(&address);
        self.found.extend(block.filter(|_| self.seen.insert((node, address))).map(|block| (node, block)));
    }
}
