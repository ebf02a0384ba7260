//! Traces the lines that Helm prints back to their template.

use std::sync::{Arc, OnceLock};

use iamgate_syntax::{FileId, SourceFile, Span, diff};
use similar::DiffOp;

use crate::provenance::{Contribution, Values};

/// For each line of a rendered document, the line of the template that most likely wrote it.
#[derive(Debug)]
pub(crate) struct Attribution {
    pub template: FileId,
    /// Few documents have a finding, so this is worked out when it is first asked for.
    lines: OnceLock<Vec<usize>>,
    /// What the template was rendered with, if that is known.
    values: Option<Arc<Values>>,
}

/// Lines are matched by their keys. One that has no match was written by the next `{{ }}`.
fn align(rendered: &SourceFile, template: &SourceFile) -> Vec<usize> {
    fn keys(file: &SourceFile) -> Vec<&str> {
        // A kind tells apart the documents of one template.
        let key = |line| {
            if str::starts_with(line, "kind:") { line } else { str::split(line, ": ").next().unwrap_or(line) }
                .trim()
                .trim_end_matches(':')
        };
        file.text.lines().map(key).collect()
    }
    let (ours, theirs) = (keys(rendered), keys(template));
    let mut matched = vec![None; ours.len() + 1];
    for operation in diff::lines(&theirs, &ours) {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            (0..len).for_each(|offset| matched[new_index + offset] = Some(old_index + offset));
        }
    }
    let writes = |line: &str| {
        line.contains("{{")
            && !["if ", "end", "else", "range ", "with ", "/*"]
                .iter()
                .any(|word| line.trim_start_matches([' ', '{', '-']).starts_with(word))
    };
    let template_lines: Vec<&str> = template.text.lines().collect();
    let mut previous = 0;
    let line = |(at, matched): (usize, &Option<usize>)| {
        previous = matched.unwrap_or(previous);
        // A loop writes one line many times.
        let repeated = || {
            theirs[..theirs.len().min(previous + 1)]
                .iter()
                .rposition(|key| Some(key) == ours.get(at) && !key.is_empty())
        };
        let inserted = || (previous..template_lines.len()).skip(1).find(|&line| writes(template_lines[line]));
        matched.or_else(repeated).or_else(inserted).unwrap_or(previous) + 1
    };
    matched.iter().enumerate().map(line).collect()
}

impl Attribution {
    pub fn new(template: FileId, values: Option<Arc<Values>>) -> Self {
        Self { template, lines: OnceLock::new(), values }
    }

    fn lines(&self, rendered: FileId, files: &[SourceFile]) -> &[usize] {
        self.lines.get_or_init(|| align(&files[rendered.0 as usize], &files[self.template.0 as usize]))
    }

    /// The values that the text at `span` is made of.
    pub fn sources(&self, span: Span, files: &[SourceFile]) -> Vec<Contribution> {
        let (rendered, template) = (&files[span.file.0 as usize], &files[self.template.0 as usize]);
        let number = rendered.line_of(span.start);
        let (line, Some(values), Some(&written_at)) =
            (rendered.line_range(number), &self.values, self.lines(span.file, files).get(number - 1))
        else {
            return Vec::new();
        };
        if span.end as usize > line.end {
            return Vec::new();
        }
        let range = span.start as usize - line.start..span.end as usize - line.start;
        values.sources(&template.text[template.line_range(written_at)], &rendered.text[line], range)
    }

    pub fn place(&self, span: Span, files: &[SourceFile]) -> Span {
        let (rendered, template) = (&files[span.file.0 as usize], &files[self.template.0 as usize]);
        let lines = self.lines(span.file, files);
        let number = lines.get(rendered.line_of(span.start) - 1).or(lines.last()).copied().unwrap_or(1);
        let line = template.line_range(number);
        let (text, written) = (&template.text[line.clone()], rendered.slice(span));
        // The same text if the template has it, or else the value that holds the template's action.
        let range =
            match text.find(written).filter(|_| !written.is_empty() && text.matches(written).count() == 1) {
                Some(at) => at..at + written.len(),
                None => {
                    let value = text
                        .find(": ")
                        .map(|colon| colon + 2)
                        .filter(|&value| text.find("{{").is_none_or(|action| value <= action));
                    value.unwrap_or(text.len() - text.trim_start().len()).min(text.trim_end().len())
                        ..text.trim_end().len()
                }
            };
        Span::new(self.template, line).part(range)
    }
}
