//! The grammar of IAM members.

use std::fmt;

use iamgate_syntax::edit::Edit;
use iamgate_syntax::{Span, words};

use crate::email::Email;
use crate::places::ResourceId;
use crate::value::Value;

const PUBLIC: [&str; 2] = ["allUsers", "allAuthenticatedUsers"];
/// The holders of a project's basic roles, as a BigQuery dataset names them.
const DATASET_GROUPS: [&str; 3] = ["projectOwners", "projectWriters", "projectReaders"];
const TYPES: [&str; 12] = [
    "user",
    "group",
    "serviceAccount",
    "domain",
    "principal",
    "principalSet",
    "principalHierarchy",
    "deleted",
    "projectOwner",
    "projectEditor",
    "projectViewer",
    "iamMember",
];

#[derive(Clone, Debug)]
pub struct Member {
    /// The member as written, or the name of the resource that supplies it.
    pub value: Value,
    pub principal: Principal,
}

#[derive(Clone, Debug)]
pub enum Principal {
    Public,
    Account(Email),
    Pods(Box<Pods>),
    /// A `user:` or a `group:`.
    People(Email),
    Domain(Value),
    /// The identity of another resource, such as a log sink's writer.
    Of(Option<ResourceId>),
    /// Valid, and of no further interest.
    Other,
    Unknown,
    Invalid(Flaw),
}

/// The pods of one Kubernetes account or of a whole namespace, in either of Google's spellings.
#[derive(Clone, Debug)]
pub struct Pods {
    /// The workload pool, such as `acme.svc.id.goog`.
    pub pool: Value,
    pub namespace: Value,
    pub name: Option<Value>,
}

#[derive(Clone, Debug)]
pub struct Flaw {
    pub reason: String,
    /// What was probably meant.
    pub meant: Option<String>,
    /// A remedy in its source's own syntax, and the edit that makes it.
    pub remedy: Option<Box<(&'static str, Option<Edit>)>>,
    /// Where the faulty piece is written, if it comes from elsewhere, as the value of a variable does.
    pub piece: Option<Span>,
}

impl Flaw {
    pub fn new(reason: impl Into<String>, meant: Option<String>) -> Self {
        Self { reason: reason.into(), meant, remedy: None, piece: None }
    }

    /// For the character at `offset` of `value`, which cannot stand there.
    fn at(self, value: &Value, offset: Option<usize>) -> Self {
        match offset.and_then(|offset| value.piece_elsewhere(offset)) {
            // What was meant is a whole member, and would be wrong in the piece's place.
            Some(piece) => Self { piece: Some(piece), meant: None, ..self },
            None => self,
        }
    }
}

impl Member {
    pub fn parse(value: Value) -> Self {
        Self::new(principal(&value), value)
    }

    /// Reads `address` as that of a member whose type is `kind`, such as `group`.
    pub fn of_type(kind: &str, address: &Value) -> Self {
        Self::parse(address.prefixed(&format!("{kind}:")))
    }

    /// Reads a member of a BigQuery dataset, which has groups of its own and takes any other member
    /// after `iamMember:`.
    pub fn parse_for_dataset(value: Value) -> Self {
        const WRAPPER: &str = "iamMember:";
        let parsed = match value.text() {
            text if DATASET_GROUPS.contains(&text) => Ok(Principal::Other),
            text if text.starts_with(WRAPPER) => principal(&value.part(WRAPPER.len()..text.len()))
                .map_err(|flaw| Flaw { meant: flaw.meant.map(|meant| format!("{WRAPPER}{meant}")), ..flaw }),
            text => principal(&value).or_else(|found| match words::closest(text, DATASET_GROUPS) {
                Some(group) if !text.contains(':') => {
                    flaw(format!("it is a misspelling of `{group}`"), Some(group.into()))
                }
                _ => Err(found),
            }),
        };
        Self::new(parsed, value)
    }

    fn new(parsed: Result<Principal, Flaw>, value: Value) -> Self {
        let principal = match parsed {
            Ok(principal) => principal,
            Err(_) if value.is_opaque() => Principal::Unknown,
            Err(flaw) => Principal::Invalid(flaw),
        };
        Self { value, principal }
    }

    /// The member as IAM spells it, if the input shows that.
    pub fn spelling(&self) -> Option<String> {
        match &self.principal {
            Principal::Account(email) => email.project.is_stated().then(|| format!("serviceAccount:{email}")),
            Principal::Of(_) | Principal::Invalid(_) => None,
            _ => self.value.is_stated().then(|| self.value.to_string()),
        }
    }

