//! A real kube-apiserver on loopback, with no controllers.

use std::net::TcpListener;
use std::time::Duration;

use super::daemon::Daemon;
use super::{Folder, Run, run};

pub struct Cluster {
    /// The API server and etcd, in the order in which they end.
    pub daemons: Vec<Daemon>,
    /// Holds `kubeconfig` and the API server's certificate.
    pub folder: Folder,
    pub url: String,
}

impl Cluster {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// With more flags for the API server.
    pub fn start_with(flags: &[&str]) -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client, peer, api] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let url = format!("https://127.0.0.1:{api}");
        let config = format!(
            "{{apiVersion: v1, kind: Config, current-context: test,
              clusters: [{{name: test, cluster: {{server: '{url}', certificate-authority: certs/apiserver.crt}}}}],
              users: [{{name: test, user: {{token: test}}}}],
              contexts: [{{name: test, context: {{cluster: test, user: test}}}}]}}"
        );
        let folder =
            Folder::with([("kubeconfig", &*config), ("tokens.csv", "test,admin,1,system:masters\n")]);
        let key = run(&mut folder.command("openssl", &["genrsa", "-out", "sa.key", "2048"]), "");
        assert_eq!(key.status, 0, "{}", key.stderr);

        let (client, peer) = (format!("http://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
        let etcd = format!(
            "etcd --data-dir data --listen-client-urls {client} --advertise-client-urls {client} --listen-peer-urls {peer} \
             --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
        );
        let server = format!(
            "kube-apiserver --etcd-servers {client} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {api} \
             --endpoint-reconciler-type none --cert-dir certs --token-auth-file tokens.csv --service-account-issuer https://127.0.0.1 \
             --service-account-key-file sa.key --service-account-signing-key-file sa.key --authorization-mode RBAC"
        );
        let start = |line: &str, flags: &[&str]| {
            let words: Vec<&str> = line.split_whitespace().collect();
            Daemon::start(words[0], folder.command(words[0], &words[1..]).args(flags))
        };
        let etcd = start(&etcd, &[]);
        let cluster = Self { daemons: vec![start(&server, flags), etcd], folder, url };
        cluster.eventually(&["get", "namespace", "default"]);
        cluster
    }

    pub fn kubectl(&self, args: &[&str], stdin: &str) -> Run {
        run(
            self.folder
                .command("kubectl", &["--kubeconfig", "kubeconfig", "--cache-dir", "cache"])
                .args(args),
            stdin,
        )
    }

    /// Creates CRDs and waits until they are served.
    pub fn install(&self, crds: &str) {
        let created = self.kubectl(&["create", "-f", "-"], crds);
        assert_eq!(created.status, 0, "{}", created.stderr);
        self.eventually(&["wait", "--for", "condition=Established", "crd", "--all"]);
    }

    fn eventually(&self, args: &[&str]) {
        for _ in 0..400 {
            if self.kubectl(args, "").status == 0 {
                return;
            }
            std::thread::sleep(Duration::from_millis(300));
        }
        let logs: String = self.daemons.iter().map(|daemon| daemon.last_lines("")).collect();
        panic!("kubectl {args:?} keeps failing: {}{logs}", self.kubectl(args, "").stderr);
    }
}

/// A CRD that takes anything.
pub fn open_crd(group: &str, kind: &str, version: &str) -> String {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = serde_json::json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = serde_json::json!({"name": version, "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
    let spec = serde_json::json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]});
    format!(
        r#"{{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {{"name": "{plural}.{group}"}}, "spec": {spec}}}"#
    )
}
