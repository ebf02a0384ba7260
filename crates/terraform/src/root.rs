//! What one run of a root module makes.

use std::collections::BTreeSet;
use std::sync::Arc;

use iamgate_model::{Answer, Member, Value};
use iamgate_syntax::{FileId, Span};
use rustc_hash::FxHashMap;

use crate::ast::{Attribute, Block, Form};
use crate::eval::{Computed, Destination, Evaluator};
use crate::value::Val;
use crate::workload_identity::UnknownInput;
use crate::{
    Asset, Deferral, Kind, Place, Provider, Unread, assets, bindings, datasets, deferral, dependencies,
    unread,
};

#[derive(Debug, Default)]
pub struct Root {
    pub folder: String,
    /// The variable file that it was evaluated with, besides those that Terraform loads by itself.
    pub variables: Option<String>,
    /// What else tells this run from the root's others, such as its workspace.
    pub label: Option<String>,
    /// gcloud's name for the cluster that its Kubernetes providers are pointed at.
    pub cluster: Option<String>,
    /// Each `for_each` whose keys hold something that is not known until apply.
    pub late_keys: Vec<(Place, Computed)>,
    /// Where its relative paths start.
    pub folders: Vec<String>,
    pub resources: Vec<Arc<Resource>>,
    /// How many other resources, data sources and module calls it has.
    pub others: usize,
    /// The files that it is made from.
    pub files: Vec<FileId>,
    pub unread: Vec<Unread>,
    pub assets: Vec<Asset>,
    pub deferrals: Vec<Deferral>,
    pub clusters: Vec<GkeCluster>,
    pub hosts: Vec<crate::Host>,
    pub early_grants: Vec<EarlyGrant>,
    pub providers: Vec<Provider>,
    pub unknown_inputs: Vec<UnknownInput>,
    /// OpenTofu encrypts its state.
    pub encrypted: bool,
}

impl Root {
    /// The places that a path in one of its arguments may mean.
    pub fn resolve(&self, written: &str) -> impl Iterator<Item = String> {
        self.folders.iter().map(move |folder| crate::eval::resolve(folder, written))
    }

    /// Where its Kubernetes objects go, if that is evidently more than one cluster. Two providers may reach one cluster
    /// in different ways, so it takes two configurations of one provider, or two clusters that are named.
    pub fn several_destinations(&self) -> BTreeSet<&Destination> {
        let uses = BTreeSet::from_iter(
            self.resources.iter().filter_map(|it| Some((it.provider(), it.destination.as_ref()?))),
        );
        let providers = BTreeSet::from_iter(uses.iter().map(|(provider, _)| provider));
        let all = BTreeSet::from_iter(uses.iter().map(|(_, destination)| *destination));
        let named = all.iter().filter(|it| matches!(it, Destination::Named(_))).count();
        if uses.len() > providers.len() || named > 1 { all } else { BTreeSet::new() }
    }

    /// The key that a Secret's data is made from.
    pub fn key_in(&self, secret: &Resource) -> Option<&Resource> {
        let data = Vec::from_iter(
            ["data", "binary_data"].iter().filter_map(|it| Some(secret.arguments.get(it)?.symbol())),
        )
        .concat();
        let is_held = |key: &&Arc<Resource>| {
            key.kind == Kind::Key
                && data.contains("private_key")
                && data.contains(&format!("{}.", key.place.address))
        };
        self.resources.iter().find(is_held).map(|key| &**key)
    }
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
    /// For one that makes Kubernetes objects, where its provider puts them.
    pub destination: Option<Destination>,
    /// No unknown `count` or `for_each` decides whether it exists.
    pub certain: bool,
    /// For a key, the period of its `time_rotating`. For an SQL user, the version of its instance.
    pub tied: Option<Val>,
    pub create_before_destroy: Option<Span>,
    /// Where each argument is written, which may not be where its value is.
    spans: Vec<(iamgate_syntax::Str, Span)>,
}

