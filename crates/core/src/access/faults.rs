//! The links that findings speak against.

use iamgate_syntax::Span;
use rustc_hash::FxHashMap;

use super::LinkState;
use crate::examination::Examination;
use crate::finding::{Against, Family, LinkId, MissingLink, Severity};
use crate::{rules, triage};

/// A link's state, why it does not hold, and where a finding says so.
pub(super) struct Verdict {
    pub state: LinkState,
    pub reason: Option<String>,
    pub fault: Option<Span>,
}

#[derive(Clone)]
pub(super) struct Fault {
    severity: Severity,
    reason: String,
    pub span: Span,
}

impl Fault {
    pub fn verdict(&self) -> Verdict {
        let state = if self.severity > Severity::Note { LinkState::Broken } else { LinkState::Unconfirmed };
        Verdict { state, reason: Some(self.reason.clone()), fault: Some(self.span) }
    }
}

#[derive(Default)]
pub(super) struct Faults {
    /// The gravest fault of each link that the model has.
    by_link: FxHashMap<LinkId, Fault>,
    /// The links that were meant to be, and that the model lacks.
    pub missing: Vec<(MissingLink, Fault)>,
}

impl Faults {
    /// A finding counts whether or not it is suppressed or turned off, since that mends no link.
    pub fn find(cx: &Examination<'_, '_>) -> Self {
        let mut findings =
            rules::run_families(cx, &[Family::Identity, Family::Iam, Family::Key, Family::Reference]);
        triage::lower_unrelated(cx, &mut findings);
        let mut faults = Self::default();
        for finding in findings {
            let reason =
                [Some(finding.message), finding.label].into_iter().flatten().collect::<Vec<_>>().join(": ");
            let span =
                if finding.basis.anchor.is_some() { finding.location.span } else { finding.basis.span };
            let fault = Fault { severity: finding.severity, reason, span };
            for against in finding.basis.against {
                match against {
                    Against::Missing(link) => faults.missing.push((*link, fault.clone())),
                    Against::Link(link)
                        if faults.of(&link).is_some_and(|it| it.severity >= fault.severity) => {}
                    Against::Link(link) => _ = faults.by_link.insert(link, fault.clone()),
                }
            }
        }
        faults
    }

    pub fn of(&self, link: &LinkId) -> Option<&Fault> {
        self.by_link.get(link)
    }
}