    pub fn pods(&self) -> Option<&Pods> {
        match &self.principal {
            Principal::Pods(pods) => Some(pods),
            _ => None,
        }
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.principal {
            Principal::Account(email) if email.id.is_stated() => email.fmt(f),
            Principal::Pods(pods) => pods.fmt(f),
            _ if self.value.written().is_none() && !self.value.is_stated() => {
                f.write_str("an unknown member")
            }
            _ => self.value.fmt(f),
        }
    }
}

impl fmt::Display for Pods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name.as_ref().map_or("*", Value::text))
    }
}

fn flaw<T>(reason: impl Into<String>, meant: Option<String>) -> Result<T, Flaw> {
    Err(Flaw::new(reason, meant))
}

fn principal(value: &Value) -> Result<Principal, Flaw> {
    let written = value.text();
    let text = value.masked();
    if PUBLIC.contains(&written) {
        return Ok(Principal::Public);
    }
    // Another identity provider chooses the subjects, groups and attributes, and they may hold spaces.
    let free_text = free_text(&text).unwrap_or(text.len());
    if let Some(at) = text[..free_text].find(" #") {
        return flaw("a comment has become part of it", Some(written[..at].trim().into()));
    }
    if text[..free_text].contains(char::is_whitespace) || text.ends_with(char::is_whitespace) {
        let joined: String = written.split_whitespace().collect();
        let meant = Some(joined).filter(|joined| joined.matches(':').count() == 1);
        return Err(Flaw::new("it holds white space", meant).at(value, text.find(char::is_whitespace)));
    }
    let Some(colon) = text.find(':') else { return untyped(value, &text) };
    let (kind, rest) = (&written[..colon], value.part(colon + 1..text.len()));
    let meant = || words::closest(kind, TYPES).map(|kind| format!("{kind}:{rest}"));
    match kind {
        _ if TYPES.contains(&kind) => {}
        _ if TYPES.iter().any(|known| known.eq_ignore_ascii_case(kind)) => {
            return flaw(format!("`{kind}` is not a type of principal"), meant());
        }
        _ if value.part(0..colon).is_opaque() || may_bring_type(&value.part(0..colon)) => {
            return Ok(Principal::Unknown);
        }
        // Google adds kinds of `principal` now and then.
        _ if kind.starts_with("principal") && meant().is_none() => {}
        _ => return flaw(format!("`{kind}` is not a type of principal"), meant()),
    }
    match kind {
        _ if !rest.is_stated() => flaw("nothing follows its type", None),
        "serviceAccount" if text.contains(".id.goog") || text.contains('[') => kubernetes(&rest),
        "serviceAccount" => address(&rest).map(Principal::Account),
        "user" | "group" if text.contains(".id.goog[") => flaw(
            "a Kubernetes account needs the type `serviceAccount`",
            Some(format!("serviceAccount:{rest}")),
        ),
        // Cloud Service Mesh's name for every pod of a pool.
        "group" if text.ends_with(":/allAuthenticatedUsers/") => Ok(Principal::Unknown),
        "user" | "group" => address(&rest).map(Principal::People),
        "domain" if text.contains('@') => flaw("`domain` takes a domain, not an address", None),
        "domain" => Ok(Principal::Domain(rest)),
        kind @ ("principal" | "principalSet") => federated(kind, &rest),
        "iamMember" => flaw("only a BigQuery dataset takes `iamMember:`", Some(rest.to_string())),
        _ => Ok(Principal::Other),
    }
}

/// Where the name that another identity provider gives starts, in a federated member.
fn free_text(text: &str) -> Option<usize> {
    let marks = ["/subject/", "/group/", "/attribute."];
    let start = marks.iter().filter_map(|mark| Some(text.find(mark)? + mark.len())).min()?;
    (!text[..start].contains(".svc.id.goog/")).then_some(start)
}

/// Whether a placeholder stands where it could complete the member's type.
fn may_bring_type(value: &Value) -> bool {
    let Some(first) = value.placeholders().next() else { return false };
    let known = &value.text()[..first.start];
    TYPES.iter().chain(&PUBLIC).chain(&DATASET_GROUPS).any(|kind| kind.starts_with(known))
}

fn untyped(value: &Value, text: &str) -> Result<Principal, Flaw> {
    if DATASET_GROUPS.contains(&text) {
        return flaw(format!("only a BigQuery dataset takes `{text}`"), None);
    }
    if may_bring_type(value) && !text.contains(['@', '[']) {
        return Ok(Principal::Unknown);
    }
    if let Some(public) = words::closest(text, PUBLIC) {
        return flaw(format!("it is a misspelling of `{public}`"), Some(public.into()));
    }
    let account = text.ends_with(".gserviceaccount.com") || text.contains(".id.goog[");
    flaw(
        "it has no type, such as `serviceAccount:` or `group:`",
        account.then(|| format!("serviceAccount:{value}")),
    )
}

