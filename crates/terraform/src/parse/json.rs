//! The JSON syntax. Only a provider's schema tells blocks from attributes, so we name the blocks that we read.

use iamgate_syntax::{Data, Dialect, Node, SourceFile};

use super::{Spans, hcl};
use crate::ast::{Attribute, Block, Expr, Form};
use crate::{Problem, ProblemKind};

const BLOCKS: [&str; 17] = [
    "access",
    "audit_config",
    "audit_log_config",
    "binding",
    "condition",
    "content",
    "encryption",
    "lifecycle",
    "metadata",
    "node_config",
    "postcondition",
    "precondition",
    "provisioner",
    "required_providers",
    "timeouts",
    "workload_identity_config",
    "workload_metadata_config",
];

pub fn file(source: &SourceFile, spans: Spans) -> Result<Block, Problem> {
    let refuse =
        |range, message| Problem { span: spans.of(Some(range)), message, kind: ProblemKind::Refused };
    let document = iamgate_syntax::read(spans.file, source, Dialect::Kubectl).into_iter().next();
    if let Some(problem) = document.iter().flat_map(|document| &document.problems).next() {
        // A block's type may be given twice.
        let kind = match problem.kind {
            iamgate_syntax::ProblemKind::DuplicateKey { .. } => ProblemKind::Unreadable,
            _ => ProblemKind::Refused,
        };
        return Err(Problem { kind, ..refuse(problem.span.range(), problem.message.clone()) });
    }
    let root = document.and_then(|document| document.root).filter(Node::is_map);
    let root = root.ok_or_else(|| refuse(0..0, "the file must hold one JSON object".into()))?;
    let mut file = Block::default();
    for entry in root.entries().iter().filter(|entry| entry.key != "//") {
        let header = Block {
            kind: entry.key.clone(),
            span: spans.of(Some(entry.key_span.range())),
            ..Block::default()
        };
        match entry.key.as_str() {
            _ if source.path.ends_with(".tfvars.json") => {
                file.attributes.push(Attribute {
                    name: header.kind,
                    name_span: header.span,
                    value: expr(&entry.value, Strings::Literal, spans),
                });
            }
            "resource" | "data" => blocks(header, 2, &entry.value, spans, &mut file.blocks),
            "module" | "variable" | "output" | "provider" => {
                blocks(header, 1, &entry.value, spans, &mut file.blocks)
            }
            _ => blocks(header, 0, &entry.value, spans, &mut file.blocks),
        }
    }
    Ok(file)
}

fn blocks(mut header: Block, labels: usize, node: &Node, spans: Spans, into: &mut Vec<Block>) {
    if node.is_list() {
        return node.items().iter().for_each(|item| blocks(header.clone(), labels, item, spans, into));
    }
    for entry in node.entries().iter().filter(|entry| entry.key != "//") {
        let (name, span) = (entry.key.clone(), spans.of(Some(entry.key_span.range())));
        let takes_blocks = match header.kind.as_str() {
            "locals" | "required_providers" => false,
            "module" => name == "lifecycle",
            _ => true,
        };
        let may_nest = takes_blocks && (entry.value.is_map() || entry.value.is_list());
        if labels > 0 {
            let mut labelled = Block { span, ..header.clone() };
            labelled.labels.push(name);
            blocks(labelled, labels - 1, &entry.value, spans, into);
        } else if may_nest && (name == "dynamic" || name == "backend" || BLOCKS.contains(&name.as_str())) {
            let labels = usize::from(name == "dynamic" || name == "backend");
            blocks(
                Block { kind: name, span, ..Block::default() },
                labels,
                &entry.value,
                spans,
                &mut header.blocks,
            );
        } else {
            let strings = match (header.kind.as_str(), name.as_str()) {
                ("variable", "type") | (_, "depends_on" | "provider") | ("module", "providers") => {
                    Strings::Expression
                }
                ("variable", _) => Strings::Literal,
                _ => Strings::Template,
            };
            header.attributes.push(Attribute {
                name,
                name_span: span,
                value: expr(&entry.value, strings, spans),
            });
        }
    }
    into.extend((labels == 0).then_some(header));
}

#[derive(Clone, Copy, PartialEq)]
enum Strings {
    Literal,
    Template,
    Expression,
}

fn expr(node: &Node, strings: Strings, spans: Spans) -> Expr {
    let span = spans.of(Some(node.span.range()));
    let form = match &node.data {
        Data::Null => Form::Null,
        Data::Bool(value) => Form::Bool(*value),
        Data::Int(value) => Form::Number(*value as f64),
        Data::Float(value) => Form::Number(*value),
        Data::String(text)
            if strings == Strings::Expression || (strings == Strings::Template && text.contains('{')) =>
        {
            let unknown =
                || Expr { form: Form::Call("~".into(), vec![expr(node, Strings::Literal, spans)]), span };
            return hcl::embedded(text, span, strings == Strings::Expression).unwrap_or_else(unknown);
        }
        Data::String(text) => Form::Text(text.clone(), node.exact_span().filter(|_| spans.fixed.is_none())),
        Data::List(items) => Form::List(items.iter().map(|item| expr(item, strings, spans)).collect()),
        Data::Map(entries) => {
            let parts = entries
                .iter()
                .flat_map(|entry| [Node::derived(entry.key.clone(), entry.key_span), entry.value.clone()]);
            Form::Object(parts.map(|part| expr(&part, strings, spans)).collect())
        }
    };
    Expr { form, span }
}
