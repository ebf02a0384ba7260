//! What a grant gives, in words that are the same in both revisions.

use iamgate_model::{Grant, Graph, Principal, ResourceId};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Terms {
    pub principal: String,
    pub role: String,
    pub on: String,
    /// Its title and its expression.
    pub condition: Option<(String, String)>,
    /// The words mean the same in every folder and overlay.
    pub is_settled: bool,
}

impl Terms {
    pub fn of(graph: &Graph<'_>, grant: &Grant) -> Self {
        let (target, written) = (&graph.policy(grant).target, &grant.member.value);
        let (principal, is_known) = match &grant.member.principal {
            Principal::Account(email) => {
                let declared =
                    (!email.is_settled()).then(|| graph.declared(email, graph.owner(grant))).flatten();
                let email = declared.map_or(email, |it| &it.email);
                (format!("serviceAccount:{email}"), email.is_settled())
            }
            Principal::Of(Some(resource)) => (graph.describe(*resource).qualified(), false),
            _ if !written.is_stated() => ("an unknown member".into(), false),
            _ => (written.to_string(), written.known().is_some()),
        };
        let is_named = target.account.is_some() || target.name.is_settled();
        Self {
            principal,
            role: grant.role.to_string(),
            on: if is_named { target.name.to_string() } else { target.to_string() },
            condition: grant
                .condition
                .as_deref()
                .map(|it| (it.title.to_string(), it.expression.text().trim().into())),
            is_settled: is_known && target.name.is_settled(),
        }
    }

    /// The folder within which the words have one meaning, for a grant that `owner` makes.
    pub fn scope<'g>(&self, graph: &'g Graph<'_>, owner: ResourceId) -> &'g str {
        if self.is_settled { "" } else { &graph.places.site(owner).folder }
    }
}
