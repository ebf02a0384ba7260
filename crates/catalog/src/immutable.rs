//! Which fields cannot change once an object exists, and what stands in the way.
//!
//! The API server enforces CEL rules. Config Connector's webhook, in
//! `pkg/webhook/immutable_fields_validator.go`, guards other fields by the Terraform provider's and the
//! DCL's schemas, which no release file holds. So its answers were measured, in one release.

use crate::measured::{Guard, Refuses};
use crate::{Controller, Facts, Immutability, Schema, Version};

/// The release from which CEL rules, and not the webhook, guard the IAM policy kinds.
const IAM_BY_CEL: Version = Version::new(1, 136, 0);
/// The release from which the webhook is called for direct kinds too.
const DIRECT_KINDS_REGISTERED: Version = Version::new(1, 126, 0);
/// Until this release SQLInstance is checked as a Terraform kind, whatever its CRD is labelled.
const SQL_INSTANCE_RELEASED: Version = Version::new(1, 130, 0);

/// What the webhook compares when an object is updated. The kind decides, not the controller that runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// `state-into-spec`, the parent's annotation, and what the Terraform or DCL schema marks.
    Provider,
    /// `state-into-spec`, and the fields that the webhook's own code lists.
    FixedList,
    /// Only `state-into-spec`.
    StateIntoSpec,
    /// The target of an IAM policy kind, and all of an IAMPolicyMember's spec.
    Iam,
    /// The webhook is not called.
    Nothing,
}

impl Facts<'_> {
    pub fn update_check(&self) -> Check {
        match self.definition.controller {
            _ if self.listed("fixed-list") => Check::FixedList,
            Controller::Terraform | Controller::Dcl => Check::Provider,
            Controller::Iam if self.release < IAM_BY_CEL => Check::Iam,
            _ if self.controller != Controller::Direct || self.listed("misspelt-plural") => Check::Nothing,
            _ if self.kind.name == "SQLInstance" && self.release < SQL_INSTANCE_RELEASED => Check::Provider,
            _ if self.release >= DIRECT_KINDS_REGISTERED => Check::StateIntoSpec,
            _ => Check::Nothing,
        }
    }

    /// How the webhook guards the very field at `path` below `spec`. It never looks into a list.
    pub fn guard(&self, path: &[&str]) -> Option<Guard> {
        match (self.update_check(), path) {
            (Check::Provider, _) => self.provider_guard(path),
            (Check::FixedList, _) => self.kind.measured.as_ref()?.guard(path),
            (Check::Iam, [field]) => {
                let is_fixed =
                    self.kind.name == "IAMPolicyMember" || matches!(*field, "resourceRef" | "service");
                is_fixed.then_some(Guard { refuses: Refuses::Value, only: None })
            }
            _ => None,
        }
    }

    /// The measurement, as far as it holds for this release, and otherwise the field's description.
    fn provider_guard(&self, path: &[&str]) -> Option<Guard> {
        let measured = self.kind.measured.as_ref().filter(|measured| measured.labelled);
        let guard = measured.and_then(|measured| measured.guard(path));
        let Some(field) = examined_field(self.definition.stored_schema()?, path) else {
            // Only another served version can have the field.
            return guard;
        };
        let is_documented = field.immutable == Some(Immutability::Documented);
        if let Some(then) = measured.and_then(|measured| examined_field(measured.schema.get(), path)) {
            // Few references are described as immutable, and a CEL rule takes the place of the description.
            let is_redescribed = field.immutable != then.immutable
                && ![field.immutable, then.immutable].contains(&Some(Immutability::Rule));
            if field.element().reference.is_some() || !is_redescribed {
                return guard;
            }
        }
        let refuses = if field.element().is_block() { Refuses::Presence } else { Refuses::Value };
        is_documented.then(|| guard.unwrap_or(Guard { refuses, only: None }))
    }
}

/// The field at `path` below `spec`, unless it is inside a list, or inside something that is compared whole.
fn examined_field<'s>(root: &'s Schema, path: &[&str]) -> Option<&'s Schema> {
    let mut field = root.fields.get("spec")?;
    for name in path {
        field = field.fields.get(*name).filter(|_| field.is_block())?;
    }
    Some(field)
}

/// Whether `controller` is unlikely to carry out a change to `field`, once the update has been admitted.
/// `path` is below `spec`.
pub fn is_beyond_controller(controller: Controller, path: &[&str], field: &Schema, in_list: bool) -> bool {
    let names_the_resource = matches!(path, ["resourceID" | "location" | "projectRef"])
        || field.reference.as_ref().is_some_and(|reference| reference.parent);
    let is_marked = field.immutable.is_some() && !field.is_block();
    match controller {
        Controller::Direct => names_the_resource || is_marked,
        // Outside lists the webhook refuses all that these cannot update, whatever a description says.
        Controller::Terraform | Controller::Dcl => names_the_resource || (is_marked && in_list),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Catalog, Variant};

    fn guard(kind: &str, minor: u32, field: &str) -> Option<Guard> {
        let catalog = Catalog::default();
        let release = crate::releases().iter().find(|it| it.series() == Version::new(1, minor, 0)).unwrap();
        catalog.kind(kind).unwrap().facts(*release).unwrap().guard(&Vec::from_iter(field.split('.')))
    }

    #[test]
    fn the_measurement_overrules_descriptions_in_every_release_that_has_the_same() {
        let whole = Some(Guard { refuses: Refuses::Value, only: None });
        for minor in [110, 126, 155] {
            assert_eq!(guard("IAMServiceAccountKey", minor, "serviceAccountRef"), whole);
            assert_eq!(guard("ComputeTargetGRPCProxy", minor, "description"), None);
            assert_eq!(guard("ComputeInstance", minor, "bootDisk").unwrap().refuses, Refuses::Presence);
            assert_eq!(guard("ComputeDisk", minor, "replicaZones").unwrap().only, Some(Variant::Regional));
        }
    }

    #[test]
    fn a_kind_that_has_become_direct_goes_by_its_descriptions_until_then() {
        let is_guarded = |kind, field, minors: [u32; 3]| minors.map(|it| guard(kind, it, field).is_some());
        assert_eq!(is_guarded("SQLInstance", "region", [122, 129, 130]), [true, true, false]);
        assert_eq!(
            is_guarded("CloudIdentityGroup", "initialGroupConfig", [110, 133, 134]),
            [true, true, false]
        );
        assert_eq!(is_guarded("LoggingLogMetric", "metricDescriptor.valueType", [117, 118, 155]), [true; 3]);
    }
}
