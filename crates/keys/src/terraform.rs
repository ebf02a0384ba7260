//! Terraform's state: the file itself, or what `terraform show -json` prints for it or for a plan.

use serde_json::Value;

use crate::Evidence;
use crate::evidence::{KeyName, items};

impl Evidence {
    pub(crate) fn terraform(&mut self, state: &Value) {
        for module in [state, &state["values"]["root_module"], &state["prior_state"]["values"]["root_module"]]
        {
            self.module(module);
        }
    }

    fn module(&mut self, module: &Value) {
        for resource in items(&module["resources"]) {
            let parts = ["module", "type", "name"].into_iter().filter_map(|part| resource[part].as_str());
            let address = resource["address"]
                .as_str()
                .map_or_else(|| parts.collect::<Vec<_>>().join("."), String::from);
            let instances = items(&resource["instances"]).iter().map(|instance| &instance["attributes"]);
            for attributes in instances.chain([&resource["values"]]) {
                match resource["type"].as_str() {
                    Some("google_service_account_key") => {
                        let names = ["name", "id"]
                            .into_iter()
                            .filter_map(|it| KeyName::parse(attributes[it].as_str()?));
                        names.for_each(|name| self.track(&address, &name));
                    }
                    Some("google_service_account") if resource["mode"] != "data" => {
                        self.account(&attributes["email"], &attributes["unique_id"]);
                    }
                    _ => {}
                }
                // A key that was made by hand may be kept in any resource, such as a Kubernetes Secret.
                self.holder(&address, &attributes.to_string());
            }
        }
        items(&module["child_modules"]).iter().for_each(|child| self.module(child));
    }
}
