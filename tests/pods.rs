//! The gates between a pod and its token, the add-ons, and `why`. Each table has faulty and quiet rows.

use iamgate_core::{Settings, Severity, Source, check};

use crate::support::{Folder, repository};

const EMAIL: &str = "app@acme-prod.iam.gserviceaccount.com";
const MAIN: &str = "containers: [{name: main, image: app}]";
const QUIET: &str = "";

/// `kind` is `apiVersion Kind`, and `name` is `namespace/name` or a name.
fn object(kind: &str, name: &str, rest: &str) -> String {
    let ((version, kind), (namespace, name)) =
        (kind.split_once(' ').unwrap(), name.split_once('/').unwrap_or(("", name)));
    let namespace = if namespace.is_empty() { String::new() } else { format!("  namespace: {namespace}\n") };
    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata:\n  name: {name}\n{namespace}{rest}\n")
}

fn account(name: &str, is_annotated: bool) -> String {
    let annotation = format!("  annotations: {{iam.gke.io/gcp-service-account: {EMAIL}}}");
    object("v1 ServiceAccount", name, if is_annotated { &annotation } else { "" })
}

fn pod(spec: &str) -> String {
    account("shop/app", true)
        + &object(
            "v1 Pod",
            "shop/web",
            &format!("  labels: {{app: web}}\nspec: {{serviceAccountName: app, {spec}}}"),
        )
}

/// From arguments that `;` separates, with `'` for quotes.
fn resource(ty: &str, name: &str, arguments: &str) -> String {
    format!("resource \"{ty}\" \"{name}\" {{\n{}\n}}\n", arguments.replace('\'', "\"").replace("; ", "\n"))
}

/// The Google account of `shop/app`, and its binding.
fn bound() -> String {
    let grant = "service_account_id = google_service_account.app.name; role = 'roles/iam.workloadIdentityUser'; \
                 member = 'serviceAccount:acme-prod.svc.id.goog[shop/app]'";
    resource("google_service_account", "app", "project = 'acme-prod'; account_id = 'app'")
        + &resource("google_service_account_iam_member", "pods", grant)
}

fn cluster(arguments: &str) -> String {
    resource(
        "google_container_cluster",
        "main",
        &format!("project = 'acme-prod'; name = 'main'; {arguments}"),
    )
}

const POOL: &str = "workload_identity_config { workload_pool = 'acme-prod.svc.id.goog' }";

/// Each row has the one error or warning that is expected, manifests, and Terraform.
#[track_caller]
fn judge(rows: &[(&str, String, String)]) {
    let wrong = rows.iter().enumerate().filter_map(|(at, (expected, yaml, terraform))| {
        let sources = vec![
            Source::found("", "apps/all.yaml", yaml.clone()),
            Source::found("", "infra/main.tf", terraform.clone()),
        ];
        let findings = check(sources, &Settings::default()).findings.into_iter();
        let findings =
            findings.filter(|it| it.severity > Severity::Note && it.family == iamgate_core::Family::Identity);
        let found = findings
            .map(|it| format!("{}{}", it.rule, if it.severity == Severity::Error { "!" } else { "" }));
        let found = Vec::from_iter(found).join(" ");
        (found != *expected).then(|| format!("row {at}: `{found}`, and not `{expected}`"))
    });
    assert_eq!(Vec::from_iter(wrong), Vec::<String>::new());
}

