//! `replacements`: copies a value from one object into fields of others.

use iamgate_syntax::{Data, Node, Span, Style, limits};

use crate::build::Step;
use crate::kustomization::Fields;
use crate::resource::retext;
use crate::scalars;
use crate::select::Selector;
use crate::{Gap, Loader, ProblemKind};

type Failure = (Span, String);

impl Step<'_, '_> {
    pub fn replacements(&mut self) {
        for entry in self.spec.list("replacements") {
            let documents =
                entry.field("path").map_or_else(|| vec![entry.clone()], |path| self.documents(path));
            for replacement in documents.iter().flat_map(|document| {
                if document.is_list() { document.items() } else { std::slice::from_ref(document) }
            }) {
                if let Err((span, why)) = self.replace(replacement)
                    && !self.is_partial()
                {
                    self.problem(ProblemKind::UnmatchedPatch, span, format!("the replacement fails: {why}"));
                }
            }
        }
    }

    fn replace(&mut self, replacement: &Node) -> Result<(), Failure> {
        let value = match (replacement.field("sourceValue"), replacement.field("source")) {
            (Some(value), _) => value.clone(),
            (_, Some(source)) => self.source_value(source)?,
            _ => return Err((replacement.span, "it has no `source`".into())),
        };
        self.build.copied.insert(value.span);
        let loader = &*self.builder.loader;
        let (weight, mut total) = (value.weight().unwrap_or(limits::EXPANDED_BYTES), 0);
        for target in replacement.list("targets") {
            let selector = |node| Selector::new(node, false).map_err(|message| (target.span, message));
            let select = selector(
                target.field("select").ok_or_else(|| (target.span, "a target needs `select`".to_owned()))?,
            )?;
            let rejects: Vec<Selector<'_>> =
                target.list("reject").iter().map(selector).collect::<Result<_, _>>()?;
            let default = [Node::derived("metadata.name", target.span)];
            let paths = Some(target.list("fieldPaths")).filter(|paths| !paths.is_empty()).unwrap_or(&default);
            let options = target.field("options");
            for resource in self
                .build
                .resources
                .iter_mut()
                .filter(|r| select.matches(r) && !rejects.iter().any(|reject| reject.matches(r)))
            {
                for path in paths {
                    let text = path.as_str().unwrap_or_default();
                    let create = options.is_some_and(|options| options.flag("create")).then_some(path.span);
                    let (mut changed, mut written) = (resource.node.clone(), 0);
                    let (segments, mut refusal) = (segments(text), None);
                    if leads_into_text(&resource.node, &segments) {
                        let gap = Gap::Feature("replacements inside a string".into(), path.span);
                        if !self.build.gaps.iter().any(|known| known.is_like(&gap)) {
                            self.build.gaps.push(gap);
                        }
                        continue;
                    }
                    let is_annotation = segments.len() == 3 && segments[..2] == ["metadata", "annotations"];
                    visit(&mut changed, &segments, Access::Write(create), &mut |field| {
                        written += weight;
                        if written > limits::EXPANDED_BYTES {
                            return;
                        }
                        // kustomize makes a string of each annotation, whatever it was.
                        if is_annotation && field.is_null() {
                            field.data = Data::String("".into());
                        }
                        // An empty field is a null, unless a patch has dropped it and it is created anew.
                        if create.is_none() && field.is_null() {
                            field.style = Style::Plain;
                        }
                        refusal = put(field, &value, options, loader).err().or(refusal.take());
                    });
                    if let Some(why) = refusal {
                        return Err((
                            path.span,
                            format!("`{text}` of {}/{} {why}", resource.kind(), resource.name()),
                        ));
                    }
                    total += written;
                    if total > limits::FILE_BYTES
                        || written > limits::EXPANDED_BYTES
                        || changed.weight().is_none()
                    {
                        return Err((path.span, limits::object_too_large()));
                    }
                    resource.node = changed;
                    let found = written > 0;
                    if !found {
                        return Err((
                            path.span,
                            format!("{}/{} has no `{text}`", resource.kind(), resource.name()),
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    fn source_value(&self, source: &Node) -> Result<Node, Failure> {
        let failure =
            |why: String| (source.entries().first().map_or(source.span, |entry| entry.value.span), why);
        let selector = Selector::new(source, false).map_err(failure)?;
        let [resource] =
            self.build.resources.iter().filter(|resource| selector.matches(resource)).collect::<Vec<_>>()[..]
        else {
            return Err(failure("its source must match exactly one object".into()));
        };
        let path = source.text("fieldPath").unwrap_or("metadata.name");
        let mut value = None;
        visit(&mut resource.node.clone(), &segments(path), Access::Read, &mut |field| {
            value = Some(field.clone())
        });
        let is_filled = |value: &Node| {
            value.scalar_text().is_some() || !value.items().is_empty() || !value.entries().is_empty()
        };
        let mut value = value
            .filter(is_filled)
            .ok_or_else(|| failure(format!("{}/{} has no `{path}`", resource.kind(), resource.name())))?;
        if let Some((delimiter, index)) = cut(source.field("options")) {
            let text = scalars::text(&value, &*self.builder.loader);
            let part = usize::try_from(index).ok().and_then(|index| text.split(delimiter).nth(index));
            retext(&mut value, part.ok_or_else(|| failure(format!("the value has no part {index}")))?);
        }
        Ok(value)
    }
}

/// The `delimiter` and `index` options.
fn cut(options: Option<&Node>) -> Option<(&str, i64)> {
    let index = match options?.field("index").map(|index| &index.data) {
        Some(Data::Int(index)) => *index,
        _ => 0,
    };
    Some((options?.text("delimiter")?, index))
}

/// Writes `value` into `field`. The error is the end of a sentence about the field.
fn put(field: &mut Node, value: &Node, options: Option<&Node>, loader: &dyn Loader) -> Result<(), String> {
    let is_collection = |node: &Node| node.is_map() || node.is_list();
    let cut = cut(options);
    if is_collection(field) || (scalars::is_untyped(field) && is_collection(value)) {
        if cut.is_some() {
            return Err("is not a single value, so it cannot be split at a `delimiter`".into());
        }
        *field = value.clone();
        return Ok(());
    }

    let new = scalars::text(value, loader);
    let mut written = value.clone();
    let mut text = new.clone();
    if let Some((delimiter, index)) = cut {
        let old = scalars::text(field, loader);
        let mut parts: Vec<&str> = old.split(delimiter).collect();
        match usize::try_from(index) {
            Ok(at) if at < parts.len() => parts[at] = &new,
            Ok(_) => parts.push(&new),
            Err(_) => parts.insert(0, &new),
        }
        text = parts.join(delimiter).into();
        written = Node { templated: field.templated || value.templated, ..field.clone() };
    }
    retext(&mut written, &text);
    *field = scalars::with_type_of(field, written, loader).ok_or_else(|| {
        format!("is {}, a replacement keeps that type, and the new value does not fit it", field.describe())
    })?;
    Ok(())
}

/// Whether `path` goes on inside a string that holds JSON or YAML, which kustomize parses and writes anew.
fn leads_into_text(node: &Node, path: &[String]) -> bool {
    let Some((segment, rest)) = path.split_first() else { return false };
    let key = segment.trim_start_matches('[').trim_end_matches(']');
    node.as_str().is_some_and(|text| text.contains(['{', '[', '\n']) || text.contains(": "))
        || node.get(key).into_iter().chain(node.items()).any(|child| leads_into_text(child, rest))
}

/// Splits at dots that are neither escaped nor inside brackets.
pub(crate) fn segments(path: &str) -> Vec<String> {
    let (mut depth, mut previous) = (0, ' ');
    let parts = path.split(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        std::mem::replace(&mut previous, c) != '\\' && c == '.' && depth == 0
    });
    parts
        .filter(|part| !part.is_empty())
        .take(limits::DEPTH + 1)
        .map(|part| part.replace("\\.", "."))
        .collect()
}

#[derive(Clone, Copy)]
enum Access {
    Read,
    /// With a span, what is missing is added and said to stand there.
    Write(Option<Span>),
}

fn visit(node: &mut Node, path: &[String], access: Access, change: &mut dyn FnMut(&mut Node)) {
    let create = if let Access::Write(create) = access { create } else { None };
    let Some((segment, rest)) = path.split_first() else { return change(node) };
    let bracketed = segment.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
    let filter = bracketed.and_then(|inner| inner.split_once('='));
    let index = segment.parse::<usize>().ok().filter(|_| !node.is_map());
    if filter.is_none() && index.is_none() && segment != "*" {
        let key = bracketed.unwrap_or(segment);
        if let Some(span) = create.filter(|_| node.entry(key).is_none() && (node.is_map() || node.is_null()))
        {
            node.set(key, span, Node::null(span));
        }
        return node.get_mut(key).into_iter().for_each(|child| visit(child, rest, access, change));
    }
    // In a target, but not in a source, the value is a regular expression with no anchors.
    let pattern = filter
        .filter(|_| matches!(access, Access::Write(_)))
        .and_then(|(_, value)| regex::Regex::new(value).ok());
    let wanted = |at: usize, item: &Node| match filter {
        Some((key, value)) => if key.is_empty() { Some(item) } else { item.get(key) }
            .and_then(Node::scalar_text)
            .is_some_and(|text| pattern.as_ref().map_or(text == value, |pattern| pattern.is_match(&text))),
        None => index.is_none_or(|index| index == at),
    };
    let absent = !node.items().iter().enumerate().any(|(at, item)| wanted(at, item));
    if let Some(span) = create.filter(|_| absent && (filter.is_some() || index == Some(node.items().len()))) {
        let mut item = Node::null(span);
        filter.inspect(|(key, value)| item.set(key, span, Node::derived(*value, span)));
        node.data = Data::List(node.items().iter().cloned().chain([item]).collect());
    }
    for (at, item) in node.items_mut().iter_mut().enumerate() {
        if wanted(at, item) {
            visit(item, rest, access, change);
        }
    }
}
