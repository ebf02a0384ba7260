//! The native syntax, through `hcl-edit`.

use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey, TraversalOperator};
use hcl_edit::parser::{Error, parse_body};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::{Directive, Element, Strip, Template};
use iamgate_syntax::Span;

use super::Spans;
use super::mend::Obstacles;
use crate::ast::{Attribute, Block, Expr, For, Form, Step};
use crate::{Problem, ProblemKind};

pub fn file(text: &str, spans: Spans) -> Result<Block, Problem> {
    let body = parse_body(text).or_else(|error| {
        let obstacles = Obstacles::find(text);
        let again = obstacles.blank(text).map_or(Err(error), |mended| parse_body(&mended));
        again.map_err(|error| problem(text, &error, &obstacles, spans))
    })?;
    Ok(Lower { text, spans }.body(&body, Block::default()))
}

fn problem(text: &str, error: &Error, obstacles: &Obstacles, spans: Spans) -> Problem {
    let start =
        (0..=error.location().offset().min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let length = text[start..].chars().next().filter(|c| !c.is_whitespace()).map_or(0, char::len_utf8);
    let kind = if obstacles.is_deep_before(text, start) {
        // Terraform itself takes any depth.
        ProblemKind::Limit
    } else if error.line().contains("{{") || error.line().contains("{%") {
        // A scaffolding tool's template is not meant for Terraform yet.
        ProblemKind::Unreadable
    } else {
        ProblemKind::Refused
    };
    let message = error.message().split_whitespace().collect::<Vec<_>>().join(" ");
    Problem { span: spans.of(Some(start..start + length)), message, kind }
}

/// A string of the JSON syntax, as a template or as a bare expression.
pub fn embedded(text: &str, span: Span, is_expression: bool) -> Option<Expr> {
    let lower = Lower { text, spans: Spans { file: span.file, fixed: Some(span) } };
    match is_expression {
        true => hcl_edit::parser::parse_expr(text).ok().map(|expr| lower.expr(&expr)),
        false => hcl_edit::parser::parse_template(text)
            .ok()
            .map(|template| lower.template(&template, UNSTRIPPED, span)),
    }
}

/// A file that `templatefile` reads.
pub fn template_file(text: &str, spans: Spans) -> Option<Expr> {
    let template = hcl_edit::parser::parse_template(text).ok()?;
    Some(Lower { text, spans }.template(&template, UNSTRIPPED, spans.of(Some(0..0))))
}

const UNSTRIPPED: (bool, bool) = (false, false);

struct Lower<'a> {
    text: &'a str,
    spans: Spans,
}

