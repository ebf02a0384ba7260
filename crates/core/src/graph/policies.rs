//! The four IAM policy kinds.

use iamgate_model::{Authority, Condition, Email, Grant, Member, Parts, Policy, Principal, Target, Value};
use iamgate_syntax::Node;

use super::Reader;
use crate::inventory::last_segment;
use crate::object::Object;

impl Reader<'_, '_> {
    pub(super) fn policy(&self, object: &Object<'_>, parts: &mut Parts) {
        let Some(spec) = object.node.get("spec") else { return };
        let Some(target) = spec.get("resourceRef").and_then(|reference| self.target(object, reference))
        else {
            return;
        };
        let authority = match object.kind {
            "IAMPolicy" => Authority::Whole,
            "IAMAuditConfig" => Authority::Audit,
            _ => Authority::Members,
        };
        let parse = if target.kind == "BigQueryDataset" { Member::parse_for_dataset } else { Member::parse };
        let policy = parts.policies.len();
        parts.policies.push(Policy { resource: object.id, authority, target });

        let mut grant = |binding: &Node, members: &[Node]| {
            let text =
                |node: &Node, field| node.get(field).map_or_else(|| Value::unstated(node.span), Value::of);
            let condition = binding.get("condition").map(|condition| {
                Box::new(Condition {
                    title: text(condition, "title"),
                    description: text(condition, "description"),
                    expression: text(condition, "expression"),
                })
            });
            let role = text(binding, "role");
            for member in members {
                let member = self.member(object, member, parse);
                parts.grants.push(Grant { policy, role: role.clone(), member, condition: condition.clone() });
            }
        };
        if object.kind == "IAMPolicyMember" {
            grant(spec, std::slice::from_ref(spec));
        }
        for binding in spec.items_at(&["bindings"]) {
            grant(binding, binding.items_at(&["members"]));
        }
    }

    /// Reads a string, or a map with `member` or `memberFrom`.
    fn member(&self, object: &Object<'_>, node: &Node, parse: fn(Value) -> Member) -> Member {
        let Some(source) = node.entries_at(&["memberFrom"]).first() else {
            return parse(Value::of(node.get("member").unwrap_or(node)));
        };
        let principal = match source.key.as_str() {
            "serviceAccountRef" => Principal::Account(self.account(object, &source.value)),
            _ => Principal::Of(self.referent(object.id, &source.value).map(|referent| referent.id)),
        };
        Member { value: Value::of(source.value.get("name").unwrap_or(&source.value)), principal }
    }

    fn target(&self, object: &Object<'_>, reference: &Node) -> Option<Target> {
        let kind = reference.str_at(&["kind"])?;
        let external = reference.get("external").map(Value::of);
        let value = external
            .clone()
            .or(reference.get("name").map(Value::of))
            .unwrap_or_else(|| Value::unstated(reference.span));
        let referent = self.referent(object.id, reference);
        let certain = referent.filter(|referent| !self.inventory.places.is_tied(object.id, referent.id));
        let account = (kind == "IAMServiceAccount").then(|| self.account(object, reference));
        let project = match (&account, &external, certain) {
            (Some(account), ..) => account.project.clone(),
            (_, Some(external), _) if kind == "Project" => last_segment(external),
            (_, Some(external), _) => project_of_path(external),
            (_, _, Some(referent)) => self.inventory.project(referent),
            _ => Value::unstated(value.span),
        };

        let cloud_id = match (&account, &external, certain) {
            (Some(account), ..) => Email::known(account),
            _ if kind == "Project" => project.known().map(String::from),
            (_, Some(external), _) if matches!(kind, "Folder" | "Organization" | "BillingAccount") => {
                last_segment(external).known().map(String::from)
            }
            (_, Some(external), _) => external.known().map(String::from),
            (_, _, Some(referent)) => cloud_path(referent, &project),
            _ => None,
        };
        let key = match (cloud_id, referent) {
            (Some(id), _) => Some(format!("{kind} {id}")),
            (None, Some(referent)) => Some(format!("#{}", referent.id.0)),
            // Equal text means the same thing only within one folder of one unit.
            (None, None) => value.is_stated().then(|| {
                let namespace = reference.str_at(&["namespace"]).unwrap_or(object.namespace.text());
                let folder = &self.inventory.places.site(object.id).folder;
                format!(
                    "{} {folder} {kind} {} {value}",
                    object.unit.0,
                    if external.is_some() { "" } else { namespace }
                )
            }),
        };
        Some(Target { kind: kind.into(), value, key, account, project })
    }
}

pub(super) fn project_of_path(path: &Value) -> Value {
    const PREFIX: &str = "projects/";
    match path.masked().strip_prefix(PREFIX).and_then(|rest| rest.split_once('/')) {
        Some((project, _)) if !matches!(project, "-" | "_") => {
            path.part(PREFIX.len()..PREFIX.len() + project.len())
        }
        _ => Value::unstated(path.span),
    }
}

/// What `external` would be for a declared resource, if every part of it is known.
fn cloud_path(object: &Object<'_>, project: &Value) -> Option<String> {
    let mapping = &object.facts?.mapping;
    let [format] = &mapping.iam.as_ref()?.formats[..] else { return None };
    if mapping.generated_id && object.spec("resourceID").is_none() {
        return None;
    }
    let (id, count) = (object.resource_id(), format.split('/').count());
    let segments = format.split('/').enumerate().map(|(index, segment)| match segment {
        _ if index + 1 == count => last_segment(&id).known().map(String::from),
        "{project}" => project.known().map(String::from),
        "{location}" | "{region}" | "{zone}" => {
            let place = ["location", "region", "zone"].iter().find_map(|field| object.spec(field))?;
            Value::of(place).known().map(String::from)
        }
        _ => (!segment.starts_with('{')).then(|| segment.to_owned()),
    });
    Some(segments.collect::<Option<Vec<String>>>()?.join("/"))
}
