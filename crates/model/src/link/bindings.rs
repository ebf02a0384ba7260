//! Finds the grants that let, or may let, a Kubernetes account act as the account that it asks for.

use std::cell::OnceCell;

use crate::email::Email;
use crate::graph::{Graph, WHOLE_NAMESPACE, keys_of};
use crate::index::{EVERY, Index, UNKNOWN};
use crate::member::Principal;
use crate::parts::{Grant, KubernetesAccount};

pub(super) struct Bindings<'g> {
    graph: &'g Graph<'g>,
    /// By the id of the account, the namespace and the name of the pods, and the account's project.
    by_namespace: Index,
    /// The same whatever the namespace, for Kubernetes accounts whose own is not known.
    in_every_namespace: OnceCell<Index>,
}

impl<'g> Bindings<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Self {
        Self { graph, by_namespace: index(graph, |namespace| namespace), in_every_namespace: OnceCell::new() }
    }

    /// Those that name both ends come first, and of those the nearest. Pools are not compared.
    pub fn of<'s>(
        &'s self,
        account: &'g KubernetesAccount,
        email: &'g Email,
    ) -> impl Iterator<Item = &'g Grant> + 's {
        let (graph, from) = (self.graph, account.resource);
        let (index, namespaces) = match account.namespace.known() {
            Some(own) => (&self.by_namespace, [Some(own), Some(UNKNOWN)]),
            None => (self.in_every_namespace.get_or_init(|| index(graph, |_| EVERY)), [Some(EVERY), None]),
        };
        let names = [account.name.text(), WHOLE_NAMESPACE, UNKNOWN];
        let pods = namespaces.into_iter().flatten().flat_map(move |it| names.map(|name| (it, name)));
        let keys =
            [email.id.text(), UNKNOWN].into_iter().flat_map(move |id| pods.clone().map(move |it| (id, it)));
        let by_key = keys.flat_map(move |key| graph.in_project(index, key, email, from));

        // With one end unknown, any grant that has the other may be the binding.
        let on_account = account.name.known().is_none().then(|| graph.policies_on(email, from));
        let on_account = on_account.into_iter().flatten().flat_map(|policy| graph.grants_of(policy.resource));
        let to_pods = email.id.known().is_none().then(|| graph.grants_to(account)).into_iter().flatten();

        by_key.map(|entry| entry.item(&graph.grants)).chain(on_account).chain(to_pods).filter(move |grant| {
            let policy = graph.policy(grant);
            let is_of_other_environment = (policy.target.account.as_ref())
                .is_some_and(|target| !graph.may_mean_same(email, from, target, policy.resource));
            !is_of_other_environment
                && grant.admits(account).and(grant.lets_act()).is_possible()
                && graph.reaches(grant, email).is_possible()
        })
    }
}

fn index(graph: &Graph<'_>, namespace_key: fn(&str) -> &str) -> Index {
    let mut index = Index::with_capacity(graph.kubernetes_accounts.len());
    for (at, grant) in graph.grants.iter().enumerate().filter(|(_, grant)| grant.lets_act().is_possible()) {
        let (namespace, name) = match &grant.member.principal {
            Principal::Pods(pods) => keys_of(pods),
            Principal::Unknown => (UNKNOWN, UNKNOWN),
            _ => continue,
        };
        let policy = graph.policy(grant);
        let target = &policy.target;
        let mut add = |id| {
            index.add((id, (namespace_key(namespace), name)), Some(&target.project), policy.resource, at)
        };
        match &target.account {
            Some(email) if email.id.known().is_some() => add(email.id.text()),
            // The text of a symbol, or the name of a missing object, is likely the id, and may be any.
            Some(email) => [email.id.text(), UNKNOWN].into_iter().for_each(add),
            None if target.name.is_in_hierarchy() => add(UNKNOWN),
            None => {}
        }
    }
    index.sorted(graph.places)
}
