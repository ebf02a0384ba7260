//! What the input shows of Config Connector's own installation.

use iamgate_catalog::annotations::STATE_INTO_SPEC;
use iamgate_model::Value;

use super::{Address, Inventory};
use crate::object::Object;
use crate::release::ABSENT_BY_DEFAULT;

pub(crate) const INSTALLATION: &str = "ConfigConnector";
pub(crate) const CONTEXT: &str = "ConfigConnectorContext";

impl<'a> Inventory<'a> {
    /// The ConfigConnector nearest to `object`.
    pub fn installation(&self, object: &Object<'_>) -> Option<&'a Object<'a>> {
        let all = &self.shelf(self.kinds.group(INSTALLATION), INSTALLATION)?.all;
        self.places.nearest(object.id, all).map(|id| self.object(id))
    }

    /// The ConfigConnectorContext of `object`'s namespace.
    pub fn context(&self, object: &Object<'_>) -> Option<&'a Object<'a>> {
        let name = Value::derived("configconnectorcontext.core.cnrm.cloud.google.com", object.name.span);
        self.find(
            object.id,
            Address {
                group: self.kinds.group(CONTEXT),
                kind: CONTEXT,
                namespace: &object.namespace,
                name: &name,
            },
        )
    }

    /// Whether the input shows that each namespace has a controller of its own.
    pub fn is_namespaced_mode(&self, object: &Object<'_>) -> bool {
        match self.installation(object) {
            Some(installation) => {
                installation.node.str_at(&["spec", "mode"]).is_none_or(|mode| mode == "namespaced")
            }
            None => self.of_kind(CONTEXT).next().is_some(),
        }
    }

    /// Whether the controller leaves omitted fields out of `object`'s spec.
    pub fn keeps_state_absent(&self, object: &Object<'_>) -> bool {
        let by_default = self.release.version >= ABSENT_BY_DEFAULT;
        self.state_into_spec(object).map_or(by_default, |value| value.eq_ignore_ascii_case("absent"))
    }

    /// What the object or the installation states, if either does.
    pub fn state_into_spec<'o>(&self, object: &Object<'o>) -> Option<&'o str>
    where
        'a: 'o,
    {
        let configured = |holder: Option<&'a Object<'a>>| holder?.node.str_at(&["spec", "stateIntoSpec"]);
        let stated = object.annotation_text(STATE_INTO_SPEC);
        stated.or_else(|| configured(self.context(object))).or_else(|| configured(self.installation(object)))
    }
}
