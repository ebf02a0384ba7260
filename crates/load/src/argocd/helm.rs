//! The release that a source's `helm` options describe.

use std::collections::{BTreeMap, BTreeSet};

use globset::GlobBuilder;
use iamgate_syntax::{Node, path};

use super::Options;
use crate::host::HelmRelease;

/// How many paths a `**` may visit. Links to folders can make them endless.
const MAX_VISITED: usize = 100_000;

/// The files of a repository. An error says why a path cannot be looked at.
pub trait Tree {
    /// The names of the files and folders in `folder`, sorted. A file has none.
    fn names(&mut self, folder: &str) -> Result<Vec<String>, String>;
    /// The file at `path`, or the one that it is a link to.
    fn find(&mut self, path: &str) -> Result<Option<String>, String>;
}

/// The release of the chart in `folder`, with only what `options` say of it. `top` is the
/// repository's folder. A value file that is needed and missing stays in the list.
///
/// # Errors
/// If a glob is malformed, or `tree` fails.
pub fn release(
    options: &Options,
    folder: &str,
    top: &str,
    tree: &mut dyn Tree,
) -> Result<HelmRelease, String> {
    // Another source is usually the same repository.
    let start_of =
        |file: &str| if file.starts_with('/') || other_source(file).is_some() { top } else { folder };
    let rest_of =
        |file: &str| file[other_source(file).map_or(0, str::len)..].trim_start_matches('/').to_owned();

    let mut entries = Vec::new();
    for file in options.texts("valueFiles") {
        let (start, rest) = (start_of(file), path::normalise(&rest_of(file)));
        let is_glob = rest.contains(['*', '?', '[']);
        let whole = path::join(start, &rest);
        let mut found =
            if is_glob { matches(start, &rest, tree)? } else { Vec::from_iter(tree.find(&whole)?) };
        if found.is_empty() && !options.flag("ignoreMissingValueFiles") {
            found.push(whole);
        }
        entries.push((is_glob, found));
    }
    // A file is read once: where it is first named, or else where a glob first matches it.
    let named: BTreeSet<&String> =
        entries.iter().filter(|(is_glob, _)| !is_glob).flat_map(|(_, found)| found).collect();
    let (mut value_files, mut seen) = (Vec::new(), BTreeSet::new());
    for (is_glob, found) in &entries {
        value_files.extend(
            found.iter().filter(|file| !(*is_glob && named.contains(file)) && seen.insert(*file)).cloned(),
        );
    }

    let set = |forced: bool| {
        let items = options.block.items_at(&["parameters"]).iter().filter(|item| is_forced(item) == forced);
        by_name(items, "value")
            .into_iter()
            .map(|(name, value)| format!("{name}={}", escape_commas(&value)))
            .collect()
    };
    let files = by_name(options.block.items_at(&["fileParameters"]), "path").into_iter();
    let object = options.block.get("valuesObject").filter(|values| !values.is_null());
    Ok(HelmRelease {
        chart: folder.into(),
        name: options.text("releaseName").unwrap_or_default().into(),
        namespace: options.text("namespace").map(String::from),
        value_files,
        values: object.map(iamgate_syntax::emit::yaml).or(options.text("values").map(String::from)),
        set: set(false),
        set_string: set(true),
        set_file: files.map(|(name, file)| (name, path::join(start_of(&file), &rest_of(&file)))).collect(),
        kube_version: options.kube_version().map(String::from),
        api_versions: options.texts("apiVersions").into_iter().map(String::from).collect(),
        skip_tests: options.flag("skipTests"),
        skip_crds: options.flag("skipCrds"),
        skip_schema_validation: options.flag("skipSchemaValidation"),
        ..HelmRelease::default()
    })
}

impl Options {
    /// The option `kubeVersion`, of which Argo CD keeps only the numbers.
    pub fn kube_version(&self) -> Option<&str> {
        self.text("kubeVersion")?.trim().trim_start_matches('v').split(['-', '+']).next()
    }
}

