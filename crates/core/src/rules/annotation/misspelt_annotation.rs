use iamgate_catalog::annotations::{self, PREFIX};
use iamgate_syntax::words;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "misspelt-annotation",
    family: Family::Annotation,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("misspelt_annotation.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in
        cx.objects.iter().filter(|object| object.is_config_connector() || object.is_core("Namespace"))
    {
        for entry in object.annotations.iter().filter(|entry| annotations::find(&entry.key).is_none()) {
            let unread = annotations::UNREAD.iter().find(|(key, _)| *key == entry.key);
            let meant = unread.map_or_else(|| meant(&entry.key), |(_, instead)| *instead);
            if unread.is_none() && meant.is_none() {
                continue;
            }
            let consequence = match meant {
                Some(annotations::DELETION_POLICY) => {
                    "it is ignored, so deleting the object deletes the Google resource"
                }
                Some(annotations::PROJECT_ID) => "it is ignored, so the project comes from the Namespace",
                _ => "it is ignored without a word",
            };
            let finding = out.report(
                object.id,
                entry.key_span,
                format!("Config Connector does not read the annotation `{}`", entry.key),
            );
            match meant {
                Some(meant) if object.annotation(meant).is_some() => {
                    finding.severity(Severity::Note).help("remove it")
                }
                Some(annotations::CREATE_KEY_SECRET) if unread.is_some() => finding
                    .note("the private key is written to a Secret all the same")
                    .help(format!("use `{}: \"false\"`", annotations::CREATE_KEY_SECRET)),
                _ => finding.note(consequence).suggest(&entry.key, meant),
            };
        }
    }
}

/// Other tools use the prefix too, so only a near miss of a known key counts.
fn meant(key: &str) -> Option<&'static str> {
    let (prefix, name) = key.rsplit_once(['/', '.'])?;
    if !prefix.contains("cnrm") && words::slip(prefix, PREFIX.trim_end_matches('/')).is_none() {
        return None;
    }
    let distance = |known: &str| {
        let cut_short = known.strip_prefix(name).is_some_and(|rest| rest.starts_with('-')) && name.len() > 5;
        words::slip(name, known).or((cut_short || words::resembles(name, known)).then_some(3))
    };
    annotations::ALL
        .iter()
        .filter_map(|known| Some((distance(known.name())?, known.key)))
        .min()
        .map(|(_, key)| key)
}
