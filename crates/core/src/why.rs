//! The chain from a pod to its token and its permissions, one step at a time.

use std::cell::OnceCell;

use iamgate_load::{Host, Source, Unchecked};
use iamgate_model::gates::{Gate, GateKind};
use iamgate_model::placeholder::readable;
use iamgate_model::{Answer, Cause, KubernetesAccount, ResourceId, Value, Workload};
use iamgate_semantic::Permissions;
use iamgate_semantic::add_ons::Login;
use iamgate_syntax::{Span, words};
use serde::Serialize;

use crate::access::LinkState::{self, Broken, Holds, Unconfirmed};
use crate::access::Step;
use crate::examination::{Examination, examine};
use crate::finding::{Against, Family, Finding, LinkId, Severity};
use crate::request::Request;
use crate::rules;
use crate::typed_names::suggestion;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// One for each workload that is meant, in each cluster.
    pub chains: Vec<Chain>,
    pub gaps: Vec<Unchecked>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Chain {
    pub subject: String,
    pub cluster: Option<String>,
    /// The kustomization, chart, root or folder that it is part of.
    pub unit: String,
    pub steps: Vec<Step>,
}

impl Explanation {
    pub fn is_broken(&self) -> bool {
        self.chains.iter().flat_map(|it| &it.steps).any(|it| it.state == Broken)
    }
}

/// Walks the chain of each workload or ServiceAccount that is called `name`, `Kind/name` or `namespace/name`.
///
/// # Errors
/// A message with a suggestion, if nothing is called that.
pub fn why(
    sources: Vec<Source>,
    name: &str,
    request: &Request,
    host: &dyn Host,
) -> Result<Explanation, String> {
    // The workload may be one that has nothing of Google Cloud's yet.
    let mut request = request.clone();
    request.builds_all = true;
    let request = &request;
    examine(&iamgate_load::load(sources, request, host), request, |cx| {
        request.ensure_cluster_exists(&cx.cluster_names())?;
        let accounts = || cx.graph.kubernetes_accounts.iter().filter(|it| !it.of_operator);
        let spellings = |id: ResourceId| {
            let it = cx.object(id);
            let own = [it.name.to_string(), format!("{}/{}", it.kind, it.name)];
            [own.clone(), own.map(|own| format!("{}/{own}", it.namespace))].concat()
        };
        let is_meant =
            |id| cx.covers(cx.unit_of(id)) && spellings(id).iter().any(|it| it.eq_ignore_ascii_case(name));
        let findings = rules::run_families(cx, &[Family::Identity]);
        let walker = Walker { cx, findings, permissions: OnceCell::new() };
        let workloads = Vec::from_iter(
            cx.graph.workloads.iter().filter(|it| is_meant(it.resource) || it.account.is_some_and(is_meant)),
        );
        let alone = accounts().filter(|it| {
            is_meant(it.resource) && !workloads.iter().any(|used| used.account == Some(it.resource))
        });
        let chains = Vec::from_iter(
            workloads.iter().map(|it| walker.of_workload(it)).chain(alone.map(|it| walker.of_account(it))),
        );
        if chains.is_empty() {
            let ids = cx.graph.workloads.iter().map(|it| it.resource).chain(accounts().map(|it| it.resource));
            let known = Vec::from_iter(ids.flat_map(spellings));
            let meant = suggestion(words::closest(name, known.iter().map(String::as_str)));
            return Err(format!("the input has no workload or ServiceAccount `{name}`{meant}"));
        }
        Ok(Explanation { chains, gaps: cx.input.gaps() })
    })
}

struct Walker<'w, 'c, 'a> {
    cx: &'w Examination<'c, 'a>,
    findings: Vec<Finding>,
    permissions: OnceCell<Permissions<'w, 'a>>,
}

/// The words of `template`, with each `{}` filled from `values`. What is not known is written in capitals.
fn command(template: &str, values: &[(&Value, &str)]) -> Vec<String> {
    let mut values = values.iter().map(|(value, otherwise)| value.known().unwrap_or(otherwise));
    template
        .split(' ')
        .map(|word| if word == "{}" { values.next().unwrap_or_default() } else { word }.into())
        .collect()
}

fn is_about(finding: &Finding, id: ResourceId) -> bool {
    finding.object == Some(id) || finding.related.iter().any(|related| related.object == Some(id))
}

