//! Text that a program printed, and the templates that Helm's `# Source:` comments name.

use std::ops::Range;

use iamgate_kustomize::Loader;
use iamgate_syntax::{FileId, Node, SourceFile, Span, path};
use similar::DiffOp;

use super::files::Files;
use super::plain;
use super::scope::Reason;
use super::scope::by_content::Setting;

/// For each line of a rendered document, the line of the template that most likely wrote it.
#[derive(Debug)]
pub(super) struct Attribution {
    pub template: FileId,
    lines: Vec<usize>,
}

/// The documents on standard input, as files.
pub(super) fn stream(files: &mut Files<'_>, id: FileId) -> Vec<FileId> {
    if !files.source(id).contains("# Source: ") {
        files.input.rendered.insert(id, None);
        return vec![id];
    }
    // A source starts with the chart's name, which is often its folder, or else we are inside it.
    let output = SourceFile::decode(files.source(id).path.clone(), files.source(id).text.clone().into());
    let paths = |source: &str| vec![source.into(), without_chart(source).into(), format!("charts/{source}")];
    split(files, &output, &paths)
}

/// The documents that Helm printed for the chart in `folder`, each as a file.
pub(super) fn documents(files: &mut Files<'_>, output: &SourceFile, folder: &str) -> Vec<FileId> {
    split(files, output, &|source| vec![path::join(folder, without_chart(source))])
}

fn without_chart(source: &str) -> &str {
    source.split_once('/').map_or(source, |(_, rest)| rest)
}

/// Makes each document a file of its own, named after its template. `paths` says where that may be.
fn split(files: &mut Files<'_>, output: &SourceFile, paths: &dyn Fn(&str) -> Vec<String>) -> Vec<FileId> {
    let mut documents = Vec::new();
    let is_sourced = |range: &Range<usize>| {
        output.text[range.clone()].lines().take(2).any(|line| line.starts_with("# Source: "))
    };
    // Documents that name no template stay together, since each file of them is padded to its place.
    for run in iamgate_syntax::split(&output.text).chunk_by(|a, b| !is_sourced(a) && !is_sourced(b)) {
        let range = run[0].start..run[run.len() - 1].end;
        let text = &output.text[range.clone()];
        let body = text
            .strip_prefix("---")
            .map_or(text, |rest| rest.trim_start_matches([' ', '\r']).strip_prefix('\n').unwrap_or(text));
        let sourced = body.strip_prefix("# Source: ").and_then(|rest| rest.split_once('\n'));
        let (id, template) = match sourced {
            Some((source, document)) => {
                let paths = paths(source.trim());
                let template = paths.iter().find_map(|path| files.open(&path::normalise(path)));
                (files.add(SourceFile::decode(&paths[0], document.into())), template)
            }
            // It keeps its line numbers in the stream.
            None => {
                let padding = "\n".repeat(output.line_of(range.start as u32) - 1);
                (files.add(SourceFile::decode(&output.path, (padding + text).into())), None)
            }
        };
        let attribution = template
            .map(|template| Attribution { template, lines: align(files.source(id), files.source(template)) });
        files.input.rendered.insert(id, attribution);
        documents.push(id);
    }
    documents
}

/// The objects in `documents`.
pub(super) fn read(files: &mut Files<'_>, documents: &[FileId]) -> Vec<Node> {
    let mut objects = Vec::new();
    for &id in documents {
        let mut read = plain::read(id, files.source(id), Setting::Strict, files.settings);
        read.passed_over.remove(&Reason::Empty);
        objects.append(&mut read.record(files, id));
    }
    objects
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
    for operation in crate::fix::line_diff(&theirs, &ours) {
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
    pub fn place(&self, span: Span, files: &[SourceFile]) -> Span {
        let (rendered, template) = (&files[span.file.0 as usize], &files[self.template.0 as usize]);
        let number =
            self.lines.get(rendered.line_of(span.start) - 1).or(self.lines.last()).copied().unwrap_or(1);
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
