//! The address of a Google service account.

use std::fmt;

use crate::places::ResourceId;
use crate::value::{Answer, Value};

const DOMAIN: &str = ".iam.gserviceaccount.com";
/// What stands before `.gserviceaccount.com` in the accounts that Google makes outside `iam.`.
const GOOGLES_DOMAINS: [&str; 5] = ["appspot", "cloudbuild", "cloudservices", "developer", "system"];

#[derive(Clone, Debug)]
pub struct Email {
    pub id: Value,
    /// The project, or for any other kind of address the whole domain.
    pub project: Value,
    /// The address ends in `.iam.gserviceaccount.com`, as those of user-managed accounts do.
    pub standard: bool,
    /// The resource that makes the account, if the address came from a reference to it.
    pub declared: Option<ResourceId>,
    /// It came from a reference to an object that the input lacks, and `id` is that object's name.
    pub is_dangling: bool,
}

impl Email {
    /// The address of the account `id` in `project`.
    pub fn new(id: Value, project: &Value, declared: Option<ResourceId>) -> Self {
        // The project `example.com:app` has accounts at `app.example.com`.
        let project = match project.known().and_then(|project| project.split_once(':')) {
            Some((domain, name)) => project.respelt(format!("{name}.{domain}")),
            None => project.clone(),
        };
        Self { id, project, standard: true, declared, is_dangling: false }
    }

    /// The account of a missing object. Its name is the id, unless a `resourceID` that is not in the input differs.
    pub fn dangling(object_name: &Value) -> Self {
        let unstated = Value::unstated(object_name.span);
        Self { is_dangling: true, ..Self::new(unstated.respelt(object_name.text()), &unstated, None) }
    }

    /// Reads `id@domain`, or `projects/P/serviceAccounts/id@domain`. Anything else is unknown.
    pub fn parse(value: &Value) -> Self {
        let text = value.masked();
        let Some(at) = text.find('@') else {
            let id = Value::unstated(value.span).respelt(value.text());
            return Self { project: id.clone(), id, standard: false, declared: None, is_dangling: false };
        };
        let start = text[..at].rfind('/').map_or(0, |slash| slash + 1);
        let end = text.strip_suffix(DOMAIN).map(str::len).filter(|&end| end > at);
        let lower = |part: Value| match part.known() {
            Some(text) if text.contains(char::is_uppercase) => part.respelt(text.to_lowercase()),
            _ => part,
        };
        let (id, project) = (value.part(start..at), value.part(at + 1..end.unwrap_or(text.len())));
        Self {
            id: lower(id),
            project: lower(project),
            standard: end.is_some(),
            declared: None,
            is_dangling: false,
        }
    }

    pub fn equals(&self, other: &Self) -> Answer {
        if self.declared.is_some() && self.declared == other.declared {
            return Answer::Yes;
        }
        self.id.equals(&other.id).and(self.project.equals(&other.project))
    }

    /// The same id, in a project that is not known to differ.
    pub fn is_likely(&self, other: &Self) -> bool {
        self.id.equals(&other.id) == Answer::Yes && self.equals(other).is_possible()
    }

    /// Whether it means the same everywhere.
    pub fn is_settled(&self) -> bool {
        [&self.id, &self.project].iter().all(|part| part.is_identified())
    }

    /// The whole address, if all of it is known.
    pub fn known(&self) -> Option<String> {
        self.id.known().and(self.project.known()).map(|_| self.to_string())
    }

    /// The whole address as one value, no better known than its parts.
    pub fn to_value(&self) -> Value {
        let least_known = if self.id.known().is_some() { &self.project } else { &self.id };
        least_known.respelt(self.to_string())
    }

    /// Why it cannot be a service account's address.
    pub fn domain_problem(&self) -> Option<String> {
        let domain = self.project.written().filter(|_| !self.standard && !self.project.is_opaque())?;
        match domain.strip_suffix(".gserviceaccount.com") {
            Some(owner) => (!owner.contains('.') && !GOOGLES_DOMAINS.contains(&owner))
                .then(|| "`.iam` is missing after the project".into()),
            None if self.project.has_open_end()
                || domain.ends_with("google.com")
                || domain.contains("system.") =>
            {
                None
            }
            None => Some(format!("service accounts end in `.gserviceaccount.com`, and this in {domain}")),
        }
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, project, .. } = self;
        if !project.is_stated() || (!self.standard && id.text() == project.text()) {
            return id.fmt(f);
        }
        write!(f, "{id}@{project}{}", if self.standard { DOMAIN } else { "" })
    }
}
