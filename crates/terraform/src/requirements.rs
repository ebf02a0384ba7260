//! What a root's modules ask of each provider, and what they use of Google's.

use std::collections::BTreeMap;

use iamgate_catalog::{Version, provider};
use iamgate_syntax::Span;

use crate::ast::{Block, Expr};
use crate::constraint::{Constraint, Dialect};
use crate::module::Module;
use crate::tree::Tree;
use crate::{Kind, Place};

const GOOGLE: &str = "hashicorp/google";
const META: [&str; 7] =
    ["count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"];

/// One version of it serves the whole configuration.
#[derive(Debug, Default)]
pub struct Provider {
    /// `namespace/type`, `Terraform` itself, or a module call's address.
    pub name: String,
    pub requirements: Vec<Requirement>,
    pub lock: Option<(Version, Span)>,
    pub usages: Vec<Usage>,
    /// Modules that could not be read may have more requirements.
    pub is_partial: bool,
}

#[derive(Debug)]
pub struct Requirement {
    /// Its module's address, which is empty for the root.
    pub place: Place,
    pub text: String,
    pub constraint: Result<Constraint, String>,
}

/// A resource type, an argument or an attribute that the provider's table may have.
#[derive(Debug)]
pub struct Usage {
    pub path: String,
    pub place: Place,
    pub module: String,
    /// The release of the workload-identity module that uses it.
    pub model: Option<Version>,
}

impl Provider {
    /// What every valid constraint allows.
    pub fn allowed(&self) -> Constraint {
        self.requirements
            .iter()
            .flat_map(|requirement| &requirement.constraint)
            .fold(Constraint::default(), Constraint::and)
    }
}

pub fn collect(tree: &Tree, lock: Option<&Block>) -> Vec<Provider> {
    let mut providers = BTreeMap::<String, Provider>::new();
    for (at, node) in tree.nodes.iter().enumerate() {
        let (module, address) = (&node.module, node.prefix.trim_end_matches('.'));
        for block in &module.blocks {
            let (name, version, dialect) = match block.kind.as_str() {
                "required_provider" => {
                    let version = block.get("value").map(|value| value.entry("version").unwrap_or(value));
                    (source(module, block.label(0)), version, Dialect::Provider)
                }
                "provider" => (source(module, block.label(0)), block.get("version"), Dialect::Provider),
                "required_version" => ("Terraform".into(), block.get("value"), Dialect::Core),
                "module" => (tree.address(at, block), block.get("version"), Dialect::Core),
                _ => continue,
            };
            let Some((text, span)) = version.and_then(|version| Some((version.text()?, version.span))) else {
                continue;
            };
            let place = Place { address: address.into(), span };
            providers.entry(name).or_default().requirements.push(Requirement {
                place,
                text: text.into(),
                constraint: Constraint::parse(text, dialect),
            });
        }
        let mut used = |path: String, user: &Block, span: Span| {
            let place = Place { address: tree.address(at, user), span };
            providers.entry(GOOGLE.into()).or_default().usages.push(Usage {
                path,
                place,
                module: address.into(),
                model: node.model,
            });
        };
        // Only the workload-identity module's model says which arguments the real one sets.
        for block in module.blocks.iter().filter(|_| !node.is_model() || node.model.is_some()) {
            if let Some(span) = federated_set(module, block) {
                used(provider::FEDERATED_SET.into(), block, span);
            }
            if let Some(path) = tracked(module, block) {
                let omitted = provider::ever_required(&path).filter(|name| block.get(name).is_none());
                omitted.for_each(|name| used(format!("{path}.{name}!"), block, block.span));
                arguments(path, block, &mut |path, span| used(path, block, span));
            }
            for reference in block.references() {
                let path = module.get(&reference.address).and_then(|read| tracked(module, read));
                path.zip(reference.attribute)
                    .into_iter()
                    .for_each(|(path, attribute)| used(format!("{path}.{attribute}"), block, reference.span));
            }
        }
    }
    for block in lock.iter().flat_map(|lock| lock.nested("provider")) {
        let version = block.get("version").and_then(|version| {
            Some((version.text().filter(|text| !text.contains('-'))?.parse().ok()?, version.span))
        });
        providers.entry(without_host(block.label(0))).or_default().lock = version;
    }
    providers.values_mut().for_each(|provider| provider.is_partial = tree.is_partial);
    providers.into_iter().map(|(name, provider)| Provider { name, ..provider }).collect()
}

/// Constraints attach to a provider's source, and not to its name in the module.
fn source(module: &Module, name: &str) -> String {
    let stated = module
        .get(&format!("required_provider.{name}"))
        .and_then(|block| block.get("value")?.entry("source")?.text());
    without_host(stated.unwrap_or(name))
}

fn without_host(source: &str) -> String {
    let mut parts = source.rsplit('/');
    let (name, namespace) =
        (parts.next().unwrap_or_default(), parts.next().filter(|&namespace| namespace != "opentofu"));
    format!("{}/{name}", namespace.unwrap_or("hashicorp")).to_lowercase()
}

/// The table's name for a resource or data block of `hashicorp/google`, if the table has it.
fn tracked(module: &Module, block: &Block) -> Option<String> {
    let path = match block.kind.as_str() {
        "resource" => block.label(0).to_owned(),
        "data" => format!("data.{}", block.label(0)),
        _ => return None,
    };
    (provider::covers(&path) && is_googles(module, block)).then_some(path)
}

/// Where a grant of `hashicorp/google` has a `principalSet://` member.
fn federated_set(module: &Module, block: &Block) -> Option<Span> {
    Kind::of(block.label(0)).filter(|kind| kind.is_grant() && is_googles(module, block))?;
    let mut found = None;
    block.get("member").or(block.get("members"))?.walk(&mut |part| {
        found = found.or(part.text().filter(|text| text.starts_with("principalSet://")).map(|_| part.span));
    });
    found
}

fn is_googles(module: &Module, block: &Block) -> bool {
    source(module, block.get("provider").and_then(Expr::first_name).unwrap_or("google")) == GOOGLE
}

fn arguments(path: String, block: &Block, used: &mut dyn FnMut(String, Span)) {
    used(path.clone(), block.span);
    let body = if block.kind == "dynamic" { block.nested("content").next() } else { Some(block) };
    for attribute in
        body.iter().flat_map(|body| &body.attributes).filter(|attribute| !META.contains(&&*attribute.name))
    {
        used(format!("{path}.{}", attribute.name), attribute.name_span);
    }
    for nested in body.iter().flat_map(|body| &body.blocks).filter(|nested| !META.contains(&nested.name())) {
        arguments(format!("{path}.{}", nested.name()), nested, used);
    }
}
