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
        false => hcl_edit::parser::parse_template(text).ok().map(|template| lower.template(&template, span)),
    }
}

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
            Expression::StringTemplate(template) => return self.template(template, span),
            Expression::HeredocTemplate(heredoc) => return self.template(&heredoc.template, span),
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

    fn template(&self, template: &Template, span: Span) -> Expr {
        let make = |form| Expr { form, span };
        let mut strips = false;
        let mut note =
            |marks: &[Strip]| strips |= marks.iter().any(|mark| mark.strip_start() || mark.strip_end());
        let mut part = |element: &Element| match element {
            Element::Literal(text) => make(self.literal(text, text.span())),
            Element::Interpolation(inside) => {
                note(&[inside.strip]);
                self.expr(&inside.expr)
            }
            Element::Directive(directive) => match &**directive {
                Directive::If(choice) => {
                    note(&[
                        choice.if_expr.strip,
                        choice.endif_expr.strip,
                        choice.else_expr.as_ref().map_or(Strip::None, |other| other.strip),
                    ]);
                    let otherwise =
                        choice.else_expr.as_ref().map_or(make(Form::Template(Vec::new())), |other| {
                            self.template(&other.template, span)
                        });
                    make(Form::Call(
                        "?:".into(),
                        vec![
                            self.expr(&choice.if_expr.cond_expr),
                            make(Form::Template(vec![self.template(&choice.if_expr.template, span)])),
                            make(Form::Template(vec![otherwise])),
                        ],
                    ))
                }
                Directive::For(each) => {
                    let head = &each.for_expr;
                    note(&[head.strip, each.endfor_expr.strip]);
                    let items = Form::For(Box::new(For {
                        names: (
                            head.key_var.as_ref().map(|name| name.as_str().into()),
                            head.value_var.as_str().into(),
                        ),
                        collection: self.expr(&head.collection_expr),
                        key: None,
                        value: self.template(&head.template, span),
                        condition: None,
                        grouped: false,
                    }));
                    make(Form::Call("join".into(), vec![make(Form::Template(Vec::new())), make(items)]))
                }
            },
        };
        let mut parts: Vec<Expr> = template.iter().map(&mut part).collect();
        match parts.len() {
            // What `~` strips is not worked out, so the text is unknown.
            _ if strips => make(Form::Call("~".into(), parts)),
            // A lone interpolation keeps its type. What a directive gives is always a string.
            1 if !matches!(template.iter().next(), Some(Element::Directive(_))) => parts.remove(0),
            _ => make(Form::Template(parts)),
        }
    }
}
