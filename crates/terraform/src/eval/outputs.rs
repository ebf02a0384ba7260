//! What one root hands to others through its state.

use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{Span, path};

use super::{Evaluator, Names};
use crate::value::{Data, Text, Val};

/// The attributes of a resource that go with it, besides its arguments.
const ATTRIBUTES: [&str; 7] = ["email", "folder_id", "id", "member", "name", "number", "project"];

/// Where a state is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    pub backend: String,
    /// The bucket, unless it is not known or is left to `terraform init`.
    pub store: Option<String>,
    /// The prefix, the key or the path.
    pub place: String,
    pub workspace: Option<String>,
}

impl State {
    /// `settings` are the backend's, in the root at `folder`.
    pub fn new(backend: &str, settings: &Val, folder: &str) -> Option<Self> {
        let stated = |name| settings.get(name).map_or(Some("".into()), Val::text);
        settings.entries()?;
        let place = match backend {
            "gcs" => path::normalise(stated("prefix")?.trim_matches('/')),
            "s3" | "azurerm" => settings.get("key")?.text()?.into(),
            "local" => path::join(
                folder,
                Some(&*stated("path")?).filter(|it| !it.is_empty()).unwrap_or("terraform.tfstate"),
            ),
            "remote" => settings.block("workspaces")?.get("name")?.text()?.into(),
            _ => return None,
        };
        let store =
            ["bucket", "container_name", "organization"].iter().find_map(|name| settings.get(name)?.text());
        (store.is_some() || !place.is_empty()).then(|| Self {
            backend: backend.into(),
            store: store.map(String::from),
            place,
            workspace: None,
        })
    }

    pub fn may_be(&self, other: &Self) -> bool {
        let stores = self.store.as_ref().zip(other.store.as_ref());
        (&self.backend, &self.place) == (&other.backend, &other.place)
            && stores.map_or(!self.place.is_empty(), |(own, theirs)| own == theirs)
    }
}

impl Evaluator<'_> {
    /// The outputs that a `terraform_remote_state` reads.
    pub(super) fn remote_outputs(&mut self, id: usize) -> Option<Val> {
        let arguments = self.arguments(id);
        let folder = self.given.folders.first()?;
        let state = State::new(&arguments.get("backend")?.text()?, arguments.block("config")?, folder)?;
        let workspace =
            arguments.get("workspace").map_or(Some("default".into()), Val::text).map(String::from);
        self.outside.outputs(&State { workspace, ..state })
    }

    /// The root's outputs, in a form that any other root can take.
    pub fn outputs(&mut self, span: Span) -> Val {
        self.export(&Val::new(Data::Module(0), span), 0)
    }

    /// The outputs of the root's only module call.
    pub fn outputs_of_call(&mut self, span: Span) -> Val {
        self.export(&Val::new(if self.scopes.len() > 1 { Data::Module(1) } else { Data::Failed }, span), 0)
    }

    fn export(&mut self, value: &Val, depth: usize) -> Val {
        let (span, identity) = (value.span, &self.given.identity);
        // A symbol such as `var.project` means something else in the root that takes it.
        let foreign = |symbol: &str| Val::labelled(&placeholder::readable(symbol), (identity, symbol), span);
        let exported = match &value.data {
            _ if depth > 12 || !self.afford(1, span) => foreign(&value.symbol()),
            Data::Null | Data::Bool(_) | Data::Number(_) => Val::new(value.data.clone(), span),
            Data::Text(text) => {
                let (mut parts, mut start) = (Vec::new(), 0);
                let symbols =
                    placeholder::find(&text.text, if text.partial { Forms::Symbols } else { Forms::None });
                for range in symbols.filter(|range| !placeholder::is_anchored(&text.text[range.clone()])) {
                    parts.push(Val::of(text.slice(start..range.start), span));
                    parts.push(foreign(&text.text[range.start + 2..range.end - 1]));
                    start = range.end;
                }
                parts.push(Val::of(Text::slice(text, start..text.text.len()), span));
                Val::joined(&parts, span)
            }
            Data::List { items, .. } => {
                Val::list(Vec::from_iter(items.iter().map(|it| self.export(it, depth + 1))), span)
                    .in_order_of([value])
            }
            Data::Map { entries, .. } => Val::map(
                Vec::from_iter(entries.iter().map(|(key, it)| (key.clone(), self.export(it, depth + 1)))),
                span,
            ),
            Data::Resource(id) => {
                let stated = self.instances[*id].block.attributes.iter().map(|it| it.name.as_str());
                let entry = |name: &str| {
                    let attribute = self.attribute(*id, name, span);
                    (name.into(), self.export(&attribute, depth + 1))
                };
                Val::open_map(
                    stated
                        .filter(|name| {
                            !matches!(*name, "count" | "for_each" | "depends_on" | "provider" | "keyed_by")
                        })
                        .chain(ATTRIBUTES)
                        .map(entry),
                    span,
                )
            }
            Data::Module(scope) => {
                let outputs = self.tree.nodes[self.scopes[*scope].node].module.all("output");
                let entry = |block: &crate::ast::Block| {
                    let is_secret = block
                        .get("sensitive")
                        .is_some_and(|it| self.eval(it, *scope, &Names::new()).boolean() != Some(false));
                    let output = if is_secret {
                        foreign(&block.address())
                    } else {
                        self.named(*scope, &block.address(), span)
                    };
                    (block.label(0).into(), self.export(&output, depth + 1))
                };
                Val::open_map(outputs.map(entry), span)
            }
            Data::Unknown(_) | Data::Failed | Data::Open(_) => {
                let unknown = foreign(&value.symbol());
                unknown.showing(value.with_each_seen(|it| self.export(it, depth + 1)).elements())
            }
        };
        Val { declared: value.declared.clone(), ..exported }
    }
}
