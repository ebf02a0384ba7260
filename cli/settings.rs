//! The settings file, and the flags that win over it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use iamgate_core::{Baseline, Crds, Orderer, Profile, Request, Settings, Severity, Version};

use crate::files;
use crate::walk;

#[derive(Args, Default)]
#[command(next_help_heading = "Settings")]
pub struct CatalogOptions {
    /// The settings file [default: the nearest .iamgate.yaml above the path]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The installed Config Connector release [default: from a committed installer, else the newest known]
    #[arg(long, value_name = "VERSION")]
    kcc_version: Option<Version>,
    /// A file or folder of CRDs that add to the built-in schemas or override them
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
}

#[derive(Args, Default)]
pub struct SettingsOptions {
    #[command(flatten)]
    catalog: CatalogOptions,
    /// Built-in settings to start from
    #[arg(long, value_parser = one_of::<Profile, 4>(Profile::NAMES))]
    profile: Option<Profile>,
    /// The least severity that gives exit status 1 [default: error]
    #[arg(long, value_name = "SEVERITY", value_parser = one_of::<Severity, 3>(["error", "warning", "note"]))]
    fail_on: Option<Severity>,
    /// The Argo CD release [default: the newest known]
    #[arg(long, value_name = "VERSION")]
    argocd_version: Option<Version>,
    /// What applies the manifests [default: from the input]
    #[arg(long, value_parser = one_of::<Orderer, 5>(Orderer::NAMES))]
    orderer: Option<Orderer>,
    /// Only this cluster, and what is not known to go to another
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// The namespace of objects that state none
    #[arg(long)]
    namespace: Option<String>,
    /// The project of resources whose object and Namespace name none
    #[arg(long)]
    project: Option<String>,
    /// The input is final and is all there is: what is missing or left as a placeholder is an error
    #[arg(long)]
    complete: bool,
    /// A Helm values file for every chart; later ones win
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// A variable file for every Terraform root that declares one of its variables; later ones win
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// The Terraform workspace; by default each one that the code names
    #[arg(long, value_name = "NAME")]
    workspace: Option<String>,
}

/// Takes one of `names` for a type of the core, which does not know clap.
fn one_of<T, const N: usize>(names: [&'static str; N]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = String> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

impl CatalogOptions {
    /// The settings for checking `paths`.
    pub fn load(&self, paths: &[PathBuf]) -> Result<Request> {
        self.load_from(self.config.clone().map_or_else(|| find_for(paths), |file| Ok(Some(file)))?)
    }

    fn load_from(&self, file: Option<PathBuf>) -> Result<Request> {
        let mut request = file.map_or_else(|| Ok(Request::default()), |file| read(&file))?;
        let mut flags = Request::default();
        flags.settings.kcc_version = self.kcc_version;
        if !self.crds.is_empty() {
            flags.crds = Crds::read(walk::collect(&self.crds)?).map_err(Error::msg)?;
        }
        request.override_with(flags);
        Ok(request)
    }
}

impl SettingsOptions {
    pub fn load(&self, paths: &[PathBuf]) -> Result<Request> {
        self.apply_to(self.catalog.load(paths)?)
    }

    /// The file that `--config` names.
    pub fn config(&self) -> Option<&Path> {
        self.catalog.config.as_deref()
    }

    /// Only what `--config` and the flags say.
    pub fn load_without_search(&self) -> Result<Request> {
        self.apply_to(self.catalog.load_from(self.catalog.config.clone())?)
    }

    fn apply_to(&self, mut request: Request) -> Result<Request> {
        let mut flags = Request::default();
        flags.settings.profile = self.profile;
        flags.settings.fail_on = self.fail_on;
        flags.settings.argocd_version = self.argocd_version;
        flags.settings.orderer = self.orderer;
        flags.settings.namespace.clone_from(&self.namespace);
        flags.settings.project.clone_from(&self.project);
        flags.settings.complete = self.complete;
        flags.cluster.clone_from(&self.cluster);
        for file in &self.values {
            files::read(file)?;
            flags.values.push(files::display(file));
        }
        for file in &self.var_file {
            files::read(file)?;
            flags.var_files.push(files::display(file));
        }
        flags.workspace.clone_from(&self.workspace);
        request.override_with(flags);
        Ok(request)
    }
}

/// The one settings file that applies to all of `paths`.
pub fn find_for(paths: &[PathBuf]) -> Result<Option<PathBuf>> {
    let mut found: Vec<PathBuf> = paths.iter().filter_map(|path| find(path)).collect();
    found.extend(paths.is_empty().then(|| find(Path::new("."))).flatten());
    found.dedup();
    ensure!(
        found.len() < 2,
        "both {} and {} apply; check the paths apart, or choose with --config",
        found[0].display(),
        found[1].display()
    );
    Ok(found.pop())
}

/// The settings file that is nearest to `path`.
pub fn find(path: &Path) -> Option<PathBuf> {
    let mut candidates =
        folders_above(path).into_iter().flat_map(|folder| Settings::FILE_NAMES.map(|name| folder.join(name)));
    let file = files::display(&candidates.find(|file| file.is_file())?);
    Some(files::on_disk(&iamgate_syntax::path::relative(&files::absolute(Path::new(".")), &file)))
}

/// Where settings are looked for: upwards from `path`, and no further than the top of its repository.
pub fn folders_above(path: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for folder in files::on_disk(&files::absolute(path)).ancestors() {
        folders.push(folder.to_owned());
        if folder.join(".git").exists() {
            break;
        }
    }
    folders
}

/// Reads a settings file and the CRDs that it names.
fn read(file: &Path) -> Result<Request> {
    read_confined(file, &|_| true)
}

/// Like [`read`], for settings that may name only the files that `allowed` admits.
pub fn read_confined(file: &Path, allowed: &dyn Fn(&PathBuf) -> bool) -> Result<Request> {
    let mut settings = Settings::parse(&files::display(file), files::read(file)?).map_err(Error::msg)?;
    settings.anchor(&files::absolute(Path::new(".")), iamgate_syntax::path::parent(&files::absolute(file)));
    let crds: Vec<PathBuf> = settings.crd_paths.iter().map(|path| settings.resolve(path).into()).collect();
    if let Some(outside) = crds.iter().cloned().chain(baseline_file(&settings)).find(|path| !allowed(path)) {
        anyhow::bail!("{} names {}, which is not in the repository", file.display(), outside.display());
    }
    let mut request = Request::from(settings);
    if !crds.is_empty() {
        request.crds = walk::collect(&crds)
            .and_then(|sources| Crds::read(sources).map_err(Error::msg))
            .with_context(|| format!("`crds` in {}", file.display()))?;
    }
    Ok(request)
}

/// The baseline file that the settings name.
pub fn baseline_file(settings: &Settings) -> Option<PathBuf> {
    settings.baseline_path.as_ref().map(|path| settings.resolve(path).into())
}

pub fn load_baseline(request: &mut Request) -> Result<()> {
    if let Some(file) = baseline_file(&request.settings) {
        request.baseline = read_baseline(&file)?;
    }
    Ok(())
}

pub fn read_baseline(file: &Path) -> Result<Baseline> {
    let content =
        files::read(file).context("there is no baseline yet; `iamgate check --write-baseline` makes one")?;
    Baseline::parse(&files::display(file), content).map_err(Error::msg)
}
