//! One look at an input, on behalf of a request.

use std::ops::Deref;

use iamgate_catalog::Version;
use iamgate_load::{Input, Unit};
use iamgate_semantic::{Assumptions, Earlier};

use crate::context::{Comparison, Context};
use crate::request::Request;
use crate::rules::find_rule;
use crate::suppress::Suppressions;

pub(crate) struct Examination<'c, 'a> {
    context: Context<'c, 'a>,
    pub request: &'c Request,
}

/// Lets `look` see `input`, compared with the request's base if it has one.
pub(crate) fn examine<T>(
    input: &Input,
    request: &Request,
    look: impl FnOnce(&Examination<'_, '_>) -> T,
) -> T {
    examine_at(None, input, request, look)
}

/// With `release`, every cluster is taken to run that one.
pub(crate) fn examine_at<T>(
    release: Option<Version>,
    input: &Input,
    request: &Request,
    look: impl FnOnce(&Examination<'_, '_>) -> T,
) -> T {
    let settings = &request.settings;
    let assumed = Assumptions {
        layout: request,
        crds: &request.crds,
        orderer: settings.orderer,
        argocd_version: settings.argocd_version,
        kcc_version: settings.kcc_version,
        forced_version: release,
        upgrade_to: request.upgrade_to,
    };
    let base = request.base.as_ref().map(|base| &base.snapshot);
    let earlier = base.map(|base| Earlier { input: &base.input, gaps: &base.gaps });
    iamgate_semantic::examine(input, earlier, assumed, |revision, diff| {
        let collect = |revision| Suppressions::collect(revision, |name| Ok(find_rule(name)?.name));
        let (suppressions, earlier_suppressions) =
            (collect(revision), diff.map(|diff| collect(&diff.before)));
        let change = (diff.zip(base).zip(earlier_suppressions.as_ref()))
            .map(|((diff, base), suppressions)| Comparison { diff, base, suppressions });
        let guardrails = request.guardrails();
        look(&Examination { context: Context::new(revision, &suppressions, &guardrails, change), request })
    })
}

impl<'c, 'a> Examination<'c, 'a> {
    /// The base by itself, judged as the present revision is.
    pub fn before(&self) -> Option<Self> {
        let Comparison { diff, suppressions, .. } = self.change?;
        Some(Self {
            context: Context::new(&diff.before, suppressions, self.guardrails, None),
            request: self.request,
        })
    }

    /// Whether `unit` is to be reported on: it is, unless one cluster was chosen and it goes to another.
    pub fn covers(&self, unit: &Unit) -> bool {
        self.request.covers(self.input.cluster_name(unit))
    }

    /// The names of the clusters, sorted.
    pub fn cluster_names(&self) -> Vec<String> {
        let earlier = self.change.iter().flat_map(|change| &change.base.input.clusters);
        let names = self.input.clusters.iter().chain(earlier).filter_map(|cluster| cluster.name.clone());
        Vec::from_iter(names.collect::<std::collections::BTreeSet<_>>())
    }
}

impl<'c, 'a> Deref for Examination<'c, 'a> {
    type Target = Context<'c, 'a>;

    fn deref(&self) -> &Context<'c, 'a> {
        &self.context
    }
}