fn address(value: &Value) -> Result<Email, Flaw> {
    let text = value.masked();
    let open_end = |part: &Value| part.known().is_none();
    let after_at = text.find('@').map_or(text.len(), |at| at + 1);
    let stray = text[after_at..].find(|c: char| !(c.is_alphanumeric() || c == '.' || c == '-'));
    let valid = match text.split_once('@') {
        Some((local, domain)) => {
            let dotted = domain.split('.').count() > 1 || open_end(&value.part(local.len() + 1..text.len()));
            !local.is_empty()
                && !local.contains([':', '/', ',', '"'])
                && stray.is_none()
                && dotted
                && !domain.split('.').any(str::is_empty)
        }
        None => open_end(value),
    };
    if valid {
        return Ok(Email::parse(value));
    }
    let bare = text.rfind([':', '/']).filter(|&at| text[at..].contains('@') && !text.contains(','));
    let meant = bare.filter(|_| text.ends_with(".gserviceaccount.com"));
    let meant = meant.map(|at| format!("serviceAccount:{}", &value.text()[at + 1..]));
    Err(Flaw::new(format!("`{value}` is not an email address"), meant)
        .at(value, stray.map(|at| after_at + at)))
}

/// `POOL[NAMESPACE/NAME]`
fn kubernetes(value: &Value) -> Result<Principal, Flaw> {
    const FORM: &str = "a Kubernetes account is written `PROJECT.svc.id.goog[NAMESPACE/NAME]`";
    let text = value.masked();
    let (Some(open), Some(close)) = (text.find('['), text.strip_suffix(']').map(str::len)) else {
        return if value.has_open_end() { Ok(Principal::Unknown) } else { flaw(FORM, None) };
    };
    let (pool, inside) = (value.part(0..open), value.part(open + 1..close));
    let project = [".svc.id.goog", ".hub.id.goog", ".workload.id.goog"]
        .iter()
        .find_map(|end| text[..open].strip_suffix(end));
    match project {
        None if !pool.has_open_end() => return flaw(FORM, None),
        Some(project) if project.is_empty() || project.contains(['@', '/']) => return flaw(FORM, None),
        Some(project) if project.bytes().all(|byte| byte.is_ascii_digit()) => {
            return flaw("the pool is named after the project's id, not its number", None);
        }
        _ => {}
    }
    match text[open + 1..close].find('/').map(|slash| open + 1 + slash) {
        Some(slash) => pods(pool, value.part(open + 1..slash), Some(value.part(slash + 1..close))),
        None if inside.known().is_none() => Ok(Principal::Unknown),
        None => flaw(FORM, None),
    }
}

fn pods(pool: Value, namespace: Value, name: Option<Value>) -> Result<Principal, Flaw> {
    for part in [Some(&namespace), name.as_ref()].into_iter().flatten() {
        let text = part.masked();
        if text.contains('*') {
            return flaw("a member cannot hold a wildcard", None);
        }
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
        {
            return flaw(format!("`{part}` cannot be the name of a namespace or a ServiceAccount"), None);
        }
    }
    Ok(Principal::Pods(Box::new(Pods { pool, namespace, name })))
}

