//! The parts of an identity, each of which can be written in YAML or in Terraform.

#[derive(Clone, Debug)]
pub enum Part {
    /// Its id.
    Account(&'static str),
    /// The ServiceAccount `shop/checkout`, and its annotation.
    Pods(Option<String>),
    /// The same ServiceAccount, with the key of its annotation misspelt.
    StrayPods(String),
    /// The Pod `shop/checkout`, and the ServiceAccount that it names.
    Workload(&'static str),
    /// A target, a role and a member.
    Grant(Target, String, String),
    /// The same, from a resource that owns the whole policy.
    Policy(Target, String, String),
    /// Its id.
    CustomRole(&'static str),
    /// The id of its account.
    Key(&'static str),
    /// The project that a GKE cluster is in.
    Cluster(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Account(&'static str),
    Project,
    Topic,
    Bucket,
    CryptoKey,
    Secret,
}

const IAM: &str = "iam.cnrm.cloud.google.com/v1beta1";

pub fn email(id: &str, project: &str) -> String {
    format!("{id}@{project}.iam.gserviceaccount.com")
}

impl Target {
    /// Its kind, its name for `external`, the middle of Terraform's type, and Terraform's arguments.
    fn spellings(self, project: &str) -> (&'static str, String, &'static str, String) {
        match self {
            Self::Account(id) => {
                let name = format!("projects/{project}/serviceAccounts/{}", email(id, project));
                (
                    "IAMServiceAccount",
                    name.clone(),
                    "service_account",
                    format!("service_account_id = \"{name}\""),
                )
            }
            Self::Project => {
                ("Project", format!("projects/{project}"), "project", format!("project = \"{project}\""))
            }
            Self::Topic => {
                let arguments = format!("project = \"{project}\"\ntopic = \"orders\"");
                ("PubSubTopic", format!("projects/{project}/topics/orders"), "pubsub_topic", arguments)
            }
            Self::Bucket => (
                "StorageBucket",
                format!("{project}-data"),
                "storage_bucket",
                format!("bucket = \"b/{project}-data\""),
            ),
            Self::CryptoKey => {
                let name = format!("projects/{project}/locations/eu/keyRings/ring/cryptoKeys/sign");
                (
                    "KMSCryptoKey",
                    name,
                    "kms_crypto_key",
                    format!("crypto_key_id = \"{project}/eu/ring/sign\""),
                )
            }
            Self::Secret => {
                let name = format!("projects/{project}/secrets/db");
                (
                    "SecretManagerSecret",
                    name.clone(),
                    "secret_manager_secret",
                    format!("secret_id = \"{name}\""),
                )
            }
        }
    }
}

impl Part {
    /// `number` tells it from the other parts.
    pub fn yaml(&self, project: &str, number: usize) -> String {
        let object = |api: &str, kind: &str, name: &str, annotations: &str, rest: &str| {
            format!(
                "---\napiVersion: {api}\nkind: {kind}\nmetadata:\n  name: {name}\n  namespace: shop\n  annotations: {{{annotations}}}\n{rest}\n"
            )
        };
        let (name, in_project) =
            (format!("part-{number}"), format!("cnrm.cloud.google.com/project-id: {project}"));
        let target = |target: &Target| {
            let (kind, external, ..) = target.spellings(project);
            format!("spec:\n  resourceRef: {{kind: {kind}, external: {external}}}")
        };
        match self {
            Self::Account(id) => object(IAM, "IAMServiceAccount", id, &in_project, ""),
            Self::Pods(asks) => {
                let annotation = asks.as_ref().map(|it| format!("iam.gke.io/gcp-service-account: \"{it}\""));
                object("v1", "ServiceAccount", "checkout", &annotation.unwrap_or_default(), "")
            }
            Self::StrayPods(asks) => object(
                "v1",
                "ServiceAccount",
                "checkout",
                &format!("iam.gke.io/gcp-serviceaccount: {asks}"),
                "",
            ),
            Self::Workload(account) => object(
                "v1",
                "Pod",
                "checkout",
                "",
                &format!("spec: {{serviceAccountName: {account}, containers: [{{name: a}}]}}"),
            ),
            Self::Grant(on, role, member) => object(
                IAM,
                "IAMPolicyMember",
                &name,
                "",
                &format!("{}\n  role: {role}\n  member: \"{member}\"", target(on)),
            ),
            Self::Policy(on, role, member) => {
                let spec = format!("{}\n  bindings: [{{role: {role}, members: [\"{member}\"]}}]", target(on));
                object(IAM, "IAMPolicy", &name, "", &spec)
            }
            Self::CustomRole(id) => {
                let spec =
                    format!("spec: {{resourceID: {id}, title: Mine, permissions: [storage.objects.get]}}");
                object(IAM, "IAMCustomRole", &name, &in_project, &spec)
            }
            Self::Key(id) => {
                let types = "publicKeyType: TYPE_X509_PEM_FILE, privateKeyType: TYPE_GOOGLE_CREDENTIALS_FILE";
                let spec =
                    format!("spec: {{{types}, serviceAccountRef: {{external: {}}}}}", email(id, project));
                object(IAM, "IAMServiceAccountKey", &name, &in_project, &spec)
            }
            Self::Cluster(host) => {
                let spec = format!(
                    "spec: {{location: europe-west1, workloadIdentityConfig: {{workloadPool: {host}.svc.id.goog}}}}"
                );
                let in_host = format!("cnrm.cloud.google.com/project-id: {host}");
                object("container.cnrm.cloud.google.com/v1beta1", "ContainerCluster", &name, &in_host, &spec)
            }
        }
    }

    pub fn terraform(&self, project: &str, number: usize) -> String {
        let resource =
            |kind: &str, body: &str| format!("resource \"{kind}\" \"part_{number}\" {{\n{body}\n}}\n");
        let metadata = |annotations: &str| {
            format!(
                "metadata {{\nname = \"checkout\"\nnamespace = \"shop\"\nannotations = {{{annotations}}}\n}}"
            )
        };
        match self {
            Self::Account(id) => {
                resource("google_service_account", &format!("project = \"{project}\"\naccount_id = \"{id}\""))
            }
            Self::Pods(asks) => {
                let annotation =
                    asks.as_ref().map(|it| format!("\"iam.gke.io/gcp-service-account\" = \"{it}\""));
                resource("kubernetes_service_account", &metadata(&annotation.unwrap_or_default()))
            }
            Self::StrayPods(asks) => resource(
                "kubernetes_service_account",
                &metadata(&format!("\"iam.gke.io/gcp-serviceaccount\" = \"{asks}\"")),
            ),
            Self::Workload(account) => resource(
                "kubernetes_pod",
                &format!("{}\nspec {{\nservice_account_name = \"{account}\"\n}}", metadata("")),
            ),
            Self::Grant(on, role, member) => {
                let (_, _, kind, arguments) = on.spellings(project);
                resource(
                    &format!("google_{kind}_iam_member"),
                    &format!("{arguments}\nrole = \"{role}\"\nmember = \"{member}\""),
                )
            }
            Self::Policy(on, role, member) => {
                let (_, _, kind, arguments) = on.spellings(project);
                let data =
                    format!("jsonencode({{bindings = [{{role = \"{role}\", members = [\"{member}\"]}}]}})");
                resource(&format!("google_{kind}_iam_policy"), &format!("{arguments}\npolicy_data = {data}"))
            }
            Self::CustomRole(id) => resource(
                "google_project_iam_custom_role",
                &format!(
                    "project = \"{project}\"\nrole_id = \"{id}\"\ntitle = \"Mine\"\npermissions = [\"storage.objects.get\"]"
                ),
            ),
            Self::Key(id) => resource(
                "google_service_account_key",
                &format!("service_account_id = \"{}\"", email(id, project)),
            ),
            Self::Cluster(host) => resource(
                "google_container_cluster",
                &format!(
                    "name = \"main\"\nproject = \"{host}\"\nworkload_identity_config {{\nworkload_pool = \"{host}.svc.id.goog\"\n}}"
                ),
            ),
        }
    }
}

/// Each identity and IAM fault that both languages can express, with the rule that reports it. The first has none.
pub fn faults(project: &str) -> Vec<(&'static str, Vec<Part>)> {
    use Part::{Account, Cluster, CustomRole, Key, Pods, StrayPods, Workload};
    const USER: &str = "roles/iam.workloadIdentityUser";
    const TEAM: &str = "group:team@example.com";
    let (account, own) = (Target::Account("checkout"), email("checkout", project));
    let pods = |pool: &str, name: &str| format!("serviceAccount:{pool}.svc.id.goog[{name}]");
    let grant = |on, role: &str, member: &str| Part::Grant(on, role.into(), member.into());
    let policy = |on, role: &str, member: &str| Part::Policy(on, role.into(), member.into());
    let member = pods(project, "shop/checkout");
    let chain = |binding: Part| vec![Account("checkout"), Pods(Some(own.clone())), binding];
    let healthy = || chain(grant(account, USER, &member));
    let federated = format!(
        "principal://iam.googleapis.com/projects/123456789012/locations/global/workloadIdentityPools/{project}.svc.id.goog/subject/ns/store/sa/checkout"
    );
    let mut all = vec![
        ("", [healthy(), vec![Workload("checkout")]].concat()),
        ("workload-identity-mismatch", chain(grant(account, USER, &pods(project, "store/checkout")))),
        ("workload-identity-mismatch", chain(grant(account, USER, &federated))),
        ("workload-identity-mismatch", chain(grant(account, USER, &pods(project, "shop/chekout")))),
        ("workload-identity-mismatch", chain(grant(account, USER, &pods(project, "checkout/shop")))),
        ("workload-identity-mismatch", chain(grant(account, USER, &format!("serviceAccount:{own}")))),
        ("workload-identity-mismatch", chain(grant(account, "roles/iam.serviceAccountUser", &member))),
        ("workload-identity-mismatch", chain(grant(Target::Account("payments"), USER, &member))),
        ("invalid-iam-target workload-identity-mismatch", chain(grant(Target::Topic, USER, &member))),
        ("workload-identity-unbound", chain(policy(account, "roles/iam.serviceAccountUser", TEAM))),
        ("workload-identity-unbound", vec![Account("checkout"), Pods(Some(email("chekout", project)))]),
        ("missing-account-annotation", vec![Account("checkout"), Pods(None), grant(account, USER, &member)]),
        (
            "misplaced-account-annotation",
            vec![Account("checkout"), StrayPods(own.clone()), grant(account, USER, &member)],
        ),
        ("invalid-account-annotation", vec![Pods(Some(format!("serviceAccount:{own}")))]),
        ("missing-kubernetes-account", [healthy(), vec![Workload("chekout")]].concat()),
        ("workload-without-account", [healthy(), vec![Workload("default")]].concat()),
        ("workload-pool-mismatch", [healthy(), vec![Cluster("fleet-host")]].concat()),
        ("key-beside-workload-identity", [healthy(), vec![Key("checkout")]].concat()),
        ("invalid-member", vec![grant(Target::Project, "roles/viewer", &own)]),
        ("wrong-principal-type", vec![grant(Target::Project, "roles/viewer", &format!("user:{own}"))]),
        (
            "misspelt-account",
            vec![
                Account("checkout"),
                grant(
                    Target::Topic,
                    "roles/viewer",
                    &format!("serviceAccount:{}", email("chekout", project)),
                ),
            ],
        ),
        ("unknown-role", vec![grant(Target::Bucket, "roles/storage.objectReader", TEAM)]),
        (
            "custom-role-mismatch",
            vec![
                CustomRole("bucketReader"),
                grant(Target::Project, &format!("projects/{project}/roles/bucketRaeder"), TEAM),
            ],
        ),
        ("custom-role-mismatch", vec![grant(Target::Topic, "projects/somewhere-else/roles/reader", TEAM)]),
        ("invalid-iam-target", vec![grant(account, "roles/storage.objectViewer", TEAM)]),
        ("authoritative-policy", vec![policy(Target::Project, "roles/viewer", TEAM)]),
        ("basic-role", vec![grant(Target::Project, "roles/editor", TEAM)]),
        ("public-member", vec![grant(Target::Project, "roles/viewer", "allUsers")]),
    ];
    for on in [account, Target::Topic, Target::Bucket, Target::CryptoKey, Target::Secret] {
        all.push((
            "competing-policies",
            vec![policy(on, "roles/viewer", TEAM), grant(on, "roles/browser", TEAM)],
        ));
        all.push(("duplicate-grant", vec![grant(on, "roles/viewer", TEAM), grant(on, "roles/viewer", TEAM)]));
    }
    all
}