#[test]
fn a_cluster_needs_a_workload_pool() {
    const RULE: &str = "cluster-without-workload-pool";
    let row = |expected, terraform: String| (expected, pod(MAIN), bound() + &terraform);
    let module = |arguments| {
        format!(
            "module \"gke\" {{\nsource = \"terraform-google-modules/kubernetes-engine/google\"\nproject_id = \"acme-prod\"\nname = \"main\"\n{arguments}\n}}\n"
        )
    };
    let manifest = |expected, spec: &str| {
        let rest = format!(
            "  annotations: {{cnrm.cloud.google.com/project-id: acme-prod}}\nspec: {{location: europe-west4, {spec}}}"
        );
        (
            expected,
            object("container.cnrm.cloud.google.com/v1beta1 ContainerCluster", "infra/main", &rest),
            bound(),
        )
    };
    judge(&[
        row(RULE, cluster("")),
        row("cluster-without-workload-pool!", module("identity_namespace = \"null\"")),
        manifest(RULE, ""),
        manifest(QUIET, "workloadIdentityConfig: {workloadPool: acme-prod.svc.id.goog}"),
        row(QUIET, String::new()),
        row(QUIET, module("")),
        row(QUIET, cluster(POOL)),
        row(QUIET, cluster("enable_autopilot = true")),
        row(QUIET, cluster("enable_autopilot = var.autopilot") + "variable \"autopilot\" {}\n"),
        row(QUIET, cluster("").replace("acme-prod", "acme-lab")),
        row(QUIET, cluster("") + &cluster(POOL).replace("main", "second")),
    ]);
}

#[test]
fn a_pod_needs_a_node_with_the_metadata_server() {
    const RULE: &str = "node-without-metadata-server";
    let pool = |name, mode: &str, more| {
        let mode = if mode.is_empty() {
            String::new()
        } else {
            format!("workload_metadata_config {{ mode = '{mode}_METADATA' }}")
        };
        let arguments = format!(
            "name = '{name}'; cluster = google_container_cluster.main.name; node_config {{; {mode}; {more}; }}"
        );
        resource("google_container_node_pool", name, &arguments)
    };
    let row = |expected, spec: &str, more, pools: String| {
        let cluster = cluster(&format!("{POOL}; remove_default_node_pool = true; {more}"));
        (expected, pod(&format!("{MAIN}, {spec}")), bound() + &cluster + &pools)
    };
    let both = |more| pool("old", "GCE", "labels = { tier = 'batch' }") + &pool("new", "GKE", more);
    let taint = "taint {; key = 'gpu'; value = 'yes'; effect = 'NO_SCHEDULE'; }";
    let affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: \
                    [{matchExpressions: [{key: cloud.google.com/gke-nodepool, operator: NotIn, values: [new]}]}]}}}";
    judge(&[
        row(RULE, "", "", pool("old", "GCE", "")),
        row(RULE, "nodeSelector: {cloud.google.com/gke-nodepool: old}", "", both("")),
        row(RULE, "nodeSelector: {tier: batch}", "", both("")),
        row(RULE, affinity, "", both("")),
        row(RULE, "", "", both(taint)),
        row(QUIET, "tolerations: [{key: gpu, operator: Exists}]", "", both(taint)),
        row(QUIET, "", "", both("")),
        row(QUIET, "nodeSelector: {tier: '${TIER}'}", "", both("labels = { tier = 'web' }")),
        row(QUIET, "", "", pool("old", "", "")),
        row(QUIET, "", "cluster_autoscaling { enabled = true }", pool("old", "GCE", "")),
    ]);
}

#[test]
fn the_host_network_and_the_credentials_variable_take_the_identitys_place() {
    const VARIABLE: &str = "credentials-variable-overrides";
    let row = |expected, yaml| (expected, yaml, bound());
    let with_key = |value: &str, volume: &str| {
        pod(&format!(
            "containers: [{{name: main, env: [{{name: GOOGLE_APPLICATION_CREDENTIALS, value: '{value}'}}], \
             volumeMounts: [{{name: login, mountPath: /login}}]}}], volumes: [{{name: login, {volume}}}]"
        ))
    };
    let (from_secret, secret) =
        ("secret: {secretName: login}", |data| object("v1 Secret", "shop/login", data));
    let fuse = "volumes: [{name: a, csi: {driver: gcsfuse.csi.storage.gke.io, volumeAttributes: {hostNetworkPodKSA: 'true'}}}]";
    judge(&[
        row("pod-on-host-network", pod(&format!("{MAIN}, hostNetwork: true"))),
        row(QUIET, pod(&format!("{MAIN}, hostNetwork: '${{HOST}}'"))),
        row(QUIET, pod(&format!("{MAIN}, hostNetwork: true, {fuse}"))),
        row(QUIET, object("v1 Pod", "shop/agent", &format!("spec: {{hostNetwork: true, {MAIN}}}"))),
        row(VARIABLE, with_key("/login/key.json", from_secret)),
        row(VARIABLE, with_key("/login/key.json", from_secret) + &secret("data: {}")),
        row(QUIET, with_key("", from_secret)),
        row(
            QUIET,
            with_key("/login/key.json", from_secret)
                .replace("containers: [", "containers: [{image: cloud-sql-proxy}, "),
        ),
        row(QUIET, with_key("/login/key.json", "configMap: {name: federation}")),
        row(
            QUIET,
            with_key("/login/key.json", from_secret)
                + &secret("stringData: {key.json: 'type external_account'}"),
        ),
        (
            QUIET,
            with_key("/login/key.json", from_secret).replace("iam.gke.io/gcp-service-account", "owner"),
            String::new(),
        ),
    ]);
}

