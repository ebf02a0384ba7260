//! Terraform's state: the file itself, or what `terraform show -json` prints for it or for a plan.

use serde_json::Value;

use crate::Evidence;
use crate::evidence::{KeyName, items};

impl Evidence {
    pub(crate) fn terraform(&mut self, path: &str, state: &Value) {
        let before = self.holders.len();
        for values in [state, &state["values"], &state["prior_state"]["values"]] {
            self.module(values.get("root_module").unwrap_or(values));
            for (name, output) in values["outputs"].as_object().into_iter().flatten() {
                self.holder(&format!("output.{name}"), output.to_string());
            }
        }
        if self.holders.len() == before {
            self.doubts.push(format!(
                "{path} is an empty state, as when Terraform was run in the wrong folder or workspace"
            ));
        }
        // A plan's variables and changes, and whatever else a later format adds.
        let fields = state.as_object().into_iter().flatten();
        let rest = fields.filter(|(field, _)| {
            !matches!(field.as_str(), "outputs" | "resources" | "values" | "prior_state")
        });
        self.holder(&format!("the file {path}"), rest.map(|(_, value)| value.to_string()).collect());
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
            }
            // A key that was made by hand may be kept in any resource, such as a Kubernetes Secret.
            if resource["instances"].as_array().is_none_or(|instances| !instances.is_empty()) {
                self.holder(&address, resource.to_string());
            }
        }
        items(&module["child_modules"]).iter().for_each(|child| self.module(child));
    }
}
