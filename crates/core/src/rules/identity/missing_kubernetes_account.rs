use iamgate_model::{Answer, KubernetesAccount, Value};
use iamgate_semantic::add_ons::Login;
use iamgate_semantic::inventory::{Address, Near};
use rustc_hash::FxHashSet;

use crate::report::Draft;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-kubernetes-account",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("missing_kubernetes_account.md"),
    check: Check::Manifests(check),
};

/// A ServiceAccount that an object asks for, and that the input lacks.
struct Request<'c> {
    user: &'c Object<'c>,
    namespace: &'c Value,
    name: &'c Value,
    asker: Asker,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Asker {
    Pods,
    /// The values of a remote chart, which may make the account itself.
    Values,
    /// An add-on's object, such as a SecretStore.
    AddOn,
}

impl<'c> Request<'c> {
    fn address(&self) -> Address<'c> {
        Address::of_account(self.namespace, self.name)
    }

    /// Whether nothing outside the input can make the account.
    fn is_certain(&self, cx: &Manifests<'_>) -> bool {
        cx.input.is_complete && self.asker == Asker::Pods
    }

    /// The account that was probably meant. Those without a Google identity are other tools' business.
    fn near_miss<'a>(&self, cx: &Manifests<'a>) -> Option<Near<'a>> {
        let near = cx.near_miss(self.user.id, self.address())?;
        let account = cx.graph.kubernetes_account(near.object().id);
        let has_identity =
            account.is_some_and(|it| it.annotation.is_some() || cx.has_identity(it) == Answer::Yes);
        // An account that others use is no sign that a chart or an add-on lacks its own.
        let is_telling = self.asker == Asker::Pods
            || (!matches!(near, Near::OtherCluster(_))
                && !account.is_some_and(|it| cx.namespaces().is_used(it.resource)));
        (self.is_certain(cx) || (has_identity && is_telling)).then_some(near)
    }
}

fn requests<'c>(cx: &'c Manifests<'_>) -> impl Iterator<Item = Request<'c>> {
    let of_pods = cx.graph.workloads.iter().filter(|it| it.account.is_none()).filter_map(|workload| {
        let user = cx.object(workload.resource);
        let asker = match user.is_of_remote_chart() {
            false => Asker::Pods,
            true if user.stands_for_unseen_pods() => Asker::Values,
            // A known chart makes its controller's account.
            true => return None,
        };
        Some(Request { user, namespace: &workload.namespace, name: workload.account_name.as_ref()?, asker })
    });
    let of_add_ons = cx.clients().iter().filter_map(|client| {
        let (Login::Account { namespace, name }, user) = (&client.login, cx.object(client.resource)) else {
            return None;
        };
        let request = Request { user, namespace, name, asker: Asker::AddOn };
        (!super::repeats_its_store(user, namespace) && cx.find(user.id, request.address()).is_none())
            .then_some(request)
    });
    of_pods.chain(of_add_ons).filter(|it| it.name.known().is_some_and(|name| name != "default"))
}

/// The namespaces in which this rule finds a ServiceAccount that is asked for in another.
pub(super) fn found_elsewhere<'a>(cx: &Manifests<'a>) -> FxHashSet<&'a str> {
    let near = requests(cx).filter_map(|request| request.near_miss(cx));
    near.filter(|it| matches!(it, Near::Elsewhere(_))).map(|it| it.object().namespace.text()).collect()
}

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for request in requests(cx) {
        let Request { user, namespace, name, asker } = request;
        let (near, unused) = (request.near_miss(cx), named_by_google_account(cx, &request));
        if near.is_none() && unused.is_none() && !request.is_certain(cx) {
            continue;
        }
        let (message, label, note) = match asker {
            Asker::Pods | Asker::Values => (
                format!(
                    "{user} runs as the ServiceAccount `{name}`, but the input has none in its namespace"
                ),
                "runs as",
                if asker == Asker::Pods {
                    "unless the cluster has it, no pod is created"
                } else {
                    "no pod is created, or the chart makes an account with no Google identity"
                },
            ),
            Asker::AddOn => (
                format!(
                    "{user} logs in as the ServiceAccount `{name}`, but the input has none in that namespace"
                ),
                "calls Google as",
                "unless the cluster has it, the login fails",
            ),
        };
        let end = if namespace.is_stated() { format!("{namespace}/{name}") } else { name.to_string() };
        let finding = out
            .report(user.id, name.span, message)
            .severity(if request.is_certain(cx) { Severity::Error } else { Severity::Warning })
            .missing_link(user.id, label, End::KubernetesAccount(end))
            .note(note);
        match (near, unused) {
            (Some(Near::OtherCluster(found)), _) => finding
                .related(
                    found.id,
                    found.name.span,
                    format!("only {} has it", cx.places.other_cluster(found.id)),
                )
                .help("add it to this cluster too"),
            (Some(Near::Elsewhere(found)), _) => match cx.graph.kubernetes_account(found.id) {
                Some(account) => point_at_namespace(cx, finding, &request, account),
                None => finding,
            },
            (Some(near), _) => finding
                .related(near.object().id, near.object().name.span, "a similar name")
                .suggest(name.text(), Some(near.object().name.text())),
            (None, Some(account)) => finding
                .label("this is the Google account's name")
                .related(account.resource, account.name.span, "this ServiceAccount acts as it")
                .suggest(name.text(), Some(account.name.text())),
            (None, None) => finding,
        };
    }
}

/// The ServiceAccount that acts as the Google account whose name was given in its place.
fn named_by_google_account<'c>(
    cx: &'c Manifests<'_>,
    request: &Request<'_>,
) -> Option<&'c KubernetesAccount> {
    const KIND: &str = "IAMServiceAccount";
    let from = Some(request.user.id).filter(|_| request.asker != Asker::Values)?;
    let google = cx.find(from, Address { group: cx.kinds.group(KIND), kind: KIND, ..request.address() })?;
    let account = cx.graph.asking_for(&cx.graph.google_account(google.id)?.email, from).next();
    account.filter(|it| it.namespace.equals(request.namespace).is_possible())
}

/// `account` lies in another namespace than `request` has. If the input shows which is wrong, the finding goes there.
fn point_at_namespace<'f>(
    cx: &Manifests<'_>,
    finding: &'f mut Draft,
    request: &Request<'_>,
    account: &KubernetesAccount,
) -> &'f mut Draft {
    let (sought, own) = (request.namespace, &account.namespace);
    let asked_for = format!("it is asked for in `{sought}`");
    if let Some(line) = cx.line_that_misplaces(account, sought.text()) {
        return finding
            .blame(line, asked_for)
            .label(format!("puts the account in `{own}`"))
            .related(account.resource, account.name.span, "the ServiceAccount")
            .suggest(own.text(), Some(sought.text()));
    }
    finding.related(account.resource, own.span, format!("it is in {own}"));
    match cx.line_that_misleads(request.user, sought, own.text()) {
        Some(line) => finding.blame(line, asked_for).suggest(sought.text(), Some(own.text())),
        None if request.asker == Asker::AddOn => finding.help("name the ServiceAccount's namespace"),
        None => finding.help("pods can use only a ServiceAccount of their own namespace"),
    }
}
