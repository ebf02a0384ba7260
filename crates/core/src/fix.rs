//! Applies fixes until none is left.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use iamgate_load::{Host, Source};
use iamgate_syntax::edit::{self, Edit};
use iamgate_syntax::{Dialect, FileId, SourceFile, diff};
use similar::udiff::UnifiedHunkHeader;

use crate::analysis::{Analysis, check_with};
use crate::mask::{self, SensitiveVariables};
use crate::request::Request;
use crate::triage;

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
    /// For each file whose encoding rules its fixes out, a sentence that says so.
    pub obstacles: Vec<String>,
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
    /// How many fixes it is made of.
    pub applied: usize,
    variables: Arc<SensitiveVariables>,
}

impl Change {
    /// A unified diff, with secrets masked.
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|bytes| {
            let file = SourceFile::decode(&self.path, bytes.clone());
            mask::masked(&file, &self.variables).unwrap_or(file.text)
        });
        let [old, new] = [&before, &after].map(|text| Vec::from_iter(text.split_inclusive('\n')));

        let path = self.path.trim_start_matches('/').replace(['\n', '\r'], "?");
        let mut out = format!("--- a/{path}\n+++ b/{path}\n");
        for hunk in similar::group_diff_ops(diff::lines(&old, &new), 3) {
            out += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
            for line in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
                let end = if line.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                out += &format!("{}{}{end}", line.tag(), line.value());
            }
        }
        out
    }
}

/// Works out the fixed content of `sources`. Files that only the host has are never changed.
pub fn fix(mut sources: Vec<Source>, request: &Request, host: &dyn Host, fixes: Fixes) -> Fixed {
    let mut analysis = check_with(sources.clone(), request, host);
    let variables = analysis.masks.variables.clone();
    let mut changes = BTreeMap::<String, Change>::new();
    for _ in 0..MAX_ROUNDS {
        let wanted = wanted(&analysis, fixes);
        let mut has_changed = false;
        for source in &mut sources {
            let Some((content, count)) = wanted.get(source.path()).and_then(|fixes| edited(source, fixes))
            else {
                continue;
            };
            let before = source.replace_content(content);
            let change = changes.entry(source.path().to_owned()).or_insert_with(|| Change {
                path: source.path().to_owned(),
                before,
                after: Vec::new(),
                applied: 0,
                variables: variables.clone(),
            });
            // A file that is given twice gets the same fixes twice.
            if change.after != source.content() {
                change.after = source.content().into();
                change.applied += count;
            }
            has_changed = true;
        }
        if !has_changed {
            break;
        }
        analysis = check_with(sources.clone(), request, host);
    }
    let changes: Vec<Change> = changes.into_values().filter(|change| change.before != change.after).collect();
    let applied = changes.iter().map(|change| change.applied).sum();
    Fixed {
        changes,
        applied,
        obstacles: triage::encoding_obstacles(&analysis.findings, &analysis.input),
        analysis,
    }
}

/// The fixes to make in each file. A fix is a list of edits, in order, that are made together.
fn wanted(analysis: &Analysis, fixes: Fixes) -> BTreeMap<&str, BTreeSet<Vec<Edit>>> {
    let mut wanted = BTreeMap::<_, BTreeSet<_>>::new();
    let offered = analysis.findings.iter().filter_map(|finding| finding.fix.as_ref());
    for fix in offered.filter(|fix| fix.safe || fixes == Fixes::All) {
        let edits = fix.edits.iter().map(|edit| Edit { span: edit.location.span, text: edit.text.clone() });
        wanted.entry(&*fix.edits[0].location.file).or_default().insert(edits.collect());
    }
    wanted
}

/// Makes the fixes that do not touch each other and leave the file as readable as it was.
fn edited(source: &Source, fixes: &BTreeSet<Vec<Edit>>) -> Option<(Vec<u8>, usize)> {
    let file = SourceFile::decode("", source.content().into());
    let mut apart: Vec<&[Edit]> = Vec::new();
    for fix in fixes {
        let last = apart.last().and_then(|edits| edits.last());
        if last.is_none_or(|last| last.span.end < fix[0].span.start) {
            apart.push(fix);
        }
    }
    let problems = |text: &str| {
        let file = SourceFile::decode(source.path(), text.into());
        if source.is_terraform() {
            return usize::from(!iamgate_terraform::is_readable(&file));
        }
        let documents = iamgate_syntax::read(FileId(0), &file, Dialect::Kubectl);
        documents.iter().map(|document| document.problems.len()).sum::<usize>()
    };
    let tolerated = problems(&file.text);
    let attempt = |fixes: &[&[Edit]]| {
        let text = edit::apply(&file.text, fixes.iter().copied().flatten());
        (problems(&text) <= tolerated).then(|| (file.encode(&text), fixes.len()))
    };
    // Two edits can clash without touching, by adding the same key. The next round makes the other.
    attempt(&apart).or_else(|| apart.chunks(1).find_map(attempt))
}
