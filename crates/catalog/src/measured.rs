//! The fields that Config Connector's webhook was seen to guard.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::embedded::Stored;

/// The fields of one kind that the webhook guarded when it was measured, as dotted paths below `spec`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured<S = Stored> {
    /// The kind's schema in that release, to tell what has changed in another.
    pub schema: S,
    /// Whether the kind was labelled for Terraform or the DCL then.
    pub labelled: bool,
    /// Sorted, like `presence`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub value: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub presence: Vec<String>,
    /// Those of the fields that are guarded in only one variant of the kind.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub only: BTreeMap<String, Variant>,
}

/// How the webhook guards one field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub refuses: Refuses,
    /// The variant that the edited object must be. With none, any.
    pub only: Option<Variant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Refuses {
    /// Any difference at or below the field, adding and removing it included.
    Value,
    /// Only adding or removing the field.
    Presence,
}

/// One of several Terraform resources that serve the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Variant {
    Global,
    Regional,
    Zonal,
    /// A ComputeInstance with `instanceTemplateRef`.
    Template,
}

impl Variant {
    /// The variant that `spec.location` selects.
    pub fn of_location(location: &str) -> Option<Self> {
        match location.split('-').count() {
            1 if location == "global" => Some(Self::Global),
            2 => Some(Self::Regional),
            3 => Some(Self::Zonal),
            _ => None,
        }
    }
}

impl<S> Measured<S> {
    pub(crate) fn guard(&self, path: &[&str]) -> Option<Guard> {
        let field = path.join(".");
        let refuses = if self.value.binary_search(&field).is_ok() {
            Refuses::Value
        } else if self.presence.binary_search(&field).is_ok() {
            Refuses::Presence
        } else {
            return None;
        };
        Some(Guard { refuses, only: self.only.get(&field).copied() })
    }
}