#[test]
fn egress_must_reach_the_endpoint_of_the_dataplane() {
    const RULE: &str = "metadata-server-blocked";
    let policy = |name: &str, spec: &str| {
        object("networking.k8s.io/v1 NetworkPolicy", name, &format!("spec: {{{spec}}}"))
    };
    let only = |rules: &str| {
        policy("shop/egress", &format!("podSelector: {{}}, policyTypes: [Egress], egress: [{rules}]"))
    };
    let row = |expected, policies: String, terraform: String| {
        (expected, pod(MAIN) + &policies, bound() + &terraform)
    };
    let (v2, calico) = (
        cluster("enable_autopilot = true"),
        cluster(&format!("{POOL}; network_policy {{ enabled = true }}")),
    );
    let to_v2 = || only("{to: [{ipBlock: {cidr: 169.254.169.254/32}}], ports: [{port: 80}]}");
    let in_terraform = |cidr| {
        let arguments = format!(
            "metadata {{; name = 'egress'; namespace = 'shop'; }}; spec {{; pod_selector {{}}; policy_types = ['Egress']; \
             egress {{; to {{; ip_block {{ cidr = '{cidr}' }}; }}; }}; }}"
        );
        resource("kubernetes_network_policy_v1", "egress", &arguments)
    };
    let none = String::new;
    judge(&[
        row(RULE, only(""), none()),
        row(RULE, only("{to: [{namespaceSelector: {}}]}"), none()),
        row(RULE, only("{ports: [{port: 80, protocol: UDP}, {port: 81, endPort: 987}]}"), none()),
        row(
            RULE,
            policy("shop/egress", "podSelector: {matchLabels: {app: web}}, egress: [{ports: [{port: 443}]}]"),
            none(),
        ),
        row(RULE, to_v2(), calico.clone()),
        row(RULE, none(), in_terraform("10.0.0.0/8")),
        row(QUIET, none(), in_terraform("0.0.0.0/0")),
        row(QUIET, to_v2(), v2),
        row(QUIET, to_v2(), none()),
        row(QUIET, only("{ports: [{port: 900, endPort: 999}]}"), calico),
        row(QUIET, only("{to: [{ipBlock: {cidr: '${RANGE}'}}]}"), none()),
        row(QUIET, only(""), cluster(POOL)),
        row(QUIET, only("") + &policy("shop/all", "podSelector: {}, egress: [{}]"), none()),
        row(QUIET, only("") + &object("cilium.io/v2 CiliumNetworkPolicy", "shop/more", ""), none()),
        row(
            QUIET,
            policy("shop/egress", "podSelector: {matchLabels: {app: db}}, policyTypes: [Egress]"),
            none(),
        ),
        row(QUIET, policy("other/egress", "podSelector: {}, policyTypes: [Egress]"), none()),
        row(QUIET, policy("shop/ingress", "podSelector: {}"), none()),
    ]);
}

const NO_IDENTITY: &str = "add-on-without-identity";
const ELSEWHERE: &str = "login-in-other-namespace";

