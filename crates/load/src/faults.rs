//! What went wrong while reading, and which resource it happened to.

use iamgate_syntax::{Dialect, Document, Node, Problem, ProblemKind, SourceFile, Span, words};
use serde::Serialize;

use crate::bearing;
use crate::gaps::Stake;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Resource {
    /// `Kind/name` as applied, or a Terraform address.
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

impl Resource {
    pub fn new(id: String, namespace: Option<String>) -> Self {
        Self { id, namespace }
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub span: Span,
    pub resource: Option<Resource>,
    pub related: Option<(Span, String)>,
    pub help: Option<String>,
    pub stake: Stake,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Invalid,
    DuplicateKey,
    Dropped,
    NotAnObject,
    /// Flux has no value for a variable.
    Unset,
    Kustomization(iamgate_kustomize::ProblemKind),
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, span: Span, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            span,
            resource: None,
            related: None,
            help: None,
            stake: Stake::StopsItsUnits,
        }
    }

    pub(crate) fn of_kustomization(problem: &iamgate_kustomize::Problem) -> Self {
        Self {
            help: problem.help.clone(),
            ..Self::new(FaultKind::Kustomization(problem.kind), problem.span, &problem.message)
        }
    }

    pub(crate) fn unset(object: &Node, variable: &str, span: Span, deployer: &str) -> Self {
        let message = format!("{deployer} gives the variable `{variable}` no value");
        let help = Some("set it under `postBuild`, or write `$${` if it is not meant for Flux".into());
        Self {
            resource: name(object),
            help,
            stake: Stake::Bears,
            ..Self::new(FaultKind::Unset, span, message)
        }
    }

    pub(crate) fn not_an_object(node: &Node, document: &Document, file: &SourceFile) -> Self {
        let resource = name(node);
        let subject = resource.as_ref().map_or("this document", |resource| &resource.id);
        let span = node.entries().first().map_or(node.span, |entry| entry.key_span);
        let fault = |span, message| Self {
            resource: resource.clone(),
            ..Self::new(FaultKind::NotAnObject, span, message)
        };
        if !node.is_map() {
            let help =
                node.is_list().then(|| "put `---` between objects, or wrap them in a `kind: List`".into());
            return Self {
                help,
                ..fault(span, format!("this document is {}, not a Kubernetes object", node.describe()))
            };
        }
        let missing: Vec<&str> = ["apiVersion", "kind"]
            .into_iter()
            .filter(|f| node.str_at(&[f]).is_none_or(str::is_empty))
            .collect();
        let field = missing.first().copied().unwrap_or("kind");
        let message = format!("{subject} has no {}, so it cannot be applied", words::list(&missing, "or"));
        let in_comment = document.comments.iter().find_map(|&comment| {
            let at = file.slice(comment).find(&format!("{field}:"))?;
            Some(comment.part(at..at + field.len()))
        });
        let misspelt = node.entries().iter().find(|entry| words::closest(&entry.key, [field]).is_some());
        match (misspelt, in_comment) {
            (Some(entry), _) => {
                Self { help: Some(format!("did you mean `{field}`?")), ..fault(entry.key_span, message) }
            }
            (None, Some(comment)) => Self {
                related: Some((comment, "this is part of a comment".into())),
                help: Some(format!(
                    "start a new line before `{field}`; in a template, look for a `-` that trims the line end"
                )),
                ..fault(span, message)
            },
            (None, None) => fault(span, message),
        }
    }
}

/// The resource that `node` is, as far as it says.
pub(crate) fn name(node: &Node) -> Option<Resource> {
    let id = format!("{}/{}", node.str_at(&["kind"])?, node.str_at(&["metadata", "name"])?);
    Some(Resource { id, namespace: node.str_at(&["metadata", "namespace"]).map(String::from) })
}

/// The resource that unreadable text seems to be.
fn guess_name(text: &str) -> Option<Resource> {
    fn value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
        let value =
            line.trim_start_matches('"').strip_prefix(key)?.trim_start_matches('"').strip_prefix(':')?;
        Some(value.split_whitespace().next()?.trim_matches(['"', '\'', ',']))
    }
    let kind = text.lines().find_map(|line| value(line, "kind"))?;
    let metadata = || text.lines().skip_while(|line| !line.starts_with("metadata:")).skip(1);
    let field = |key| {
        metadata()
            .take_while(|line| line.starts_with([' ', '\t']))
            .find_map(|line| value(line.trim_start(), key))
    };
    Some(Resource {
        id: format!("{kind}/{}", field("name")?),
        namespace: field("namespace").map(String::from),
    })
}

/// `subject` is the document's object, if it could be read.
pub(crate) fn from_problems(
    document: &Document,
    subject: Option<Resource>,
    file: &SourceFile,
    dialect: Dialect,
) -> Vec<Fault> {
    if document.problems.is_empty() {
        return Vec::new();
    }
    let subject = subject.or_else(|| guess_name(file.slice(document.span)));
    let lost = |field: &str| {
        document.problems.iter().find_map(|problem| match &problem.kind {
            ProblemKind::DuplicateKey { key, lost, first, top_level: true } if key == field => {
                Some((problem, lost, *first))
            }
            _ => None,
        })
    };
    let mut faults = Vec::new();
    let run_together = lost("kind").zip(lost("metadata"));
    if let Some(((again, kind, first), (_, metadata, _))) = run_together {
        let earlier =
            format!("{}/{}", kind.as_str().unwrap_or("?"), metadata.str_at(&["name"]).unwrap_or("?"));
        let span = lost("apiVersion").map_or(again.span, |(problem, ..)| problem.span.min(again.span));
        let outcome =
            if dialect == Dialect::Kubectl { "is never created" } else { "and the rest of the build fail" };
        faults.push(Fault {
            related: Some((first, format!("{earlier} is here"))),
            help: Some("put a line `---` between the two objects".into()),
            resource: Some(Resource {
                id: earlier.clone(),
                namespace: metadata.str_at(&["namespace"]).map(String::from),
            }),
            ..Fault::new(FaultKind::DuplicateKey, span, format!("a `---` is missing, so {earlier} {outcome}"))
        });
    }
    for problem in &document.problems {
        if !(run_together.is_some()
            && matches!(problem.kind, ProblemKind::DuplicateKey { top_level: true, .. }))
        {
            faults.push(from_problem(problem, document, subject.clone(), file));
        }
    }
    // kubectl loses these without a word, and applies the rest.
    let is_lost = |fault: &&mut Fault| dialect == Dialect::Kubectl && fault.kind != FaultKind::Invalid;
    let stake = Stake::of(bearing::bears(file.slice(document.span).as_bytes()));
    faults.iter_mut().filter(is_lost).for_each(|fault| fault.stake = stake);
    faults
}

fn from_problem(
    problem: &Problem,
    document: &Document,
    subject: Option<Resource>,
    file: &SourceFile,
) -> Fault {
    let (kind, resource, related) = match &problem.kind {
        ProblemKind::Invalid => (FaultKind::Invalid, subject, None),
        ProblemKind::Dropped => {
            let rest = Span { start: problem.span.start, ..document.span };
            (FaultKind::Dropped, guess_name(file.slice(rest)).or(subject), None)
        }
        ProblemKind::DuplicateKey { first, .. } => {
            (FaultKind::DuplicateKey, subject, Some((*first, "this value is lost".into())))
        }
    };
    let message = match &resource {
        Some(resource) => format!("{}: {}", resource.id, problem.message),
        None => problem.message.clone(),
    };
    Fault { resource, related, ..Fault::new(kind, problem.span, message) }
}
