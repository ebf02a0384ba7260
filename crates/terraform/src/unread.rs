//! What a root hands to something that is not read: a remote module, a chart, or manifests.

use std::collections::BTreeSet;

use iamgate_syntax::Str;

use crate::ast::Block;
use crate::eval::Evaluator;
use crate::value::Val;
use crate::{Place, tree};

/// The resource types that deploy a chart or manifests.
const CARRIERS: [&str; 3] = ["helm_release", "kubectl_manifest", "kubernetes_manifest"];

/// An instance of a module call or of a resource.
#[derive(Debug)]
pub struct Unread {
    pub place: Place,
    /// For a module, its source without credentials or a revision.
    pub module: Option<String>,
    /// The names of its arguments.
    pub inputs: Vec<Str>,
    /// Every key and string in them, both as written and as evaluated.
    pub texts: BTreeSet<String>,
}

pub(crate) fn all(evaluator: &mut Evaluator<'_>) -> Vec<Unread> {
    let mut found = Vec::new();
    for call in std::mem::take(&mut evaluator.unread_calls) {
        let source = call.block.get("source").and_then(|source| Some((source.text()?, source.span)));
        let Some((source, span)) = source.filter(|(source, _)| !tree::is_local(source)) else { continue };
        let mut unread = as_written(call.block, Place { address: call.address, span });
        unread.module = Some(shown(source));
        let is_input = |name: &str| !matches!(name, "source" | "version" | "providers" | "depends_on");
        for input in call.block.attributes.iter().filter(|input| is_input(&input.name)) {
            add_texts(&evaluator.eval(&input.value, call.scope, &call.names), &mut unread.texts);
        }
        found.push(unread);
    }
    for id in 0..evaluator.instances.len() {
        let instance = &evaluator.instances[id];
        if instance.block.kind == "resource" && CARRIERS.contains(&instance.block.label(0)) {
            let place = Place { address: instance.address.clone(), span: instance.block.span };
            let mut unread = as_written(instance.block, place);
            add_texts(&evaluator.arguments(id), &mut unread.texts);
            found.push(unread);
        }
    }
    found
}

/// `source` without a query or a user, since either can carry credentials.
fn shown(source: &str) -> String {
    source.split('?').next().and_then(|source| source.rsplit('@').next()).unwrap_or_default().into()
}

fn as_written(block: &Block, place: Place) -> Unread {
    let (mut texts, mut blocks) = (BTreeSet::new(), vec![block]);
    while let Some(block) = blocks.pop() {
        for attribute in block.attributes.iter().filter(|attribute| attribute.name != "source") {
            attribute.value.walk(&mut |expr| texts.extend(expr.text().map(String::from)));
        }
        blocks.extend(&block.blocks);
    }
    let inputs = block.attributes.iter().map(|attribute| attribute.name.clone()).collect();
    Unread { place, module: None, inputs, texts }
}

fn add_texts(value: &Val, texts: &mut BTreeSet<String>) {
    match (value.items(), value.entries()) {
        (Some(items), _) => items.iter().for_each(|item| add_texts(item, texts)),
        (_, Some(entries)) => {
            texts.extend(entries.keys().map(Str::to_string));
            entries.values().for_each(|value| add_texts(value, texts));
        }
        _ => _ = texts.insert(value.value().text().into()),
    }
}