/// The `$name` that starts a path in another source of the Application.
pub(crate) fn other_source(file: &str) -> Option<&str> {
    let first = file.split_once('/')?.0;
    let name = first.strip_prefix('$').filter(|name| !name.is_empty() && !name.starts_with("ARGOCD_"))?;
    name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)).then_some(first)
}

/// A plugin is sent only its own source, and fetches nothing.
pub(super) fn ensure_files_are_local(options: &Options) -> Result<(), String> {
    let set_files =
        options.block.items_at(&["fileParameters"]).iter().filter_map(|item| item.str_at(&["path"]));
    for file in options.texts("valueFiles").into_iter().chain(set_files) {
        if let Some(source) = other_source(file) {
            return Err(format!(
                "`{source}` is another source, and Argo CD sends a plugin only its own; if {file} is in the same repository, write {}",
                &file[source.len()..]
            ));
        }
        if file.contains("://") {
            return Err("a value file is a URL, and the plugin fetches nothing; commit the file".into());
        }
    }
    Ok(())
}

/// Whether an item of `parameters` has `forceString`, which Image Updater writes in lower case.
pub(super) fn is_forced(item: &Node) -> bool {
    item.entries().iter().any(|entry| entry.key.eq_ignore_ascii_case("forceString") && entry.value.is_true())
}

/// Each item's `field` by its name. Of two with one name, the later wins.
fn by_name<'n>(items: impl IntoIterator<Item = &'n Node>, field: &str) -> BTreeMap<String, String> {
    let pair = |item: &Node| {
        let value = item.get(field).filter(|value| !value.is_null()).and_then(Node::scalar_text);
        Some((item.str_at(&["name"])?.into(), value.unwrap_or_default().into()))
    };
    items.into_iter().filter_map(pair).collect()
}

/// Helm would cut a value at a bare comma, unless it is a list.
fn escape_commas(value: &str) -> String {
    let is_list = value.starts_with('{') && value.ends_with('}');
    if is_list { value.into() } else { value.replace("\\,", ",").replace(',', "\\,") }
}

/// The files that `pattern` matches from the folder `start`: those of a folder, then those of its subfolders.
fn matches(start: &str, pattern: &str, tree: &mut dyn Tree) -> Result<Vec<String>, String> {
    if path::parent(pattern).contains('{') {
        return Err(format!(
            "in the glob {pattern}, only the file's name may have choices; list each folder"
        ));
    }
    let mut paths = vec![start.to_owned()];
    for part in pattern.split('/') {
        let mut next = Vec::new();
        if part == "**" {
            paths.reverse();
            while let Some(folder) = paths.pop() {
                paths.extend(tree.names(&folder)?.iter().rev().map(|name| path::join(&folder, name)));
                next.push(folder);
                if next.len() > MAX_VISITED {
                    return Err(format!("the glob {pattern} passes more than {MAX_VISITED} files"));
                }
            }
        } else if part.contains(['*', '?', '[', '{', '\\']) {
            let glob = GlobBuilder::new(part).backslash_escape(true).empty_alternates(true).build();
            let glob =
                glob.map_err(|error| format!("bad glob {pattern}: {}", error.kind()))?.compile_matcher();
            for folder in &paths {
                let names = tree.names(folder)?.into_iter().filter(|name| glob.is_match(name));
                next.extend(names.map(|name| path::join(folder, &name)));
            }
        } else {
            next.extend(paths.iter().map(|folder| path::join(folder, part)));
        }
        paths = next;
    }
    let mut files = Vec::new();
    for path in paths {
        files.extend(tree.find(&path)?.map(|_| path));
    }
    // Argo CD's library sorts by whole path when a pattern has both choices and `**/`.
    if pattern.contains('{') && pattern.contains("**/") {
        files.sort();
    }
    Ok(files)
}
