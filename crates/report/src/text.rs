//! Findings for a terminal, in the manner of a compiler.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};
use iamgate_core::{Analysis, Finding, Location, Severity};

use crate::circumstances::circumstances;
use crate::printable;
use crate::summary::footer;

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct TextOptions {
    pub color: bool,
    /// Show notes, which are otherwise only counted.
    pub notes: bool,
}

pub fn text(analysis: &Analysis, options: TextOptions) -> String {
    let renderer = if options.color { Renderer::styled() } else { Renderer::plain() };
    let mut out = String::new();
    for finding in crate::shown(analysis, options.notes) {
        out += &renderer.render(&groups(analysis, finding));
        out += "\n\n";
    }
    out + &footer(analysis, options.notes)
}

/// One line for each finding, in the form that editors jump from.
pub fn concise(analysis: &Analysis, notes: bool) -> String {
    let line = |finding: &Finding| {
        let Location { line, column, .. } = &finding.location;
        format!(
            "{}:{line}:{column}: {}[{}]: {}\n",
            printable(&finding.location.source()),
            finding.severity,
            finding.rule,
            printable(&crate::headline(finding))
        )
    };
    crate::shown(analysis, notes).map(line).collect::<String>() + &footer(analysis, notes)
}

fn groups<'a>(analysis: &'a Analysis, finding: &'a Finding) -> Vec<Group<'a>> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut places = vec![(&finding.location, AnnotationKind::Primary, finding.label.as_deref())];
    places.extend(
        finding
            .related
            .iter()
            .map(|related| (&related.location, AnnotationKind::Context, Some(related.message.as_str()))),
    );
    // The finding's own file comes first. Places close together in a file share a snippet.
    places.sort_by_key(|(location, ..)| {
        (location.source() != finding.location.source(), location.source(), *location)
    });
    let mut snippets: Vec<_> = places
        .chunk_by(|a, b| {
            a.0.source() == b.0.source()
                && b.0.line <= a.0.end_line + NEARBY
                && b.0.bytes().start <= a.0.bytes().end + NEARBY * REACH
        })
        .collect();
    snippets.sort_by_key(|places| !places.iter().any(|(_, kind, _)| *kind == AnnotationKind::Primary));

    let mut group = Group::with_title(level.primary_title(printable(&finding.message)).id(finding.rule));
    for places in snippets {
        let excerpt = Excerpt::new(analysis, places.iter().map(|(location, ..)| *location));
        let annotations = places
            .iter()
            .map(|(location, kind, label)| kind.span(excerpt.range(location)).label(label.map(printable)));
        let (first, path) = (places[0].0, printable(&places[0].0.source()).into_owned());
        group = match excerpt.starts_line {
            true => group.element(excerpt.snippet().path(path).annotations(annotations)),
            false => group
                .element(Origin::path(path).line(first.line).char_column(first.column))
                .element(excerpt.snippet().annotations(annotations)),
        };
    }
    for circumstance in circumstances(finding) {
        group = group.element(Level::NOTE.message(printable(&circumstance).into_owned()));
    }
    if let Some(note) = &finding.note {
        group = group.element(Level::NOTE.message(printable(note)));
    }
    let Some(help) = finding.help.as_deref().map(printable) else { return vec![group] };
    let Some((fix, edit)) = finding.fix.as_ref().and_then(|fix| Some((fix, fix.edits.first()?))) else {
        return vec![group.element(Level::HELP.message(help))];
    };
    let excerpt = Excerpt::new(analysis, fix.edits.iter().map(|edit| &edit.location));
    if excerpt.text.len() > LONGEST_PATCH {
        return vec![group.element(Level::HELP.message(help))];
    }
    let title = format!("{help}{}", if fix.safe { "" } else { " (unsafe fix)" });
    let patches =
        fix.edits.iter().map(|edit| Patch::new(excerpt.range(&edit.location), edit.text.replace('\r', "")));
    let path = (edit.location.file != finding.location.file).then(|| printable(&edit.location.file));
    vec![group, Level::HELP.secondary_title(title).element(excerpt.snippet().path(path).patches(patches))]
}

/// Places at most this many lines apart are shown together.
const NEARBY: usize = 30;
/// A fix to a longer line, as in minified JSON, is not previewed.
const LONGEST_PATCH: usize = 400;

/// How many bytes of a line are taken on each side of a place.
const REACH: usize = 400;

/// The lines that hold some locations of one file.
struct Excerpt<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
    starts_line: bool,
}

impl<'a> Excerpt<'a> {
    /// `locations` are sorted, and there is at least one.
    fn new<'l>(analysis: &'a Analysis, locations: impl Iterator<Item = &'l Location>) -> Self {
        let locations: Vec<&Location> = locations.collect();
        let text = analysis.text(locations[0]);
        let last = locations.iter().map(|location| location.bytes().end).max().unwrap_or(0);
        let (first, is_break) =
            (locations[0].bytes().start, |&at: &usize| matches!(text.as_bytes()[at], b'\n' | b'\r'));
        let (from, to) = (first.saturating_sub(REACH), text.len().min(last + REACH));
        let line_start = (from..first).rfind(is_break).map(|end| end + 1).or((from == 0).then_some(0));
        let offset = line_start.or((from..first).find(|&at| text.is_char_boundary(at))).unwrap_or(first);
        let end =
            (last..to).find(is_break).or((last..=to).rfind(|&at| text.is_char_boundary(at))).unwrap_or(last);
        Self { text: &text[offset..end], offset, line: locations[0].line, starts_line: line_start.is_some() }
    }

    fn range(&self, location: &Location) -> Range<usize> {
        location.bytes().start - self.offset..location.bytes().end - self.offset
    }

    fn snippet<T: Clone>(&self) -> Snippet<'a, T> {
        Snippet::source(crate::sanitise::inert(self.text)).line_start(self.line)
    }
}
