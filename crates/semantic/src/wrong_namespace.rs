//! Which of two lines is wrong when they name different namespaces for one ServiceAccount.
//!
//! A slip is made on one line. So a namespace that only one line spells is doubted before one that several do.

use iamgate_model::{KubernetesAccount, Value};
use iamgate_syntax::Span;

use crate::namespaces::{is_slip, is_slip_for_name};
use crate::object::Object;
use crate::revision::Revision;

impl Revision<'_> {
    /// The names of `account` and of its deployer, after which its namespace is often named.
    pub fn namesakes<'s>(&'s self, account: &'s KubernetesAccount) -> impl Iterator<Item = &'s str> {
        self.deployer_name(account).into_iter().chain(account.name.known())
    }

    /// The line that puts `account` in its namespace, if the rest of the input shows that it belongs in `meant`.
    pub fn line_that_misplaces(&self, account: &KubernetesAccount, meant: &str) -> Option<Span> {
        let (all, own, name) = (self.namespaces(), account.namespace.known()?, account.name.text());
        if account.of_operator || own == meant || all.is_granted(own, name) {
            return None;
        }
        let is_wanted = all.is_wanted(meant, name) && !all.is_used(account.resource);
        let is_granted = all.is_granted(meant, name);
        let is_outvoted =
            is_wanted && (is_granted || all.is_odd_one_out(self.object(account.resource), meant));

        let (is_namesake, destination) =
            (self.namesakes(account).any(|it| it == meant), self.destination(account));
        let is_deployers_own = self.deployer_name(account) == Some(meant) && destination == Some(own);
        // Each of these counts only against a namespace that one line spells.
        let signs = [
            is_wanted && (is_namesake || all.is_established(meant)),
            is_granted && !all.has_account(meant, name) && (is_namesake || destination == Some(meant)),
            is_slip(own, meant) && all.is_established(meant),
            is_namesake && is_slip_for_name(own, meant),
            is_deployers_own && all.is_declared_and_empty(meant),
        ];
        let is_misplaced = is_outvoted || (signs.contains(&true) && all.only_line_with(own).is_some());
        is_misplaced.then(|| self.input.whole_source(account.namespace.span))
    }

    /// The line that has `user` look in the namespace `sought`, if the rest of the input shows that it should be `meant`.
    pub fn line_that_misleads(&self, user: &Object<'_>, sought: &Value, meant: &str) -> Option<Span> {
        let (all, text) = (self.namespaces(), sought.known()?);
        let is_misspelt =
            is_slip(text, meant) && all.only_line_with(text).is_some() && all.is_established(meant);
        let is_outvoted = user.namespace.text() == text && all.is_odd_one_out(user, meant);
        (is_misspelt || is_outvoted).then(|| self.input.whole_source(sought.span))
    }

    fn deployer_name(&self, account: &KubernetesAccount) -> Option<&str> {
        Some(self.unit_of(account.resource).deployed_by.as_deref()?.split_once('/')?.1)
    }

    /// The namespace that the deployer of `account` gives to objects that state none.
    fn destination(&self, account: &KubernetesAccount) -> Option<&str> {
        let context = &self.input.manifests.get(account.resource.index())?.context;
        context.namespace.as_ref().map(|(name, _)| name.as_str())
    }
}
