//! Cloud Storage's access control lists, as the grants of legacy roles that they equal. Every source has them.

use iamgate_model::{Authority, Grant, Idiom, Member, Parts, Policy, Principal, ResourceId, Target, Value};

/// What a list is for.
#[derive(Clone, Copy)]
pub(super) enum Acl {
    Bucket,
    /// The objects that are put in the bucket from then on.
    NewObjects,
}

/// The resource that sets a list.
pub(super) struct Setter {
    pub resource: ResourceId,
    pub bucket: Target,
    pub idiom: &'static Idiom,
    pub outlives_removal: bool,
}

impl Acl {
    /// For a kind such as `BucketACL`, or a Terraform type such as `google_storage_bucket_access_control`.
    pub fn of(kind: &str) -> Option<Self> {
        let kind = kind.replace('_', "").to_ascii_lowercase();
        let subject = kind.strip_suffix("accesscontrol").or(kind.strip_suffix("acl"))?;
        match subject.trim_start_matches("google").trim_start_matches("storage") {
            "bucket" => Some(Self::Bucket),
            "defaultobject" => Some(Self::NewObjects),
            _ => None,
        }
    }

    /// `field` gives the values of one of the setter's fields, by Terraform's name for it.
    pub fn read(self, setter: Setter, field: &dyn Fn(&str) -> Vec<Value>, parts: &mut Parts) {
        let policy = parts.policies.len();
        let mut grant = |list: Self, role: &Value, entity: &Value| {
            parts.grants.push(Grant {
                policy,
                role: list.role(role),
                member: member(entity),
                condition: None,
            })
        };
        for entity in field("entity") {
            grant(self, field("role").first().unwrap_or(&Value::unstated(entity.span)), &entity);
        }
        for pair in field("role_entity") {
            match pair.masked().find(':') {
                Some(colon) => grant(self, &pair.part(0..colon), &pair.part(colon + 1..pair.text().len())),
                None => grant(self, &pair, &pair),
            }
        }
        for (name, list) in [("predefined_acl", self), ("default_acl", Self::NewObjects)] {
            for predefined in field(name) {
                // The others name only the project's own owners, editors and viewers.
                let (role, entity) = match predefined.known() {
                    Some("publicRead") => ("READER", "allUsers"),
                    Some("publicReadWrite") => ("WRITER", "allUsers"),
                    Some("authenticatedRead") => ("READER", "allAuthenticatedUsers"),
                    Some(_) => continue,
                    None => (predefined.text(), predefined.text()),
                };
                grant(list, &predefined.respelt(role), &predefined.respelt(entity));
            }
        }
        let Setter { resource, bucket: target, idiom, outlives_removal } = setter;
        let (authority, empty_bindings) = (Authority::Acl, Box::default());
        parts.policies.push(Policy { resource, authority, target, idiom, outlives_removal, empty_bindings });
    }

    fn role(self, written: &Value) -> Value {
        let name = match (self, written.text()) {
            (Self::Bucket, "READER") => "BucketReader",
            (Self::Bucket, "WRITER") => "BucketWriter",
            (Self::Bucket, "OWNER") => "BucketOwner",
            (Self::NewObjects, "READER") => "ObjectReader",
            (Self::NewObjects, "OWNER") => "ObjectOwner",
            _ => return Value::unstated(written.span).respelt(written.text()),
        };
        written.respelt(format!("roles/storage.legacy{name}"))
    }
}

/// An entity that IAM has no member for, such as a user's numeric id, is unknown.
fn member(entity: &Value) -> Member {
    const KINDS: [(&str, &str); 6] = [
        ("user-", "user"),
        ("group-", "group"),
        ("domain-", "domain"),
        ("project-owners-", "projectOwner"),
        ("project-editors-", "projectEditor"),
        ("project-viewers-", "projectViewer"),
    ];
    let text = entity.text();
    let member = match KINDS.into_iter().find(|(start, _)| text.starts_with(start)) {
        Some((start, kind)) => {
            let address = entity.part(start.len()..text.len()).at(entity.span);
            match kind {
                // It may be a person's or an account's.
                "user" if address.has_open_end() => None,
                "user" if text.ends_with(".gserviceaccount.com") => {
                    Some(Member::of_type("serviceAccount", &address))
                }
                _ => Some(Member::of_type(kind, &address)),
            }
        }
        None => Some(Member::parse(entity.clone())),
    };
    let valid = member.filter(|it| !matches!(it.principal, Principal::Invalid(_)));
    valid.unwrap_or_else(|| Member { value: entity.clone(), principal: Principal::Unknown })
}