/// An add-on's controller in the namespace `system`, beside a workload that shows that Workload Identity is in use.
fn controller(image: &str, args: &str, is_annotated: bool) -> String {
    let spec = format!(
        "spec: {{serviceAccountName: controller, containers: [{{image: 'example.com/{image}:1', args: [{args}]}}]}}"
    );
    pod(MAIN) + &account("system/controller", is_annotated) + &object("v1 Pod", "system/controller", &spec)
}

/// An add-on's remote chart, deployed to the namespace `system`.
fn chart(name: &str, values: &str) -> String {
    let spec = format!(
        "spec:\n  destination: {{name: main, namespace: system}}\n  source: {{repoURL: 'https://charts.example.com', \
         chart: {name}, targetRevision: 1.0.0, helm: {{valuesObject: {{{values}}}}}}}"
    );
    pod(MAIN) + &object("argoproj.io/v1alpha1 Application", &format!("argocd/{name}"), &spec)
}

fn annotated_in_values() -> String {
    format!("serviceAccount: {{annotations: {{iam.gke.io/gcp-service-account: {EMAIL}}}}}")
}

fn judge_manifests<const N: usize>(rows: [(&str, String); N]) {
    let grant = "project = 'acme-prod'; role = 'roles/browser'; member = 'serviceAccount:acme-prod.svc.id.goog[far/away]'";
    judge(
        &rows.map(|(expected, yaml)| (expected, yaml, resource("google_project_iam_member", "other", grant))),
    );
}

#[test]
fn cert_manager() {
    const AMBIENT: &str = "ambient-credentials-forbidden";
    let issuer = |name: &str, more: &str| {
        let kind =
            if name.contains('/') { "cert-manager.io/v1 Issuer" } else { "cert-manager.io/v1 ClusterIssuer" };
        object(
            kind,
            name,
            &format!("spec: {{acme: {{solvers: [{{dns01: {{cloudDNS: {{project: acme-dns, {more}}}}}}}]}}}}"),
        )
    };
    let runs = |args, is_annotated| controller("cert-manager-controller", args, is_annotated);
    let keyed =
        issuer("public", "serviceAccountSecretRef: {name: dns}") + &object("v1 Secret", "system/dns", "");
    let remote = |more: &str| chart("cert-manager", &format!("{}, {more}", annotated_in_values()));
    judge_manifests([
        (AMBIENT, runs("", true) + &issuer("shop/public", "")),
        (AMBIENT, runs("--cluster-issuer-ambient-credentials=false", true) + &issuer("public", "")),
        (AMBIENT, remote("") + &issuer("shop/public", "")),
        (QUIET, remote("extraArgs: [--issuer-ambient-credentials=true]") + &issuer("shop/public", "")),
        (QUIET, runs("--config=/etc/config.yaml", true) + &issuer("shop/public", "")),
        (QUIET, issuer("shop/public", "")),
        (QUIET, runs("", true) + &issuer("public", "")),
        (NO_IDENTITY, runs("", false) + &issuer("public", "")),
        (NO_IDENTITY, chart("cert-manager", "") + &issuer("public", "")),
        (QUIET, chart("cert-manager", "serviceAccount: {create: false}") + &issuer("public", "")),
        (ELSEWHERE, runs("", false) + &keyed),
        (QUIET, runs("'--cluster-resource-namespace=$(POD_NAMESPACE)'", false) + &keyed),
        (QUIET, chart("cert-manager", "") + &keyed),
    ]);
}

fn store(name: &str, auth: &str) -> String {
    let kind = if name.contains('/') { "SecretStore" } else { "ClusterSecretStore" };
    object(
        &format!("external-secrets.io/v1 {kind}"),
        name,
        &format!("spec: {{provider: {{gcpsm: {{projectID: acme-prod, auth: {{{auth}}}}}}}}}"),
    )
}

fn external_secret(kind: &str) -> String {
    let spec = format!(
        "spec: {{secretStoreRef: {{kind: {kind}, name: google}}, data: [{{remoteRef: {{key: db}}}}]}}"
    );
    object("external-secrets.io/v1 ExternalSecret", "shop/db", &spec)
}

