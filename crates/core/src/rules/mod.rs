//! The registry. A rule is a source file, a page beside it, and an entry in its family's list.

mod accounts;
mod annotation;
mod change;
mod coverage;
mod gcp;
mod iam;
mod identity;
mod key;
mod order;
mod reference;
mod report;
mod schema;
mod syntax;
mod terraform;
mod version;

pub(crate) use self::identity::link_state;
use self::report::{Draft, Findings};
use crate::change::Caveats;
use crate::context::Context;
use crate::{Family, Finding, Severity, parallel};

/// What a rule's source file imports.
mod prelude {
    pub(super) use iamgate_syntax::words::{article, closest, list};

    pub(super) use super::report::Findings;
    pub(super) use super::{Needs, Rule};
    pub(super) use crate::context::Context;
    pub(super) use crate::object::Object;
    pub(super) use crate::{Family, Severity};

    /// How many earlier objects of a group each one is compared with. It keeps the work linear when
    /// hundreds of alternatives claim the same thing.
    pub(super) const RIVALS: usize = 32;
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Rule {
    pub name: &'static str,
    pub family: Family,
    /// The usual severity. The rule's page says when it reports another.
    pub severity: Severity,
    pub needs: Needs,
    /// The rule's page, in Markdown.
    pub doc: &'static str,
    check: fn(&Context<'_>, &mut Findings),
}

/// What a rule must see to reach its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Needs {
    Object,
    Bundle,
    /// The earlier revision too.
    Base,
}

impl Rule {
    pub(crate) fn run(&'static self, cx: &Context<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        self.for_each_finding(cx, &mut |finding| findings.push(finding));
        findings
    }

    /// Hands each finding to `take` as it is made.
    pub(crate) fn for_each_finding(&'static self, cx: &Context<'_>, take: &mut dyn FnMut(Finding)) {
        let mut caveats = Caveats::default();
        let mut finish = |draft: Draft| take(draft.finish(self, cx, &mut caveats));
        let mut out = Findings::new(self, &mut finish);
        (self.check)(cx, &mut out);
        out.flush();
    }

    /// The page's first paragraph, on one line.
    pub fn summary(&self) -> String {
        self.doc.split("\n\n").nth(1).unwrap_or_default().replace('\n', " ")
    }
}

/// Every rule, family by family.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    const FAMILIES: &[&[Rule]] = &[
        syntax::RULES,
        schema::RULES,
        gcp::RULES,
        version::RULES,
        annotation::RULES,
        reference::RULES,
        identity::RULES,
        iam::RULES,
        key::RULES,
        order::RULES,
        change::RULES,
        terraform::RULES,
        coverage::RULES,
    ];
    FAMILIES.iter().copied().flatten()
}

/// The rule called `name`.
///
/// # Errors
/// A message that suggests the nearest name.
pub fn find_rule(name: &str) -> Result<&'static Rule, String> {
    rules().find(|rule| rule.name == name).ok_or_else(|| {
        let names = || rules().map(|rule| rule.name);
        match iamgate_syntax::words::closest(name, names())
            .or_else(|| names().find(|other| name.len() > 3 && other.contains(name)))
        {
            Some(meant) => format!("there is no rule `{name}`; did you mean `{meant}`?"),
            None => format!("there is no rule `{name}`; `iamgate rules` lists them"),
        }
    })
}

/// The one rule that must wait until the others' findings have met the suppressions.
pub(crate) const LAST: &str = "unused-suppression";

pub(crate) fn run(cx: &Context<'_>) -> Vec<Finding> {
    parallel::map(rules().filter(|rule| rule.name != LAST), |rule| rule.run(cx))
        .into_iter()
        .flatten()
        .collect()
}

pub(crate) fn run_last(cx: &Context<'_>) -> impl Iterator<Item = Finding> {
    rules().filter(|rule| rule.name == LAST).flat_map(|rule| rule.run(cx))
}
