//! Argo CD with the shipped plugin, and the cluster that it runs against.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use super::connector::{Connector, IAM_GROUP, IAM_KINDS};
use super::http::{ARGOCD, KUBERNETES, wait_for};
use super::journal::AUDIT_POLICY;
use crate::support::cluster::{Cluster, open_crd};
use crate::support::daemon::Daemon;
use crate::support::{Folder, documents, repository};

const REDIS_PORT: u16 = 6379;
const REPO_SERVER_PORT: u16 = 8081;

pub struct Installation {
    pub connector: Connector,
    daemons: Vec<Daemon>,
    cluster: Cluster,
    folder: Folder,
}

impl Installation {
    pub fn start() -> Self {
        let folder = Folder::with([("audit-policy.yaml", AUDIT_POLICY)]);
        let cluster = Cluster::start_with(&[
            &format!("--audit-policy-file={}", folder.path("audit-policy.yaml").display()),
            &format!("--audit-log-path={}", folder.path("audit.log").display()),
        ]);
        cluster.install(&crds());
        let mut installation = Self { connector: Connector::default(), daemons: Vec::new(), cluster, folder };
        installation.start_kubernetes_helpers();
        installation.configure_argocd();
        installation.start_argocd();
        installation.connector.start();
        installation
    }

    pub fn audit_log(&self) -> PathBuf {
        self.folder.path("audit.log")
    }

    /// What each program last said that contains `word`.
    pub fn logs(&self, word: &str) -> String {
        self.daemons.iter().chain(&self.cluster.daemons).map(|daemon| daemon.last_lines(word)).collect()
    }

    fn start_kubernetes_helpers(&mut self) {
        // Argo CD deletes in the foreground, which only the garbage collector brings to an end.
        let collector = "kube-controller-manager --controllers garbage-collector-controller --leader-elect=false --secure-port 0";
        let proxy = format!("kubectl proxy --address 127.0.0.1 --port {}", KUBERNETES.port);
        for line in [collector, &proxy] {
            let words: Vec<&str> = line.split(' ').collect();
            let mut command = self.cluster.folder.command(words[0], &words[1..]);
            self.daemons.push(Daemon::start(words[0], command.args(["--kubeconfig", "kubeconfig"])));
        }
        wait_for("kubectl proxy", || KUBERNETES.get("/version"));
    }

    fn configure_argocd(&self) {
        let mut settings = documents(&shipped("key-health.yaml")).remove(0);
        settings["data"]["cluster.inClusterEnabled"] = json!("false");
        let access = json!({"bearerToken": "test", "tlsClientConfig": {"insecure": true}});
        let mut cluster = object("v1", "Secret", "cluster");
        cluster["metadata"]["labels"] = json!({"argocd.argoproj.io/secret-type": "cluster"});
        cluster["stringData"] =
            json!({"name": "test", "server": self.cluster.url, "config": access.to_string()});
        let mut project = object("argoproj.io/v1alpha1", "AppProject", "default");
        project["spec"] = json!({
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        });

        KUBERNETES.create("/api/v1/namespaces", &object("v1", "Namespace", "argocd"));
        for (collection, mut object) in [
            ("/api/v1/namespaces/argocd/configmaps", settings),
            ("/api/v1/namespaces/argocd/secrets", object("v1", "Secret", "argocd-secret")),
            ("/api/v1/namespaces/argocd/secrets", cluster),
            ("/apis/argoproj.io/v1alpha1/namespaces/argocd/appprojects", project),
        ] {
            object["metadata"]["labels"]["app.kubernetes.io/part-of"] = json!("argocd");
            KUBERNETES.create(collection, &object);
        }
    }

