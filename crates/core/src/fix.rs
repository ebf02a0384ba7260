//! Applies fixes until none is left.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_syntax::edit::{self, Edit};
use iamgate_syntax::{Dialect, FileId, SourceFile};

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;

use crate::{Analysis, Host, Settings, Source, check_with, mask};

/// One fix can call for another, as when moving an object to a later wave strands the next.
const MAX_ROUNDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixes {
    Safe,
    /// Also those that change access or behaviour, or that a live object would refuse.
    All,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Fixed {
    pub changes: Vec<Change>,
    /// How many fixes were applied.
    pub applied: usize,
    /// What is found once the changes are made.
    pub analysis: Analysis,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    pub path: String,
    pub before: Vec<u8>,
    /// In the file's own encoding and line ends.
    pub after: Vec<u8>,
}

impl Change {
    /// A unified diff, with secrets masked.
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|bytes| {
            let file = SourceFile::decode(&self.path, bytes.clone());
            mask::masked(&file).unwrap_or(file.text)
        });
        let [old, new] = [&before, &after].map(|text| Vec::from_iter(text.split_inclusive('\n')));

        let path = self.path.trim_start_matches('/').replace(['\n', '\r'], "?");
        let mut out = format!("--- a/{path}\n+++ b/{path}\n");
        for hunk in similar::group_diff_ops(line_diff(&old, &new), 3) {
            out += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
            for line in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
                let end = if line.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                out += &format!("{}{}{end}", line.tag(), line.value());
            }
        }
        out
    }
}

/// `similar`'s own entry points link every algorithm, which adds a twentieth to the WebAssembly module.
pub(crate) fn line_diff(old: &[&str], new: &[&str]) -> Vec<similar::DiffOp> {
    let mut ops = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut ops, old, 0..old.len(), new, 0..new.len());
    ops.into_inner().into_inner().into_ops()
}

/// Works out the fixed content of `sources`. Files that only the host has are never changed.
pub fn fix(mut sources: Vec<Source>, settings: &Settings, host: &dyn Host, fixes: Fixes) -> Fixed {
    let (mut originals, mut applied) = (BTreeMap::new(), 0);
    let mut analysis = check_with(sources.clone(), settings, host);
    for _ in 0..MAX_ROUNDS {
        let mut wanted = BTreeMap::<&str, BTreeSet<Edit>>::new();
        for fix in analysis
            .findings
            .iter()
            .filter_map(|finding| finding.fix.as_ref())
            .filter(|fix| fix.safe || fixes == Fixes::All)
        {
            for edit in &fix.edits {
                wanted
                    .entry(&edit.location.file)
                    .or_default()
                    .insert(Edit { span: edit.location.span, text: edit.text.clone() });
            }
        }
        let before = applied;
        for source in &mut sources {
            let Some((content, count)) = wanted.get(&*source.path).and_then(|edits| edited(source, edits))
            else {
                continue;
            };
            originals.entry(source.path.clone()).or_insert(std::mem::replace(&mut source.content, content));
            applied += count;
        }
        if applied == before {
            break;
        }
        analysis = check_with(sources.clone(), settings, host);
    }
    let change = |source: Source| {
        Some(Change { before: originals.remove(&source.path)?, path: source.path, after: source.content })
    };
    let mut changes: Vec<Change> =
        sources.into_iter().filter_map(change).filter(|change| change.before != change.after).collect();
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    Fixed { changes, applied, analysis }
}

/// Makes the edits that do not touch each other and leave the file as readable as it was.
fn edited(source: &Source, edits: &BTreeSet<Edit>) -> Option<(Vec<u8>, usize)> {
    let file = SourceFile::decode("", source.content.clone());
    let mut apart: Vec<&Edit> = Vec::new();
    for edit in edits {
        apart.extend(apart.last().is_none_or(|last| last.span.end < edit.span.start).then_some(edit));
    }
    let problems = |text: &str| {
        let file = SourceFile::decode(&source.path, text.into());
        if source.is_terraform() {
            return usize::from(!iamgate_terraform::is_readable(&file));
        }
        let documents = iamgate_syntax::read(FileId(0), &file, Dialect::Kubectl);
        documents.iter().map(|document| document.problems.len()).sum::<usize>()
    };
    let tolerated = problems(&file.text);
    let attempt = |edits: &[&Edit]| {
        let text = edit::apply(&file.text, edits.iter().copied());
        (problems(&text) <= tolerated).then(|| (file.encode(&text), edits.len()))
    };
    // Two edits can clash without touching, by adding the same key. The next round makes the other.
    attempt(&apart).or_else(|| apart.chunks(1).find_map(attempt))
}
