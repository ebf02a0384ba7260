//! Turns a CustomResourceDefinition into a [`Definition`], for the generator and for `--crds`.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

pub use crate::describe::normalise_format;
use crate::{
    Constraint, Controller, Definition, GROUP_SUFFIX, Immutability, Reference, Schema, Served, Shape, Type,
    describe,
};

const BOUNDS: [&str; 9] = [
    "minimum",
    "maximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];
const WITHOUT_EFFECT: [&str; 5] =
    ["description", "title", "example", "externalDocs", "x-kubernetes-map-type"];

/// Fields of kinds that have a global and a regional form. Their descriptions list the values of one.
const PARTIAL_LISTS: [&str; 6] =
    ["loadBalancingScheme", "protocol", "ipProtocol", "localityLbPolicy", "sessionAffinity", "balancingMode"];

/// What a service mapping knows about a reference.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MappedReference {
    pub kind: String,
    pub parent: bool,
}

/// The key under which [`Importer::mapped`] holds a field's path below `spec`.
pub fn path_key(path: &str) -> String {
    path.replace('_', "").to_lowercase()
}

pub struct Imported {
    pub name: String,
    pub definition: Definition<Schema>,
    /// Keywords and CEL rules that were not understood, and so will not be checked.
    pub unsupported: Vec<String>,
}

pub struct Importer<'a> {
    pub is_kind: &'a dyn Fn(&str) -> bool,
    pub mapped: &'a BTreeMap<String, MappedReference>,
}

