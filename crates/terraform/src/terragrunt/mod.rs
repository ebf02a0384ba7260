//! Terragrunt's units: the module that each one runs, and what it gives that module. Nothing is run.

mod config;
mod functions;

use std::sync::Arc;

use iamgate_syntax::{Span, path};

pub(crate) use self::config::{Config, Reader};
use crate::ast::{Attribute, Block, Expr, Form};
use crate::encoding::Disguised;
use crate::eval::resolve;
use crate::module::{Library, Module};
use crate::parse;
use crate::tree::Tree;
use crate::value::{Data, Val};

pub(crate) const UNIT_FILE: &str = "terragrunt.hcl";

/// Where a unit's module comes from.
pub(crate) enum Source {
    Folder(String),
    /// As a `module` block would give it: its `source`, and its `version` if it is in a registry.
    Remote(String, Option<String>),
    Unknown,
}

impl Config {
    /// `folder` is the unit's.
    pub fn source(&self, folder: &str) -> Source {
        let Some(source) = &self.source else { return Source::Folder(folder.into()) };
        let written = source.value().text().to_owned();
        if let Some((_host, address)) = written.strip_prefix("tfr://").and_then(|rest| rest.split_once('/')) {
            let (address, version) = address.split_once("?version=").unzip();
            return Source::Remote(address.unwrap_or(&written).into(), version.map(String::from));
        }
        let is_remote =
            ["::", "://", "git@", "github.com/", "bitbucket.org/"].iter().any(|it| written.contains(it));
        match source.text() {
            _ if is_remote => Source::Remote(written, None),
            Some(text) => Source::Folder(resolve(folder, text.split('?').next().unwrap_or_default())),
            None => Source::Unknown,
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = Attribute> {
        let given = self.inputs.elements().into_iter().filter(|it| it.is_sure && !it.value.is_null());
        given.filter_map(|it| Some(Attribute::given(&it.key?.text()?, it.value)))
    }

    /// The module, with the unit's own files and the generated ones laid over it. A remote one is the root's only call.
    pub fn tree(&self, library: &mut Library<'_>, folder: &str) -> Option<Tree> {
        let place = self.source.as_ref().map_or(self.span, |source| source.span);
        let mut module = Module::default();
        let home = match self.source(folder) {
            Source::Unknown => {
                library.gap(place, "the source of this unit's module is not known".into());
                return None;
            }
            Source::Remote(source, version) => {
                module.add(
                    Block { blocks: vec![self.call(folder, &source, version, place)], ..Block::default() },
                    false,
                );
                folder.to_owned()
            }
            Source::Folder(home) if home == folder => {
                if library.module(folder, None).is_none() && self.inputs().next().is_some() {
                    library.gap(
                        self.span,
                        "this unit has inputs, and neither a source nor Terraform's files".into(),
                    );
                }
                home
            }
            Source::Folder(home) => {
                let Some(found) = library.module(&home, None) else {
                    library.gap(place, format!("there is no module in {}", path::shown(&home)));
                    return None;
                };
                module = Module::clone(&found);
                home
            }
        };
        if let Some(own) = library.module(folder, None) {
            module.add(Block { blocks: own.blocks.clone(), ..Block::default() }, false);
            module.files.extend(&own.files);
        }
        for settings in self.generated.values() {
            let name = settings.get("path").and_then(Val::text).unwrap_or_default();
            let is_disabled = settings.get("disable").and_then(Val::boolean) == Some(true);
            let is_skipped = settings.get("if_exists").and_then(Val::text).is_some_and(|it| it == "skip")
                && [folder, &home].iter().any(|it| library.files.peek(&path::join(it, &name)).is_some());
            let Some(contents) =
                settings.get("contents").filter(|_| name.ends_with(".tf") && !is_disabled && !is_skipped)
            else {
                continue;
            };
            match generated(contents) {
                Some(file) => _ = module.add(file, name.ends_with("override.tf")),
                None => {
                    library.gap(contents.span, format!("what is generated as {name} cannot be worked out"))
                }
            }
        }
        let mut tree = Tree::of(library, Arc::new(module), &home);
        // Terragrunt passes over an input that the module does not declare.
        tree.unknown_inputs.retain(|input| input.place.address != format!("module.{}", call_name(folder)));
        Some(tree)
    }

    fn call(&self, folder: &str, source: &str, version: Option<String>, span: Span) -> Block {
        let literal = |name: &str, text: &str| Attribute {
            name: name.into(),
            name_span: span,
            value: Expr { form: Form::Text(text.into(), None), span },
        };
        let is_meta = |name: &str| {
            matches!(name, "source" | "version" | "count" | "for_each" | "providers" | "depends_on")
        };
        let attributes =
            [literal("source", source)].into_iter().chain(version.map(|it| literal("version", &it)));
        Block {
            kind: "module".into(),
            labels: vec![call_name(folder).into()],
            span: self.span,
            attributes: attributes.chain(self.inputs().filter(|input| !is_meta(&input.name))).collect(),
            blocks: Vec::new(),
        }
    }
}

fn call_name(folder: &str) -> String {
    Some(path::name(folder)).filter(|name| !name.is_empty()).unwrap_or("unit").replace('.', "_")
}

/// The blocks in the `contents` of a `generate`, whose strings may be partly unknown.
fn generated(contents: &Val) -> Option<Block> {
    let Data::Text(text) = &contents.data else { return None };
    let disguised = Disguised::new(text)?;
    let mut file = parse::generated(&disguised.text, contents.span).ok()?;
    file.edit_expressions(&mut |expr| {
        if let Some(restored) = expr.text().map(|text| disguised.restore(text)).filter(|it| it.partial) {
            expr.form = Form::Value(Val::of(restored, expr.span));
        }
    });
    Some(file)
}
