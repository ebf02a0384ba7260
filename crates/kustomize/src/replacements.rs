//! `replacements`: copies a value from one object into fields of others.

use iamgate_syntax::{Data, Node, Span, limits};

use crate::ProblemKind;
use crate::build::Step;
use crate::kustomization::Fields;
use crate::resource::retext;
use crate::select::Selector;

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
                    visit(&mut changed, &segments(text), Access::Write(create), &mut |field| {
                        written += weight;
                        if written <= limits::EXPANDED_BYTES {
                            put(field, &value, options);
                        }
                    });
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
        let mut value = value
            .ok_or_else(|| failure(format!("{}/{} has no `{path}`", resource.kind(), resource.name())))?;
        if let Some((delimiter, index)) = cut(source.field("options")) {
            let text = value.scalar_text().unwrap_or_default();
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

fn put(field: &mut Node, value: &Node, options: Option<&Node>) {
    let (old, new) = (field.scalar_text(), value.scalar_text());
    if let (Some((delimiter, index)), Some(new)) = (cut(options), &new) {
        let old = old.unwrap_or_default();
        let mut parts: Vec<&str> = old.split(delimiter).collect();
        match usize::try_from(index) {
            Ok(at) if at < parts.len() => parts[at] = new,
            Ok(_) => parts.push(new),
            Err(_) => parts.insert(0, new),
        }
        retext(field, &parts.join(delimiter));
        field.templated |= value.templated;
        return;
    }
    // A scalar keeps its type and takes only the text.
    let data = match (&field.data, new) {
        (Data::String(_), Some(text)) => Data::String(text),
        (Data::Int(_), Some(text)) => text.parse().map_or(Data::String(text), Data::Int),
        (Data::Bool(_), Some(text)) => text.parse().map_or(Data::String(text), Data::Bool),
        _ => value.data.clone(),
    };
    *field = Node { data, ..value.clone() };
}

/// Splits at dots that are neither escaped nor inside brackets.
fn segments(path: &str) -> Vec<String> {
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
