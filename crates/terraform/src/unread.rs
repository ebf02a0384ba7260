//! What a root hands to something that is not read: a remote module, a chart, or manifests.

use std::collections::BTreeSet;

use iamgate_syntax::Str;

use crate::ast::Block;
use crate::eval::Evaluator;
use crate::value::Val;
use crate::{Kind, Place, tree};

/// An instance of a module call or of a resource.
#[derive(Debug)]
pub struct Unread {
    pub place: Place,
    /// For a module, its source without credentials or a revision.
    pub module: Option<String>,
    /// The module has a model, and this is only about the arguments that the model leaves out.
    pub is_modelled: bool,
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
        for input in call.block.attributes.iter().filter(|input| is_input(&input.name)) {
            add_texts(&evaluator.eval(&input.value, call.scope, &call.names), &mut unread.texts);
        }
        found.push(unread);
    }
    for scope in 0..evaluator.scopes.len() {
        found.extend(beyond_model(evaluator, scope));
    }
    for id in 0..evaluator.instances.len() {
        let instance = &evaluator.instances[id];
        if instance.block.kind == "resource"
            && Kind::of(instance.block.label(0)).is_some_and(Kind::carries_yaml)
        {
            let place = Place { address: instance.address.clone(), span: instance.block.span };
            let mut unread = as_written(instance.block, place);
            add_texts(&evaluator.arguments(id), &mut unread.texts);
            found.push(unread);
        }
    }
    found
}

/// The arguments of a call that its model has no variable for.
fn beyond_model(evaluator: &mut Evaluator<'_>, scope: usize) -> Option<Unread> {
    let (tree, instance) = (evaluator.tree, &evaluator.scopes[scope]);
    let model = Some(&tree.nodes[instance.node]).filter(|node| node.is_model() && node.model.is_none())?;
    let ((_, call), (caller, names)) = tree.call(instance.node).zip(instance.caller.clone())?;
    let source = call.get("source")?;
    let place = Place { address: instance.prefix.trim_end_matches('.').into(), span: source.span };
    let (mut inputs, mut texts) = (Vec::new(), BTreeSet::new());
    for input in call
        .attributes
        .iter()
        .filter(|input| is_input(&input.name) && !matches!(&*input.name, "count" | "for_each"))
    {
        if model.module.get(&format!("var.{}", input.name)).is_none() {
            let value = evaluator.eval(&input.value, caller, &names);
            let is_empty = value.is_null() || value.pairs().is_some_and(|pairs| pairs.is_empty());
            inputs.extend((!is_empty).then(|| input.name.clone()));
            add_texts(&value, &mut texts);
        }
    }
    Some(Unread { place, module: Some(shown(source.text()?)), is_modelled: true, inputs, texts })
}

fn is_input(name: &str) -> bool {
    !matches!(name, "source" | "version" | "providers" | "depends_on")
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
    Unread { place, module: None, is_modelled: false, inputs, texts }
}

fn add_texts(value: &Val, texts: &mut BTreeSet<String>) {
    match (value.items(), value.entries()) {
        (Some(items), _) => items.iter().for_each(|item| add_texts(item, texts)),
        (_, Some(entries)) => {
            texts.extend(entries.keys().map(Str::to_string));
            entries.values().for_each(|value| add_texts(value, texts));
        }
        _ => {
            texts.insert(value.value().text().into());
            value
                .seen()
                .iter()
                .flat_map(|it| it.key.iter().chain([&it.value]))
                .for_each(|it| add_texts(it, texts));
        }
    }
}