#[test]
fn external_secrets() {
    let runs = |is_annotated| controller("external-secrets", "", is_annotated);
    let as_reader = store("shop/google", "workloadIdentity: {serviceAccountRef: {name: reader}}");
    let keyed = |name, more| {
        store(name, &format!("secretRef: {{secretAccessKeySecretRef: {{name: login, {more}}}}}"))
    };
    let login = |annotations| object("v1 Secret", "system/login", annotations);
    judge_manifests([
        (NO_IDENTITY, runs(false) + &store("google", "") + &external_secret("ClusterSecretStore")),
        (NO_IDENTITY, runs(true) + &as_reader + &account("shop/reader", false)),
        (QUIET, runs(true) + &store("google", "")),
        (QUIET, pod(MAIN) + &store("google", "")),
        // The account is in use, so the Pod of its name was not meant to run as it.
        (
            QUIET,
            as_reader
                + &account("shop/reader", true)
                + &object("v1 Pod", "shop/reader", &format!("spec: {{{MAIN}}}")),
        ),
        ("login-in-other-namespace!", keyed("shop/google", "namespace: system")),
        (ELSEWHERE, keyed("shop/google", "") + &login("") + &external_secret("SecretStore")),
        (ELSEWHERE, keyed("google", "") + &login("") + &external_secret("ClusterSecretStore")),
        (QUIET, keyed("google", "namespace: system") + &login("") + &external_secret("ClusterSecretStore")),
        (QUIET, keyed("shop/google", "")),
        (
            QUIET,
            keyed("shop/google", "")
                + &login("  annotations: {reflector.v1.k8s.emberstack.com/reflection-allowed: 'true'}"),
        ),
    ]);
}

#[test]
fn external_dns_keda_and_crossplane() {
    let trigger = |spec: &str| {
        object("keda.sh/v1alpha1 TriggerAuthentication", "shop/google", &format!("spec: {{{spec}}}"))
    };
    let by_identity = trigger("podIdentity: {provider: gcp}");
    let by_key =
        trigger("secretTargetRef: [{parameter: GoogleApplicationCredentials, name: login, key: key.json}]");
    let keda_values = format!("podIdentity: {{gcp: {{enabled: true, gcpIAMServiceAccount: {EMAIL}}}}}");
    let crossplane = |runtime: &str| {
        pod(MAIN)
            + &object(
                "gcp.upbound.io/v1beta1 ProviderConfig",
                "default",
                "spec: {credentials: {source: InjectedIdentity}}",
            )
            + &object(
                "pkg.crossplane.io/v1 Provider",
                "storage",
                "spec: {package: 'example.com/provider-gcp-storage:v1'}",
            )
            + &object(
                "pkg.crossplane.io/v1beta1 DeploymentRuntimeConfig",
                "default",
                &format!("spec: {{{runtime}}}"),
            )
    };
    judge_manifests([
        (NO_IDENTITY, controller("external-dns", "--provider, google", false)),
        (NO_IDENTITY, chart("external-dns", "provider: {name: google}")),
        (QUIET, chart("external-dns", &format!("provider: google, {}", annotated_in_values()))),
        (QUIET, controller("external-dns", "--provider=google", true)),
        (QUIET, controller("external-dns", "--provider=cloudflare", false)),
        (NO_IDENTITY, controller("keda", "", false) + &by_identity),
        (QUIET, chart("keda", &keda_values) + &by_identity),
        (ELSEWHERE, by_key.clone() + &object("v1 Secret", "system/login", "")),
        (QUIET, by_key + &object("v1 Secret", "shop/login", "")),
        (NO_IDENTITY, crossplane("")),
        (QUIET, crossplane("serviceAccountTemplate: {metadata: {name: provider}}")),
    ]);
}

const PROXY: &str =
    "containers: [{image: 'example.com/cloud-sql-proxy:2', args: ['acme-prod:europe-west4:orders']}]";
