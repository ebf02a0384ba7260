use iamgate_catalog::{Controller, external_only};
use iamgate_model::{Email, Value, placeholder};

use crate::rules::prelude::*;
use iamgate_semantic::Kinds;
use iamgate_semantic::references::Reference;

pub(super) const RULE: Rule = Rule {
    name: "invalid-external",
    family: Family::Reference,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_external.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for reference in cx.references.all() {
        let from = cx.object(reference.from);
        let Some(external) = reference.external().filter(|value| value.is_stated() && !value.is_opaque())
        else {
            continue;
        };
        let text = placeholder::masked(external.text());
        let fault = match reference.kind {
            _ if text.contains(char::is_whitespace) => {
                Some((Severity::Error, "a name without white space".into(), None))
            }
            Some(kind) if reference.is_iam_target(from) => {
                iam_target(cx.kinds_at(from.id), kind, &external, &text)
            }
            _ => external.known().and_then(|text| ordinary(from, reference, text)),
        };
        if let Some((severity, wanted, meant)) = fault {
            out.report(from.id, external.span, format!("`{}.external` must be {wanted}", reference.field))
                .severity(severity)
                .against(LinkId::Naming(from.id, external.span))
                .note(format!("{from} is admitted, and fails when it is reconciled"))
                .suggest(external.text(), meant);
        }
    }
}

/// How sure it is, what is wanted, and the value that was meant.
type Fault = (Severity, String, Option<String>);

fn iam_target(kinds: &Kinds<'_>, kind: &str, external: &Value, text: &str) -> Option<Fault> {
    let last = external.text()[text.rfind('/').map_or(0, |slash| slash + 1)..].to_owned();
    if external_only(kind).is_some() {
        let valid = !text.contains('/')
            && (kind != "Organization" || external.known().is_none_or(|id| id.parse::<u64>().is_ok()));
        return (!valid).then(|| {
            (Severity::Error, format!("the bare id of the {kind}"), text.contains('/').then_some(last))
        });
    }
    if kind == "IAMServiceAccount" {
        // The value is used as the API's path, unchanged.
        let full = fits(text, "projects/{project}/serviceAccounts/{email}") && text.starts_with("projects/");
        let addressed = text.contains('@') || last.parse::<u64>().is_ok();
        let certain = external.known().is_some() || (text.contains('@') && !text.contains('/'));
        let email = Email::parse(&external.respelt(last.trim_start_matches("serviceAccount:")));
        let meant = email.standard.then(|| format!("projects/{}/serviceAccounts/{email}", email.project));
        return (certain && !(full && addressed))
            .then(|| (Severity::Error, "`projects/PROJECT/serviceAccounts/EMAIL`".into(), meant));
    }
    let formats = &kinds.get(kind)?.mapping.iam.as_ref()?.formats;
    let text = external.known().filter(|_| !formats.is_empty())?;
    // The provider's importer also takes the variable parts alone, as `project/name`.
    let short = |format: &String| {
        let parts = text.split('/').count();
        !text.starts_with("projects/")
            && (parts == format.matches('{').count() || (format.starts_with('{') && parts > 1))
            && !text.contains("//")
    };
    let collection = |format: &String| {
        format.rsplit('/').nth(1).is_some_and(|collection| text.split('/').any(|part| part == collection))
    };
    let wrong_parent = matches!(kind, "Project" | "Folder") && text.contains('/');
    if formats.iter().any(|format| fits(text, format) || (short(format) && !wrong_parent)) {
        return None;
    }
    let severity = if formats.iter().any(collection) || wrong_parent || !text.contains('/') {
        Severity::Error
    } else {
        Severity::Warning
    };
    Some((severity, list(formats, "or"), (kind == "StorageBucket").then_some(last)))
}

fn ordinary(from: &Object<'_>, reference: &Reference<'_>, text: &str) -> Option<Fault> {
    let formats = &reference.shape.formats;
    let direct = from.controller() == Some(Controller::Direct);
    if reference.kind == Some("IAMServiceAccount") && formats.is_empty() {
        let bare = text
            .strip_prefix("serviceAccount:")
            .filter(|_| reference.shape.field.as_deref() == Some("email") && from.is(iamgate_semantic::KEY));
        let needs_email = direct || from.is(iamgate_semantic::KEY);
        let valid = bare.is_none()
            && (text.contains('@') || text.parse::<u64>().is_ok() || text == "default" || text.contains('/'));
        let severity = if needs_email { Severity::Error } else { Severity::Warning };
        return (!valid).then(|| (severity, "an account's email address".into(), bare.map(String::from)));
    }
    if reference.field == "projectRef" {
        let id = text.trim_start_matches("//cloudresourcemanager.googleapis.com/");
        let id = id.strip_prefix("projects/").unwrap_or(id);
        let valid = !id.contains('/')
            || formats.iter().any(|format| fits(text, format))
            || text.starts_with("https://");
        return (!valid).then(|| (Severity::Error, "`projects/ID` or a bare project id".into(), None));
    }
    if formats.is_empty() || formats.iter().any(|format| fits(text, format)) {
        return None;
    }
    // Most APIs take shorter names too, so only a path into another collection is telling.
    let collections = || {
        formats
            .iter()
            .filter_map(|format| format.rsplit('/').nth(1))
            .filter(|part| !part.is_empty() && !part.starts_with('{'))
    };
    let astray = text.starts_with("projects/")
        && collections().next().is_some()
        && !collections().any(|name| text.split('/').any(|part| part == name));
    let too_short =
        direct && !text.contains('/') && formats.iter().all(|format| format.matches('{').count() > 1);
    (astray || too_short)
        .then(|| (if astray { Severity::Warning } else { Severity::Note }, list(formats, "or"), None))
}

/// Whether `text` ends in `format`: a self link has the API's address in front.
fn fits(text: &str, format: &str) -> bool {
    let (parts, wanted): (Vec<&str>, Vec<&str>) = (text.rsplit('/').collect(), format.rsplit('/').collect());
    let prefixed = parts.len() > wanted.len()
        && (text.contains(".googleapis.com/") || format.starts_with('{'))
        && wanted.len() > 1;
    (parts.len() == wanted.len() || prefixed)
        && parts
            .iter()
            .zip(&wanted)
            .all(|(part, wanted)| part == wanted || (wanted.contains('{') && !part.is_empty()))
}
