//! The objects of a small service, `orders`.

pub const ACCOUNT: &str = "\
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccount
metadata:
  name: orders
  annotations:
    cnrm.cloud.google.com/project-id: acme-prod
spec:
  displayName: Orders
";

/// Keeps an Application from being empty.
pub const BYSTANDER: &str = "\
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bystander
";

/// A key of the account. Its Secret has the same name.
pub fn key(name: &str) -> String {
    format!(
        "\
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccountKey
metadata:
  name: {name}
spec:
  publicKeyType: TYPE_X509_PEM_FILE
  privateKeyType: TYPE_GOOGLE_CREDENTIALS_FILE
  serviceAccountRef:
    name: orders
"
    )
}

/// The Kubernetes account that a workload runs as.
pub const KUBERNETES_ACCOUNT: &str = "\
apiVersion: v1
kind: ServiceAccount
metadata:
  name: orders
  annotations:
    iam.gke.io/gcp-service-account: orders@acme-prod.iam.gserviceaccount.com
";

/// Lets the Kubernetes account act as the Google account.
pub fn binding(namespace: &str) -> String {
    format!(
        "\
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: binding
spec:
  member: serviceAccount:acme-prod.svc.id.goog[{namespace}/orders]
  role: roles/iam.workloadIdentityUser
  resourceRef:
    apiVersion: iam.cnrm.cloud.google.com/v1beta1
    kind: IAMServiceAccount
    name: orders
"
    )
}

/// How a workload gets its Google identity.
pub enum Identity<'a> {
    None,
    Key(&'a str),
    KubernetesAccount,
}

pub fn workload(image_tag: &str, identity: Identity) -> String {
    let identity = match identity {
        Identity::None => "automountServiceAccountToken: false".into(),
        Identity::Key(name) => format!("volumes: [{{name: key, secret: {{secretName: {name}}}}}]"),
        Identity::KubernetesAccount => "serviceAccountName: orders".into(),
    };
    format!(
        "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  selector:
    matchLabels: {{app: orders}}
  template:
    metadata:
      labels: {{app: orders}}
    spec:
      containers: [{{name: orders, image: 'orders:{image_tag}'}}]
      {identity}
"
    )
}

/// `manifest` with one more annotation, given as a line of YAML.
pub fn annotated(manifest: &str, annotation: &str) -> String {
    let heading = "  annotations:\n";
    if manifest.contains(heading) {
        manifest.replacen(heading, &format!("{heading}    {annotation}\n"), 1)
    } else {
        manifest.replacen("metadata:\n", &format!("metadata:\n{heading}    {annotation}\n"), 1)
    }
}
