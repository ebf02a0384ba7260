//! What the `identity` and `iam` rules share about the addresses of Google accounts.

use std::cell::OnceCell;

use iamgate_model::{Answer, Email, GoogleAccount, Graph, ResourceId};
use iamgate_syntax::words::{Typos, is_typo};

use super::prelude::RIVALS;

/// Why `email` cannot be a service account's address.
pub(super) fn domain_problem(email: &Email) -> Option<String> {
    let domain = email.project.written().filter(|_| !email.standard && !email.project.is_opaque())?;
    let open_end = email.project.has_open_end();
    match domain.strip_suffix(".gserviceaccount.com") {
        // Google's own are at domains such as `developer.` and `appspot.`; a project's id is not one.
        Some(owner) => (owner.contains('-') && !owner.contains('.'))
            .then(|| "`.iam` is missing after the project".into()),
        None if open_end || domain.ends_with("google.com") || domain.contains("system.") => None,
        None => Some("service accounts end in `.gserviceaccount.com`".into()),
    }
}

/// Finds the declared account that an address is a slip for.
pub(super) struct Accounts<'g, 'a> {
    graph: &'g Graph<'a>,
    typos: OnceCell<Typos<'g>>,
}

impl<'g, 'a> Accounts<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>) -> Self {
        Self { graph, typos: OnceCell::new() }
    }

    pub fn near_miss(&self, email: &Email, from: ResourceId) -> Option<&'g GoogleAccount> {
        let graph = self.graph;
        let (id, project) = email.id.known().zip(email.project.known()).filter(|_| email.standard)?;
        if graph.declared(email, from).is_some() {
            return None;
        }
        let in_project =
            |account: &&GoogleAccount| account.email.project.equals(&email.project) == Answer::Yes;
        let project_slip = |account: &&GoogleAccount| {
            account.email.project.known().is_some_and(|other| is_typo(other, project))
        };
        let typos = self.typos.get_or_init(|| {
            Typos::new(graph.google_accounts.iter().filter_map(|account| account.email.id.known()))
        });
        (graph.accounts_with_id(id, from).take(RIVALS).find(project_slip))
            .or_else(|| graph.accounts_labelled(id, from).take(RIVALS).find(in_project))
            .or_else(|| {
                typos
                    .of(id)
                    .into_iter()
                    .flat_map(|id| graph.accounts_with_id(id, from).take(RIVALS))
                    .find(in_project)
            })
    }
}