    fn start_argocd(&mut self) {
        for name in ["sockets", "tmp"] {
            fs::create_dir(self.folder.path(name)).unwrap();
        }

        let mut redis = self.folder.command("redis-server", &["--bind", "127.0.0.1", "--save", "", "--port"]);
        self.daemons.push(Daemon::start("redis-server", redis.arg(REDIS_PORT.to_string())));
        self.wait_for_port(REDIS_PORT);

        let redis = format!("--redis 127.0.0.1:{REDIS_PORT}");
        self.start_component(
            "argocd-repo-server",
            &format!(
                "{redis} --address 127.0.0.1 --port {REPO_SERVER_PORT} --metrics-address 127.0.0.1 --disable-tls \
                 --plugin-use-manifest-generate-paths"
            ),
        );
        self.wait_for_port(REPO_SERVER_PORT);
        self.daemons.push(self.plugin_server("iamgate", &[]));

        let client = format!(
            "{redis} --namespace argocd --repo-server 127.0.0.1:{REPO_SERVER_PORT} --repo-server-plaintext"
        );
        self.start_component(
            "argocd-server",
            &format!("{client} --address 127.0.0.1 --port {} --insecure --disable-auth", ARGOCD.port),
        );
        self.start_component(
            "argocd-application-controller",
            &format!("{client} --persist-resource-health --operation-processors 30"),
        );
        wait_for("Argo CD's API", || ARGOCD.get("/api/v1/applications").map_err(|_| self.logs("")));
    }

    /// Serves the shipped plugin under this name, with more arguments for its command.
    pub fn plugin_server(&self, name: &str, arguments: &[&str]) -> Daemon {
        // In the sidecar, the settings are mounted in /etc/iamgate.
        let settings_folder = repository().join("policies/argocd");
        let text = shipped("plugin.yaml").replace("/etc/iamgate", settings_folder.to_str().unwrap());
        let mut plugin = documents(&text).remove(0);
        plugin["metadata"]["name"] = json!(name);
        let command = plugin["spec"]["generate"]["command"].as_array_mut().unwrap();
        command.extend(arguments.iter().map(|argument| json!(argument)));
        self.folder.write(&format!("{name}/plugin.yaml"), plugin.to_string());

        let server = self.component("argocd-cmp-server", &format!("--config-dir-path {name}"));
        let socket = self.folder.path(&format!("sockets/{name}.sock"));
        wait_for("the plugin's socket", || fs::metadata(&socket).map_err(|_| server.last_lines("")));
        server
    }

    fn start_component(&mut self, name: &str, flags: &str) {
        self.daemons.push(self.component(name, flags));
    }

    /// One program is all of Argo CD's components.
    fn component(&self, name: &str, flags: &str) -> Daemon {
        let mut command = Command::new("argocd");
        command
            .args(flags.split_whitespace())
            .args(["--logformat", "text"])
            .current_dir(self.folder.path(""))
            .env_clear()
            .env("PATH", path_with_iamgate())
            .env("HOME", self.folder.path(""))
            .env("TMPDIR", self.folder.path("tmp"))
            .env("KUBECONFIG", self.cluster.folder.path("kubeconfig"))
            .env("ARGOCD_BINARY_NAME", name)
            .env("ARGOCD_PLUGINSOCKFILEPATH", self.folder.path("sockets"))
            .env("ARGOCD_ASK_PASS_SOCK", self.folder.path("ask-pass.sock"))
            .env("ARGOCD_GPG_ENABLED", "false");
        Daemon::start(name, &mut command)
    }

    fn wait_for_port(&self, port: u16) {
        wait_for(&format!("port {port}"), || {
            TcpStream::connect(("127.0.0.1", port)).map_err(|_| self.logs(""))
        });
    }
}

/// PATH, with the iamgate under test and the Helm that Argo CD ships with in front.
fn path_with_iamgate() -> std::ffi::OsString {
    let iamgate = Path::new(env!("CARGO_BIN_EXE_iamgate")).parent().unwrap().to_owned();
    let helm = env::var_os("IAMGATE_ARGOCD_HELM").expect("`cargo xtask test` sets IAMGATE_ARGOCD_HELM");
    let rest = env::var_os("PATH").unwrap();
    env::join_paths([iamgate, helm.into()].into_iter().chain(env::split_paths(&rest))).unwrap()
}

/// A file of `policies/argocd`.
pub fn shipped(name: &str) -> String {
    fs::read_to_string(repository().join("policies/argocd").join(name)).unwrap()
}

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

fn crds() -> String {
    let mut crds = IAM_KINDS.map(|kind| open_crd(IAM_GROUP, kind, "v1beta1")).concat();
    for kind in ["Application", "ApplicationSet", "AppProject"] {
        // Argo CD writes an Application's status along with the rest of it.
        let mut crd: Value = serde_json::from_str(&open_crd("argoproj.io", kind, "v1alpha1")).unwrap();
        crd["spec"]["versions"][0]["subresources"] = json!({});
        crds += &crd.to_string();
    }
    crds
}
