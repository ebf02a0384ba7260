//! The catalog's files, unfolded to one entry for each kind in each release.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use iamgate_catalog::{
    Child, Definition, Kind, Mapping, Measured, Releases, Revision, Schema, Shape, Version,
};

/// A kind in one release. Its schemas are line numbers in the node table.
pub type Entry = (Definition<usize>, Option<Mapping>);

#[derive(Default)]
pub struct Archive {
    pub releases: BTreeMap<Version, BTreeMap<String, Entry>>,
    /// By kind, the fields that the immutability webhook guards.
    pub measured: BTreeMap<String, Measured<usize>>,
    nodes: Vec<String>,
    lines: HashMap<String, usize>,
}

impl Archive {
    pub fn load(data: &Path) -> Result<Self> {
        let read =
            |name: &str| fs::read_to_string(data.join(name)).with_context(|| format!("cannot read {name}"));
        let packed = read("nodes.jsonl")?;
        let unpack = |(at, line)| {
            serde_json::to_string(&serde_json::from_str::<Shape<Child>>(line)?.map(|child| child.line(at)))
        };
        let nodes = packed.lines().enumerate().map(unpack).collect::<Result<_, _>>()?;
        let mut archive = Self { nodes, ..Self::default() };
        archive.lines = archive.nodes.iter().cloned().zip(0..).collect();
        let kinds: Vec<Kind<usize>> =
            read("kinds.jsonl")?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        for line in read("releases.txt")?.lines() {
            let release = line.parse().map_err(anyhow::Error::msg)?;
            let entry = |kind: &Kind<usize>| {
                Some((kind.name.clone(), (kind.definition(release)?.clone(), kind.mapping(release).cloned())))
            };
            archive.releases.insert(release, kinds.iter().filter_map(entry).collect());
        }
        archive.measured = kinds.into_iter().filter_map(|kind| Some((kind.name, kind.measured?))).collect();
        Ok(archive)
    }

    /// The line of `schema` in the node table, adding what is new.
    pub fn intern(&mut self, schema: Schema) -> usize {
        let shape = Shape::from(schema).map(|child| self.intern(child));
        let line = serde_json::to_string(&shape).expect("a shape is plain data");
        *self.lines.entry(line).or_insert_with_key(|line| {
            self.nodes.push(line.clone());
            self.nodes.len() - 1
        })
    }

    /// Whether the schema at line `root` of the node table has a field at the dotted `path`.
    pub fn has_field(&self, root: usize, path: &str) -> bool {
        let child = |node: usize, name: &str| {
            let shape: Shape<usize> = serde_json::from_str(&self.nodes[node]).ok()?;
            shape.fields.get(name).copied()
        };
        path.split('.').try_fold(root, child).is_some()
    }

    pub fn files(&self) -> Result<[(&'static str, String); 3]> {
        let (mut kinds, mut nodes) = (String::new(), NodeFile::default());
        for name in self.releases.values().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
            let mut kind = Kind {
                name: name.clone(),
                definitions: self.revisions(name, |entry| Some(&entry.0)),
                mappings: self.revisions(name, |entry| entry.1.as_ref()),
                measured: self.measured.get(name).cloned(),
            };
            let served = kind.definitions.iter_mut().flat_map(|it| &mut it.value.versions);
            for schema in
                served.map(|it| &mut it.schema).chain(kind.measured.as_mut().map(|it| &mut it.schema))
            {
                *schema = nodes.line_of(*schema, &self.nodes);
            }
            kinds += &(serde_json::to_string(&kind)? + "\n");
        }
        let releases: Vec<String> = self.releases.keys().map(Version::to_string).collect();
        Ok([
            ("kinds.jsonl", kinds),
            ("nodes.jsonl", nodes.text),
            ("releases.txt", releases.join("\n") + "\n"),
        ])
    }

    /// Each distinct value that `part` takes for a kind, with its releases.
    fn revisions<T: Clone + PartialEq>(
        &self,
        name: &str,
        part: fn(&Entry) -> Option<&T>,
    ) -> Vec<Revision<T>> {
        let all: Vec<Version> = self.releases.keys().copied().collect();
        let value_in = |release: Version| self.releases[&release].get(name).and_then(part);
        let mut revisions: Vec<Revision<T>> = Vec::new();
        for value in all.iter().filter_map(|&release| value_in(release)) {
            if !revisions.iter().any(|revision| revision.value == *value) {
                let releases = Releases::among(&all, |release| value_in(release) == Some(value));
                revisions.push(Revision { releases, value: value.clone() });
            }
        }
        revisions
    }
}

/// The node table as it is written: kind by kind. The releases of one kind are much alike, and so compress well there.
#[derive(Default)]
struct NodeFile {
    text: String,
    /// The line of each of the archive's nodes that has been written.
    lines: HashMap<usize, usize>,
}

impl NodeFile {
    /// Writes `node` after its children, unless it is there already.
    fn line_of(&mut self, node: usize, all: &[String]) -> usize {
        if let Some(&line) = self.lines.get(&node) {
            return line;
        }
        let shape: Shape<usize> = serde_json::from_str(&all[node]).expect("the archive wrote it");
        let shape = shape.map(|child| self.line_of(child, all));
        let line = self.lines.len();
        let packed = shape.map(|child| Child::new(child, line));
        self.text += &(serde_json::to_string(&packed).expect("a shape is plain data") + "\n");
        self.lines.insert(node, line);
        line
    }
}
