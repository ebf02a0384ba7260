//! The source itself: no module of a crate depends on one that depends on it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::repository;

/// The code of each file below `folder`, without comments and unit tests.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let comment = Regex::new("//.*").unwrap();
    let files = ignore::Walk::new(folder).map(|entry| entry.unwrap().into_path());
    let code = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let code = comment.replace_all(text.split("#[cfg(test)]").next().unwrap(), "").into_owned();
        (path.strip_prefix(folder).unwrap().with_extension(""), code)
    };
    files.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(code).collect()
}

/// The top-level modules that each one names, also through what the crate's root exports.
fn dependencies(folder: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let [export, word, path, nested] =
        [r"use (\w+)::([^;]+);", r"\w+", r"crate::(\{[^;]*\}|\w+)", r"::(\{[^}]*\}|\w+)"]
            .map(|it| Regex::new(it).unwrap());
    let module = |file: &Path| file.iter().next().unwrap().to_string_lossy().into_owned();
    let (roots, files): (Vec<_>, Vec<_>) =
        sources(folder).into_iter().partition(|(file, _)| matches!(&*module(file), "lib" | "main"));
    let mut homes: BTreeMap<String, String> =
        files.iter().map(|(file, _)| (module(file), module(file))).collect();
    for found in export.captures_iter(&roots[0].1) {
        if let Some(home) = homes.get(&found[1]).cloned() {
            word.find_iter(&found[2])
                .for_each(|name| _ = homes.entry(name.as_str().into()).or_insert(home.clone()));
        }
    }
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, code) in &files {
        for found in path.captures_iter(code) {
            let names = nested.replace_all(&found[1], "");
            let used = word.find_iter(&names).filter_map(|name| homes.get(name.as_str()));
            all.entry(module(file)).or_default().extend(used.filter(|it| **it != module(file)).cloned());
        }
    }
    all
}

#[test]
fn the_modules_of_a_crate_form_no_cycle() {
    let crates = std::fs::read_dir(repository().join("crates"))
        .unwrap()
        .map(|entry| entry.unwrap().path().join("src"));
    let mut edges = 0;
    for folder in crates.chain([repository().join("cli")]) {
        let mut left = dependencies(&folder);
        edges += left.values().map(BTreeSet::len).sum::<usize>();
        while let Some(leaf) =
            left.keys().find(|name| left[*name].iter().all(|it| !left.contains_key(it))).cloned()
        {
            left.remove(&leaf);
        }
        assert!(left.is_empty(), "{}: these are in a cycle, or depend on one: {left:?}", folder.display());
    }
    assert!(edges > 100);
}
