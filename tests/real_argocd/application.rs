//! An Application with a Git repository and a destination namespace of its own, as a user would drive it.

use serde_json::{Value, json};

use super::connector::Fault;
use super::http::{ARGOCD, KUBERNETES, wait_for};
use super::installation::{Installation, object};
use super::journal::Journal;
use super::repository::Repository;

pub const APPLICATIONS: &str = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications";

pub struct Application<'a> {
    installation: &'a Installation,
    /// Also the name of its namespace.
    pub name: String,
    repository: Repository,
}

/// A sync that has ended.
pub struct Sync {
    pub succeeded: bool,
    pub message: String,
    /// What happened while it ran.
    pub journal: Journal,
}

impl<'a> Application<'a> {
    /// It starts out with no manifests, under Argo CD's own renderer.
    pub fn create(installation: &'a Installation, name: &str) -> Self {
        let repository = Repository::create();
        let revision = repository.commit([("app/README", "")]);
        let mut application = object("argoproj.io/v1alpha1", "Application", name);
        application["metadata"]["finalizers"] = json!(["resources-finalizer.argocd.argoproj.io"]);
        application["spec"] = json!({
            "project": "default",
            "source": {"repoURL": repository.url(), "targetRevision": revision, "path": "app"},
            "destination": {"name": "test", "namespace": name},
        });
        KUBERNETES.create("/api/v1/namespaces", &object("v1", "Namespace", name));
        KUBERNETES.create(APPLICATIONS, &application);
        Self { installation, name: name.into(), repository }
    }

    pub fn use_plugin(&self) {
        self.edit(json!({"source": {"plugin": {"name": "iamgate"}}}));
    }

    /// Merges `patch` into the spec.
    pub fn edit(&self, patch: Value) {
        KUBERNETES.patch(&self.path(), &json!({"spec": patch})).unwrap();
    }

    /// Makes these the Application's only manifests.
    pub fn commit(&self, manifests: &[&str]) {
        self.commit_files(&[("app/manifests.yaml", &manifests.join("---\n"))]);
    }

    /// The Application follows the commit by its id, since Argo CD polls a branch only every few minutes.
    pub fn commit_files(&self, files: &[(&str, &str)]) {
        self.edit(json!({"source": {"targetRevision": self.repository.commit(files.iter().copied())}}));
    }

    pub fn set_fault(&self, object: &str, fault: Option<Fault>) {
        self.installation.connector.set_fault(&self.name, object, fault);
    }

    /// Syncs with pruning, and waits until all is healthy. Returns what happened meanwhile.
    #[track_caller]
    pub fn deploy(&self) -> Journal {
        let before = self.journal();
        let sync = self.sync();
        assert!(sync.succeeded, "{}", sync.message);
        self.wait_for_status("all to be synced and healthy", |status| {
            status["sync"]["status"] == "Synced" && status["health"]["status"] == "Healthy"
        });
        self.journal().since(&before)
    }

    /// A manual sync with pruning.
    #[track_caller]
    pub fn sync(&self) -> Sync {
        self.run_sync(true)
    }

    #[track_caller]
    pub fn sync_without_pruning(&self) -> Sync {
        self.run_sync(false)
    }

    #[track_caller]
    fn run_sync(&self, prune: bool) -> Sync {
        let spec = &self.get()["spec"];
        let (revision, options) = (&spec["source"]["targetRevision"], &spec["syncPolicy"]["syncOptions"]);
        let sync = json!({"revision": revision, "prune": prune, "syncOptions": options});
        self.watch_sync(|| {
            let patch = json!({"operation": {"sync": sync}, "status": {"operationState": null}});
            KUBERNETES.patch(&self.path(), &patch).unwrap();
        })
    }

    /// Runs `start`, and waits for the end of a sync of the newest commit.
    #[track_caller]
    pub fn watch_sync(&self, start: impl FnOnce()) -> Sync {
        let before = self.journal();
        start();
        let state = wait_for("the sync to end", || {
            let application = self.get();
            let state = &application["status"]["operationState"];
            let is_newest =
                state["operation"]["sync"]["revision"] == application["spec"]["source"]["targetRevision"];
            let has_ended = application["operation"].is_null() && state["finishedAt"].is_string();
            if is_newest && has_ended { Ok(state.clone()) } else { Err(state.to_string()) }
        });
        Sync {
            succeeded: state["phase"] == "Succeeded",
            message: state["message"].as_str().unwrap_or_default().into(),
            journal: self.journal().since(&before),
        }
    }

    /// Waits for a status that is about the present source and satisfies `test`.
    #[track_caller]
    pub fn wait_for_status(&self, what: &str, test: impl Fn(&Value) -> bool) -> Value {
        wait_for(what, || {
            let application = self.get();
            let status = &application["status"];
            let is_current = status["sync"]["comparedTo"]["source"] == application["spec"]["source"];
            if is_current && test(status) { Ok(status.clone()) } else { Err(status.to_string()) }
        })
    }

    /// Waits until Argo CD shows `object`, a `Kind/name`, with this health and a message that contains `words`.
    #[track_caller]
    pub fn wait_for_health(&self, object: &str, health: &str, words: &str) {
        let (kind, name) = object.split_once('/').unwrap();
        self.wait_for_status(&format!("{object} to be {health}"), |status| {
            // Unasked, Argo CD takes minutes to notice a new message under the same health.
            _ = ARGOCD.get(&format!("/api/v1/applications/{}?refresh=normal", self.name));
            let mut resources = status["resources"].as_array().into_iter().flatten();
            resources.any(|resource| {
                let message = resource["health"]["message"].as_str().unwrap_or_default();
                resource["kind"] == kind
                    && resource["name"] == name
                    && resource["health"]["status"] == health
                    && message.contains(words)
            })
        });
    }

    /// Deletes the Application with its objects. Returns what happened meanwhile.
    #[track_caller]
    pub fn delete(&self) -> Journal {
        let before = self.journal();
        KUBERNETES.delete(&self.path());
        wait_for("the Application to go", || match KUBERNETES.get(&self.path()) {
            Err(error) if error.ends_with("not found") => Ok(()),
            other => Err(format!("{other:?}")),
        });
        self.journal().since(&before)
    }

    /// All that has happened in its namespace.
    pub fn journal(&self) -> Journal {
        Journal::read(&self.installation.audit_log(), &self.name)
    }

    fn get(&self) -> Value {
        KUBERNETES.get(&self.path()).unwrap()
    }

    fn path(&self) -> String {
        format!("{APPLICATIONS}/{}", self.name)
    }
}
