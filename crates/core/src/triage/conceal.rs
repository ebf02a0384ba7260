//! Takes the secrets at a finding's places out of its sentences and its fix.

use iamgate_syntax::{FileId, SourceFile, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::examination::Examination;
use crate::finding::{Finding, Location, Replacement};
use crate::mask::Masks;

/// A shorter word of a secret is more likely to be in a sentence by chance.
const SHORTEST_WORD: usize = 4;

pub(super) struct Concealer<'c, 'a> {
    cx: &'c Examination<'c, 'a>,
    masks: &'c Masks,
    /// Whether a file is a Terraform plan, by whether it is the base's and by its id.
    is_plan: FxHashMap<(bool, FileId), bool>,
}

impl<'c, 'a> Concealer<'c, 'a> {
    pub fn new(cx: &'c Examination<'c, 'a>, masks: &'c Masks) -> Self {
        Self { cx, masks, is_plan: FxHashMap::default() }
    }

    pub fn conceal(&mut self, finding: &mut Finding) {
        if let Some(fix) = &mut finding.fix
            && let [edit] = &fix.edits[..]
            && !self.secrets_at(&edit.location).is_empty()
        {
            match around(self.cx.input.source(edit.location.span), edit) {
                Some(edits) => fix.edits = edits,
                // What a rule would write for a secret is most of that secret, and its help says the same.
                None => (finding.fix, finding.help) = (None, None),
            }
        }

        let places = finding.related.iter().map(|related| &related.location).chain([&finding.location]);
        let mut secrets = FxHashSet::default();
        for secret in places.flat_map(|place| self.secrets_at(place)) {
            let words = secret.split(|c| !is_in_word(c)).filter(|word| word.len() >= SHORTEST_WORD);
            secrets.extend(words.map(str::to_lowercase));
        }
        if secrets.is_empty() {
            return;
        }
        let optional = [&mut finding.label, &mut finding.note, &mut finding.help].into_iter().flatten();
        let related = finding.related.iter_mut().map(|related| &mut related.message);
        let occurrences = finding.affects.iter_mut().map(|occurrence| &mut occurrence.message);
        for sentence in optional.chain(related).chain(occurrences).chain([&mut finding.message]) {
            *sentence = without(sentence, &secrets);
        }
    }

    /// The stretches at `place` that a snippet masks.
    fn secrets_at(&mut self, place: &Location) -> Vec<&'c str> {
        let span = place.span;
        let (file, masked) = match self.cx.change.filter(|_| place.in_base) {
            Some(change) => (change.base.input.source(span), change.base.text(span)),
            None => (self.cx.input.source(span), self.masks.text(span.file, self.cx.input.source(span))),
        };
        let (written, masked) = (file.slice(span), masked.get(span.range()).unwrap_or_default());
        if written == masked {
            return Vec::new();
        }
        // All of a plan is masked, whether it is secret or not, and findings quote only its identities.
        let is_plan = self.is_plan.entry((place.in_base, span.file));
        if *is_plan.or_insert_with(|| iamgate_terraform::plan::is_output(&file.text)) {
            return Vec::new();
        }
        let (mut secrets, mut start) = (Vec::new(), 0);
        for run in masked.as_bytes().chunk_by(|a, b| (*a == b'*') == (*b == b'*')) {
            secrets.extend(written.get(start..start + run.len()).filter(|text| text.as_bytes() != run));
            start += run.len();
        }
        secrets
    }
}

/// An edit that only adds or removes text on each side of a value, as two edits that leave the value out.
fn around(file: &SourceFile, edit: &Replacement) -> Option<Vec<Replacement>> {
    let span = edit.location.span;
    let (old, new) = (file.slice(span), edit.text.as_str());
    let sides: [(Span, &str); 2] = if let Some((before, after)) = new.split_once(old) {
        [(span.part(0..0), before), (span.part(old.len()..old.len()), after)]
    } else {
        let start = old.find(new)?;
        [(span.part(0..start), ""), (span.part(start + new.len()..old.len()), "")]
    };
    let edits = sides.into_iter().filter(|(span, text)| span.start < span.end || !text.is_empty());
    let edits = Vec::from_iter(
        edits.map(|(span, text)| Replacement { location: Location::new(file, span), text: text.into() }),
    );
    (!edits.is_empty()).then_some(edits)
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// `sentence` with `***` for each of `words`, which are in lower case.
fn without(sentence: &str, words: &FxHashSet<String>) -> String {
    let mut shown = String::new();
    for piece in sentence.split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        shown += if words.contains(&word.to_lowercase()) { "***" } else { word };
        shown += &piece[word.len()..];
    }
    shown
}