impl Walker<'_, '_, '_> {
    fn step(&self, gate: &'static str, state: LinkState, reason: &str, span: Option<Span>) -> Step {
        let location = span.map(|it| self.cx.locate(it));
        Step { gate, state, reason: readable(reason).into(), location, remedy: None, command: Vec::new() }
    }

    /// The step that a finding says is broken.
    fn fault(&self, gate: &'static str, is_it: impl Fn(&Finding) -> bool) -> Option<Step> {
        let found = self.findings.iter().find(|it| it.severity > Severity::Note && is_it(it))?;
        let reason = [Some(&*found.message), found.label.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(": ");
        let edit = found
            .fix
            .as_ref()
            .and_then(|it| it.edits.first())
            .map(|it| format!("write `{}` there", it.text.trim()));
        let remedy = found.help.clone().or(edit);
        Some(Step {
            location: Some(found.location.clone()),
            remedy,
            ..self.step(gate, Broken, &reason, None)
        })
    }

    fn chain(&self, id: ResourceId, mut steps: Vec<Step>) -> Chain {
        steps.iter_mut().filter(|it| it.state != Unconfirmed).for_each(|it| it.command.clear());
        Chain {
            subject: readable(&self.cx.graph.describe(id).qualified()).into(),
            cluster: self.cx.places.cluster_name(id).map(String::from),
            unit: self.cx.unit_of(id).path.clone(),
            steps,
        }
    }

    fn of_account(&self, account: &KubernetesAccount) -> Chain {
        let cluster = self.cx.hosting().cluster_gate(&self.cx.graph, Some(account));
        let mut steps = Vec::from_iter(self.namespace(account));
        steps.extend(self.identity(account));
        steps.push(self.gate(&cluster, &account.namespace));
        steps.extend(self.needs(account, |login| matches!(login, Login::Account { .. })));
        self.chain(account.resource, steps)
    }

    fn of_workload(&self, workload: &Workload) -> Chain {
        const GATE: &str = "runs as";
        let (id, namespace) = (workload.resource, &workload.namespace);
        let default = Value::derived("default", self.cx.object(id).name.span);
        let name = workload.account_name.as_ref().unwrap_or(&default);
        let account = workload.account.and_then(|it| self.cx.graph.kubernetes_account(it));
        let (state, doubt) = match account {
            Some(_) if workload.is_ambiguous => (Unconfirmed, ", of which the input has several copies"),
            Some(_) => (Holds, ""),
            None => (Unconfirmed, ", which is not in the input"),
        };
        let look = command(
            "kubectl get serviceaccount {} --namespace {} --output yaml",
            &[(name, "NAME"), (namespace, "NAMESPACE")],
        );
        let seen = Step {
            command: look,
            ..self.step(GATE, state, &format!("the ServiceAccount `{name}`{doubt}"), Some(name.span))
        };
        let rules = ["missing-kubernetes-account", "workload-without-account", "add-on-without-identity"];
        let mut steps =
            vec![self.fault(GATE, |it| rules.contains(&it.rule) && is_about(it, id)).unwrap_or(seen)];
        steps.extend(account.and_then(|it| self.namespace(it)));
        steps.extend(account.into_iter().flat_map(|it| self.identity(it)));
        steps.extend(self.cx.gates(workload).iter().map(|it| self.gate(it, namespace)));
        steps.extend(
            account
                .into_iter()
                .flat_map(|it| self.needs(it, |login| matches!(login, Login::Pods(own) if *own == id))),
        );
        self.chain(id, steps)
    }

    /// A step only if the namespace of `account`, or that in a grant to it, is misspelt.
    fn namespace(&self, account: &KubernetesAccount) -> Option<Step> {
        self.fault("namespace", |it| it.rule == "misspelt-namespace" && is_about(it, account.resource))
    }

    /// The annotation and the binding, or the grant that takes their place.
    fn identity(&self, account: &KubernetesAccount) -> Vec<Step> {
        let (graph, id) = (&self.cx.graph, account.resource);
        let Some(((annotation, email), link)) = account.annotation.as_ref().zip(self.cx.links.of(id)) else {
            let is_its = |it: &Finding| it.rule.ends_with("-account-annotation") && is_about(it, id);
            let direct = graph.grants_to(account).find(|it| it.admits(account) == Answer::Yes);
            let step = match direct {
                Some(grant) => self.step(
                    "identity",
                    Holds,
                    "roles are granted to the ServiceAccount itself",
                    Some(grant.member.value.span),
                ),
                None => Step {
                    command: command(
                        "gcloud asset search-all-iam-policies --scope=projects/PROJECT --query {}",
                        &[(&account.name, "NAME")],
                    ),
                    ..self.step(
                        "identity",
                        Unconfirmed,
                        "it has no annotation, and no grant in the input names it",
                        Some(account.name.span),
                    )
                },
            };
            return vec![self.fault("identity", is_its).unwrap_or(step)];
        };
        let is_against = |it: &Finding| {
            it.basis.against.iter().any(|it| matches!(it, Against::Link(LinkId::ActsAs(own)) if *own == id))
        };
        let (state, fault) = (link.state.into(), self.fault("binding", is_against));
        if let (Some(Cause::InvalidAddress(_)), Some(fault)) = (&link.cause, &fault) {
            return vec![Step { gate: "annotation", ..fault.clone() }];
        }
        let reason = match &link.cause {
            None => format!("{email} lets {account} act as it"),
            Some(Cause::Doubt(doubt)) => doubt.to_string(),
            Some(_) => format!("no grant in the input lets {account} act as {email}"),
        };
        let pool = graph.pool_of(account).unwrap_or("CLUSTER_PROJECT.svc.id.goog");
        let remedy = (state == Broken).then(|| {
            format!("grant roles/iam.workloadIdentityUser on {email} to `serviceAccount:{pool}[{account}]`")
        });
        let binding = fault.filter(|_| state == Broken).unwrap_or_else(|| Step {
            command: command("gcloud iam service-accounts get-iam-policy {}", &[(annotation, "ACCOUNT")]),
            ..self.step("binding", state, &reason, self.cx.binding_of(account).map(|it| it.member.value.span))
        });
        let is_known = if annotation.is_opaque() { Unconfirmed } else { Holds };
        let asks = format!("the ServiceAccount asks to act as the Google account {email}");
        vec![
            self.step("annotation", is_known, &asks, Some(annotation.span)),
            Step { remedy: binding.remedy.clone().or(remedy), ..binding },
        ]
    }

    fn gate(&self, gate: &Gate, namespace: &Value) -> Step {
        let template = match gate.kind {
            GateKind::WorkloadPool => {
                "gcloud container clusters list --format=table(name,workloadIdentityConfig.workloadPool)"
            }
            GateKind::Node => "kubectl get nodes --label-columns iam.gke.io/gke-metadata-server-enabled",
            GateKind::Egress => "kubectl get networkpolicies --namespace {} --output yaml",
            GateKind::HostNetwork | GateKind::Credentials => "kubectl get pods --namespace {} --output yaml",
        };
        Step { command: command(template, &[(namespace, "NAMESPACE")]), ..crate::access::step(self.cx, gate) }
    }

    /// One step for each thing that an add-on uses as `account`.
    fn needs(&self, account: &KubernetesAccount, is_own: impl Fn(&Login) -> bool) -> Vec<Step> {
        let is_as_account = |client| matches!(self.cx.account_of(client), Some((Some(it), _)) if it.resource == account.resource);
        let clients = self.cx.clients().iter().filter(|it| is_own(&it.login) && is_as_account(it));
        let step = |need: &iamgate_semantic::add_ons::Need| {
            let (state, words) =
                match self.permissions.get_or_init(|| Permissions::new(self.cx)).has(account, need) {
                    Answer::Yes => (Holds, "it has"),
                    Answer::No => (Broken, "nothing gives it"),
                    Answer::Unknown => (Unconfirmed, "it is not known that it has"),
                };
            let policy = match need.on.split('/').collect::<Vec<_>>()[..] {
                ["projects", project] => vec!["gcloud", "projects", "get-iam-policy", project],
                ["projects", ..] => vec!["gcloud", "secrets", "get-iam-policy", &need.on],
                _ => vec!["gcloud", "storage", "buckets", "get-iam-policy", &need.on],
            };
            Step {
                remedy: (state == Broken).then(|| need.remedy()),
                command: policy.into_iter().map(String::from).collect(),
                ..self.step(
                    "permission",
                    state,
                    &format!("{words} {} on {}", need.permission, need.on),
                    Some(need.span),
                )
            }
        };
        clients.flat_map(|it| &it.needs).map(step).collect()
    }
}
