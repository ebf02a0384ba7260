//! Lookups that Terraform puts off until apply when something is pending, and what that replaces.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::ast::{Block, Reference};
use crate::eval::Evaluator;
use crate::tree::Tree;
use crate::value::Val;
use crate::{Kind, Place, dependencies};

#[derive(Clone, Debug)]
pub struct Deferral {
    /// The block that has the dependency, and where that is written.
    pub cause: Place,
    /// What must be pending.
    pub trigger: String,
    /// The dependency is a module call's `depends_on`, which every lookup inside inherits.
    pub through_module: bool,
    pub lookup: Place,
    /// The lookup is inside the workload-identity module, at this release.
    pub model: Option<iamgate_catalog::Version>,
    /// Each resource that is replaced, at the argument that becomes unknown, and that argument's name.
    pub victims: Vec<(Place, String)>,
}

#[derive(Default)]
pub struct Finder {
    /// For each data source's instance.
    causes: FxHashMap<usize, Option<Deferral>>,
    found: BTreeMap<iamgate_syntax::Span, Deferral>,
}

impl Finder {
    /// Notes what would replace the resource `victim`.
    pub fn examine(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        victim: usize,
        kind: Kind,
        arguments: &Val,
        address: &str,
    ) {
        for (name, value) in
            arguments.entries().into_iter().flatten().filter(|(name, _)| kind.is_replaced_for(name))
        {
            let Some(deferral) = value.lookups().find_map(|lookup| self.cause(evaluator, lookup, 0)) else {
                continue;
            };
            let block = evaluator.instances[victim].block;
            let place =
                Place { address: address.into(), span: block.get(name).map_or(block.span, |expr| expr.span) };
            self.found.entry(deferral.cause.span).or_insert(deferral).victims.push((place, name.to_string()));
            return;
        }
    }

    pub fn finish(self) -> Vec<Deferral> {
        self.found.into_values().collect()
    }

    fn cause(&mut self, evaluator: &mut Evaluator<'_>, lookup: usize, depth: usize) -> Option<Deferral> {
        if let Some(known) = self.causes.get(&lookup) {
            return known.clone();
        }
        self.causes.insert(lookup, None);
        let instance = &evaluator.instances[lookup];
        let own = direct(evaluator.tree, evaluator.scopes[instance.scope].node, instance.block);
        // A lookup that is given another's result is put off with it.
        let cause = own.or_else(|| {
            evaluator
                .arguments(lookup)
                .lookups()
                .filter(|_| depth < 32)
                .find_map(|other| self.cause(evaluator, other, depth + 1))
        });
        self.causes.insert(lookup, cause.clone());
        cause
    }
}

fn direct(tree: &Tree, node: usize, block: &Block) -> Option<Deferral> {
    let deferral = |at: usize, holder: &Block, reference: Reference, through_module| Deferral {
        cause: Place { address: tree.address(at, holder), span: reference.span },
        trigger: if tree.nodes[at].model.is_some() {
            "its own account".into()
        } else {
            format!("{}{}", tree.nodes[at].prefix, reference.address)
        },
        through_module,
        lookup: Place { address: tree.address(node, block), span: block.span },
        model: tree.nodes[node].model,
        victims: Vec::new(),
    };
    let is = |at: usize, reference: &Reference, kinds: &[&str]| {
        tree.nodes[at]
            .module
            .get(&reference.address)
            .is_some_and(|target| kinds.contains(&target.kind.as_str()))
    };
    let waits_for_change = |at: usize, address: &str| {
        let target = tree.nodes[at].module.get(address);
        target.is_some_and(|target| {
            dependencies::of(tree, at, target).iter().any(|(_, block)| block.kind == "resource")
        })
    };
    let stated = |holder: &Block| holder.get("depends_on").map(|list| list.references()).unwrap_or_default();

    let inherited = tree.calls(node).find_map(|(caller, call)| {
        let can_change = |reference: &Reference| {
            is(caller, reference, &["resource", "module"]) || waits_for_change(caller, &reference.address)
        };
        stated(call).into_iter().find(can_change).map(|reference| deferral(caller, call, reference, true))
    });
    inherited.or_else(|| {
        // A value that comes through a local or a variable is no dependency, unless the block has conditions.
        let has_conditions = block.nested("lifecycle").any(|lifecycle| !lifecycle.blocks.is_empty());
        let is_direct = |reference: &Reference| {
            is(node, reference, &["resource"])
                || (has_conditions && waits_for_change(node, &reference.address))
        };
        let on_module = stated(block).into_iter().find(|reference| is(node, reference, &["module"]));
        on_module
            .or_else(|| block.references().into_iter().find(is_direct))
            .map(|reference| deferral(node, block, reference, false))
    })
}
