//! Finds what a deployer's paths lead to.

use std::collections::BTreeSet;

use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{Node, path};

use crate::argocd::{Renderer, Tree};
use crate::files::Files;
use crate::paths::below;

/// The paths that were handed over.
pub(crate) struct Repository {
    /// Both are sorted.
    files: Vec<String>,
    folders: Vec<String>,
    kustomizations: Vec<String>,
    charts: BTreeSet<String>,
}

impl Repository {
    pub fn new(files: &Files<'_>, kustomizations: &BTreeSet<String>, charts: BTreeSet<String>) -> Self {
        let paths: BTreeSet<&str> = files.input.files.iter().map(|file| file.path.as_str()).collect();
        let folders: BTreeSet<&str> = paths.iter().flat_map(|file| path::ancestors(file)).collect();
        let [files, folders] = [paths, folders].map(|all| all.into_iter().map(String::from).collect());
        Self { files, folders, kustomizations: kustomizations.iter().cloned().collect(), charts }
    }

    /// The files, or the folders, at any depth in `folder`.
    pub fn below(&self, folder: &str, folders: bool) -> &[String] {
        below(if folders { &self.folders } else { &self.files }, folder, |path| path)
    }

    /// The folders that may be the top of the repository that holds `file`, the outermost first.
    pub fn tops<'p>(&self, file: &'p str) -> impl Iterator<Item = &'p str> + use<'p> {
        Vec::from_iter(path::ancestors(file)).into_iter().rev()
    }

    /// The top of the repository, and the folder that `wanted` names from there. The top is the outermost
    /// folder above `file` from which the path leads somewhere. Any repository has a top, so a path to the top
    /// itself counts only if it `is_certain` to mean this one.
    pub fn locate(
        &self,
        files: &Files<'_>,
        wanted: &str,
        file: &str,
        is_certain: bool,
    ) -> Option<(String, String)> {
        let wanted = path::normalise(wanted.trim_start_matches('/'));
        if wanted.is_empty() {
            let top =
                files.host.top(file).filter(|top| is_certain && self.folders.binary_search(top).is_ok())?;
            return Some((top.clone(), top));
        }
        let top =
            self.tops(file).find(|top| self.folders.binary_search(&path::join(top, &wanted)).is_ok())?;
        Some((top.into(), path::join(top, &wanted)))
    }

    /// The top from which the folder of one of `paths` is there.
    pub fn top_for<'p>(
        &self,
        files: &Files<'_>,
        file: &str,
        paths: impl IntoIterator<Item = &'p str>,
    ) -> String {
        let folder = |it: &'p str| path::parent(&it[..it.find(['*', '?', '[']).unwrap_or(it.len())]);
        let located = paths.into_iter().find_map(|it| self.locate(files, folder(it), file, false));
        located.map(|(top, _)| top).or_else(|| files.host.top(file)).unwrap_or_default()
    }

    pub fn has_kustomization(&self, folder: &str) -> bool {
        self.kustomizations.binary_search_by(|it| it.as_str().cmp(folder)).is_ok()
    }

    pub fn has_chart(&self, folder: &str) -> bool {
        self.charts.contains(folder)
    }

    /// Whether a kustomization lies between `folder`, which does not count, and `path`.
    pub fn is_under_kustomization(&self, folder: &str, path: &str) -> bool {
        path::ancestors(path).take_while(|&it| it != folder).any(|it| self.has_kustomization(it))
    }

    /// The outermost kustomizations in the subfolders of `folder`.
    pub fn kustomizations_in<'s>(&'s self, folder: &'s str) -> impl Iterator<Item = &'s String> {
        let inside = below(&self.kustomizations, folder, |path| path).iter();
        inside.filter(move |it| *it != folder && !self.is_under_kustomization(folder, it))
    }

    /// What Argo CD renders `folder` with, if no option says.
    pub fn renderer(&self, folder: &str) -> Renderer {
        let names = [
            self.has_kustomization(folder).then_some(iamgate_kustomize::FILE_NAMES[0]),
            self.has_chart(folder).then_some("Chart.yaml"),
        ];
        Renderer::of_folder(names.into_iter().flatten())
    }

    /// Whether `url` is known not to be the repository that holds `file`.
    pub fn is_another(&self, files: &Files<'_>, file: &str, url: &Node) -> bool {
        self.is_this(files, file, url) == Some(false)
    }

    /// `None` if the URL or the remotes are not known. Only the last segments are compared, so that forks and
    /// mirrors count as the same repository.
    pub fn is_this(&self, files: &Files<'_>, file: &str, url: &Node) -> Option<bool> {
        let text = url.as_str().filter(|text| !url.templated && !placeholder::any(text, Forms::Marked))?;
        let (name, remotes) = (repository_name(text), files.host.remotes(file));
        let is_remote = remotes.iter().any(|remote| repository_name(remote).eq_ignore_ascii_case(name));
        (!name.is_empty() && !remotes.is_empty()).then_some(is_remote)
    }
}

pub(crate) fn repository_name(url: &str) -> &str {
    let url = url.trim().trim_end_matches('/');
    let url = url.strip_suffix(".git").unwrap_or(url).trim_end_matches('/');
    url.rsplit(['/', ':', '\\']).next().unwrap_or(url)
}

/// The files that were handed over, and those that the host has beside them.
pub(crate) struct Known<'k, 'f> {
    pub files: &'k mut Files<'f>,
    pub repository: &'k Repository,
}

impl Tree for Known<'_, '_> {
    fn names(&mut self, folder: &str) -> Result<Vec<String>, String> {
        let own = self.files.in_folder(folder);
        let all = own.iter().chain(self.repository.below(folder, false));
        let names: BTreeSet<&str> =
            all.filter_map(|file| path::below(folder, file)?.split('/').next()).collect();
        Ok(names.into_iter().filter(|name| !name.is_empty()).map(String::from).collect())
    }

    fn find(&mut self, path: &str) -> Result<Option<String>, String> {
        Ok(self.files.find(path).map(|_| path.into()))
    }
}
