//! Decides the IAM conditions that files can decide: those on a resource's service, type and name, and on the time.

use super::scopes::Scope;
use crate::pattern::Pattern;
use crate::value::{Answer, Value};

const DEEPEST: usize = 32;
/// Stands for a project's number, in a secret's name and in what that is compared with.
const NUMBER: &str = "projects/#/";

/// What a request is about.
pub(super) struct Request<'a> {
    service: Option<String>,
    resource_type: Option<String>,
    /// The inner `None` is for a type that has no name to test.
    name: Option<Option<Pattern>>,
    /// In RFC 3339 and UTC.
    now: Option<&'a str>,
}

impl<'a> Request<'a> {
    /// With no scope, it is about some service account.
    pub fn new(scope: Option<&Scope>, permission: &str, now: Option<&'a str>) -> Self {
        let gap = Pattern::GAP;
        let part = |at: usize| {
            scope
                .and_then(|it| it.parts.get(at))
                .filter(|it| it.is_stated())
                .map_or(gap.into(), |it| Pattern::of(it).text().to_owned())
        };
        let (ty, name) =
            match (scope.map_or(super::scopes::ACCOUNT, |it| &it.kind), permission.rsplit('.').nth(1)) {
                (super::scopes::ACCOUNT, _) => (Some(("iam", "ServiceAccount")), Some(None)),
                ("StorageBucket", Some("objects")) if !permission.ends_with(".list") => (
                    Some(("storage", "Object")),
                    Some(Some(format!("projects/_/buckets/{}/objects/{gap}", part(0)))),
                ),
                ("StorageBucket", Some("objects" | "buckets")) => {
                    (Some(("storage", "Bucket")), Some(Some(format!("projects/_/buckets/{}", part(0)))))
                }
                ("SecretManagerSecret", Some("versions")) if permission.ends_with(".access") => (
                    Some(("secretmanager", "SecretVersion")),
                    Some(Some(format!("{NUMBER}secrets/{}/versions/{gap}", part(1)))),
                ),
                ("SecretManagerSecret", Some("secrets")) => {
                    (Some(("secretmanager", "Secret")), Some(Some(format!("{NUMBER}secrets/{}", part(1)))))
                }
                ("BigQueryDataset", Some("datasets")) => (
                    Some(("bigquery", "Dataset")),
                    Some(Some(format!("projects/{}/datasets/{}", part(0), part(1)))),
                ),
                ("BigQueryDataset", Some("tables")) if permission.ends_with("Data") => (
                    Some(("bigquery", "Table")),
                    Some(Some(format!("projects/{}/datasets/{}/tables/{gap}", part(0), part(1)))),
                ),
                _ => (None, None),
            };
        Self {
            service: ty.map(|(service, _)| format!("{service}.googleapis.com")),
            resource_type: ty.map(|(service, ty)| format!("{service}.googleapis.com/{ty}")),
            name: name.map(|name| name.map(Pattern::new)),
            now,
        }
    }

    pub fn meets(&self, expression: &Value) -> Answer {
        expression
            .written()
            .map_or(Answer::Unknown, |_| self.decide(&expression.filled(&Pattern::GAP.to_string()), 0))
    }

