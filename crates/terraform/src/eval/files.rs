//! The functions that read files. The host decides which files may be read.

use globset::GlobBuilder;
use iamgate_syntax::{FileId, Span, path};

use super::{Evaluator, Names};
use crate::ast::Expr;
use crate::parse;
use crate::types::Type;
use crate::value::{Data, Text, Val, WORKING_FOLDER};

/// A source's path as a function that gives absolute paths would give it.
pub fn absolute(path: &str) -> String {
    match path {
        "" => format!("/{WORKING_FOLDER}"),
        _ if path.starts_with('/') => path.into(),
        _ => format!("/{WORKING_FOLDER}/{path}"),
    }
}

/// The source's path that `written` means in `folder`.
pub fn resolve(folder: &str, written: &str) -> String {
    match written.split_once(WORKING_FOLDER) {
        Some((_, rest)) => path::normalise(rest.trim_start_matches('/')),
        None => path::join(folder, written),
    }
}

impl Evaluator<'_> {
    pub(super) fn with_files(
        &mut self,
        name: &str,
        arguments: &[Val],
        scope: usize,
        span: Span,
    ) -> Option<Val> {
        match (name, arguments) {
            ("abspath", [written]) => {
                Some(Val::of_text(absolute(&resolve(self.given.folders.first()?, &written.text()?)), span))
            }
            ("file", [written]) => {
                let file = self.open(written)?;
                let text = self.outside.files().source(file).text.clone();
                let origins = vec![(0..text.len(), Span::new(file, 0..text.len()))];
                Some(Val::of(Text { text, origins, ..Text::default() }, span))
            }
            // A file that is not here may be made before Terraform runs, so only its presence is known.
            ("fileexists", [written]) => self.find(written).map(|_| Val::new(Data::Bool(true), span)),
            ("fileset", [folder, pattern]) => self.file_set(&folder.text()?, &pattern.text()?, span),
            ("templatefile", [written, variables]) => {
                let file = self.open(written)?;
                let template = parse::template(file, self.outside.files().source(file))?;
                self.fill(&template, variables, scope, span)
            }
            ("templatestring", [text, variables]) => {
                self.fill(&parse::template_string(&text.text()?, text.span)?, variables, scope, span)
            }
            _ => None,
        }
    }

    fn find(&mut self, written: &Val) -> Option<FileId> {
        let (written, files) = (written.text()?, self.outside.files());
        self.given.folders.iter().find_map(|folder| files.peek(&resolve(folder, &written)))
    }

    fn open(&mut self, written: &Val) -> Option<FileId> {
        self.find(written).inspect(|&file| self.data_files.push(file))
    }

    fn fill(&mut self, template: &Expr, variables: &Val, scope: usize, span: Span) -> Option<Val> {
        let names: Names = variables.entries()?.clone().into_iter().collect();
        Some(Val { span, ..self.eval(template, scope, &names) })
    }

    /// Unknown if nothing matches, since the files may be out of reach.
    fn file_set(&mut self, folder: &str, pattern: &str, span: Span) -> Option<Val> {
        let pattern = pattern.trim_start_matches("./");
        let fixed = path::parent(&pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())]);
        let rest = path::below(fixed, pattern)?;
        let glob = GlobBuilder::new(rest).literal_separator(true).build().ok()?.compile_matcher();
        let files = self.outside.files();
        let matches = self.given.folders.iter().find_map(|base| {
            let start = path::join(&resolve(base, folder), fixed);
            let all = if rest.contains('/') || rest.contains("**") {
                files.below(&start)
            } else {
                files.list(&start)
            };
            let inside =
                all.iter().filter_map(|file| path::below(&start, file)).filter(|it| glob.is_match(it));
            Some(Vec::from_iter(inside.map(|it| Val::of_text(path::join(fixed, it), span))))
                .filter(|it| !it.is_empty())
        })?;
        Some(Val::list(matches, span).convert(&Type::set(Type::String)))
    }
}
