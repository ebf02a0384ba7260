//! Finds the root modules, and evaluates each with each of its variable files.

use std::collections::BTreeSet;
use std::sync::Arc;

use iamgate_model::{Answer, Member, Value};
use iamgate_syntax::{FileId, Span, panics, path};
use rustc_hash::FxHashMap;

use crate::ast::Block;
use crate::eval::Evaluator;
use crate::module::{FileKind, Library};
use crate::tree::Tree;
use crate::value::Val;
use crate::workload_identity::UnknownInput;
use crate::{
    Deferral, Kind, Place, Problem, ProblemKind, Provider, Unread, deferral, dependencies, requirements,
    unread,
};

const MOST_VARIABLE_FILES: usize = 32;

#[derive(Debug, Default)]
pub struct Root {
    pub folder: String,
    /// The variable file that it was evaluated with, besides those that Terraform loads by itself.
    pub variables: Option<String>,
    pub resources: Vec<Arc<Resource>>,
    /// How many other resources, data sources and module calls it has.
    pub others: usize,
    /// The files of its modules.
    pub files: Vec<FileId>,
    pub unread: Vec<Unread>,
    pub deferrals: Vec<Deferral>,
    pub clusters: Vec<GkeCluster>,
    pub early_grants: Vec<EarlyGrant>,
    pub providers: Vec<Provider>,
    pub unknown_inputs: Vec<UnknownInput>,
    /// OpenTofu encrypts its state.
    pub encrypted: bool,
}

