//! Reads one release of Config Connector.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use iamgate_catalog::Definition;
use iamgate_catalog::import::{Importer, MappedReference};
use iamgate_syntax::{Dialect, FileId, SourceFile};
use serde_json::Value;

use super::archive::{Archive, Entry};
use super::mappings::Mappings;

/// Where the files are, in a folder of extracted files and in a checkout of upstream.
const CRDS: [&[&str]; 2] =
    [&["crds", "operator-crds"], &["config/crds/resources", "operator/config/crd/bases"]];
const MAPPINGS: [&[&str]; 2] = [
    &["servicemappings", "servicemappings-autogen"],
    &["config/servicemappings", "scripts/resource-autogen/generated/servicemappings"],
];

/// Most files are the same from one release to the next, so the work on each is kept.
#[derive(Default)]
pub struct Upstream {
    parsed: HashMap<Vec<u8>, Rc<Value>>,
    imported: HashMap<(*const Value, BTreeMap<String, MappedReference>), Definition<usize>>,
}

impl Upstream {
    pub fn read(&mut self, folder: &Path, archive: &mut Archive) -> Result<BTreeMap<String, Entry>> {
        let layout = usize::from(folder.join(CRDS[1][0]).is_dir());
        let mut mappings = Mappings::default();
        for (path, document) in self.documents(folder, MAPPINGS[layout])? {
            mappings.add(&document).with_context(|| format!("in {}", path.display()))?;
        }
        let crds = self.documents(folder, CRDS[layout])?;
        ensure!(!crds.is_empty(), "{} holds no CRDs", folder.display());
        let name_of = |crd: &Value| crd["spec"]["names"]["kind"].as_str().unwrap_or_default().to_owned();
        let names: BTreeSet<String> = crds.iter().map(|(_, crd)| name_of(crd)).collect();

        let mut kinds = BTreeMap::new();
        for (path, crd) in &crds {
            let name = name_of(crd);
            let (mapping, mapped) = mappings.take(&name);
            let key = (Rc::as_ptr(crd), mapped);
            if !self.imported.contains_key(&key) {
                let importer = Importer { is_kind: &|kind| names.contains(kind), mapped: &key.1 };
                let imported = importer
                    .import(crd)
                    .map_err(anyhow::Error::msg)
                    .with_context(|| path.display().to_string())?;
                if let Some(unknown) = imported.unsupported.first() {
                    bail!("{} uses {unknown}; teach it to crates/catalog/src/import.rs", path.display());
                }
                self.imported.insert(key.clone(), imported.definition.map(|schema| archive.intern(schema)));
            }
            let earlier = kinds.insert(name.clone(), (self.imported[&key].clone(), mapping));
            ensure!(earlier.is_none(), "two CRDs define {name}; one is {}", path.display());
        }
        Ok(kinds)
    }

    fn documents(&mut self, folder: &Path, subfolders: &[&str]) -> Result<Vec<(PathBuf, Rc<Value>)>> {
        let mut documents = Vec::new();
        for subfolder in subfolders.iter().map(|name| folder.join(name)).filter(|path| path.is_dir()) {
            let mut paths: Vec<PathBuf> =
                fs::read_dir(subfolder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
            paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
            paths.sort();
            for path in paths {
                let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
                if !self.parsed.contains_key(&bytes) {
                    self.parsed.insert(bytes.clone(), Rc::new(parse(&path, bytes.clone())?));
                }
                documents.push((path, self.parsed[&bytes].clone()));
            }
        }
        Ok(documents)
    }
}

fn parse(path: &Path, bytes: Vec<u8>) -> Result<Value> {
    let source = SourceFile::decode(path.to_string_lossy(), bytes);
    let mut documents = iamgate_syntax::read(FileId(0), &source, Dialect::Kubectl);
    documents.retain(|document| document.root.is_some() || !document.problems.is_empty());
    match &documents[..] {
        [document] => match (&document.root, document.problems.first()) {
            (Some(root), _) => Ok(root.to_json()),
            (None, problem) => {
                bail!("{}: {}", path.display(), problem.map_or("", |problem| &problem.message))
            }
        },
        _ => bail!("{} should hold one document", path.display()),
    }
}