impl Importer<'_> {
    pub fn import(&self, crd: &Value) -> Result<Imported, String> {
        let text = |pointer: &str| {
            let missing = || format!("the CRD has no `{}`", pointer[1..].replace('/', "."));
            crd.pointer(pointer).and_then(Value::as_str).ok_or_else(missing)
        };
        let (name, group) = (text("/spec/names/kind")?, text("/spec/group")?);
        let mut served: Vec<&Value> =
            list(&crd["spec"]["versions"]).iter().filter(|v| v["served"] != false).collect();
        served.sort_by_key(|version| version["storage"] != true);

        let mut unsupported = Vec::new();
        let mut versions = Vec::new();
        for version in served {
            let schema = version
                .pointer("/schema/openAPIV3Schema")
                .or(crd.pointer("/spec/validation/openAPIV3Schema"));
            let (Some(version), Some(schema)) = (version["name"].as_str(), schema) else {
                return Err(format!("a version of {name} has no name or no schema"));
            };
            let mut root: Shape<Schema> = self.node(schema, "", &mut unsupported).into();
            // The API server judges these three itself, whatever the schema says.
            root.fields
                .extend(["apiVersion", "kind", "metadata"].map(|field| (field.into(), Schema::default())));
            versions.push(Served { name: version.into(), schema: root.into() });
        }
        let cluster_scoped = crd["spec"]["scope"] == "Cluster";
        let definition = Definition {
            group: group.into(),
            cluster_scoped,
            controller: controller(crd, name, group),
            versions,
        };
        Ok(Imported { name: name.into(), definition, unsupported })
    }

    fn node(&self, json: &Value, path: &str, unsupported: &mut Vec<String>) -> Schema {
        let mut shape = Shape::<Schema>::default();
        for (keyword, value) in json.as_object().unwrap_or(&Map::new()) {
            if !self.keyword(&mut shape, keyword, value, path, unsupported) {
                unsupported.push(format!("`{keyword}` at `{}`", path.trim_start_matches('.')));
            }
        }
        if let Some(below) = path.strip_prefix(".spec.") {
            let description = description(json);
            let mapped = self.mapped.get(&path_key(below));
            if description.starts_with("Immutable.") {
                shape.immutable.get_or_insert(Immutability::Documented);
            }
            let partial = PARTIAL_LISTS.iter().any(|field| below.rsplit('.').next() == Some(field));
            if !partial
                && shape.allowed.is_empty()
                && shape.items.as_ref().map_or(shape.ty, |items| items.ty) == Type::String
            {
                shape.listed = describe::listed_values(&description);
            }
            shape.reference = self.reference(json, &shape, below, mapped);
        }
        shape.into()
    }

    /// Tells whether the keyword is understood.
    fn keyword(
        &self,
        shape: &mut Shape<Schema>,
        keyword: &str,
        value: &Value,
        path: &str,
        unsupported: &mut Vec<String>,
    ) -> bool {
        let mut child = |json: &Value| self.node(json, path, unsupported);
        match (keyword, value) {
            ("type", _) => return serde_json::from_value(value.clone()).map(|ty| shape.ty = ty).is_ok(),
            ("properties", Value::Object(fields)) => {
                for (name, field) in fields {
                    shape
                        .fields
                        .insert(name.clone(), self.node(field, &format!("{path}.{name}"), unsupported));
                }
            }
            ("required", _) => {
                shape.required = list(value).iter().filter_map(Value::as_str).map(String::from).collect()
            }
            ("items", Value::Object(_)) => shape.items = Some(child(value)),
            ("additionalProperties", Value::Object(_)) => shape.values = Some(child(value)),
            ("additionalProperties" | "x-kubernetes-preserve-unknown-fields", Value::Bool(open)) => {
                shape.open |= open
            }
            ("nullable", Value::Bool(nullable)) => shape.nullable = *nullable,
            ("x-kubernetes-int-or-string", Value::Bool(true)) => shape.ty = Type::IntOrString,
            ("oneOf", _) => shape.one_of = list(value).iter().map(child).collect(),
            ("anyOf", _) => shape.any_of = list(value).iter().map(child).collect(),
            ("allOf", _) => shape.all_of = list(value).iter().map(child).collect(),
            ("not", _) => shape.not = Some(child(value)),
            ("enum", _) => shape.allowed = list(value).to_vec(),
            ("pattern", Value::String(pattern)) => shape.pattern = Some(pattern.clone()),
            ("format", Value::String(format)) => {
                shape.format = Some(format.clone());
                return matches!(
                    format.as_str(),
                    "int32" | "int64" | "float" | "double" | "byte" | "date-time"
                );
            }
            ("default", _) => shape.default = Some(value.clone()),
            ("x-kubernetes-list-type", _) => return value == "atomic",
            ("x-kubernetes-validations", _) => {
                for rule in list(value).iter().filter_map(|validation| validation["rule"].as_str()) {
                    if rule == "self == oldSelf" {
                        shape.immutable = Some(Immutability::Rule);
                    } else if let Some(constraint) = constraint(rule) {
                        shape.constraints.push(constraint);
                    } else {
                        unsupported.push(format!("the CEL rule `{rule}`"));
                    }
                }
            }
            (_, Value::Number(bound)) if BOUNDS.contains(&keyword) => {
                shape.bounds.insert(keyword.into(), bound.clone());
            }
            _ => return WITHOUT_EFFECT.contains(&keyword),
        }
        true
    }

    /// References are known by shape: not all of their names end in `Ref`.
    fn reference(
        &self,
        json: &Value,
        shape: &Shape<Schema>,
        path: &str,
        mapped: Option<&MappedReference>,
    ) -> Option<Reference> {
        let has = |field: &str| shape.fields.contains_key(field);
        let only = |fields: &[&str]| shape.fields.keys().all(|field| fields.contains(&field.as_str()));
        let of_kind = |kind: &str| Some(Reference { kind: Some(kind.into()), ..Reference::default() });
        if has("external") && only(&["external", "name", "namespace", "kind", "apiVersion"]) {
            let [external, name] = ["external", "name"].map(|field| description(&json["properties"][field]));
            let mut reference = describe::reference(&external, &name, self.is_kind);
            let by_field_name = match path.rsplit('.').next() {
                Some("projectRef") => Some("Project".into()),
                Some("folderRef") => Some("Folder".into()),
                _ => None,
            };
            reference.kind = mapped.map(|mapped| mapped.kind.clone()).or(reference.kind).or(by_field_name);
            reference.parent = mapped.is_some_and(|mapped| mapped.parent);
            return Some(reference);
        }
        match path.rsplit('.').take(2).collect::<Vec<_>>()[..] {
            _ if !has("name") => None,
            ["secretKeyRef", ..] if has("key") => of_kind("Secret"),
            ["serviceAccountRef", "memberFrom"] => of_kind("IAMServiceAccount"),
            ["logSinkRef", "memberFrom"] => of_kind("LoggingLogSink"),
            ["sqlInstanceRef", "memberFrom"] => of_kind("SQLInstance"),
            ["serviceIdentityRef", "memberFrom"] => of_kind("ServiceIdentity"),
            ["bigQueryConnectionConnectionRef", "memberFrom"] => of_kind("BigQueryConnectionConnection"),
            _ => None,
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn description(json: &Value) -> String {
    json["description"].as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn controller(crd: &Value, name: &str, group: &str) -> Controller {
    let labelled =
        |label: &str| crd["metadata"]["labels"][format!("cnrm.cloud.google.com/{label}")] == "true";
    match group.strip_suffix(GROUP_SUFFIX) {
        None => Controller::Foreign,
        Some("core" | "customize.core") => Controller::Operator,
        _ if matches!(name, "IAMPolicy" | "IAMPartialPolicy" | "IAMPolicyMember" | "IAMAuditConfig") => {
            Controller::Iam
        }
        _ if labelled("dcl2crd") => Controller::Dcl,
        _ if labelled("tf2crd") => Controller::Terraform,
        _ => Controller::Direct,
    }
}

/// Recognises the few shapes of CEL that upstream uses.
fn constraint(rule: &str) -> Option<Constraint> {
    fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
        text.strip_prefix(before)?.strip_suffix(after)
    }
    let word =
        |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-').then(|| text.to_owned());
    let fields = |terms: &str, separator: &str, before: &str, after: &str| -> Option<Vec<String>> {
        terms.split(separator).map(|term| word(between(term, before, after)?)).collect()
    };
    let rule = rule.strip_prefix("self != null && ").unwrap_or(rule);
    if let Some(sum) = rule.strip_suffix(" == 1") {
        return fields(sum, " + ", "(has(self.", ") ? 1 : 0)").map(Constraint::ExactlyOne);
    }
    if let Some(name) = between(rule, "self.metadata.name == '", "'") {
        return word(name).map(Constraint::Named);
    }
    if let [absent, equal, no_list, empty] = rule.split(" || ").collect::<Vec<_>>()[..] {
        let (field, list) =
            (word(between(absent, "!has(self.", ")")?)?, word(between(no_list, "!has(self.", ")")?)?);
        let value = word(between(equal, &format!("self.{field} == '"), "'")?)?;
        return (empty == format!("size(self.{list}) == 0")).then_some(Constraint::EmptyUnless {
            list,
            field,
            value,
        });
    }
    fields(rule, " != ", "has(self.", ")").map(Constraint::OddNumber)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_not_understood_is_listed() {
        let rules = json!([{"rule": "has(self.a) != has(self.b)"}, {"rule": "self.a > self.b"}]);
        let spec = json!({"type": "object", "uniqueItems": true, "x-kubernetes-validations": rules});
        let version = json!({"name": "v1", "schema": {"openAPIV3Schema": {"properties": {"spec": spec}}}});
        let crd =
            json!({"spec": {"group": "acme.example", "names": {"kind": "Widget"}, "versions": [version]}});
        let imported = Importer { is_kind: &|_| false, mapped: &BTreeMap::new() }.import(&crd).unwrap();
        assert_eq!(imported.unsupported, ["`uniqueItems` at `spec`", "the CEL rule `self.a > self.b`"]);
        let spec = &imported.definition.versions[0].schema.fields["spec"];
        assert_eq!(spec.constraints, [Constraint::OddNumber(vec!["a".into(), "b".into()])]);
    }
}
