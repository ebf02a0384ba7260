//! The grammars of Kubernetes names.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::rules) enum Grammar {
    /// Most objects: labels joined by dots.
    Subdomain,
    /// A namespace.
    Label,
    /// A core Service: a label that starts with a letter.
    Hostname,
    /// RBAC objects and a few others.
    PathSegment,
    LabelValue,
}

impl Grammar {
    /// The grammar of the names of a kind.
    pub fn of(group: &str, kind: &str) -> Self {
        match (group, kind) {
            ("", "Namespace") => Self::Label,
            ("", "Service") => Self::Hostname,
            ("", "Event")
            | (
                _,
                "APIService" | "CertificateSigningRequest" | "ClusterTrustBundle" | "IPAddress" | "CSIDriver",
            ) => Self::PathSegment,
            ("rbac.authorization.k8s.io" | "policy", _) => Self::PathSegment,
            _ if group.ends_with(".openshift.io") => Self::PathSegment,
            _ => Self::Subdomain,
        }
    }

    /// What is wrong with `name`, as the end of a sentence.
    pub fn problem(self, name: &str) -> Option<String> {
        let (longest, marks, described) = match self {
            Self::PathSegment => {
                let refused = name.contains(['/', '%']) || matches!(name, "." | "..");
                return refused.then(|| "cannot hold `/` or `%`, or be `.` or `..`".into());
            }
            Self::Subdomain => (253, "-.", "lower-case letters, digits, `-` and `.`"),
            Self::Label | Self::Hostname => (63, "-", "lower-case letters, digits and `-`"),
            Self::LabelValue => (63, "-_.", "letters, digits, `-`, `_` and `.`"),
        };
        let plain = |c: char| {
            c.is_ascii_lowercase()
                || c.is_ascii_digit()
                || (self == Self::LabelValue && c.is_ascii_uppercase())
        };
        let is_simple =
            name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
        if is_simple
            && name.len() <= longest
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && !name.ends_with('-')
        {
            return None;
        }
        let mut parts = name.split(|c| self == Self::Subdomain && c == '.');
        if let Some(c) = name.chars().find(|&c| !plain(c) && !marks.contains(c)) {
            Some(format!("cannot hold `{c}`, only {described}"))
        } else if name.len() > longest {
            Some(format!("has {} characters, and may have {longest}", name.len()))
        } else if !parts.all(|part| part.starts_with(plain) && part.ends_with(plain)) {
            Some("must start and end with a letter or a digit".into())
        } else {
            (self == Self::Hostname && name.starts_with(|c: char| c.is_ascii_digit()))
                .then(|| "must start with a letter".into())
        }
    }
}

/// What is wrong with a label's or an annotation's key.
pub(super) fn qualified_name_problem(key: &str, any_case: bool) -> Option<String> {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    let in_prefix = prefix.and_then(|prefix| match Grammar::Subdomain.problem(prefix) {
        Some(_) if any_case => Grammar::Subdomain.problem(&prefix.to_ascii_lowercase()),
        problem => problem,
    });
    let in_name = || Grammar::LabelValue.problem(name).map(|problem| format!("its name {problem}"));
    in_prefix.map(|problem| format!("its prefix {problem}")).or_else(in_name)
}