    fn decide(&self, text: &str, depth: usize) -> Answer {
        let text = text.trim();
        let each = |operator| Some(split(text, operator)).filter(|parts| parts.len() > 1);
        let inner = |part: &str| self.decide(part, depth + 1);
        if depth > DEEPEST || split(text, "?").len() > 1 {
            Answer::Unknown
        } else if let Some(parts) = each("||") {
            parts.into_iter().map(inner).max().unwrap_or(Answer::Unknown)
        } else if let Some(parts) = each("&&") {
            parts.into_iter().map(inner).min().unwrap_or(Answer::Unknown)
        } else if let Some(rest) = text.strip_prefix('!').filter(|rest| split(rest, "=").len() == 1) {
            // A test of an attribute that the resource lacks grants neither way.
            if matches!(self.name, Some(None)) && rest.contains("resource.name") {
                Answer::Unknown
            } else {
                !inner(rest)
            }
        } else if let Some(rest) =
            text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).filter(|_| split(text, "=").len() == 1)
        {
            inner(rest)
        } else {
            self.test(text).unwrap_or(Answer::Unknown)
        }
    }

    fn test(&self, text: &str) -> Option<Answer> {
        let (subject, rest) = text.split_at(text.find(['=', '!', '<', '>', '(', ' '])?);
        let (operator, operand) = rest.trim_start().split_at(rest.trim_start().find(['"', '\'', 't'])?);
        let operator = operator.trim();
        let quoted = operand.trim_start_matches("timestamp(").trim_end_matches([')', ' ']);
        let literal = quoted
            .strip_prefix(['"', '\''])?
            .strip_suffix(['"', '\''])
            .filter(|it| !it.contains(['"', '\'', '\\', '*']))?;
        let known = |holds: bool| (!literal.contains(Pattern::GAP)).then_some(holds.into());
        let answer = match (subject, operator) {
            ("request.time", "<" | "<=" | ">" | ">=") if literal.ends_with('Z') => {
                known((self.now? < literal) == operator.starts_with('<'))?
            }
            ("resource.service", "==" | "!=") => known(self.service.as_ref()? == literal)?,
            ("resource.type", "==" | "!=") => known(self.resource_type.as_ref()? == literal)?,
            ("resource.name", "==" | "!=") | ("resource.name.startsWith" | "resource.name.endsWith", "(") => {
                let Some(name) = self.name.as_ref()? else { return Some(Answer::No) };
                let by_number = literal
                    .strip_prefix("projects/")
                    .and_then(|rest| rest.split_once('/'))
                    .filter(|(project, _)| {
                        name.text().starts_with(NUMBER)
                            && project.chars().all(|c| c.is_ascii_digit() || c == Pattern::GAP)
                    });
                let literal =
                    by_number.map_or_else(|| literal.to_owned(), |(_, rest)| format!("{NUMBER}{rest}"));
                let is_cut_in_number = name.text().starts_with(NUMBER)
                    && literal.trim_end_matches(|c: char| c.is_ascii_digit()) == "projects/";
                let pattern = match subject {
                    _ if is_cut_in_number => return None,
                    "resource.name.startsWith" => format!("{literal}*"),
                    "resource.name.endsWith" => format!("*{literal}"),
                    _ => literal,
                };
                match () {
                    () if !name.may_match(&pattern.replace(Pattern::GAP, "*")) => Answer::No,
                    () if !pattern.contains(Pattern::GAP) && name.must_match(&pattern) => Answer::Yes,
                    () => Answer::Unknown,
                }
            }
            _ => return None,
        };
        Some(if operator == "!=" { !answer } else { answer })
    }
}

/// The parts of `text` between each `operator` that is in no brackets and no string.
fn split<'t>(text: &'t str, operator: &str) -> Vec<&'t str> {
    let (mut parts, mut start, mut depth, mut quote) = (Vec::new(), 0, 0_usize, None);
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (Some(open), _) => quote = (c != open || text[..at].ends_with('\\')).then_some(open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth = depth.saturating_sub(1),
            _ if depth == 0 && at >= start && text[at..].starts_with(operator) => {
                parts.push(&text[start..at]);
                start = at + operator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use iamgate_syntax::Span;

    use super::*;

    #[test]
    fn a_condition_is_decided_where_the_resource_and_the_time_decide_it() {
        let value =
            |text: &str| Value::derived(text, Span::default()).with_forms(crate::placeholder::Forms::Symbols);
        let mut secret = Scope::default();
        (secret.kind, secret.parts) =
            ("SecretManagerSecret".into(), vec![value("acme"), value("db-password")]);
        let request =
            Request::new(Some(&secret), "secretmanager.versions.access", Some("2027-01-01T00:00:00Z"));
        for (expected, expression) in [
            (Answer::Yes, "resource.name.startsWith('projects/123/secrets/db-')"),
            (Answer::Yes, "resource.name.startsWith(\"projects/${number}/secrets/db-\")"),
            (Answer::No, "resource.name.startsWith('projects/acme/secrets/db-')"),
            (Answer::No, "resource.name.startsWith('projects/123/secrets/web-')"),
            (Answer::Unknown, "resource.name.endsWith('/versions/1')"),
            (
                Answer::Yes,
                "resource.type != 'storage.googleapis.com/Bucket' && !(request.time > timestamp('2030-01-01T00:00:00Z'))",
            ),
            (Answer::No, "(request.time < timestamp('2026-01-01T00:00:00Z')) && request.host == 'a || b'"),
            (Answer::Yes, "request.host == 'a' || (resource.service == 'secretmanager.googleapis.com')"),
            (Answer::Unknown, "resource.matchTag('1/env', 'prod')"),
            (Answer::Unknown, "${condition}"),
        ] {
            assert_eq!(request.meets(&value(expression)), expected, "{expression}");
        }
        let on_account = Request::new(None, "iam.serviceAccounts.getAccessToken", None);
        assert_eq!(on_account.meets(&value("resource.name != 'x'")), Answer::No);
    }
}