impl Resource {
    /// What a block of `resource_type` stands for: itself and each grant that it only may make, or each grant in a
    /// dataset's access list.
    pub(crate) fn all(place: Place, resource_type: &str, arguments: Val, project: &Val) -> Vec<Self> {
        let new = |kind, resource_type: &str, arguments, certain| Self {
            place: place.clone(),
            kind,
            resource_type: resource_type.into(),
            arguments,
            project: project.clone(),
            default_location: None,
            destination: None,
            certain,
            tied: None,
            create_before_destroy: None,
            spans: Vec::new(),
        };
        let Some(kind) = Kind::of(resource_type) else {
            let grants = datasets::grants(resource_type, &arguments).into_iter();
            return grants.map(|it| new(Kind::Member, datasets::GRANT_TYPE, it.value, it.is_sure)).collect();
        };
        let doubtful = if kind.is_grant() { bindings::doubtful_members(&arguments) } else { Vec::new() };
        let doubtful = doubtful.into_iter().map(|it| new(Kind::Member, resource_type, it, false));
        [new(kind, resource_type, arguments, true)].into_iter().chain(doubtful).collect()
    }

    /// For a grant, each role with its members. One that is unknown stands for any number.
    pub fn bindings(&self) -> Vec<Val> {
        bindings::of(&self.arguments).sure_items()
    }

    /// The name of its provider, such as `helm`.
    fn provider(&self) -> &str {
        self.resource_type.split('_').next().unwrap_or_default()
    }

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

pub(crate) fn evaluate(evaluator: &mut Evaluator<'_>) -> Root {
    let tree = evaluator.tree;
    let (mut resources, mut finder) = (Vec::new(), deferral::Finder::default());
    for id in 0..evaluator.instances.len() {
        let instance = &evaluator.instances[id];
        let (block, certain, scope) = (instance.block, instance.certain, &evaluator.scopes[instance.scope]);
        let (resource_type, is_modelled) = (block.label(0), tree.nodes[scope.node].is_model());
        let kind = Kind::of(resource_type);
        if block.kind != "resource" || (kind.is_none() && !datasets::has_access(resource_type)) {
            continue;
        }
        let address = evaluator.address(id);
        let arguments = evaluator.arguments(id);
        kind.inspect(|&kind| finder.examine(evaluator, id, kind, &arguments, &address));
        let setting = block.nested("lifecycle").find_map(|lifecycle| lifecycle.get("create_before_destroy"));
        let (place, tied) = (Place { address, span: block.span }, assets::tied_to(evaluator, id, &arguments));
        for mut resource in Resource::all(place, resource_type, arguments, &evaluator.project(id)) {
            resource.default_location = evaluator.default_location(id);
            resource.destination =
                resource.kind.is_in_cluster().then(|| evaluator.destination(id, resource.provider()));
            (resource.certain, resource.tied) = (resource.certain && certain, tied.clone());
            resource.create_before_destroy =
                setting.filter(|it| matches!(it.form, Form::Bool(true))).map(|it| it.span);
            // In a model, an argument is where the caller wrote its value.
            let span_of = |it: &Attribute| {
                resource.arguments.get(&it.name).filter(|_| is_modelled).map_or(it.value.span, |it| it.span)
            };
            resource.spans = block.attributes.iter().map(|it| (it.name.clone(), span_of(it))).collect();
            resources.push((id, Arc::new(resource)));
        }
    }
    let clusters = clusters(evaluator);
    Root {
        unread: unread::all(evaluator),
        early_grants: early_grants(evaluator, &resources, &clusters),
        clusters,
        assets: assets::all(evaluator),
        hosts: crate::hosts::all(evaluator),
        cluster: evaluator.cluster_of_providers(),
        resources: resources.into_iter().map(|(_, resource)| resource).collect(),
        deferrals: finder.finish(),
        encrypted: tree.nodes[0].module.all("encryption").next().is_some(),
        late_keys: std::mem::take(&mut evaluator.late_keys),
        files: tree
            .nodes
            .iter()
            .flat_map(|node| &node.module.files)
            .chain(&evaluator.data_files)
            .copied()
            .collect(),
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
        let address = evaluator.address(id);
        let span = instance.block.span;
        let arguments = evaluator.arguments(id);
        let stated = arguments.block("workload_identity_config").map(|config| {
            config.get("workload_pool").or(config.get("identity_namespace")).unwrap_or(config).clone()
        });
        // Autopilot always has Workload Identity, in its own project's pool.
        let is_autopilot = arguments.get("enable_autopilot").and_then(Val::boolean) == Some(true);
        let implied = is_autopilot
            .then(|| Val::joined(&[evaluator.project(id), Val::of_text(".svc.id.goog", span)], span));
        clusters.extend(
            stated
                .filter(|it| it.text().is_none_or(|it| !it.is_empty()))
                .or(implied)
                .map(|pool| GkeCluster { place: Place { address, span }, pool: pool.value() }),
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
