//! What a rule can be handed. Each rule declares one of these, and sees nothing else.

use std::ops::Deref;

use iamgate_load::{Gap, Input};
use iamgate_model::access::Network;
use iamgate_model::{Asset, Graph, KubernetesAccount, Link, Links, ResourceId};
use iamgate_semantic::Revision;
use iamgate_semantic::change::Diff;
use iamgate_semantic::inventory::Inventory;
use iamgate_syntax::Span;
use iamgate_terraform::Resource;
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::guardrails::InForce;
use crate::report::Findings;
use crate::snapshot::Loosenings;
use crate::suppress::Suppressions;

/// The Kubernetes objects, and what follows from them: references, order and the API server's verdicts.
pub(super) type Manifests<'a> = Revision<'a>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Check {
    /// The model alone, whichever source each part of it came from.
    Model(fn(&Model<'_>, &mut Findings<'_>)),
    /// The model, and the guardrails.
    GuardedModel(fn(&Model<'_>, &InForce<'_>, &mut Findings<'_>)),
    /// The same, and the graph of the base if there is one.
    Access(fn(&Model<'_>, &InForce<'_>, Option<&Graph<'_>>, &mut Findings<'_>)),
    Manifests(fn(&Manifests<'_>, &mut Findings<'_>)),
    GuardedManifests(fn(&Manifests<'_>, &InForce<'_>, &mut Findings<'_>)),
    Terraform(fn(&Terraform<'_, '_>, &mut Findings<'_>)),
    /// The files and the faults in them, before anything was made of their objects.
    Input(fn(&Input, &mut Findings<'_>)),
    /// What bears on Google Cloud and could not be checked.
    Gaps(fn(&[&Gap], &Manifests<'_>, &InForce<'_>, &mut Findings<'_>)),
    Suppressions(fn(&Suppressions, &Input, &mut Findings<'_>)),
    /// Both revisions. It runs only if there is a base.
    Change(for<'a> fn(&Manifests<'a>, &Diff<'a>, &mut Findings<'_>)),
    /// What a change does to the settings. It runs only if there is a base.
    Settings(fn(&Loosenings, &mut Findings<'_>)),
}

impl Check {
    pub fn run(self, cx: &Context<'_, '_>, out: &mut Findings<'_>) {
        let model = Model { graph: &cx.graph, links: &cx.links, revision: cx };
        match (self, cx.change) {
            (Self::Model(check), _) => check(&model, out),
            (Self::GuardedModel(check), _) => check(&model, cx.guardrails, out),
            (Self::Access(check), change) => {
                check(&model, cx.guardrails, change.map(|it| &it.diff.before.graph), out)
            }
            (Self::Manifests(check), _) => check(cx, out),
            (Self::GuardedManifests(check), _) => check(cx, cx.guardrails, out),
            (Self::Terraform(check), _) => {
                check(&Terraform { input: cx.input, graph: &cx.graph, inventory: cx }, out)
            }
            (Self::Input(check), _) => check(cx.input, out),
            (Self::Gaps(check), _) => check(&Vec::from_iter(cx.gaps()), cx, cx.guardrails, out),
            (Self::Suppressions(check), _) => check(cx.suppressions, cx.input, out),
            (Self::Change(check), Some(change)) => check(cx, change.diff, out),
            (Self::Settings(check), Some(change)) => check(&change.base.loosenings, out),
            (Self::Change(_) | Self::Settings(_), None) => {}
        }
    }
}

/// The graph, and the verdict on each Workload Identity link.
pub(super) struct Model<'m> {
    graph: &'m Graph<'m>,
    links: &'m Links,
    revision: &'m dyn Estate,
}

/// The parts of the model that are worked out only when a rule asks for them.
trait Estate {
    fn assets(&self) -> &[Asset];
    fn refused_by_schemas(&self) -> FxHashSet<Span>;
    fn line_that_misplaces(&self, account: &KubernetesAccount, meant: &str) -> Option<Span>;
}

impl Estate for Context<'_, '_> {
    fn assets(&self) -> &[Asset] {
        Revision::assets(self)
    }

    fn refused_by_schemas(&self) -> FxHashSet<Span> {
        self.verdicts.violations.iter().map(|violation| violation.span).collect()
    }

    fn line_that_misplaces(&self, account: &KubernetesAccount, meant: &str) -> Option<Span> {
        Revision::line_that_misplaces(self, account, meant)
    }
}

impl<'m> Model<'m> {
    pub fn assets(&self) -> &'m [Asset] {
        self.revision.assets()
    }

    /// The line that puts `account` in its namespace, if the rest of the input shows that it belongs in `meant`.
    pub fn line_that_misplaces(&self, account: &KubernetesAccount, meant: &str) -> Option<Span> {
        self.revision.line_that_misplaces(account, meant)
    }

    /// Where the values are that a rule about schemas reports.
    pub fn refused_by_schemas(&self) -> FxHashSet<Span> {
        self.revision.refused_by_schemas()
    }

    pub fn network(&self) -> Network<'m> {
        Network::new(self.graph, self.links, self.assets())
    }

    pub fn links(&self) -> impl Iterator<Item = (&'m KubernetesAccount, &'m Link)> {
        self.links.iter(self.graph)
    }

    pub fn link_of(&self, account: &KubernetesAccount) -> Option<&'m Link> {
        self.links.of(account.resource)
    }
}

impl<'m> Deref for Model<'m> {
    type Target = Graph<'m>;

    fn deref(&self) -> &Graph<'m> {
        self.graph
    }
}

/// Terraform's roots and plans, and the graph that their resources are in.
pub(super) struct Terraform<'t, 'a> {
    pub input: &'t Input,
    pub graph: &'t Graph<'t>,
    inventory: &'t Inventory<'a>,
}

impl<'a> Terraform<'_, 'a> {
    /// The resource `id`, if Terraform makes it.
    pub fn resource(&self, id: ResourceId) -> Option<&'a Resource> {
        self.inventory.as_terraformed(id)?.resource()
    }
}
