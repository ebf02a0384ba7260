//! `terraform.workspace`, and the workspaces that the code itself names.

use std::collections::BTreeSet;

use iamgate_syntax::Span;

use super::Evaluator;
use crate::value::{Data, Val};

const SYMBOL: &str = "terraform.workspace";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Workspace {
    #[default]
    Unknown,
    Named(String),
    /// Any but those that the code names.
    Other,
}

impl Workspace {
    pub(super) fn value(&self, span: Span) -> Val {
        match self {
            Self::Named(name) => Val::of_text(name, span),
            _ => Val::unknown(SYMBOL, span),
        }
    }
}

/// What an evaluation with an unknown workspace has seen of it.
#[derive(Default)]
pub struct Mentions {
    /// What it is compared with, and the keys of the maps that it is looked up in.
    pub compared: BTreeSet<String>,
    /// The keys of the maps that it indexes. Terraform fails in any other workspace.
    pub indexed: BTreeSet<String>,
}

fn is_workspace(value: &Val) -> bool {
    matches!(&value.data, Data::Unknown(symbol) if symbol == SYMBOL)
}

fn keys(map: &Val) -> impl Iterator<Item = String> {
    map.entries().into_iter().flatten().filter(|(key, _)| !key.contains("${")).map(|(key, _)| key.to_string())
}

impl Evaluator<'_> {
    pub(super) fn note_index(&mut self, collection: &Val, key: &Val) {
        if is_workspace(key) {
            self.mentions.indexed.extend(keys(collection));
        }
    }

    /// Notes the names in a call that tests the workspace. Its result is known in [`Workspace::Other`].
    pub(super) fn with_workspace(&mut self, name: &str, arguments: &[Val], span: Span) -> Option<Val> {
        let answer = |holds| Val::new(Data::Bool(holds), span);
        let (names, otherwise): (Vec<String>, Val) = match (name, arguments) {
            ("==" | "!=", [own, other] | [other, own]) if is_workspace(own) => {
                (vec![other.text()?.into()], answer(name == "!="))
            }
            ("contains", [list, own]) if is_workspace(own) => (
                list.items()?.iter().map(|it| Some(it.text()?.into())).collect::<Option<_>>()?,
                answer(false),
            ),
            ("lookup", [map, own, default]) if is_workspace(own) && map.entries().is_some() => {
                (keys(map).collect(), default.clone())
            }
            ("lookup", [map, own]) => {
                self.note_index(map, own);
                return None;
            }
            _ => return None,
        };
        self.mentions.compared.extend(names);
        (self.given.workspace == Workspace::Other).then_some(otherwise)
    }
}
