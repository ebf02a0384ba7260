//! The registry. A rule is a source file, a page beside it, and an entry in its family's list.

mod annotation;
mod change;
mod coverage;
mod gcp;
mod iam;
mod identity;
mod key;
mod order;
mod reference;
mod schema;
mod syntax;
mod terraform;
mod version;
mod views;

use iamgate_load::{Cause, parallel};
use iamgate_semantic::change::Caveats;
use iamgate_syntax::{Span, panics};

use self::views::Check;
use crate::context::Context;
use crate::finding::{Family, Finding, Novelty, Severity};
use crate::report::{Draft, Findings};

/// What a rule's source file imports.
mod prelude {
    pub(super) use iamgate_load::Input;
    pub(super) use iamgate_semantic::Object;
    pub(super) use iamgate_semantic::change::Diff;
    pub(super) use iamgate_syntax::words::{article, closest, list};

    pub(super) use super::views::{Check, Manifests, Model, Terraform};
    pub(super) use super::{Needs, Rule};
    pub(super) use crate::finding::{End, Family, LinkId, Severity};
    pub(super) use crate::guardrails::InForce;
    pub(super) use crate::report::{Findings, Mend};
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
    check: Check,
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
    /// If the rule panics, what it had found is kept, and one more finding says that it did not finish.
    fn run(&self, cx: &Context<'_, '_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Err(reason) =
            panics::caught(|| self.for_each_finding(cx, &mut |finding| findings.push(finding)))
        {
            coverage::NOT_CHECKED.collect(cx, &mut |finding| findings.push(finding), |out| {
                out.report_at(
                    None,
                    Span::default(),
                    format!("the rule `{}` did not finish: {reason}", self.name),
                )
                .severity(Severity::Error)
                .always_counts()
                .novelty(Novelty::Always)
                .help(Cause::Bug.remedy());
            });
        }
        findings
    }

    /// Hands each finding to `take` as it is made.
    pub(crate) fn for_each_finding(&self, cx: &Context<'_, '_>, take: &mut dyn FnMut(Finding)) {
        self.collect(cx, take, |out| self.check.run(cx, out));
    }

    fn collect(
        &self,
        cx: &Context<'_, '_>,
        take: &mut dyn FnMut(Finding),
        find: impl FnOnce(&mut Findings<'_>),
    ) {
        let mut caveats = Caveats::default();
        let mut finish = |draft: Draft| take(draft.finish(self.name, self.family, cx, &mut caveats));
        let mut out = Findings::new(self.severity, &mut finish);
        find(&mut out);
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

pub(crate) fn run(cx: &Context<'_, '_>) -> Vec<Finding> {
    run_where(cx, |rule| rule.name != LAST)
}

pub(crate) fn run_last(cx: &Context<'_, '_>) -> Vec<Finding> {
    run_where(cx, |rule| rule.name == LAST)
}

pub(crate) fn run_families(cx: &Context<'_, '_>, families: &[Family]) -> Vec<Finding> {
    run_where(cx, |rule| families.contains(&rule.family))
}

fn run_where(cx: &Context<'_, '_>, is_wanted: impl Fn(&&Rule) -> bool) -> Vec<Finding> {
    parallel::map(rules().filter(is_wanted), |rule| rule.run(cx)).into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use iamgate_load::Source;

    use super::*;

    #[test]
    fn a_rule_that_panics_keeps_its_findings_and_adds_an_error() {
        let check = Check::Manifests(|cx, out| {
            for object in cx.objects {
                out.report(object.id, object.name.span, "found");
            }
            panic!("a secret");
        });
        let rule = Rule {
            name: "shaky",
            family: Family::Iam,
            severity: Severity::Note,
            needs: Needs::Object,
            doc: "",
            check,
        };
        let text = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: b}}";
        let request = crate::Request::default();
        let input = iamgate_load::load(vec![Source::file("a.yaml", text)], &request, &());
        let found = crate::examination::examine(&input, &request, |cx| rule.run(cx));
        let found: Vec<_> = found.iter().map(|it| (it.rule, it.severity, it.message.as_str())).collect();
        let bug = "the rule `shaky` did not finish: iamgate ran into a bug of its own";
        assert_eq!(found, [("shaky", Severity::Note, "found"), ("not-checked", Severity::Error, bug)]);
    }
}
