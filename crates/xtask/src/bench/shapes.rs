//! Awkward inputs, on which a careless look-up would take quadratic time.

use std::path::Path;

use anyhow::Result;

use super::reference::write;

pub struct Shape {
    /// At the larger size.
    pub title: &'static str,
    pub name: &'static str,
    /// It is measured at `size`, and at [`FACTOR`] times that.
    pub size: usize,
    pub commands: &'static [&'static str],
    files: fn(usize) -> Vec<(String, String)>,
}

pub const FACTOR: usize = 10;

const CHECK: &[&str] = &["check"];
const WHO_CAN: &[&str] = &["who-can secretmanager.versions.access --on projects/acme-apps/secrets/db"];
const ORDER: &[&str] = &[
    "render --orderer argocd",
    "render --orderer kpt",
    "render --orderer kubectl",
    "graph --order --orderer argocd",
];

pub const SHAPES: [Shape; 12] = [
    Shape {
        title: "2,500 environments with the same names",
        name: "environments",
        size: 250,
        commands: &["check", "graph"],
        files: environments,
    },
    Shape {
        title: "40,000 objects, each faulty",
        name: "faulty",
        size: 4000,
        commands: CHECK,
        files: |size| one_file(size, faulty),
    },
    Shape {
        title: "The same as one line of JSON",
        name: "minified",
        size: 4000,
        commands: CHECK,
        files: minified,
    },
    Shape {
        title: "20,000 references, each a near miss",
        name: "near",
        size: 2000,
        commands: CHECK,
        files: |size| one_file(size, near_miss),
    },
    Shape {
        title: "One account with 10,000 grants",
        name: "grants",
        size: 1000,
        commands: CHECK,
        files: grants,
    },
    Shape {
        title: "500 overlays on a base of 60 objects",
        name: "overlays",
        size: 50,
        commands: CHECK,
        files: overlays,
    },
    Shape {
        title: "A chain of 40,000 references",
        name: "chain",
        size: 4000,
        commands: CHECK,
        files: |size| one_file(size, link),
    },
    Shape {
        title: "40,000 suppressions in one file",
        name: "suppressed",
        size: 4000,
        commands: CHECK,
        files: |size| one_file(size, suppressed),
    },
    Shape {
        title: "10,000 namespaces, each with a network policy and an unbound account",
        name: "namespaces",
        size: 1000,
        commands: CHECK,
        files: |size| one_file(size, namespace),
    },
    Shape {
        title: "10,000 objects to order, with 2,500 APIs and agents",
        name: "services",
        size: 250,
        commands: ORDER,
        files: |size| one_file(size, service),
    },
    Shape {
        title: "A chain of 20,000 Token Creators",
        name: "impersonation",
        size: 2000,
        commands: WHO_CAN,
        files: |size| one_file(size, impersonator),
    },
    Shape {
        title: "20,000 accounts with a grant, under one project-wide Token Creator",
        name: "project-wide",
        size: 2000,
        commands: WHO_CAN,
        files: |size| one_file(size, reader),
    },
];

pub fn prepare(folder: &Path) -> Result<()> {
    for shape in &SHAPES {
        for size in [shape.size, shape.size * FACTOR] {
            let top = folder.join(format!("{}-{size}", shape.name));
            (shape.files)(size).iter().try_for_each(|(path, text)| write(&top.join(path), text))?;
        }
    }
    Ok(())
}

fn one_file(size: usize, document: impl Fn(usize) -> String) -> Vec<(String, String)> {
    vec![("all.yaml".into(), (0..size).map(document).collect())]
}

fn object(group: &str, kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: {group}.cnrm.cloud.google.com/v1beta1\nkind: {kind}\nmetadata:\n  name: {name}\n  namespace: acme-apps\n  \
         annotations:\n    cnrm.cloud.google.com/project-id: acme-apps\nspec: {spec}\n"
    )
}

fn account(name: &str) -> String {
    object("iam", "IAMServiceAccount", name, "{}")
}

fn pods(name: &str, account: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n  namespace: acme-apps\n  \
         annotations:\n    iam.gke.io/gcp-service-account: {account}@acme-apps.iam.gserviceaccount.com\n"
    )
}

fn binding(name: &str, account: &str) -> String {
    let spec = format!(
        "\n  member: serviceAccount:acme-apps.svc.id.goog[acme-apps/{name}]\n  role: roles/iam.workloadIdentityUser\n  \
         resourceRef: {{kind: IAMServiceAccount, name: {account}}}"
    );
    object("iam", "IAMPolicyMember", name, &spec)
}

/// A pod, its account and its policy, in a namespace of their own.
fn namespace(number: usize) -> String {
    let own = format!("{{name: app, namespace: team-{number}}}");
    pods("app", &format!("team-{number}"))
        .replace("namespace: acme-apps", &format!("namespace: team-{number}"))
        + &format!(
            "---\napiVersion: v1\nkind: Pod\nmetadata: {own}\nspec: {{serviceAccountName: app, containers: [{{name: app}}]}}\n\
             ---\napiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {own}\nspec: {{podSelector: {{}}, egress: [{{}}]}}\n"
        )
}

/// An account, and a role that it has on `target`.
fn holder(number: usize, role: &str, target: &str) -> String {
    let name = format!("account-{number}");
    let spec = format!(
        "\n  member: serviceAccount:{name}@acme-apps.iam.gserviceaccount.com\n  role: roles/{role}\n  resourceRef: {target}"
    );
    account(&name) + &object("iam", "IAMPolicyMember", &name, &spec)
}

const SECRET: &str = "{kind: SecretManagerSecret, external: projects/acme-apps/secrets/db}";

