//! Suppressions: the comment `# iamgate: ignore[rule] reason` and the annotation `iamgate/ignore`.

mod strings;

use std::sync::atomic::{AtomicBool, Ordering};

use iamgate_model::ResourceId;
use iamgate_semantic::inventory::Inventory;
use iamgate_syntax::{FileId, SourceFile, Span};
use rustc_hash::FxHashMap;

use self::strings::Strings;
use crate::finding::Finding;

pub(crate) const ANNOTATION: &str = "iamgate/ignore";
const MARKER: &str = "iamgate:";

pub(crate) struct Suppression {
    /// Where it is written.
    pub span: Span,
    pub object: Option<ResourceId>,
    /// The rule, or what is wrong with the suppression.
    pub rule: Result<&'static str, String>,
    /// For a comment, the text that it covers.
    scope: Option<Span>,
    used: AtomicBool,
}

/// Gives the rule of a name, or says why there is none.
type FindRule = fn(&str) -> Result<&'static str, String>;

pub(crate) struct Suppressions {
    find_rule: FindRule,
    pub all: Vec<Suppression>,
    /// In the order of their scopes.
    by_file: FxHashMap<FileId, Vec<usize>>,
    longest_scope: u32,
    by_object: FxHashMap<ResourceId, Vec<usize>>,
}

impl Suppression {
    pub fn was_used(&self) -> bool {
        self.used.load(Ordering::Relaxed)
    }
}

impl Suppressions {
    pub fn collect(inventory: &Inventory<'_>, find_rule: FindRule) -> Self {
        let (all, by_file, by_object) = Default::default();
        let (input, mut found) =
            (inventory.input, Self { find_rule, all, by_file, longest_scope: 0, by_object });
        for (file, id) in input.files.iter().zip((0..).map(FileId)).filter(|(file, _)| file.contains(MARKER))
        {
            // A rendered comment is its template's, which is read instead.
            if input.used.contains(&id) && input.origin(Span::new(id, 0..0)).file == id {
                found.comments(id, file);
            }
        }
        for object in inventory.objects {
            let Some(entry) = object.annotation(ANNOTATION) else { continue };
            let text = entry.value.as_str().unwrap_or_default().trim();
            for line in text.split('\n') {
                let (rules, reason) = line.split_once(':').unwrap_or((line, ""));
                found.add(entry.value.span, Some(object.id), None, rules, reason);
            }
        }
        let scope = |at: usize| found.all[at].scope.unwrap_or_default();
        found.by_file.values_mut().for_each(|all| all.sort_by_key(|&at| scope(at).start));
        found.longest_scope =
            (0..found.all.len()).map(|at| scope(at).end - scope(at).start).max().unwrap_or(0);
        found
    }

    fn comments(&mut self, id: FileId, file: &SourceFile) {
        let strings = Strings::of(file);
        for (at, _) in file.text.match_indices(MARKER).filter(|&(at, _)| !strings.contain(at)) {
            let number = file.line_of(at as u32);
            let line = file.line_range(number);
            let lead = file.text[line.start..at].trim_end();
            let Some(before) =
                lead.strip_suffix('#').or(lead.strip_suffix("//").filter(|_| is_terraform(file)))
            else {
                continue;
            };
            let directive = file.text[at + MARKER.len()..line.end].trim();
            if !directive.starts_with("ignore") || !(before.is_empty() || before.ends_with([' ', '\t'])) {
                continue;
            }
            let (rules, reason) =
                directive.strip_prefix("ignore[").and_then(|rest| rest.split_once(']')).unwrap_or_default();
            let scope = Span::new(id, scope(file, number, before.trim().is_empty()));
            self.add(Span::new(id, line.start + before.len()..line.end), None, Some(scope), rules, reason);
        }
    }

    fn add(
        &mut self,
        span: Span,
        object: Option<ResourceId>,
        scope: Option<Span>,
        rules: &str,
        reason: &str,
    ) {
        for name in rules.split(',').map(str::trim) {
            let rule = match (self.find_rule)(name) {
                _ if name.is_empty() => Err("it names no rule".into()),
                Ok(_) if !reason.contains(char::is_alphanumeric) => Err("it gives no reason".into()),
                found => found,
            };
            match object {
                Some(object) => self.by_object.entry(object).or_default(),
                None => self.by_file.entry(span.file).or_default(),
            }
            .push(self.all.len());
            self.all.push(Suppression { span, object, rule, scope, used: AtomicBool::new(false) });
        }
    }

    /// Whether `finding` is suppressed, at its own place or at a related one.
    pub fn cover(&self, finding: &Finding) -> bool {
        let related = finding.related.iter().map(|related| (&related.location, related.object));
        let places = related.chain([(&finding.location, finding.object)]).filter(|(place, _)| !place.in_base);
        places.fold(finding.is_excused, |covered, (place, object)| {
            self.cover_place(finding.rule, place.span, object) | covered
        })
    }

    pub fn cover_place(&self, rule: &str, span: Span, object: Option<ResourceId>) -> bool {
        let in_file = self.by_file.get(&span.file).map_or(&[][..], Vec::as_slice);
        let before = |offset: u32| {
            in_file.partition_point(|&at| self.all[at].scope.unwrap_or_default().start < offset)
        };
        let comments =
            &in_file[before(span.start.saturating_sub(self.longest_scope))..before(span.start + 1)];
        let annotations = object.and_then(|object| self.by_object.get(&object)).into_iter().flatten();
        let mut covered = false;
        for suppression in comments.iter().chain(annotations).map(|&at| &self.all[at]) {
            if suppression.rule == Ok(rule)
                && suppression.scope.is_none_or(|scope| scope.contains(span.part(0..0)))
            {
                suppression.used.store(true, Ordering::Relaxed);
                covered = true;
            }
        }
        covered
    }
}

fn is_terraform(file: &SourceFile) -> bool {
    iamgate_terraform::FileKind::of(&file.path).is_some()
}

/// A comment covers its own line, or if it stands alone the next, with the block below that. Above a
/// document's first line it covers the whole document.
fn scope(file: &SourceFile, comment: usize, alone: bool) -> std::ops::Range<usize> {
    let text = |line: usize| &file.text[file.line_range(line)];
    let is_content = |line: &usize| {
        !text(*line).trim().is_empty()
            && !["#", "//"].iter().any(|mark| text(*line).trim_start().starts_with(mark))
    };
    let after = |line: usize| (line + 1..=file.line_of(file.text.len() as u32)).filter(is_content);
    let indent = |line: usize| text(line).len() - text(line).trim_start().len();
    let is_separator = |line: usize| text(line).starts_with("---");

    let alone = alone || is_separator(comment);
    let Some(first) = (if alone { after(comment).find(|&line| !is_separator(line)) } else { Some(comment) })
    else {
        return 0..0;
    };
    let whole = alone && !is_terraform(file) && (1..first).rev().find(is_content).is_none_or(is_separator);
    // A list may stand at its key's own indentation.
    let is_item = |line: usize| text(line).trim_start().starts_with("- ");
    let inside = |&line: &usize| {
        !is_separator(line)
            && (whole
                || indent(line) > indent(first)
                || (indent(line) == indent(first) && is_item(line) && !is_item(first)))
    };
    file.line_range(first).start..file.line_range(after(first).take_while(inside).last().unwrap_or(first)).end
}