/// `//iam.googleapis.com/projects/NUMBER/locations/global/workloadIdentityPools/POOL/...`
fn federated(kind: &str, value: &Value) -> Result<Principal, Flaw> {
    let text = value.masked();
    if !text.starts_with("//") && value.known().is_some() {
        return flaw(format!("`{kind}:` must be followed by `//`"), None);
    }
    let segments: Vec<&str> = text.split('/').collect();
    let segment = |index: usize| {
        let start: usize = segments[..index].iter().map(|segment| segment.len() + 1).sum();
        value.part(start..start + segments[index].len())
    };
    let [
        "",
        "",
        "iam.googleapis.com",
        "projects",
        _,
        "locations",
        _,
        "workloadIdentityPools",
        pool,
        ref rest @ ..,
    ] = segments[..]
    else {
        return Ok(if value.known().is_some() { Principal::Other } else { Principal::Unknown });
    };
    if segment(4).known().is_some_and(|project| !project.bytes().all(|byte| byte.is_ascii_digit())) {
        return flaw("`projects/` must be followed by the project's number, not its id", None);
    }
    let needs = |right: &str| flaw(format!("this form needs `{right}://`"), Some(format!("{right}:{value}")));
    match (kind, rest) {
        (_, ["providers", ..]) => flaw("a member names the pool, without its provider", None),
        ("principalSet", ["subject", ..]) => needs("principal"),
        ("principal", ["namespace" | "*" | "kubernetes.cluster", ..]) => needs("principalSet"),
        (_, ["subject", "ns", _, "sa", _]) => pods(segment(8), segment(11), Some(segment(13))),
        (_, ["namespace", _]) => pods(segment(8), segment(10), None),
        (_, ["subject", ..]) if pool.ends_with(".svc.id.goog") && value.known().is_some() => {
            flaw("a Kubernetes account's subject is `ns/NAMESPACE/sa/NAME`", None)
        }
        // A whole cluster, or an account by its uid: it may be any pod.
        _ if pool.ends_with(".id.goog") || segment(8).known().is_none() => Ok(Principal::Unknown),
        _ => Ok(Principal::Other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POOL: &str =
        "//iam.googleapis.com/projects/12/locations/global/workloadIdentityPools/acme.svc.id.goog";

    fn parse(text: &str) -> Member {
        Member::parse(Value::derived(text, Span::default()))
    }

    #[test]
    fn every_form_of_a_kubernetes_account_is_read() {
        assert_eq!(parse("serviceAccount:acme.svc.id.goog[shop/api]").to_string(), "shop/api");
        assert_eq!(parse("serviceAccount:${POOL}[${NS:=a/b}/api]").to_string(), "${NS:=a/b}/api");
        assert_eq!(parse(&format!("principal:{POOL}/subject/ns/shop/sa/api")).to_string(), "shop/api");
        assert_eq!(parse(&format!("principalSet:{POOL}/namespace/shop")).to_string(), "shop/*");
    }

    #[test]
    fn valid_members_pass() {
        for text in [
            "allUsers",
            "user:Ann@example.com",
            "group:${GROUP}",
            "domain:example.com",
            "${MEMBER}",
            "MEMBER",
            "serviceAccount:1-compute@developer.gserviceaccount.com",
            "projectViewer:acme",
            "user:ann@${DOMAIN}",
            "deleted:user:ann@example.com?uid=1",
            "principalSet://goog/public:all",
            "principalHierarchy://iam.googleapis.com/locations/global/workforcePools/staff/*",
            "group:acme.svc.id.goog:/allAuthenticatedUsers/",
            "principal://iam.googleapis.com/locations/global/workforcePools/staff/subject/Ann Lee",
            "principalSet://iam.googleapis.com/locations/global/workforcePools/staff/group/Team #1",
            "principalSet://iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/ci/attribute.job/Ship it",
            "principalSet://${POOL}/attribute.job/Ship it",
            "principal://agents.global.org-1.system.id.goog/resources/aiplatform/projects/2/locations/l/reasoningEngines/a",
            "principalSet://agents.global.org-1.system.id.goog/*",
            "principalSet://cloudresourcemanager.googleapis.com/folders/1/type/ServiceAccount",
            &format!("principal:{POOL}/kubernetes.serviceaccount.uid/1"),
            &format!(
                "principalSet:{POOL}/kubernetes.cluster/https://container.googleapis.com/v1/projects/a/locations/l/clusters/c"
            ),
            "project${ROLE}:acme",
            "serviceAccount:acme.svc.id.goog${PODS}",
        ] {
            assert!(!matches!(parse(text).principal, Principal::Invalid(_)), "{text}");
        }
    }

    #[test]
    fn flaws_come_with_what_was_meant() {
        let account = "a@acme.iam.gserviceaccount.com";
        let right = format!("serviceAccount:{account}");
        for prefix in ["", "serviceaccount:", "serviceAccount: ", "serviceAccount:serviceAccount:"] {
            let Principal::Invalid(flaw) = parse(&format!("{prefix}{account}")).principal else {
                panic!("{prefix}")
            };
            assert_eq!(flaw.meant.as_ref(), Some(&right), "{prefix}");
        }
        for text in [
            "",
            "user:",
            "user:ann",
            "allusers",
            "USER:ann@example.com",
            "projectOwners",
            "iamMember:allUsers",
            "principal://iam.googleapis.com/locations/global/workforcePools/my staff/subject/ann",
            "principal://iam.googleapis.com/locations/global/workforcePools/staff/subject/ann\n",
            "principalSet://iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/ci/providers/p/*",
            &format!("principal:{POOL}/subject/ns/a b/sa/c"),
            "serviceAccount:acme.svc.id.goog[shop]",
            "user:a@b.c,user:d@e.f",
            "serviceAccount:acme.svc.id.goog[shop/*]",
            "serviceAccount:123.svc.id.goog[a/b]",
            "serviceAccount:${P}.svc.id.google[a/b]",
            &format!("principalSet:{POOL}/subject/ns/a/sa/b"),
        ] {
            assert!(matches!(parse(text).principal, Principal::Invalid(_)), "{text}");
        }
    }
}
