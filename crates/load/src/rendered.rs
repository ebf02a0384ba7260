//! Text that a program printed, and the templates that Helm's `# Source:` comments name.

use std::ops::Range;
use std::sync::Arc;

use iamgate_kustomize::Loader;
use iamgate_syntax::{FileId, Node, SourceFile, path};

use crate::attribution::Attribution;
use crate::files::Files;
use crate::plain;
use crate::provenance::Values;
use crate::scope::Reason;
use crate::scope::by_content::Setting;

/// The documents on standard input, as files.
pub(crate) fn stream(files: &mut Files<'_>, id: FileId) -> Vec<FileId> {
    if !files.source(id).contains("# Source: ") {
        files.input.rendered.insert(id, None);
        return vec![id];
    }
    // A source starts with the chart's name, which is often its folder, or else we are inside it.
    let output = SourceFile::decode(files.source(id).path.clone(), files.source(id).text.clone().into());
    let paths = |source: &str| vec![source.into(), without_chart(source).into(), format!("charts/{source}")];
    split(files, &output, &paths, None)
}

/// The documents that Helm printed for the chart in `folder`, each as a file. `dependencies` are the places in the
/// chart that stand for other folders.
pub(crate) fn documents(
    files: &mut Files<'_>,
    output: &SourceFile,
    folder: &str,
    dependencies: &[(String, String)],
    values: Option<&Arc<Values>>,
) -> Vec<FileId> {
    let paths = |source: &str| {
        let inside = without_chart(source);
        let own = dependencies
            .iter()
            .rev()
            .filter_map(|(place, folder)| Some(path::join(folder, path::below(place, inside)?)));
        // A dependency with an alias is printed under that.
        let template =
            inside.rfind("/templates/").filter(|_| inside.starts_with("charts/")).map(|at| &inside[at + 1..]);
        let aliased = dependencies.iter().filter_map(|(_, folder)| Some(path::join(folder, template?)));
        own.chain([path::join(folder, inside)]).chain(aliased).collect()
    };
    split(files, output, &paths, values)
}

fn without_chart(source: &str) -> &str {
    source.split_once('/').map_or(source, |(_, rest)| rest)
}

/// Makes each document a file of its own, named after its template. `paths` says where that may be.
fn split(
    files: &mut Files<'_>,
    output: &SourceFile,
    paths: &dyn Fn(&str) -> Vec<String>,
    values: Option<&Arc<Values>>,
) -> Vec<FileId> {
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
        let attribution = template.map(|template| Attribution::new(template, values.cloned()));
        files.input.rendered.insert(id, attribution);
        documents.push(id);
    }
    documents
}

/// The objects in `documents`.
pub(crate) fn read(files: &mut Files<'_>, documents: &[FileId]) -> Vec<Node> {
    let mut objects = Vec::new();
    for &id in documents {
        let mut read = plain::read(id, files.source(id), Setting::Strict, files.layout);
        read.passed_over.remove(&Reason::Empty);
        objects.append(&mut read.record(files, id));
    }
    objects
}