/// An instance of a resource that has a part in an identity.
#[derive(Debug)]
pub struct Resource {
    pub place: Place,
    pub kind: Kind,
    pub resource_type: String,
    pub arguments: Val,
    /// Its own or its provider's.
    pub project: Val,
    /// For a grant that leaves its target's `region`, `zone` or `location` to the provider: that argument and its value.
    pub default_location: Option<(&'static str, Val)>,
    /// No unknown `count` or `for_each` decides whether it exists.
    pub certain: bool,
    pub create_before_destroy: Option<Span>,
    /// Where each argument is written, which may not be where its value is.
    spans: Vec<(iamgate_syntax::Str, Span)>,
}

impl Resource {
    pub fn span_of(&self, argument: &str) -> Span {
        self.spans.iter().find(|(name, _)| name == argument).map_or(self.place.span, |(_, span)| *span)
    }
}

/// A `google_container_cluster` with Workload Identity.
#[derive(Debug)]
pub struct GkeCluster {
    pub place: Place,
    pub pool: Value,
}

/// A grant to pods that nothing makes wait for the cluster whose pool they are in.
#[derive(Debug)]
pub struct EarlyGrant {
    pub grant: Place,
    pub cluster: Place,
    pub pool: String,
}

/// The roots among the folders of `files`: those that no other calls.
pub fn roots(library: &mut Library<'_>, files: &[&str]) -> Vec<Root> {
    let of_kind = |kind| files.iter().copied().filter(move |file| FileKind::of(file) == Some(kind));
    let folders: BTreeSet<&str> = of_kind(FileKind::Configuration).map(path::parent).collect();
    let mut called = BTreeSet::new();
    for folder in &folders {
        let module = library.module(folder, None);
        let sources = module
            .iter()
            .flat_map(|module| module.all("module"))
            .filter_map(|call| call.get("source")?.text());
        called.extend(
            sources.filter(|source| source.starts_with('.')).map(|source| path::join(folder, source)),
        );
    }
    // Modules that only call each other have no root, so the first of them is taken for one.
    let (inner, outer): (Vec<&str>, Vec<&str>) = folders.iter().partition(|&&folder| called.contains(folder));
    let (mut reached, mut roots) = (BTreeSet::new(), Vec::new());
    for folder in outer.into_iter().chain(inner) {
        let Some(tree) = (!reached.contains(folder)).then(|| Tree::load(library, folder)).flatten() else {
            continue;
        };
        reached.extend(tree.nodes.iter().filter_map(|node| node.folder.clone()));
        let is_its_own =
            |file: &&str| path::ancestors(file).find(|above| folders.contains(above)) == Some(folder);
        let chosen = of_kind(FileKind::Variables)
            .filter(is_its_own)
            .filter(|file| path::parent(file) != folder || !is_automatic(file));
        let first_file = tree.nodes[0].module.files.first().copied().unwrap_or_default();
        match panics::caught(|| variants(library, tree, folder, chosen.collect())) {
            Ok(evaluated) => roots.extend(evaluated),
            Err(message) => library.problems.push(Problem {
                span: Span::new(first_file, 0..0),
                message,
                kind: ProblemKind::Bug,
            }),
        }
    }
    roots
}

fn is_automatic(file: &str) -> bool {
    let name = path::name(file).trim_end_matches(".json");
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

fn variants(library: &mut Library<'_>, mut tree: Tree, folder: &str, mut chosen: Vec<&str>) -> Vec<Root> {
    let mut automatic = library.files.list(folder);
    automatic.retain(|file| is_automatic(file));
    automatic.sort_by_key(|file| (file.contains(".auto."), file.clone()));
    // The first to have a variable wins, so later files go first.
    let common: Vec<_> = automatic
        .iter()
        .rev()
        .filter_map(|file| library.read(file, None))
        .flat_map(|file| file.attributes)
        .collect();
    // A sample holds values that are meant to be replaced.
    chosen
        .retain(|file| !["example", "sample", "template"].iter().any(|word| path::name(file).contains(word)));
    let module = tree.nodes[0].module.clone();
    let sets_some = |file: &Block| {
        file.attributes.iter().any(|input| module.get(&format!("var.{}", input.name)).is_some())
    };
    let mut inputs: Vec<(Option<String>, Block)> = chosen
        .into_iter()
        .filter_map(|file| Some((Some(file.into()), library.read(file, None).filter(sets_some)?)))
        .collect();
    for (_, surplus) in inputs.split_off(inputs.len().min(MOST_VARIABLE_FILES)) {
        library.limit(
            surplus.attributes[0].name_span,
            format!("a root is evaluated with at most {MOST_VARIABLE_FILES} variable files"),
        );
    }
    inputs.extend(inputs.is_empty().then(Default::default));

    let mut roots = Vec::new();
    for (variables, mut inputs) in inputs {
        inputs.attributes.extend(common.iter().cloned());
        let mut evaluator = Evaluator::new(&tree, &inputs);
        roots.push(Root { folder: folder.into(), variables, ..evaluate(&mut evaluator) });
        if let Some(span) = evaluator.stopped {
            library.limit(
                span,
                "evaluation reached its limits here, and what is left is taken as unknown".into(),
            );
        }
    }
    // What no variable can change is said once.
    roots[0].providers =
        requirements::collect(&tree, library.read(&path::join(folder, ".terraform.lock.hcl"), None).as_ref());
    roots[0].unknown_inputs = std::mem::take(&mut tree.unknown_inputs);
    let blocks = tree.nodes.iter().filter(|node| node.fixed.is_none()).flat_map(|node| &node.module.blocks);
    let is_other = |block: &&Block| {
        matches!(block.kind.as_str(), "data" | "module")
            || (block.kind == "resource" && Kind::of(block.label(0)).is_none())
    };
    roots[0].others = blocks.filter(is_other).count();
    roots
}

fn evaluate(evaluator: &mut Evaluator<'_>) -> Root {
    let tree = evaluator.tree;
    let (mut resources, mut finder) = (Vec::new(), deferral::Finder::default());
    for id in 0..evaluator.instances.len() {
        let instance = &evaluator.instances[id];
        let (block, certain, scope) = (instance.block, instance.certain, &evaluator.scopes[instance.scope]);
        let Some(kind) = Kind::of(block.label(0)).filter(|_| block.kind == "resource") else { continue };
        let address = if tree.nodes[scope.node].model.is_some() {
            scope.prefix.trim_end_matches('.')
        } else {
            &instance.address
        }
        .to_owned();
        let arguments = evaluator.arguments(id);
        finder.examine(evaluator, id, kind, &arguments, &address);
        let setting = block.nested("lifecycle").find_map(|lifecycle| lifecycle.get("create_before_destroy"));
        resources.push((
            id,
            Arc::new(Resource {
                place: Place { address, span: block.span },
                kind,
                resource_type: block.label(0).into(),
                arguments,
                project: evaluator.project(id),
                default_location: evaluator.default_location(id),
                certain,
                create_before_destroy: setting
                    .filter(|setting| matches!(setting.form, crate::ast::Form::Bool(true)))
                    .map(|setting| setting.span),
                spans: block
                    .attributes
                    .iter()
                    .map(|attribute| (attribute.name.clone(), attribute.value.span))
                    .collect(),
            }),
        ));
    }
    let clusters = clusters(evaluator);
    Root {
        files: tree.nodes.iter().flat_map(|node| &node.module.files).copied().collect(),
        unread: unread::all(evaluator),
        early_grants: early_grants(evaluator, &resources, &clusters),
        clusters,
        resources: resources.into_iter().map(|(_, resource)| resource).collect(),
        deferrals: finder.finish(),
        encrypted: tree.nodes[0].module.all("encryption").next().is_some(),
        ..Root::default()
    }
}

fn is_cluster(block: &Block) -> bool {
    block.kind == "resource" && block.label(0) == "google_container_cluster"
}

fn clusters(evaluator: &mut Evaluator<'_>) -> Vec<GkeCluster> {
    let mut clusters = Vec::new();
    for id in 0..evaluator.instances.len() {
        let instance = &evaluator.instances[id];
        if !is_cluster(instance.block) {
            continue;
        }
        let (address, span) = (instance.address.clone(), instance.block.span);
        let arguments = evaluator.arguments(id);
        let stated = arguments.block("workload_identity_config").map(|config| {
            config.get("workload_pool").or(config.get("identity_namespace")).unwrap_or(config).clone()
        });
        // Autopilot always has Workload Identity, in its own project's pool.
        let is_autopilot = arguments.get("enable_autopilot").and_then(Val::boolean) == Some(true);
        let implied = is_autopilot
            .then(|| Val::joined(&[evaluator.project(id), Val::of_text(".svc.id.goog", span)], span));
        clusters.extend(
            stated.or(implied).map(|pool| GkeCluster { place: Place { address, span }, pool: pool.value() }),
        );
    }
    clusters
}

fn early_grants(
    evaluator: &mut Evaluator<'_>,
    resources: &[(usize, Arc<Resource>)],
    clusters: &[GkeCluster],
) -> Vec<EarlyGrant> {
    let (mut found, mut waits) = (Vec::new(), FxHashMap::default());
    for (id, resource) in
        resources.iter().filter(|(_, resource)| resource.kind.is_grant() && !clusters.is_empty())
    {
        let listed = resource.arguments.get("members").and_then(Val::items).unwrap_or_default();
        let members: Vec<Member> = listed
            .iter()
            .chain(resource.arguments.get("member"))
            .map(|member| Member::parse(member.value()))
            .collect();
        let made_here = |pods: &iamgate_model::Pods| {
            clusters.iter().find(|cluster| cluster.pool.equals(&pods.pool) == Answer::Yes)
        };
        let Some(GkeCluster { place: cluster, pool }) =
            members.iter().filter_map(Member::pods).find_map(made_here)
        else {
            continue;
        };
        let (node, block) =
            (evaluator.scopes[evaluator.instances[*id].scope].node, evaluator.instances[*id].block);
        // A module that we cannot see into may make a cluster too.
        let may_be_cluster = |(_, other): &(usize, &Block)| is_cluster(other) || other.kind == "module";
        if !*waits
            .entry((node, block.address()))
            .or_insert_with(|| dependencies::of(evaluator.tree, node, block).iter().any(may_be_cluster))
        {
            let span = resource.span_of(if listed.is_empty() { "member" } else { "members" });
            found.push(EarlyGrant {
                grant: Place { span, ..resource.place.clone() },
                cluster: cluster.clone(),
                pool: pool.to_string(),
            });
        }
    }
    found
}
