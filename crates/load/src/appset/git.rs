//! The `git` generator: one set of parameters for each folder, or for each file's content.

use std::collections::BTreeSet;

use globset::GlobBuilder;
use iamgate_kustomize::Loader;
use iamgate_syntax::{Node, Span, path};

use super::functions::normalise;
use super::generators::{Generation, Rows};
use super::{Obstacle, Parameters};

impl Generation<'_, '_> {
    pub fn git(&mut self, options: &Node, span: Span) -> Rows {
        if options.get("repoURL").is_some_and(|url| self.repository.is_another(self.files, self.file, url)) {
            return Err(Obstacle::OutOfReach(span, "its `git` generator reads another repository".into()));
        }
        let prefix = options.str_at(&["pathParamPrefix"]).filter(|prefix| !prefix.is_empty());
        let mut rows = Vec::new();
        if let items @ [_, ..] = options.items_at(&["directories"]) {
            let (_, folders) = self.matching(items, true)?;
            let visible =
                folders.iter().filter(|(folder, _)| !folder.split('/').any(|it| it.starts_with('.')));
            rows.extend(visible.map(|(folder, span)| Parameters(self.of_path(prefix, folder, None, *span))));
            return Ok(rows);
        }
        let (top, matched) = self.matching(options.items_at(&["files"]), false)?;
        for (file, span) in matched {
            let Some(id) = self.files.open(&path::join(&top, &file)) else { continue };
            let content = self.files.documents(id).into_iter().next().filter(|it| !it.is_null());
            if self.files.is_unreadable(id)
                || content.as_ref().is_some_and(|it| !it.is_map() && !it.is_list())
            {
                return Err(Obstacle::Invalid(span, format!("{file} holds no parameters that can be read")));
            }
            let content = content.unwrap_or(Node::empty_map(span));
            for values in if content.is_list() { content.items() } else { std::slice::from_ref(&content) } {
                let mut row = self.in_form(values.clone());
                for entry in self
                    .of_path(prefix, path::shown(path::parent(&file)), Some(path::name(&file)), span)
                    .entries()
                {
                    row.0.set(&entry.key, entry.key_span, entry.value.clone());
                }
                rows.push(row);
            }
        }
        Ok(rows)
    }

    /// The top of the repository, and the paths from there that `items` take, each with the pattern that does.
    fn matching(&self, items: &[Node], folders: bool) -> Result<(String, Vec<(String, Span)>), Obstacle> {
        let mut patterns = Vec::new();
        for (item, pattern) in items.iter().filter_map(|item| Some((item, item.get("path")?))) {
            let written = pattern.as_str().unwrap_or_default();
            if written.contains(super::clusters::SYMBOL) {
                let why = "its `git` generator looks in a folder that depends on the cluster";
                return Err(Obstacle::OutOfReach(pattern.span, why.into()));
            }
            // Folders go by Go's `path.Match`, and files by git, whose `*` crosses a slash. Neither has choices.
            let mut text = path::normalise(written).replace('{', "\\{").replace('}', "\\}");
            while text.contains("**") {
                text = text.replace("**", "*");
            }
            let glob = GlobBuilder::new(&text).literal_separator(folders).backslash_escape(true).build();
            let glob = glob.map_err(|why| {
                Obstacle::Invalid(pattern.span, format!("bad glob {written}: {}", why.kind()))
            })?;
            let start =
                path::parent(&text[..text.find(['*', '?', '[', '\\']).unwrap_or(text.len())]).to_owned();
            patterns.push((
                glob.compile_matcher(),
                start,
                item.get("exclude").is_some_and(Node::is_true),
                pattern.span,
            ));
        }
        let from = |top: &str| {
            let mut found = BTreeSet::new();
            for (glob, start, _, span) in patterns.iter().filter(|(_, _, excludes, _)| !excludes) {
                let candidates = self.repository.below(&path::join(top, start), folders);
                let candidates = candidates.iter().filter_map(|it| path::below(top, it));
                found.extend(candidates.filter(|it| glob.is_match(it)).map(|it| (it.to_owned(), *span)));
            }
            let mut found = Vec::from_iter(found);
            found.dedup_by(|again, first| again.0 == first.0);
            found.retain(|(it, _)| {
                !patterns.iter().any(|(glob, _, excludes, _)| *excludes && glob.is_match(it))
            });
            (!found.is_empty()).then(|| (top.to_owned(), found))
        };
        Ok(self.repository.tops(self.file).find_map(from).unwrap_or_default())
    }

    fn of_path(&self, prefix: Option<&str>, folder: &str, file: Option<&str>, span: Span) -> Node {
        let text = |text: &str| Node::derived(text, span);
        let name = path::name(folder);
        let mut parts = vec![("basename", text(name)), ("basenameNormalized", text(&normalise(name)))];
        parts.extend(
            file.into_iter()
                .flat_map(|it| [("filename", text(it)), ("filenameNormalized", text(&normalise(it)))]),
        );
        if self.form.is_go() {
            parts.extend([
                ("path", text(folder)),
                ("segments", Node::list(folder.split('/').map(text), span)),
            ]);
            let own = Node::map([("path", Node::map(parts, span))], span);
            return prefix.map_or(own.clone(), |prefix| Node::map([(prefix, own)], span));
        }
        let key = prefix.map_or("path".into(), |prefix| format!("{prefix}.path"));
        let mut all = self.nested(&key, &Node::map(parts, span));
        all.set(&key, span, text(folder));
        for (at, segment) in folder.split('/').enumerate() {
            all.set(&format!("{key}[{at}]"), span, text(segment));
        }
        all
    }
}
