//! Decides whether the fix that a rule proposes may be offered, and says why if not.

use std::collections::BTreeSet;
use std::ops::Range;

use iamgate_load::Input;
use iamgate_model::UnitId;
use iamgate_syntax::{FileId, SourceFile, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::conceal::Concealer;
use super::shared::Shared;
use crate::examination::Examination;
use crate::finding::Finding;
use crate::mask::Masks;

const ENCODING: &str =
    "the file has bytes that are not valid text, which an edit would lose; save it as UTF-8";
const ALIASES: &str = "an edit could reach further through an alias";
const SOPS: &str = "an edit would break the SOPS checksum";
const COPIED: &str = "the value is copied to other fields";

/// The units that read each file.
pub(crate) struct Readers(FxHashMap<FileId, FxHashSet<UnitId>>);

impl Readers {
    pub fn count(cx: &Examination<'_, '_>, findings: &[Finding]) -> Self {
        let mut readers = FxHashMap::<_, FxHashSet<_>>::default();
        if findings.iter().any(|finding| finding.fix.is_some()) {
            for object in cx.objects {
                readers.entry(object.node.span.file).or_default().insert(object.unit);
            }
        }
        Self(readers)
    }

    /// Whether the copies of a fault, sorted by unit, have one fix that suits every unit that reads its file.
    pub fn agree_on_fix(&self, copies: &[&Finding]) -> bool {
        let Some(fix) = &copies[0].fix else { return false };
        let agreed =
            copies.iter().all(|copy| copy.fix.as_ref().is_some_and(|other| other.edits == fix.edits));
        let readers = self.0.get(&fix.edits[0].location.span.file).map_or(0, FxHashSet::len);
        agreed && readers <= copies.chunk_by(|a, b| a.basis.unit == b.basis.unit).count()
    }
}

/// The last step before findings are shown: withdraws each fix that would do harm, and takes the
/// secrets out of what is left.
pub(crate) fn review(cx: &Examination<'_, '_>, masks: &Masks, findings: &mut [Finding]) {
    let mut frozen = FxHashMap::default();
    let mut shared = Shared::new(cx.input);
    let mut concealer = Concealer::new(cx, masks);
    for finding in findings {
        if let Some(span) = finding.fix.as_ref().map(|fix| fix.edits[0].location.span) {
            let documents =
                frozen.entry(span.file).or_insert_with(|| frozen_documents(cx.input.source(span)));
            if let Some(why) = frozen_at(documents, span).or_else(|| shared.covers(span).then_some(COPIED)) {
                finding.fix = None;
                let remedy = finding.help.take().map(|help| format!("{help} ")).unwrap_or_default();
                finding.help = Some(format!("{remedy}(no fix is offered: {why})"));
            }
        }
        concealer.conceal(finding);
    }
}

/// One sentence for each file in which [`review`] withdrew a fix because of its encoding.
pub(crate) fn encoding_obstacles(findings: &[Finding], input: &Input) -> Vec<String> {
    let mut obstacles = BTreeSet::new();
    for finding in findings {
        if finding.help.as_ref().is_some_and(|help| help.contains(ENCODING)) {
            let file = input.source(finding.location.span);
            let line = file.undecodable.first().map_or(finding.location.line, |&at| file.line_of(at as u32));
            obstacles.insert(format!("{}:{line}: {ENCODING}", file.path));
        }
    }
    obstacles.into_iter().collect()
}

/// A document that must not be edited, and why.
type Frozen = (Range<usize>, &'static str);

fn frozen_at(documents: &[Frozen], span: Span) -> Option<&'static str> {
    let at = span.start as usize;
    let (range, why) = documents.get(documents.partition_point(|(range, _)| range.end < at))?;
    (range.start <= at).then_some(why)
}

fn frozen_documents(file: &SourceFile) -> Vec<Frozen> {
    if !file.undecodable.is_empty() {
        return vec![(0..file.text.len(), ENCODING)];
    }
    let mut frozen = Vec::new();
    for range in iamgate_syntax::split(&file.text) {
        let document = &file.text[range.clone()];
        if document.contains("\nsops:") {
            frozen.push((range, SOPS));
        } else if has_alias(document) {
            frozen.push((range, ALIASES));
        }
    }
    frozen
}

fn has_alias(document: &str) -> bool {
    let names = |mark| {
        document.split(mark).skip(1).filter_map(|rest| rest.split([' ', '\n', '\r', ',', ']', '}']).next())
    };
    let anchors: FxHashSet<&str> = names(" &").filter(|name| !name.is_empty()).collect();
    !anchors.is_empty() && names("*").any(|name| anchors.contains(name))
}
