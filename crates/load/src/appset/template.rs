//! The two forms of template: `{{ key }}`, and Go's.

use std::cell::RefCell;
use std::sync::Arc;

use gotmpl::{MissingKey, Template};
use iamgate_syntax::{Node, Span, limits};
use rustc_hash::FxHashMap;

use super::{Obstacle, Parameters, functions};

/// How many times the loops of one text may go round.
const MOST_ROUNDS: u64 = 100_000;

pub(super) struct Form {
    /// `None` for the plain form.
    go: Option<MissingKey>,
    parsed: RefCell<FxHashMap<String, Arc<Template>>>,
}

impl Form {
    pub fn of(set: &Node) -> Self {
        let options = set.items_at(&["spec", "goTemplateOptions"]);
        let is_strict = options.iter().any(|option| option.as_str() == Some("missingkey=error"));
        let is_go = set.at(&["spec", "goTemplate"]).is_some_and(Node::is_true);
        let missing = if is_strict { MissingKey::Error } else { MissingKey::Invalid };
        Self { go: is_go.then_some(missing), parsed: RefCell::default() }
    }

    pub fn is_go(&self) -> bool {
        self.go.is_some()
    }

    /// `template` with each of its strings and keys rendered by itself.
    pub fn render(&self, template: &Node, parameters: &Parameters) -> Result<Node, Obstacle> {
        let (mut rendered, mut obstacle) = (template.clone(), None);
        let data = std::cell::LazyCell::new(|| functions::to_value(&parameters.0));
        let mut render = |text: &str, span: Span| {
            let result = match self.go {
                _ if !text.contains("{{") => return None,
                Some(missing) => self.execute(text, span, missing, &data),
                None => Ok(replace(text, parameters)),
            };
            result.map_err(|why| _ = obstacle.get_or_insert(why)).ok()
        };
        rendered.visit_mut(&mut |node| {
            for entry in node.entries_mut() {
                entry.key = render(&entry.key, entry.key_span).map_or(entry.key.clone(), Into::into);
            }
            let Some(written) = node.as_str() else { return };
            let Some(text) = render(written, node.span) else { return };
            // Text of several lines is YAML, whose values are placed once it has been read.
            let source = parameters
                .source_of(&text, written)
                .filter(|it| !written.contains('\n') || it.exact_span().is_some());
            *node = source.unwrap_or_else(|| Node::derived(text, node.span));
        });
        obstacle.map_or(Ok(rendered), Err)
    }

    fn execute(
        &self,
        text: &str,
        span: Span,
        missing: MissingKey,
        data: &gotmpl::Value,
    ) -> Result<String, Obstacle> {
        // Argo CD has more functions, so a failure here does not prove one there.
        let failure =
            |why: String| Obstacle::OutOfReach(span, format!("its template cannot be evaluated: {why}"));
        let known = self.parsed.borrow().get(text).cloned();
        let template = match known {
            Some(template) => template,
            None => {
                let blank = Template::new("")
                    .missing_key(missing)
                    .max_range_iters(MOST_ROUNDS)
                    .funcs(functions::all());
                let template = Arc::new(blank.parse(text).map_err(|why| failure(why.to_string()))?);
                self.parsed.borrow_mut().insert(text.into(), template.clone());
                template
            }
        };
        let mut output = Bounded(String::new());
        template.execute_fmt(&mut output, data).map_err(|why| failure(why.to_string()))?;
        Ok(output.0)
    }
}

/// Text that refuses to grow past the limit on an object.
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > limits::EXPANDED_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

/// A key that the parameters lack stays as it is written.
fn replace(mut text: &str, parameters: &Parameters) -> String {
    let mut replaced = String::new();
    while let Some((before, (key, after))) =
        text.split_once("{{").and_then(|(before, rest)| Some((before, rest.split_once("}}")?)))
    {
        match parameters.0.str_at(&[key.trim()]) {
            Some(value) => replaced.extend([before, value]),
            None => replaced.extend([before, "{{", key, "}}"]),
        }
        text = after;
    }
    replaced + text
}