const FUSE: &str = "containers: [], volumes: [{name: a, csi: {driver: gcsfuse.csi.storage.gke.io, volumeAttributes: {bucketName: acme-photos}}}]";
const MOUNT: &str = "containers: [], volumes: [{name: a, csi: {driver: secrets-store.csi.k8s.io, volumeAttributes: {secretProviderClass: db}}}]";

fn class() -> String {
    let spec = "spec: {provider: gcp, parameters: {secrets: '- resourceName: projects/acme-prod/secrets/db/versions/latest'}}";
    object("secrets-store.csi.x-k8s.io/v1 SecretProviderClass", "shop/db", spec)
}

#[test]
fn a_pod_that_calls_google_cannot_run_as_default() {
    let row = |expected, spec: &str, terraform: String| {
        (
            expected,
            pod(MAIN) + &class() + &object("v1 Pod", "shop/job", &format!("spec: {{{spec}}}")),
            terraform,
        )
    };
    let direct = "project = 'acme-prod'; role = 'roles/cloudsql.client'; member = 'serviceAccount:acme-prod.svc.id.goog[shop/default]'";
    judge(&[
        row(NO_IDENTITY, PROXY, bound()),
        row(NO_IDENTITY, &PROXY.replace("containers", "containers: [], initContainers"), bound()),
        row(NO_IDENTITY, FUSE, bound()),
        row(NO_IDENTITY, MOUNT, bound()),
        row(QUIET, MAIN, bound()),
        row(QUIET, &PROXY.replace("args: [", "args: [--credentials-file=/key.json, "), bound()),
        row(QUIET, &MOUNT.replace("driver:", "nodePublishSecretRef: {name: login}, driver:"), bound()),
        row(QUIET, PROXY, resource("google_project_iam_member", "direct", direct)),
        row(QUIET, PROXY, cluster("")),
        row(QUIET, PROXY, String::new()),
    ]);
}

#[test]
fn a_workload_needs_a_path_to_what_it_uses() {
    const RULE: &str = "missing-permission";
    let made = resource("google_storage_bucket", "photos", "project = 'acme-prod'; name = 'acme-photos'")
        + &resource("google_secret_manager_secret", "db", "project = 'acme-prod'; secret_id = 'db'")
        + &resource("google_sql_database_instance", "orders", "project = 'acme-prod'; name = 'orders'");
    let granted = |role: &str, member: &str| {
        bound()
            + &made
            + &resource(
                "google_project_iam_member",
                "uses",
                &format!("project = 'acme-prod'; role = '{role}'; member = '{member}'"),
            )
    };
    let own = format!("serviceAccount:{EMAIL}");
    let synced = store("shop/google", "workloadIdentity: {serviceAccountRef: {name: app}}")
        + &external_secret("SecretStore");
    for (yaml, role) in [
        (pod(FUSE), "roles/storage.objectViewer"),
        (pod(PROXY), "roles/cloudsql.client"),
        (pod(MOUNT) + &class(), "roles/secretmanager.secretAccessor"),
        (pod(MAIN) + &synced, "roles/secretmanager.secretAccessor"),
    ] {
        judge(&[
            (RULE, yaml.clone(), granted("roles/browser", &own)),
            (RULE, yaml.clone(), granted(role, "user:ada@acme.example")),
            (QUIET, yaml.clone(), granted(role, &own)),
            (QUIET, yaml.clone(), granted(role, "group:apps@acme.example")),
            (QUIET, yaml.clone(), granted("organizations/1/roles/elsewhere", &own)),
            (QUIET, yaml.clone(), bound()),
            (QUIET, yaml, made.clone()),
        ]);
    }
}

