//! Questions about Workload Identity.

use crate::graph::ANY;
use crate::placeholder::{self, Forms};
use crate::{
    Answer, Email, GoogleAccount, Grant, Graph, KubernetesAccount, Pods, Policy, Principal, ResourceId,
};

pub const WORKLOAD_IDENTITY_USER: &str = "roles/iam.workloadIdentityUser";

impl Grant {
    /// Whether the role lets its holder get tokens for an account.
    pub fn lets_act(&self) -> Answer {
        match self.role.text() {
            WORKLOAD_IDENTITY_USER | "roles/iam.serviceAccountTokenCreator" => Answer::Yes,
            _ if self.role.known().is_some_and(|role| role.starts_with("roles/")) => Answer::No,
            _ => Answer::Unknown,
        }
    }

    pub fn is_workload_identity(&self) -> bool {
        self.role.text() == WORKLOAD_IDENTITY_USER
    }

    /// Whether the member covers the pods of `account`.
    pub fn admits(&self, account: &KubernetesAccount) -> Answer {
        match &self.member.principal {
            Principal::Pods(pods) => pods.include(account),
            Principal::Unknown => Answer::Unknown,
            _ => Answer::No,
        }
    }
}

impl Graph<'_> {
    /// The grants whose member may cover the pods of `account`, the certain ones first.
    pub fn grants_to<'s>(&'s self, account: &'s KubernetesAccount) -> impl Iterator<Item = &'s Grant> {
        let name = account.name.text();
        let keys = match (account.namespace.known(), account.name.known()) {
            (Some(ns), Some(_)) => {
                vec![(ns, name), (ns, "*"), (ns, ANY), (ANY, name), (ANY, "*"), (ANY, ANY)]
            }
            _ => vec![("", name), ("", "*"), (ANY, ANY)],
        };
        keys.into_iter().flat_map(|(namespace, name)| self.by_pods.get(&self.grants, namespace, name)).filter(
            |grant| {
                grant.admits(account).is_possible() && self.places.sees(account.resource, self.owner(grant))
            },
        )
    }

    /// The grants set on what is likely the account `email`, as `from` sees them.
    pub fn grants_on<'s>(&'s self, email: &'s Email, from: ResourceId) -> impl Iterator<Item = &'s Grant> {
        self.by_target.get(&self.grants, email.id.text(), "").filter(move |grant| {
            let policy = self.policy(grant);
            policy.target.account.as_ref().is_some_and(|target| target.is_likely(email))
                && self.places.sees(from, policy.resource)
        })
    }

    /// The policies that own some or all of the bindings on what is likely the account `email`, as `from` sees them.
    pub fn owners_of<'s>(&'s self, email: &'s Email, from: ResourceId) -> impl Iterator<Item = &'s Policy> {
        self.owners_by_target.get(&self.policies, email.id.text(), "").filter(move |policy| {
            policy.target.account.as_ref().is_some_and(|target| target.is_likely(email))
                && self.places.sees(from, policy.resource)
        })
    }

    /// Whether `grant` is set on `email`, or on something above it.
    pub fn reaches(&self, grant: &Grant, email: &Email) -> Answer {
        let target = &self.policy(grant).target;
        match (&target.account, target.kind.as_str()) {
            (Some(account), _) if self.is_another_object(account, email, self.owner(grant)) => Answer::No,
            (Some(account), _) => account.equals(email),
            (_, "Project") => target.project.equals(&email.project),
            (_, "Folder" | "Organization") => Answer::Unknown,
            _ => Answer::No,
        }
    }

    /// Whether `named` is a reference to an object outside the input, while `email` is made by one inside it.
    fn is_another_object(&self, named: &Email, email: &Email, from: ResourceId) -> bool {
        let dangling = named.declared.is_none()
            && named.standard
            && !named.project.is_stated()
            && named.id.known().is_none();
        let literal = named.id.is_stated() && !placeholder::any(named.id.text(), Forms::All);
        dangling
            && literal
            && email.id.known().is_some_and(|id| id != named.id.text())
            && self.declared(email, from).is_some_and(|account| account.label != named.id.text())
    }

    /// The grants that let, or may let, the pods of `account` act as the account that it asks for.
    pub fn bindings<'s>(
        &'s self,
        account: &'s KubernetesAccount,
    ) -> impl Iterator<Item = (&'s Grant, Answer)> {
        account.email().into_iter().flat_map(move |email| {
            // A grant whose member is partly unknown is not under this account's own name.
            let vague = account.namespace.known().and(account.name.known()).is_none();
            let on_account = vague.then(|| self.grants_on(email, account.resource)).into_iter().flatten();
            self.grants_to(account)
                .chain(on_account)
                .map(move |grant| {
                    (grant, grant.admits(account).and(grant.lets_act()).and(self.reaches(grant, email)))
                })
                .filter(|(_, answer)| answer.is_possible())
        })
    }

    /// A binding that names `account` and its Google account outright, though a namespace or a
    /// project may be left to the deployer.
    pub fn evident_binding<'s>(&'s self, account: &'s KubernetesAccount) -> Option<&'s Grant> {
        let email = account.email()?;
        self.bindings(account).map(|(grant, _)| grant).find(|grant| {
            let named = grant.member.pods().is_some_and(|pods| match &pods.name {
                Some(name) => name.equals(&account.name) == Answer::Yes,
                None => pods.include(account) == Answer::Yes,
            });
            let target = self.policy(grant).target.account.as_ref();
            named && grant.lets_act() == Answer::Yes && target.is_some_and(|target| target.is_likely(email))
        })
    }

    /// The Kubernetes accounts that `pods` may name, as `from` sees them.
    pub fn named_by<'s>(
        &'s self,
        pods: &'s Pods,
        from: ResourceId,
    ) -> impl Iterator<Item = &'s KubernetesAccount> {
        let name = pods.name.as_ref().map_or("*", |name| name.text());
        [pods.namespace.known().unwrap_or_default(), ANY]
            .into_iter()
            .flat_map(move |namespace| {
                self.kubernetes_by_name.get(&self.kubernetes_accounts, namespace, name)
            })
            .filter(move |account| self.places.sees(from, account.resource))
    }

    /// The Kubernetes accounts that likely ask for `email`, as `from` sees them.
    pub fn asking_for<'s>(
        &'s self,
        email: &'s Email,
        from: ResourceId,
    ) -> impl Iterator<Item = &'s KubernetesAccount> {
        self.kubernetes_by_annotation.get(&self.kubernetes_accounts, email.id.text(), "").filter(
            move |account| {
                account.email().is_some_and(|asked| asked.is_likely(email))
                    && self.places.sees(from, account.resource)
            },
        )
    }

    /// The declared accounts with this id, in any project, as `from` sees them.
    pub fn accounts_with_id<'s>(
        &'s self,
        id: &str,
        from: ResourceId,
    ) -> impl Iterator<Item = &'s GoogleAccount> + use<'s> {
        let places = self.places;
        self.google_by_id
            .get(&self.google_accounts, id, "")
            .filter(move |account| places.sees(from, account.resource))
    }

    /// The declared accounts whose resource is called `label`, though their id is something else.
    pub fn accounts_labelled<'s>(
        &'s self,
        label: &str,
        from: ResourceId,
    ) -> impl Iterator<Item = &'s GoogleAccount> + use<'s> {
        let places = self.places;
        self.google_by_id
            .get(&self.google_accounts, "", label)
            .filter(move |account| places.sees(from, account.resource))
    }

    /// The declared account that `email` likely names.
    pub fn declared(&self, email: &Email, from: ResourceId) -> Option<&GoogleAccount> {
        if let Some(resource) = email.declared {
            return self.google_account(resource);
        }
        self.accounts_with_id(email.id.text(), from)
            .filter(|account| account.email.is_likely(email))
            .max_by_key(|account| {
                (account.email.equals(email), self.places.closeness(from, account.resource))
            })
    }
}
