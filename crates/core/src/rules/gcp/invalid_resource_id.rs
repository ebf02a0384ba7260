use iamgate_model::placeholder;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-resource-id",
    family: Family::Gcp,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_resource_id.md"),
    check: Check::Manifests(check),
};

/// What Google allows in the id of some kinds.
struct Limits {
    kinds: &'static [&'static str],
    length: (usize, usize),
    capitals: bool,
    /// Allowed beside letters and digits.
    marks: &'static str,
    /// It starts with a letter, and does not end in a hyphen unless capitals are allowed.
    letter_first: bool,
    reserved: Option<&'static str>,
}

const HOSTNAME: Limits =
    Limits { kinds: &[], length: (1, 63), capitals: false, marks: "-", letter_first: true, reserved: None };
const WORD: Limits = Limits { capitals: true, marks: "_-", letter_first: false, ..HOSTNAME };

const ACCOUNT: Limits = Limits { kinds: &["IAMServiceAccount", "Project"], length: (6, 30), ..HOSTNAME };

const LIMITS: &[Limits] = &[
    ACCOUNT,
    Limits { kinds: &["IAMCustomRole"], length: (3, 64), marks: "_.", ..WORD },
    Limits {
        kinds: &["IAMWorkloadIdentityPool", "IAMWorkloadIdentityPoolProvider"],
        length: (4, 32),
        letter_first: false,
        reserved: Some("gcp-"),
        ..HOSTNAME
    },
    Limits {
        kinds: &["StorageBucket"],
        length: (3, 63),
        marks: "_-.",
        letter_first: false,
        reserved: Some("goog"),
        ..HOSTNAME
    },
    Limits {
        kinds: &["PubSubTopic", "PubSubSubscription"],
        length: (3, 255),
        marks: "_-.~+%",
        letter_first: true,
        reserved: Some("goog"),
        ..WORD
    },
    Limits { kinds: &["BigQueryDataset"], length: (1, 1024), marks: "_", ..WORD },
    Limits { kinds: &["SecretManagerSecret"], length: (1, 255), ..WORD },
    Limits { kinds: &["KMSKeyRing", "KMSCryptoKey"], ..WORD },
    Limits {
        kinds: &["ContainerCluster", "ContainerNodePool", "RedisInstance"],
        length: (1, 40),
        ..HOSTNAME
    },
    Limits { kinds: &["SpannerDatabase"], length: (2, 30), marks: "_-", ..HOSTNAME },
    Limits { kinds: &["SQLInstance"], length: (1, 98), ..HOSTNAME },
    Limits {
        kinds: &[
            "ComputeAddress",
            "ComputeBackendService",
            "ComputeDisk",
            "ComputeFirewall",
            "ComputeHealthCheck",
            "ComputeInstance",
            "ComputeNetwork",
            "ComputeRouter",
            "ComputeSubnetwork",
            "DNSManagedZone",
        ],
        ..HOSTNAME
    },
];

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for (limits, kind) in LIMITS.iter().flat_map(|limits| limits.kinds.iter().map(move |kind| (limits, kind)))
    {
        for object in cx.of_kind(kind) {
            let id = object.resource_id();
            let Some(text) =
                id.written().filter(|text| !text.is_empty()).map(|text| placeholder::filled(text, "x"))
            else {
                continue;
            };
            // A project can be scoped by a domain, and a bucket named after one is measured by part.
            let text = if *kind == "Project" { text.rsplit(':').next().unwrap_or_default() } else { &text };
            let dotted = *kind == "StorageBucket" && text.contains('.');
            let Some(problem) = limits.problem(text, id.known().is_some(), dotted) else { continue };
            let explicit = object.spec("resourceID").is_some();
            // Google makes some resources whose ids break its own rules, and those can be adopted.
            let adopted =
                explicit && *kind == "IAMServiceAccount" && text.starts_with(|c: char| c.is_ascii_digit());
            out.report(object.id, id.span, format!("Google refuses `{id}` as the id of {}", article(kind)))
                .severity(if adopted { Severity::Warning } else { Severity::Error })
                .label(problem)
                .note("the object is admitted, and then stays `UpdateFailed`")
                .help(if explicit {
                    "choose another `spec.resourceID`"
                } else {
                    "set `spec.resourceID`; without it the id is the object's name"
                });
        }
    }
}

/// Why Google refuses `id` for a service account, whatever its placeholders stand for.
pub(in crate::rules) fn account_id_problem(id: &iamgate_model::Value) -> Option<String> {
    id.written()?;
    ACCOUNT.problem(&id.filled("x"), id.known().is_some(), false)
}

impl Limits {
    fn problem(&self, id: &str, whole: bool, dotted: bool) -> Option<String> {
        let (shortest, longest) = if dotted { (self.length.0, 222) } else { self.length };
        let allowed = |c: char| {
            c.is_ascii_lowercase()
                || c.is_ascii_digit()
                || (self.capitals && c.is_ascii_uppercase())
                || self.marks.contains(c)
        };
        if id.len() > longest || (whole && id.len() < shortest) {
            Some(format!("it has {} characters, and must have {shortest} to {longest}", id.chars().count()))
        } else if let Some(c) = id.chars().find(|&c| !allowed(c)) {
            let letters = if self.capitals { "letters" } else { "lower-case letters" };
            Some(format!(
                "it has `{c}`, and may have only {letters}, digits, {}",
                list(self.marks.chars(), "and")
            ))
        } else if self.letter_first && !id.starts_with(|c: char| c.is_ascii_alphabetic()) {
            Some("it must start with a letter".into())
        } else if !self.capitals && self.letter_first && id.ends_with('-') {
            Some("it cannot end in `-`".into())
        } else {
            self.reserved
                .filter(|prefix| id.starts_with(prefix))
                .map(|prefix| format!("it cannot start with `{prefix}`"))
        }
    }
}
