//! What the input shows of Config Connector's own installation.

use iamgate_catalog::annotations::STATE_INTO_SPEC;
use iamgate_model::{Readings, ResourceId, Value};

use super::{Address, Inventory};
use crate::object::Object;
use crate::release::ABSENT_BY_DEFAULT;

pub const INSTALLATION: &str = "ConfigConnector";
pub const CONTEXT: &str = "ConfigConnectorContext";

impl<'a> Inventory<'a> {
    /// The ConfigConnector of the cluster of `object`, unless the input has several that differ.
    pub fn installation(&self, object: &Object<'_>) -> Option<&'a Object<'a>> {
        let readings = self.installations(object)?;
        self.agree(&readings, "set-up", set_up).then(|| self.object(*readings.shown))
    }

    fn installations(&self, object: &Object<'_>) -> Option<Readings<'_, ResourceId>> {
        self.places.in_reach(object.id, &self.shelf(self.kinds.group(INSTALLATION), INSTALLATION)?.by_place)
    }

    /// The ConfigConnectorContext of the namespace of `object`, unless the input has several that differ.
    pub fn context(&self, object: &Object<'_>) -> Option<&'a Object<'a>> {
        let name = Value::derived("configconnectorcontext.core.cnrm.cloud.google.com", object.name.span);
        let address = Address {
            group: self.kinds.group(CONTEXT),
            kind: CONTEXT,
            namespace: &object.namespace,
            name: &name,
        };
        let readings = self.readings(object.id, address)?;
        self.agree(&readings, "set-up", set_up).then(|| self.object(*readings.shown))
    }

    /// Whether the input shows that each namespace of the cluster of `object` has a controller of its own.
    pub fn is_namespaced_mode(&self, object: &Object<'_>) -> bool {
        let is_namespaced =
            |it: &Object<'_>| it.node.str_at(&["spec", "mode"]).is_none_or(|mode| mode == "namespaced");
        match self.installations(object) {
            Some(all) => is_namespaced(self.object(*all.shown)) && self.agree(&all, "mode", is_namespaced),
            None => self.has_context_in_reach(object),
        }
    }

    /// Whether the cluster of `object` may have a ConfigConnectorContext of the input, in any namespace.
    pub fn has_context_in_reach(&self, object: &Object<'_>) -> bool {
        let contexts = self.shelf(self.kinds.group(CONTEXT), CONTEXT);
        contexts.is_some_and(|contexts| self.places.in_reach(object.id, &contexts.by_place).is_some())
    }

    /// Whether the controller leaves omitted fields out of `object`'s spec.
    pub fn keeps_state_absent(&self, object: &Object<'_>) -> bool {
        let by_default = object.release.version >= ABSENT_BY_DEFAULT;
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

/// What a ConfigConnector or a ConfigConnectorContext says of how objects are reconciled.
fn set_up<'a>(object: &Object<'a>) -> [Option<&'a str>; 3] {
    ["mode", "stateIntoSpec", "actuationMode"].map(|field| object.node.str_at(&["spec", field]))
}