/// The first reads the secret, and each other one can act as the one before it.
fn impersonator(number: usize) -> String {
    let Some(before) = number.checked_sub(1) else {
        return holder(0, "secretmanager.secretAccessor", SECRET);
    };
    holder(
        number,
        "iam.serviceAccountTokenCreator",
        &format!("{{kind: IAMServiceAccount, name: account-{before}}}"),
    )
}

/// The first can act as every other one, and those read the secret.
fn reader(number: usize) -> String {
    match number {
        0 => holder(0, "iam.serviceAccountTokenCreator", "{kind: Project, external: projects/acme-apps}"),
        _ => holder(number, "secretmanager.secretAccessor", SECRET),
    }
}

/// Letters, since names that differ in a number are never taken for slips.
fn word(number: usize) -> String {
    format!("{:06}", number * 7919 % 1_000_000)
        .bytes()
        .flat_map(|digit| [digit + 49, digit + 59])
        .map(char::from)
        .collect()
}

fn faulty(number: usize) -> String {
    object("iam", "IAMServiceAccount", &format!("account-{number}"), "{displayNmae: a}")
}

fn suppressed(number: usize) -> String {
    faulty(number).replace("spec:", "# iamgate: ignore[unknown-field] on purpose\nspec:")
}

fn minified(size: usize) -> Vec<(String, String)> {
    let item = |number| {
        let metadata = serde_json::json!({"name": format!("account-{number}")});
        let spec = serde_json::json!({"displayNmae": "é"});
        serde_json::json!({"apiVersion": "iam.cnrm.cloud.google.com/v1beta1", "kind": "IAMServiceAccount", "metadata": metadata, "spec": spec})
    };
    let list =
        serde_json::json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter((0..size).map(item))});
    vec![("all.json".into(), list.to_string())]
}

fn near_miss(number: usize) -> String {
    let name = word(number);
    account(&name) + &binding(&name, &format!("{name}z"))
}

fn grants(size: usize) -> Vec<(String, String)> {
    let user =
        |number| pods(&format!("app-{number}"), "shared") + &binding(&format!("app-{number}"), "shared");
    [one_file(size, user), vec![("account.yaml".into(), account("shared"))]].concat()
}

fn overlays(size: usize) -> Vec<(String, String)> {
    let app = |name: String| account(&name) + &pods(&name, &name) + &binding(&name, &name);
    let base = (0..20).map(|number| app(format!("service-{number}"))).collect();
    let overlay = |number| {
        (
            format!("tenant-{number}/kustomization.yaml"),
            format!("resources: [../base]\nnamespace: tenant-{number}\n"),
        )
    };
    let files = [
        ("base/all.yaml".into(), base),
        ("base/kustomization.yaml".into(), "resources: [all.yaml]\n".into()),
    ];
    files.into_iter().chain((0..size).map(overlay)).collect()
}

/// Each subscription may need every API of its project, and every grant to one of Google's agents there.
fn service(number: usize) -> String {
    let topic = format!("events-{number}");
    let grant = format!(
        "\n  member: serviceAccount:service-{number:012}@gcp-sa-pubsub.iam.gserviceaccount.com\n  \
         role: roles/pubsub.subscriber\n  resourceRef: {{kind: Project, external: projects/acme-apps}}"
    );
    object("serviceusage", "Service", &format!("api-{number}.googleapis.com"), "{}")
        + &object("iam", "IAMPolicyMember", &format!("agent-{number}"), &grant)
        + &object("pubsub", "PubSubTopic", &topic, "{}")
        + &object("pubsub", "PubSubSubscription", &topic, &format!("{{topicRef: {{name: {topic}}}}}"))
}

fn link(number: usize) -> String {
    let parent = if number == 0 {
        "organizationRef: {external: '1'}".into()
    } else {
        format!("folderRef: {{name: folder-{}}}", number - 1)
    };
    object(
        "resourcemanager",
        "Folder",
        &format!("folder-{number}"),
        &format!("{{displayName: folder, {parent}}}"),
    )
}

/// Overlays that each have a Workload Identity chain and a bucket, in a project of their own.
fn environments(size: usize) -> Vec<(String, String)> {
    let files = |at: usize| {
        let (project, iam) = (format!("team-{at}-prod"), "iam.cnrm.cloud.google.com/v1beta1");
        let object = |api: &str, kind: &str, annotation: &str, spec: &str| {
            format!(
                "---\napiVersion: {api}\nkind: {kind}\nmetadata: {{name: runner, namespace: shop, annotations: {{{annotation}}}}}\n{spec}\n"
            )
        };
        let in_project = format!("cnrm.cloud.google.com/project-id: {project}");
        let binding = format!(
            "spec:\n  role: roles/iam.workloadIdentityUser\n  member: serviceAccount:{project}.svc.id.goog[shop/runner]\n  resourceRef: {{kind: IAMServiceAccount, name: runner}}"
        );
        let objects = [
            object(
                "v1",
                "ServiceAccount",
                &format!("iam.gke.io/gcp-service-account: runner@{project}.iam.gserviceaccount.com"),
                "",
            ),
            object(iam, "IAMServiceAccount", &in_project, ""),
            object(iam, "IAMPolicyMember", "", &binding),
            object(
                "storage.cnrm.cloud.google.com/v1beta1",
                "StorageBucket",
                &in_project,
                &format!("spec: {{resourceID: {project}}}"),
            ),
        ];
        [
            (format!("env-{at}/all.yaml"), objects.concat()),
            (format!("env-{at}/kustomization.yaml"), "resources: [all.yaml]\n".into()),
        ]
    };
    (0..size).flat_map(files).collect()
}
