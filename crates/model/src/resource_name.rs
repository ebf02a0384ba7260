//! The typed identity of one Google resource, whichever way a source spells it.

use std::fmt;
use std::hash::Hash;

use iamgate_catalog::resources::{self, ResourceType};
use iamgate_syntax::{Span, Str};

use crate::places::ResourceId;
use crate::value::{Value, digest};

/// A type, and the parts of a name, each known or not.
#[derive(Clone, Debug)]
pub struct ResourceName {
    kind: Str,
    /// `None` for a type that the catalog lacks.
    ty: Option<&'static ResourceType>,
    /// Outermost first. One that nothing has given is unstated.
    parts: Box<[Value]>,
}

/// Equal for two names that are certainly of the same resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameKey(u64);

impl NameKey {
    /// For a name that is not wholly known, of what `resource` makes.
    pub fn declared(resource: ResourceId) -> Self {
        Self(digest(resource))
    }
}

impl ResourceName {
    /// A name of which no part is given yet.
    pub fn blank(ty: &'static ResourceType, span: Span) -> Self {
        Self {
            kind: ty.kind.into(),
            ty: Some(ty),
            parts: ty.parts().map(|_| Value::unstated(span)).collect(),
        }
    }

    /// A name of a type that the catalog lacks, with its parts as they are written.
    pub fn unlisted(kind: &str, parts: impl IntoIterator<Item = Value>) -> Self {
        Self { kind: kind.into(), ty: None, parts: parts.into_iter().collect() }
    }

    /// Reads the whole name of a `kind`, or its end.
    pub fn parse(kind: &str, written: &Value) -> Self {
        let read = |ty| {
            let mut name = Self::blank(ty, written.span);
            name.give(name.parts.len() - 1, written);
            name
        };
        let forms = resources::of_kind(kind).iter().rev().map(read);
        let fullest = forms.max_by_key(|name| name.parts.iter().filter(|part| part.is_stated()).count());
        fullest.unwrap_or_else(|| Self::unlisted(kind, [written.clone()]))
    }

    /// Gives the part at `position`. `written` may be a path, which gives the parts before it too. A part that
    /// has been given stays as it is.
    pub fn give(&mut self, position: usize, written: &Value) {
        let values = self.ty.and_then(|ty| read_path(ty, position, written));
        let values = values.unwrap_or_else(|| vec![written.clone()]);
        for (part, value) in self.parts[..=position].iter_mut().rev().zip(values) {
            // Google takes `-` and `_` for "whichever project it is in".
            if !part.is_stated() && !matches!(value.text(), "-" | "_") {
                *part = value;
            }
        }
    }

    /// Gives the first parts, from the name of the resource that this lies in.
    pub fn give_parent(&mut self, parent: &Self) {
        for (part, value) in self.parts.iter_mut().zip(&parent.parts).filter(|(part, _)| !part.is_stated()) {
            *part = value.clone();
        }
    }

    /// Config Connector's kind for its type, or a name in the same style.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    pub fn parts(&self) -> &[Value] {
        &self.parts
    }

    /// The project that it is, or that its name puts it in.
    pub fn project(&self) -> Option<&Value> {
        self.ty.filter(|ty| ty.format.starts_with("projects/")).map(|_| &self.parts[0])
    }

    /// The resource that its name puts it in, such as a key's ring or a topic's project.
    pub fn parent(&self) -> Option<Self> {
        let collections =
            |ty: &ResourceType| Vec::from_iter(ty.format.split('/').filter(|it| !it.starts_with('{')));
        let own = self.ty.filter(|_| self.parts.len() > 1 && self.project().is_some())?;
        let is_parent = |ty: &&ResourceType| {
            ty.kind.get(..3) == own.kind.get(..3)
                && ty.parts().count() + 1 == self.parts.len()
                && collections(own).starts_with(&collections(ty))
        };
        let ty = resources::all()
            .iter()
            .filter(|_| self.parts.len() > 2)
            .find(is_parent)
            .or(resources::of_kind("Project").first())?;
        Some(Self { kind: ty.kind.into(), ty: Some(ty), parts: self.parts[..ty.parts().count()].into() })
    }

    /// As people type it, with `?` for what nothing gives.
    pub fn path(&self) -> String {
        let mut parts = self.parts.iter().map(|part| if part.is_stated() { part.text() } else { "?" });
        let Some(ty) = self.ty else { return self.to_string() };
        let segments =
            ty.format.split('/').map(|it| if it.starts_with('{') { parts.next().unwrap_or("?") } else { it });
        let path = Vec::from_iter(segments).join("/");
        if self.kind == "StorageBucket" { path.replacen("buckets/", "gs://", 1) } else { path }
    }

    /// Whether it holds projects: a folder, an organization or a billing account.
    pub fn is_above_projects(&self) -> bool {
        matches!(self.kind(), "Folder" | "Organization" | "BillingAccount")
    }

    /// Whether what lies below it inherits its grants.
    pub fn is_in_hierarchy(&self) -> bool {
        matches!(self.kind(), "Project" | "Folder" | "Organization")
    }

    /// Whether it means the same everywhere.
    pub fn is_settled(&self) -> bool {
        self.parts.iter().all(|part| part.is_stated() && part.is_identified())
    }

    /// Its key, if all of it is known.
    pub fn settled_key(&self) -> Option<NameKey> {
        self.is_settled().then(|| self.key_within(()))
    }

    /// Its key among the names of one `scope`, within which each symbol stands for one thing.
    pub fn key_within(&self, scope: impl Hash) -> NameKey {
        let parts: smallvec::SmallVec<[&str; 5]> = self.parts.iter().map(Value::text).collect();
        NameKey(digest((self.kind(), parts, scope)))
    }
}