impl Lower<'_> {
    fn body(&self, body: &Body, mut into: Block) -> Block {
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => into.attributes.push(Attribute {
                    name: attribute.key.as_str().into(),
                    name_span: self.spans.of(attribute.key.span()),
                    value: self.expr(&attribute.value),
                }),
                Structure::Block(block) => {
                    let end = block.labels.last().map_or(block.ident.span(), |label| label.span());
                    let header = Block {
                        kind: block.ident.as_str().into(),
                        labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
                        span: self.spans.of(block
                            .ident
                            .span()
                            .zip(end)
                            .map(|(first, last)| first.start..last.end)),
                        ..Block::default()
                    };
                    into.blocks.push(self.body(&block.body, header));
                }
            }
        }
        into
    }

    fn expr(&self, expr: &Expression) -> Expr {
        let mut span = self.spans.of(expr.span());
        let call = |name: &str, arguments: &[&Expression]| {
            Form::Call(name.into(), arguments.iter().map(|argument| self.expr(argument)).collect())
        };
        let form = match expr {
            Expression::Null(_) => Form::Null,
            Expression::Bool(value) => Form::Bool(*value.value()),
            // The parser drops the sign of `-0`.
            Expression::Number(_) if expr.span().and_then(|range| self.text.get(range)) == Some("-0") => {
                Form::Number(-0.0)
            }
            Expression::Number(number) => Form::Number(number.as_f64().unwrap_or(f64::NAN)),
            Expression::String(text) => {
                self.literal(text, expr.span().map(|range| range.start + 1..range.end.saturating_sub(1)))
            }
            Expression::Array(items) => Form::List(items.iter().map(|item| self.expr(item)).collect()),
            Expression::Object(entries) => {
                let key = |key: &ObjectKey| match key {
                    ObjectKey::Ident(name) => Expr {
                        form: Form::Text(name.as_str().into(), None),
                        span: self.spans.of(name.span()),
                    },
                    ObjectKey::Expression(key) => self.expr(key),
                };
                Form::Object(
                    entries.iter().flat_map(|(name, value)| [key(name), self.expr(value.expr())]).collect(),
                )
            }
            Expression::StringTemplate(template) => return self.template(template, UNSTRIPPED, span),
            Expression::HeredocTemplate(heredoc) => {
                return self.template(&heredoc.template, UNSTRIPPED, span);
            }
            Expression::Parenthesis(inside) => return self.expr(inside.inner()),
            Expression::Variable(name) => Form::Name(name.as_str().into()),
            Expression::Conditional(choice) => {
                call("?:", &[&choice.cond_expr, &choice.true_expr, &choice.false_expr])
            }
            Expression::FuncCall(function) => {
                let prefix: String =
                    function.name.namespace.iter().map(|part| format!("{}::", part.as_str())).collect();
                let name = format!(
                    "{prefix}{}{}",
                    function.name.name.as_str(),
                    if function.args.expand_final() { "..." } else { "" }
                );
                call(&name, &function.args.iter().collect::<Vec<_>>())
            }
            Expression::Traversal(traversal) => {
                let step = |operator: &TraversalOperator| match operator {
                    TraversalOperator::AttrSplat(_) => Step::Splat { full: false },
                    TraversalOperator::FullSplat(_) => Step::Splat { full: true },
                    TraversalOperator::GetAttr(name) => Step::Attribute(name.as_str().into()),
                    TraversalOperator::Index(index) => Step::Index(self.expr(index)),
                    TraversalOperator::LegacyIndex(index) => {
                        Step::Index(Expr { form: Form::Number(*index.value() as f64), span })
                    }
                };
                Form::Traversal(
                    Box::new(self.expr(&traversal.expr)),
                    traversal.operators.iter().map(|operator| step(operator)).collect(),
                )
            }
            Expression::UnaryOp(operation) => call(operation.operator.as_str(), &[&operation.expr]),
            Expression::BinaryOp(operation) => {
                call(operation.operator.as_str(), &[&operation.lhs_expr, &operation.rhs_expr])
            }
            Expression::ForExpr(each) => Form::For(Box::new(For {
                names: (
                    each.intro.key_var.as_ref().map(|name| name.as_str().into()),
                    each.intro.value_var.as_str().into(),
                ),
                collection: self.expr(&each.intro.collection_expr),
                key: each.key_expr.as_ref().map(|key| self.expr(key)),
                value: self.expr(&each.value_expr),
                condition: each.cond.as_ref().map(|condition| self.expr(&condition.expr)),
                grouped: each.grouping,
            })),
        };
        // The parser gives an operation inside another no span.
        if let (Form::Call(_, parts), None) = (&form, expr.span().or(self.spans.fixed.map(Span::range))) {
            span = parts
                .first()
                .zip(parts.last())
                .map_or(span, |(first, last)| Span { end: last.span.end.max(first.span.end), ..first.span });
        }
        Expr { form, span }
    }

    fn literal(&self, text: &str, range: Option<Range<usize>>) -> Form {
        let exact =
            range.filter(|range| self.spans.fixed.is_none() && self.text.get(range.clone()) == Some(text));
        Form::Text(text.into(), exact.map(|range| self.spans.of(Some(range))))
    }

    /// The text between a template's marks, less what `~` strips. Each line of an indented heredoc keeps its place.
    fn stretch(&self, text: &str, range: Option<Range<usize>>, strip: (bool, bool), span: Span) -> Expr {
        let range = range.filter(|range| self.text.get(range.clone()).is_some()).unwrap_or_default();
        // Between quotes, an escaped line break ends no line.
        let lines = match self.text[range.clone()].contains('\n') {
            true => Vec::from_iter(text.split_inclusive('\n')),
            false => vec![text],
        };
        let mut written = self.text[range.clone()].split_inclusive('\n').scan(range.start, |end, line| {
            *end += line.len();
            Some(*end)
        });
        let piece = |(at, line): (usize, &&str)| {
            // `~` strips white space up to the end of a line, and no further.
            let kept = if at == 0 && strip.0 { line.trim_start() } else { line };
            let start = written.next().and_then(|end| end.checked_sub(kept.len()));
            let kept = if at + 1 == lines.len() && strip.1 { kept.trim_end() } else { kept };
            Expr { form: self.literal(kept, start.map(|start| start..start + kept.len())), span }
        };
        let mut pieces = Vec::from_iter(lines.iter().enumerate().map(piece));
        if pieces.len() == 1 { pieces.remove(0) } else { Expr { form: Form::Template(pieces), span } }
    }

    /// `outer` tells whether the marks before and after the template strip its ends.
    fn template(&self, template: &Template, outer: (bool, bool), span: Span) -> Expr {
        let make = |form| Expr { form, span };
        let text = |parts| make(Form::Template(parts));
        let inside = |template: &Template, before: Strip, after: Strip| {
            self.template(template, (before.strip_end(), after.strip_start()), span)
        };
        let elements = Vec::from_iter(template.iter());
        let part = |(at, element): (usize, &&Element)| match element {
            Element::Literal(literal) => {
                let before =
                    at.checked_sub(1).map_or(outer.0, |before| marks(elements[before]).1.strip_end());
                let after = elements.get(at + 1).map_or(outer.1, |after| marks(after).0.strip_start());
                self.stretch(literal, literal.span(), (before, after), span)
            }
            Element::Interpolation(interpolation) => self.expr(&interpolation.expr),
            Element::Directive(directive) => match &**directive {
                Directive::If(choice) => {
                    let (first, other, end) =
                        (&choice.if_expr, choice.else_expr.as_ref(), choice.endif_expr.strip);
                    let taken = inside(&first.template, first.strip, other.map_or(end, |other| other.strip));
                    let otherwise =
                        Vec::from_iter(other.map(|other| inside(&other.template, other.strip, end)));
                    make(Form::Call(
                        "?:".into(),
                        vec![self.expr(&first.cond_expr), text(vec![taken]), text(otherwise)],
                    ))
                }
                Directive::For(each) => {
                    let head = &each.for_expr;
                    let items = Form::For(Box::new(For {
                        names: (
                            head.key_var.as_ref().map(|name| name.as_str().into()),
                            head.value_var.as_str().into(),
                        ),
                        collection: self.expr(&head.collection_expr),
                        key: None,
                        value: inside(&head.template, head.strip, each.endfor_expr.strip),
                        condition: None,
                        grouped: false,
                    }));
                    make(Form::Call("join".into(), vec![text(Vec::new()), make(items)]))
                }
            },
        };
        let mut parts: Vec<Expr> = elements.iter().enumerate().map(part).collect();
        match elements[..] {
            // A lone interpolation keeps its type. What a directive gives is always a string.
            [Element::Interpolation(_) | Element::Literal(_)] => parts.remove(0),
            _ => text(parts),
        }
    }
}

/// The strip marks of an element's first and last brackets.
fn marks(element: &Element) -> (Strip, Strip) {
    match element {
        Element::Literal(_) => (Strip::None, Strip::None),
        Element::Interpolation(inside) => (inside.strip, inside.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => (choice.if_expr.strip, choice.endif_expr.strip),
            Directive::For(each) => (each.for_expr.strip, each.endfor_expr.strip),
        },
    }
}
