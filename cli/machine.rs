//! The checker's access to this machine: more files, and the real kustomize and Helm.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use iamgate_core::{HelmRelease, Host, Source};
use iamgate_syntax::path;

use crate::git::Git;
use crate::lock::locked;
use crate::process::{self, Failure};
use crate::progress::Progress;
use crate::{chart, files};

/// Stands for a namespace that nobody has named. It is a placeholder.
const UNKNOWN_NAMESPACE: &str = "__NAMESPACE__";

pub struct Machine {
    /// The repositories, or else the folders, that the arguments are in.
    bounds: Vec<PathBuf>,
    in_repository: bool,
    /// The remotes of each repository that has been asked about.
    remotes: Mutex<BTreeMap<PathBuf, Vec<String>>>,
    /// What `Host::top` has answered, by folder.
    tops: Mutex<HashMap<String, Option<String>>>,
    charts: chart::Copies,
    /// What Helm gave for the base, and will be asked for again.
    kept: Mutex<BTreeMap<HelmRelease, Result<Vec<u8>, String>>>,
    progress: Progress,
}

impl Machine {
    pub fn new(paths: &[PathBuf]) -> Self {
        let folder = |path: &PathBuf| {
            if path.is_dir() { path.clone() } else { Path::new(".").join(path.parent().unwrap_or(path)) }
        };
        let bounds = paths
            .iter()
            .filter_map(|path| fs::canonicalize(files::repository(path).unwrap_or_else(|| folder(path))).ok())
            .collect();
        Self::bounded(bounds, paths.iter().all(|path| files::repository(path).is_some()))
    }

    /// For a copy of a repository at `top`.
    pub fn within(top: &Path) -> Self {
        Self::bounded(fs::canonicalize(top).into_iter().collect(), true)
    }

    fn bounded(bounds: Vec<PathBuf>, in_repository: bool) -> Self {
        let (remotes, tops, charts, kept) = Default::default();
        Self { bounds, in_repository, remotes, tops, charts, kept, progress: Progress::start() }
    }

    /// Renders a release that the base and the present revision have alike, once for the two.
    pub fn helm_for_both(&self, release: &HelmRelease) -> Result<Vec<u8>, String> {
        let output = self.helm(release);
        locked(&self.kept).insert(release.clone(), output.clone());
        output
    }

    /// Allows files that the user has named, wherever they are.
    pub fn also_reading(mut self, files: &[String]) -> Self {
        self.bounds.extend(files.iter().filter_map(|file| fs::canonicalize(file).ok()));
        self
    }

    /// A repository must not get just any file of this machine into a report. Without one to mark the
    /// edge, a base may lie outside the arguments, but only as YAML, JSON or Terraform.
    fn may_read(&self, path: &str) -> bool {
        let file = files::on_disk(path);
        // Most files that are asked for are not there, and that is quicker to find out.
        file.is_file() && fs::canonicalize(file).is_ok_and(|real| self.admits(&real))
    }

    fn admits(&self, real: &Path) -> bool {
        let is_manifest = || Source::is_readable(&real.file_name().unwrap_or_default().to_string_lossy());
        self.bounds.iter().any(|bound| real.starts_with(bound)) || (!self.in_repository && is_manifest())
    }
}

