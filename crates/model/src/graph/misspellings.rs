//! Finds the declared account that an address is a slip for.

use std::cell::OnceCell;

use iamgate_syntax::words::Typos;

use super::Graph;
use crate::email::Email;
use crate::index::EVERY;
use crate::parts::GoogleAccount;
use crate::places::ResourceId;

pub struct Misspellings<'g> {
    graph: &'g Graph<'g>,
    /// The ids of the declared accounts, and their projects.
    typos: OnceCell<[Typos<'g>; 2]>,
}

impl<'g> Misspellings<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Self {
        Self { graph, typos: OnceCell::new() }
    }

    /// The account that `from` probably means by `email`, if no declared account may have that address.
    pub fn meant(&self, email: &Email, from: ResourceId) -> Option<&'g GoogleAccount> {
        let graph = self.graph;
        let (id, project) = email.id.known().zip(email.project.known()).filter(|_| email.standard)?;
        if graph.accounts_like(email, from).next().is_some() {
            return None;
        }
        let [ids, projects] = self.typos.get_or_init(|| {
            let emails = || graph.google_accounts.iter().map(|account| &account.email);
            [
                Typos::new(emails().filter_map(|it| it.id.known())),
                Typos::new(emails().filter_map(|it| it.project.known())),
            ]
        });
        let at = |id: &str, project: &str| {
            let [same_project, _] = graph.google.in_project(id, &email.project.respelt(project));
            let mut accounts =
                graph.places.outward(from, same_project).map(|it| it.item(&graph.google_accounts));
            accounts.find(|it| (it.email.id.text(), it.email.project.text()) == (id, project))
        };
        // A copy that is beside `from` shows that the other projects are other environments.
        let in_similar_project = projects
            .of(project)
            .into_iter()
            .filter_map(|it| at(id, it))
            .find(|it| graph.places.sees(from, it.resource));
        let by_object_name = || {
            let [same_project, _] = graph.google.in_project((EVERY, id), &email.project);
            let mut accounts =
                graph.places.outward(from, same_project).map(|it| it.item(&graph.google_accounts));
            accounts.find(|it| it.label == id && it.email.project.text() == project)
        };
        let with_similar_id = || ids.of(id).into_iter().find_map(|id| at(id, project));
        // An address is read in lower case, and a declared account is not.
        let is_another = |it: &&GoogleAccount| !it.email.to_string().eq_ignore_ascii_case(&email.to_string());
        in_similar_project.or_else(by_object_name).or_else(with_similar_id).filter(is_another)
    }
}
