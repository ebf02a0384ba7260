//! Whether a text bears on Google Cloud. What does not is never more than a note, and need not be checked.
//!
//! This looks at text alone, so that it also works for what cannot be parsed or rendered.

use std::ops::Range;

use iamgate_syntax::{Data, Entry, Node, SourceFile, words};
use iamgate_terraform::FileKind;

/// The annotation with which a Kubernetes account asks for a Google account.
pub const ACCOUNT_ANNOTATION: &str = "iam.gke.io/gcp-service-account";

/// A Google kind, or the Workload Identity annotation. The last is `cnrm` in UTF-16 with no byte order mark.
const DECLARATIONS: [&str; 7] = [
    "cnrm.cloud.google.com",
    "iam.gke.io/",
    "/gcp-service-account",
    "gcp.upbound.io",
    "gcp.m.upbound.io",
    "gcp.crossplane.io",
    "c\0n\0r\0m\0",
];

/// A Google account, a pool, or Config Connector's group with a slip in it.
const NAMES: [&str; 4] = ["gserviceaccount.com", ".id.goog", "workloadIdentityPools", "cnrm."];

/// Google's provider, resources, modules and roles, as HCL writes them.
const IN_HCL: [&str; 6] = [
    "\"google_",
    "provider \"google",
    "hashicorp/google",
    "terraform-google-",
    "GoogleCloudPlatform/",
    "\"roles/",
];

/// Whether `text`, outside its comments, has a Google kind or names a Google account or a pool.
pub fn bears(text: &[u8]) -> bool {
    find(text, DECLARATIONS.iter().chain(&NAMES)).is_some()
}

/// The first sign that `file` bears on Google Cloud.
pub(crate) fn sign_in(file: &SourceFile) -> Option<Range<usize>> {
    let is_hcl = FileKind::of(&file.path).is_some();
    find(file.text.as_bytes(), DECLARATIONS.iter().chain(&NAMES).chain(IN_HCL.iter().filter(|_| is_hcl)))
}

/// Where `file` has a Google kind or the Workload Identity annotation. A build script that only
/// names an account has neither.
pub(crate) fn declaration_in(file: &SourceFile) -> Option<Range<usize>> {
    find(file.text.as_bytes(), &DECLARATIONS)
}

/// Whether a key or a string anywhere in `node` bears on Google Cloud.
pub fn node_bears(node: &Node) -> bool {
    let has_sign = |text: &str| DECLARATIONS.iter().chain(&NAMES).any(|sign| text.contains(sign));
    match &node.data {
        Data::String(text) => has_sign(text),
        Data::List(items) => items.iter().any(node_bears),
        Data::Map(entries) => entries.iter().any(|entry| has_sign(&entry.key) || node_bears(&entry.value)),
        _ => false,
    }
}

/// Whether an annotation is the Workload Identity annotation, or a slip for it.
pub fn is_meant_as_annotation(entry: &Entry) -> bool {
    let name = entry.key.rsplit('/').next().unwrap_or_default();
    let names_account = entry.value.as_str().is_some_and(|value| value.ends_with(".gserviceaccount.com"));
    let is_similar =
        name == "gcp-service-account" || (entry.key.contains("gke.io") && name.contains("account"));
    entry.key == ACCOUNT_ANNOTATION
        || words::closest(&entry.key, [ACCOUNT_ANNOTATION]).is_some()
        || (is_similar && names_account)
}

/// Whether the source of a Terraform module says that it is Google's, or for Google Cloud.
pub(crate) fn is_google_module(source: &str) -> bool {
    // Any module can be kept on one of Google's hosts.
    let source = source.to_ascii_lowercase().replace("google.com", "");
    source
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| matches!(word, "google" | "googlecloudplatform" | "gcp" | "gke"))
}

/// Whether a value that a Terraform module is handed is a role or a member.
pub(crate) fn is_role_or_member(text: &str) -> bool {
    let is_role = text.starts_with("roles/")
        || (text.contains("/roles/")
            && (text.starts_with("projects/") || text.starts_with("organizations/")));
    let is_member = match text.split_once(':') {
        Some(("serviceAccount" | "principal" | "principalSet" | "domain", _)) => true,
        Some(("user" | "group", address)) => address.contains(['@', '$']),
        _ => matches!(text, "allUsers" | "allAuthenticatedUsers"),
    };
    is_role || is_member || text.contains("google_service_account.") || bears(text.as_bytes())
}

fn find<'s>(text: &[u8], signs: impl IntoIterator<Item = &'s &'s str>) -> Option<Range<usize>> {
    signs.into_iter().find_map(|sign| {
        let mut from = 0;
        loop {
            let at = from + memchr::memmem::find(&text[from..], sign.as_bytes())?;
            let line_start = memchr::memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |end| end + 1);
            if !opens_comment(&text[line_start..at]) {
                return Some(at..at + sign.len());
            }
            from = at + memchr::memchr2(b'\n', b'\r', &text[at..])?;
        }
    })
}

/// Whether the start of a line makes a comment of the rest. After a quote it may be inside a string.
fn opens_comment(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    let unquoted = &line[..memchr::memchr2(b'"', b'\'', line).unwrap_or(line.len())];
    // ytt's code stands in comments.
    (line.starts_with(b"#") || line.starts_with(b"//") || memchr::memmem::find(unquoted, b" # ").is_some())
        && !line.starts_with(b"#@")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_does_not_bear() {
        assert!(!bears(b"annotations: {}\n  # iam.gke.io/gcp-service-account: a@b.iam.gserviceaccount.com"));
        assert!(!bears(b"annotations: {} # such as iam.gke.io/gcp-service-account\n"));
        assert!(bears(b"# a@b.iam.gserviceaccount.com\raccount: a@b.iam.gserviceaccount.com"));
        assert!(bears(br#"{"title": "Nr # 1", "member": "serviceAccount:p.svc.id.goog[a/b]"}"#));
    }

    #[test]
    fn a_module_is_googles_by_its_path_and_not_its_host() {
        assert!(is_google_module("terraform-google-modules/iam/google//modules/projects_iam"));
        assert!(is_google_module("github.com/acme/modules//gcp/bucket"));
        assert!(!is_google_module("git::https://source.developers.google.com/p/acme/r/dns"));
        assert!(!is_google_module("terraform-aws-modules/iam/aws"));
    }
}
