//! What a team wants of the rules.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Glob, Settings};
use crate::finding::Severity;
use crate::guardrails::Guardrails;
use crate::rules::{find_rule, rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Profile {
    Default,
    Strict,
    Keyless,
    Hardened,
}

impl Profile {
    pub const NAMES: [&str; 4] = ["default", "strict", "keyless", "hardened"];

    pub(crate) fn settings(self) -> &'static Settings {
        static ALL: LazyLock<[Settings; 4]> = LazyLock::new(|| {
            let files = [
                include_str!("../../../../policies/profiles/default.yaml"),
                include_str!("../../../../policies/profiles/strict.yaml"),
                include_str!("../../../../policies/profiles/keyless.yaml"),
                include_str!("../../../../policies/profiles/hardened.yaml"),
            ];
            files.map(|text| Settings::parse("profile", text.into()).expect("the profiles are tested"))
        });
        &ALL[self as usize]
    }
}

impl FromStr for Profile {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        serde_json::from_value(name.into()).map_err(|error| error.to_string())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

impl Level {
    pub(crate) fn of(severity: Severity) -> Self {
        match severity {
            Severity::Note => Self::Note,
            Severity::Warning => Self::Warning,
            Severity::Error => Self::Error,
        }
    }

    pub(crate) fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Note => Some(Severity::Note),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}

/// The name of a rule or of a family.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleName(String);

impl RuleName {
    /// Whether this is `other`, or its family.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self == other || find_rule(&other.0).is_ok_and(|rule| rule.family.to_string() == self.0)
    }
}

impl FromStr for RuleName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if !rules().any(|rule| rule.family.to_string() == name) {
            find_rule(name)?;
        }
        Ok(Self(name.into()))
    }
}

/// By hand, so that an error is raised at the key and gets its line.
impl<'de> Deserialize<'de> for RuleName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl serde::de::Visitor<'_> for Visitor {
            type Value = RuleName;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("the name of a rule")
            }

            fn visit_str<E: serde::de::Error>(self, name: &str) -> Result<RuleName, E> {
                name.parse().map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Visitor)
    }
}

impl Borrow<str> for RuleName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl JsonSchema for RuleName {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "RuleName".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let names: std::collections::BTreeSet<String> =
            rules().flat_map(|rule| [rule.name.into(), rule.family.to_string()]).collect();
        schemars::json_schema!({"type": "string", "enum": names})
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Override {
    pub paths: Vec<Glob>,
    #[serde(default)]
    pub rules: BTreeMap<RuleName, Level>,
    pub namespace: Option<String>,
    pub project: Option<String>,
    /// What is forbidden or required there, besides the general guardrails.
    #[serde(default)]
    pub guardrails: Guardrails,
}
