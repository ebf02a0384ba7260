//! What the checker asks of the program that it runs in.

/// Access to more files, and to the real kustomize and Helm. The defaults offer nothing, and
/// whatever then cannot be evaluated is a finding of `not-checked`.
///
/// If a program runs to its end and refuses its input, the error starts with its name and ` failed: `.
/// Any other error is taken for a fault of the run, such as a program that is missing.
pub trait Host: Sync {
    /// A file that was not among the sources, such as a base outside the folder being checked.
    fn read(&self, _path: &str) -> Option<Vec<u8>> {
        None
    }

    /// The paths of the files directly in `folder`, such as those of a Terraform module.
    fn list(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }

    /// The output of `kustomize build`.
    ///
    /// # Errors
    /// Why there is none, for the user.
    fn kustomize(&self, _folder: &str) -> Result<Vec<u8>, String> {
        Err("kustomize is not available here".into())
    }

    /// The output of `helm template`.
    ///
    /// # Errors
    /// Why there is none, for the user.
    fn helm(&self, _release: &HelmRelease) -> Result<Vec<u8>, String> {
        Err("Helm is not available here".into())
    }

    /// The URLs of the git remotes of the repository that holds the file at `path`.
    fn remotes(&self, _path: &str) -> Vec<String> {
        Vec::new()
    }

    /// The top of the git repository that holds the file at `path`, spelt as the sources' paths are.
    fn top(&self, _path: &str) -> Option<String> {
        None
    }

    /// Says what the checker is doing now.
    fn progress(&self, _activity: &str) {}
}

/// Whether an error of [`Host::kustomize`] or [`Host::helm`] is the program's own verdict on its input.
pub(crate) fn is_refusal(error: &str) -> bool {
    error.split_once(' ').is_some_and(|(_program, rest)| rest.starts_with("failed: "))
}

/// A host with nothing to offer.
impl Host for () {}

/// A chart and what to render it with.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct HelmRelease {
    /// The chart's folder.
    pub chart: String,
    pub name: String,
    pub namespace: Option<String>,
    pub value_files: Vec<String>,
    /// Values as YAML. They win over the files.
    pub values: Option<String>,
    /// `name=value` pairs, as for `--set` and `--set-string`. They win over all else.
    pub set: Vec<String>,
    pub set_string: Vec<String>,
    /// Names, each with a file that holds its value, as for `--set-file`.
    pub set_file: Vec<(String, String)>,
    /// What the chart is told about the cluster.
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    /// Leave out the chart's tests.
    pub skip_tests: bool,
    /// Leave out the chart's `crds` folder.
    pub skip_crds: bool,
    pub skip_schema_validation: bool,
    /// Dependencies that the chart's folder lacks: where each belongs in it, and the folder or archive to put there.
    pub local_dependencies: Vec<(String, String)>,
    /// The places of those that are nowhere to be had. An empty chart stands in for each.
    pub absent_dependencies: Vec<String>,
}
