//! Keys, duplicates and `<<` merges.

use rustc_hash::FxHashMap;

use super::{Dialect, Problem, ProblemKind};
use crate::{Data, Entry, Node, Span, Str, Style};

/// Maps larger than this get an index, so that finding duplicates stays linear.
const SMALL: usize = 24;

enum Key {
    Named(Str, Span),
    Merge(Span),
}

pub(super) struct MapBuilder {
    dialect: Dialect,
    top_level: bool,
    entries: Vec<Entry>,
    index: FxHashMap<Str, usize>,
    /// The keys whose present value came from a merge.
    merged: rustc_hash::FxHashSet<Str>,
    has_merge: bool,
    pending: Option<Key>,
}

impl MapBuilder {
    pub fn new(dialect: Dialect, top_level: bool) -> Self {
        let (entries, index, merged) = Default::default();
        Self { dialect, top_level, entries, index, merged, has_merge: false, pending: None }
    }

    pub fn finish(self) -> Data {
        Data::Map(self.entries.into())
    }

    /// Takes keys and values in turn.
    pub fn push(&mut self, node: Node, written: Span, problems: &mut Vec<Problem>) -> Result<(), Problem> {
        match self.pending.take() {
            None => self.pending = Some(self.key(node, written)?),
            Some(Key::Merge(span)) => self.merge(&node, span, problems)?,
            Some(Key::Named(key, key_span)) => {
                let was_merged = self.has_merge && self.merged.remove(&key);
                if let Some(lost) = self.insert(Entry { key, key_span, value: node })
                    && !was_merged
                {
                    problems.push(self.duplicate(format!("`{}` is set twice", lost.key), lost, key_span));
                }
            }
        }
        Ok(())
    }

    fn key(&self, node: Node, written: Span) -> Result<Key, Problem> {
        let refuse = |message: String| Err(Problem::invalid(written, message));
        match node.data {
            Data::String(key) if key == "<<" && node.style == Style::Plain => Ok(Key::Merge(written)),
            Data::String(key) => Ok(Key::Named(key, written)),
            Data::Map(_) if node.style == Style::Flow => {
                refuse("a map cannot be a key; if this is a template, render it or quote it".into())
            }
            _ => match node.scalar_text() {
                Some(key) if self.dialect == Dialect::Kubectl => Ok(Key::Named(key, written)),
                Some(_) => refuse(format!("kustomize refuses a key that is {}; quote it", node.describe())),
                None => refuse(format!("a key cannot be {}", node.describe())),
            },
        }
    }

    fn merge(&mut self, value: &Node, span: Span, problems: &mut Vec<Problem>) -> Result<(), Problem> {
        let maps = if value.is_list() { value.items() } else { std::slice::from_ref(value) };
        if !maps.iter().all(Node::is_map) {
            return Err(Problem::invalid(span, "`<<` needs a map or a list of maps"));
        }
        if std::mem::replace(&mut self.has_merge, true) && self.dialect == Dialect::Kustomize {
            return Err(Problem::invalid(span, "kustomize refuses a second `<<`; merge a list instead"));
        }
        // Of a list of maps the first wins.
        for entry in maps.iter().rev().flat_map(Node::entries) {
            let own = self.find(&entry.key).is_some() && !self.merged.contains(&entry.key);
            if own && self.dialect == Dialect::Kustomize {
                continue;
            }
            self.merged.insert(entry.key.clone());
            if let Some(lost) = self.insert(entry.clone())
                && own
                && lost.value.to_json() != entry.value.to_json()
            {
                let message = format!("kubectl lets this merge override `{}`; put `<<` first", lost.key);
                problems.push(self.duplicate(message, lost, span));
            }
        }
        Ok(())
    }

    fn duplicate(&self, message: String, lost: Entry, span: Span) -> Problem {
        let (key, first, top_level) = (lost.key.into(), lost.key_span, self.top_level);
        Problem { kind: ProblemKind::DuplicateKey { key, first, lost: lost.value, top_level }, message, span }
    }

    fn find(&mut self, key: &str) -> Option<usize> {
        if self.entries.len() <= SMALL {
            return self.entries.iter().position(|entry| entry.key == key);
        }
        let unindexed = self.entries.iter().enumerate().skip(self.index.len());
        self.index.extend(unindexed.map(|(at, entry)| (entry.key.clone(), at)));
        self.index.get(key).copied()
    }

    fn insert(&mut self, entry: Entry) -> Option<Entry> {
        match self.find(&entry.key) {
            Some(at) => Some(std::mem::replace(&mut self.entries[at], entry)),
            None => {
                self.entries.push(entry);
                None
            }
        }
    }
}