#[test]
fn why_leads_from_a_403_to_a_whole_chain() {
    let read =
        |name: &str| std::fs::read_to_string(repository().join("examples/pod-gates").join(name)).unwrap();
    let (terraform, yaml) = (read("main.tf"), read("thumbnails.yaml"));
    let files = Folder::with([("main.tf", &terraform), ("thumbnails.yaml", &yaml)]);
    let ran = files.run(&["why", "thumbnails"]);
    assert_eq!(ran.status, 1);
    insta::assert_snapshot!(ran.stdout);
    let runs_as = |files: &Folder| {
        let graph = files.run(&["graph", "--format", "json"]).json();
        graph["links"].as_array().unwrap().iter().find(|it| it["label"] == "runs as").unwrap()["state"]
            .clone()
    };
    assert_eq!(runs_as(&files), "broken");

    let grant = "bucket = 'acme-photos'; role = 'roles/storage.objectViewer'; member = google_service_account.thumbnails.member";
    files.write("main.tf", terraform + &resource("google_storage_bucket_iam_member", "reads", grant));
    files.write(
        "thumbnails.yaml",
        yaml + "    - {to: [{ipBlock: {cidr: 169.254.169.254/32}}], ports: [{port: 80}]}\n",
    );
    let ran = files.run(&["why", "media/thumbnails"]);
    assert!(ran.status == 0 && ran.stdout.ends_with("0 steps broken, 0 unconfirmed.\n"), "{}", ran.stdout);
    assert_eq!(runs_as(&files), "holds");
}

#[test]
fn why_prints_commands_for_what_files_cannot_show() {
    let files = Folder::with([("all.yaml", pod(MAIN).replace("namespace: shop", "namespace: a;b"))]);
    let ran = files.run(&["why", "Pod/web"]);
    assert_eq!(ran.status, 0);
    assert!(
        ran.stdout.contains(&format!("gcloud iam service-accounts get-iam-policy {EMAIL}")),
        "{}",
        ran.stdout
    );
    files.write(
        "all.yaml",
        pod(MAIN).replace("namespace: shop", "namespace: a;b").replace("Name: app", "Name: other"),
    );
    assert!(files.run(&["why", "web"]).stdout.contains("--namespace 'a;b' "));
    let ran = files.run(&["why", "Pod/wbe"]);
    assert!(ran.status == 2 && ran.stderr.contains("did you mean `Pod/web`"), "{}", ran.stderr);
}

#[test]
fn a_remote_charts_pods_run_as_the_account_that_its_values_name() {
    let yaml = "apiVersion: v1
kind: ServiceAccount
metadata:
  name: till
  namespace: billing
  annotations: {iam.gke.io/gcp-service-account: till-pods@acme-prod.iam.gserviceaccount.com}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: front, namespace: billing}
spec:
  chart: {spec: {chart: cashier, sourceRef: {kind: HelmRepository, name: vendor}}}
  values: {serviceAccountName: till}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: billing}
spec: {containers: [{name: main, image: web}]}
";
    let files = Folder::with([("all.yaml", yaml)]);
    let steps = |name| {
        let chain = files.run(&["why", name, "--format", "json"]).json()["chains"][0].clone();
        let step = |it: &serde_json::Value| {
            format!("{} {}", it["gate"].as_str().unwrap(), it["state"].as_str().unwrap())
        };
        Vec::from_iter(chain["steps"].as_array().unwrap().iter().map(step))
    };
    let of_chart = steps("Chart/cashier");
    assert_eq!(of_chart[..2], ["runs as holds", "annotation holds"]);
    assert!(
        of_chart.len() == 8 && of_chart[2..].iter().all(|it| it.ends_with("unconfirmed")),
        "{of_chart:?}"
    );

    let both = Folder::with([
        ("old/all.yaml", &*yaml.replace("serviceAccountName: till", "")),
        ("new/all.yaml", yaml),
    ]);
    let plan = both.run(&["plan", "--base", "old", "new", "--format", "json"]).json();
    let changed = Vec::from_iter(plan["changes"].as_array().unwrap().iter().map(|it| &it["resource"]["id"]));
    assert_eq!(changed, ["HelmRelease/front"]);

    // The chart may use the account though no value names it, so the other pod is not told to.
    files.write("all.yaml", yaml.replace("serviceAccountName: till", ""));
    assert!(!files.run(&["check", "--notes"]).stdout.contains("workload-without-account"));
    files.write("all.yaml", yaml.replace("serviceAccountName: till", "").replacen("billing", "biling", 1));
    assert_eq!(steps("till")[0], "namespace broken");
}