impl Host for Machine {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.may_read(path).then(|| files::read(&files::on_disk(path)).ok()).flatten()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let folder_on_disk = files::on_disk(path::shown(folder));
        let Ok(entries) = fs::read_dir(&folder_on_disk) else { return Vec::new() };
        let Ok(real) = fs::canonicalize(folder_on_disk) else { return Vec::new() };
        let readable = |entry: fs::DirEntry| {
            let (file, kind) =
                (path::join(folder, &files::display(entry.file_name().as_ref())), entry.file_type().ok()?);
            let is_readable = if kind.is_symlink() {
                self.may_read(&file)
            } else {
                kind.is_file() && self.admits(&real.join(entry.file_name()))
            };
            is_readable.then_some(file)
        };
        entries.flatten().filter_map(readable).collect()
    }

    fn kustomize(&self, folder: &str) -> Result<Vec<u8>, String> {
        let build = |program: &str, verb: &str| {
            process::output(Command::new(program).arg(verb).arg(files::on_disk(&as_argument(folder))), b"")
        };
        match build("kustomize", "build") {
            Err(Failure::NotInstalled(_)) => build("kubectl", "kustomize").map_err(|failure| match failure {
                Failure::NotInstalled(_) => "neither kustomize nor kubectl is installed".into(),
                other => other.to_string(),
            }),
            result => result.map_err(|failure| failure.to_string()),
        }
    }

    fn helm(&self, release: &HelmRelease) -> Result<Vec<u8>, String> {
        if let Some(output) = locked(&self.kept).get(release) {
            return output.clone();
        }
        let mut helm = Command::new("helm");
        let copy = self.charts.of(release).map_err(|why| format!("cannot add its dependencies: {why}"))?;
        let folder =
            copy.as_ref().map_or_else(|| as_argument(&release.chart), |copy| files::absolute(copy.path()));
        helm.arg("template").arg(files::on_disk(&folder));
        helm.arg(format!("--name-template={}", release.name));
        helm.arg(format!("--namespace={}", release.namespace.as_deref().unwrap_or(UNKNOWN_NAMESPACE)));
        helm.args((!release.skip_crds).then_some("--include-crds"));
        helm.args(release.skip_schema_validation.then_some("--skip-schema-validation"));
        helm.args(release.skip_tests.then_some("--skip-tests"));
        helm.args(release.kube_version.iter().map(|version| format!("--kube-version={version}")));
        helm.args(release.api_versions.iter().map(|version| format!("--api-versions={version}")));
        for file in &release.value_files {
            // Helm would fetch a URL, or read a file outside the repository.
            if !self.may_read(file) {
                return Err(format!("there is no values file {file} in the repository"));
            }
            helm.arg(format!("--values=\"{}\"", as_argument(file).replace('"', "\"\"")));
        }
        helm.args(release.values.as_ref().map(|_| "--values=-"));
        helm.args(release.set.iter().map(|pair| format!("--set={pair}")));
        helm.args(release.set_string.iter().map(|pair| format!("--set-string={pair}")));
        for (name, file) in &release.set_file {
            // What follows a `=` in the name would be read as a file too.
            if name.contains('=') {
                return Err(format!("the name of the file parameter `{name}` has a `=`"));
            }
            if !self.may_read(file) {
                return Err(format!("there is no file {file} in the repository, for the parameter `{name}`"));
            }
            helm.arg(format!(
                "--set-file={name}={}",
                as_argument(file).replace('\\', "\\\\").replace(',', "\\,")
            ));
        }
        process::output(&mut helm, release.values.as_deref().unwrap_or_default().as_bytes())
            .map_err(|failure| failure.to_string().replace(&folder, &as_argument(&release.chart)))
    }

    fn remotes(&self, path: &str) -> Vec<String> {
        let Some(top) = files::repository(&files::on_disk(path)) else { return Vec::new() };
        locked(&self.remotes).entry(top).or_insert_with_key(|top| Git::at(top).remotes()).clone()
    }

    fn top(&self, file: &str) -> Option<String> {
        let find = || {
            let top = files::absolute(&files::repository(&files::on_disk(file))?);
            let is_top = |folder: &&str| files::absolute(&files::on_disk(path::shown(folder))) == top;
            path::ancestors(file).find(is_top).map(String::from)
        };
        locked(&self.tops).entry(path::parent(file).into()).or_insert_with(find).clone()
    }

    fn progress(&self, activity: &str) {
        self.progress.set(activity);
    }
}

/// A path that no program takes for a flag, a URL or a repository's chart.
fn as_argument(path: &str) -> String {
    if Path::new(path).is_absolute() { path.into() } else { format!("./{}", path::normalise(path)) }
}