/// The parts that `written` gives, innermost first, if it is a path that ends in the part at `position`.
fn read_path(ty: &ResourceType, position: usize, written: &Value) -> Option<Vec<Value>> {
    let masked = written.masked();
    if !masked.contains('/') {
        return None;
    }
    let (mut segments, mut start) = (Vec::new(), 0);
    for text in masked.split('/') {
        segments.push(written.part(start..start + text.len()));
        start += text.len() + 1;
    }
    let mut format: Vec<&str> = ty.format.split('/').collect();
    let (end, _) = format.iter().enumerate().filter(|(_, it)| it.starts_with('{')).nth(position)?;
    format.truncate(end + 1);

    // From the end, so that a scheme, a host or a version before the path does not matter.
    let (mut parts, mut has_collection) = (Vec::new(), false);
    for (expected, segment) in format.iter().rev().zip(segments.iter().rev()) {
        if expected.starts_with('{') {
            parts.push(segment.clone());
        } else if *expected == segment.text() {
            has_collection = true;
        } else {
            break;
        }
    }
    if has_collection || position == 0 {
        return Some(parts);
    }
    // The provider also takes the last parts alone, as in `LOCATION/RING/KEY`.
    let is_short_form = segments.len() <= position + 1 && segments.iter().all(Value::is_stated);
    is_short_form.then(|| segments.into_iter().rev().collect())
}

/// The id alone if that is all of its name, and otherwise the path, with `?` for what nothing gives.
impl fmt::Display for ResourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = self.parts.iter().map(|part| if part.is_stated() { part.text() } else { "?" });
        let path: Vec<&str> = match self.ty.filter(|_| self.parts.len() > 1) {
            Some(ty) => (ty.format.split('/'))
                .map(|segment| if segment.starts_with('{') { parts.next().unwrap_or("?") } else { segment })
                .collect(),
            None => parts.collect(),
        };
        write!(f, "{} {}", self.kind, path.join("/"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(kind: &str, text: &str) -> ResourceName {
        ResourceName::parse(kind, &Value::derived(text, Span::default()))
    }

    #[test]
    fn every_spelling_of_a_name_gives_the_same_one() {
        for (kind, spellings) in [
            ("StorageBucket", &["logs", "b/logs", "gs://logs", "projects/_/buckets/logs"][..]),
            ("Project", &["acme", "projects/acme"]),
            ("PubSubTopic", &["projects/a/topics/t", "//pubsub.googleapis.com/projects/a/topics/t"]),
            ("KMSCryptoKey", &["projects/a/locations/eu/keyRings/r/cryptoKeys/k", "a/eu/r/k"]),
            (
                "ComputeDisk",
                &[
                    "projects/a/regions/r/disks/d",
                    "https://www.googleapis.com/compute/v1/projects/a/regions/r/disks/d",
                ],
            ),
        ] {
            let first = parse(kind, spellings[0]).settled_key();
            assert!(first.is_some(), "{kind}");
            assert!(spellings.iter().all(|text| parse(kind, text).settled_key() == first), "{kind}");
        }
    }

    #[test]
    fn what_is_not_given_stays_unknown() {
        assert_eq!(parse("PubSubTopic", "orders").to_string(), "PubSubTopic projects/?/topics/orders");
        assert!(!parse("PubSubTopic", "projects/${P}/topics/orders").is_settled());
        assert!(!parse("SecretManagerSecret", "projects/-/secrets/db").is_settled());
    }

    #[test]
    fn types_with_one_path_stay_apart() {
        let key = |kind| parse(kind, "projects/a/instances/main").settled_key();
        assert_ne!(key("SpannerInstance"), key("BigtableInstance"));
    }
}
