//! The pre-processor: checks a bundle, and gives it its order.

mod function;
mod stages;
mod text;

pub use function::{FunctionOutput, run_function};
use iamgate_syntax::{Dialect, Node};
pub use stages::{Reason, Stage, Staged, UnitOrder, stages};

use crate::analysis::{Analysis, analyse};
use crate::examination::examine;
use crate::finding::{Location, Severity};
use crate::request::Request;
use iamgate_load::{Bundle, FaultKind, Host, Input, Item, Layout, Orderer};
use iamgate_semantic::schedule::{self, Annotation, Links, Plan};

/// The annotation that can carry an object's warnings to where they are seen.
const WARNINGS: &str = "iamgate/warnings";

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RenderOptions {
    /// Only check, and change nothing.
    pub no_order: bool,
    /// Give the manifests despite findings, provided that all of them could be read.
    pub report_only: bool,
    /// Write each object's warnings into an annotation, except on keys.
    pub annotate_warnings: bool,
    /// Give an empty result, though that tells a deployer to delete everything.
    pub allow_empty: bool,
}

/// The error of [`render`] for a bundle with no objects.
pub const NOTHING_TO_RENDER: &str = "nothing to render: there are no Kubernetes objects";

#[derive(Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// Of the objects as they were ordered.
    pub analysis: Analysis,
    /// Every object, or `None` if the bundle is refused. There is no partial result.
    pub objects: Option<Vec<RenderedObject>>,
    /// What could not be put in order.
    pub unmet: Vec<Unmet>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RenderedObject {
    pub json: serde_json::Value,
    /// One document, as it was written where that is possible.
    pub yaml: String,
}

#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Unmet {
    pub message: String,
    pub location: Location,
}

/// An object of the bundle, and the annotations that it is given.
struct Output {
    node: Node,
    annotations: Vec<Annotation>,
}

/// # Errors
/// Why kustomize or Helm gave no output, or [`NOTHING_TO_RENDER`].
pub fn render(
    bundle: Bundle,
    request: &Request,
    host: &dyn Host,
    options: RenderOptions,
) -> Result<Rendered, String> {
    request.ensure_cluster_exists(&[])?;
    let request = &for_bundle(&bundle, request);
    let (input, items) = iamgate_load::load_bundle(bundle, Dialect::Kubectl, request, host)?;
    let (analysis, outputs, unmet, passes) = process(input, items, request, options);
    if passes && outputs.is_empty() && !options.allow_empty {
        return Err(NOTHING_TO_RENDER.into());
    }
    let objects = passes.then(|| text::documents(&analysis, &outputs));
    Ok(Rendered { analysis, objects, unmet })
}

/// `request`, with the cluster that the settings give `bundle`. One that goes to several gets the guardrails of all.
fn for_bundle(bundle: &Bundle, request: &Request) -> Request {
    let mut request = request.clone();
    if request.cluster.is_none() {
        let listed =
            bundle.places().into_iter().map(|place| request.clusters_at(place)).find(|it| !it.is_empty());
        let clusters =
            Vec::from_iter(listed.into_iter().flatten().map(|at| request.settings.clusters[at].clone()));
        match &clusters[..] {
            [only] => request.cluster = Some(only.name.clone()),
            _ => request.more_guardrails.extend(clusters.into_iter().map(|cluster| cluster.guardrails)),
        }
    }
    request
}

/// Orders first and checks after, since the order mends some findings. Also tells whether the bundle passes.
fn process(
    mut input: Input,
    items: Vec<Item>,
    request: &Request,
    options: RenderOptions,
) -> (Analysis, Vec<Output>, Vec<Unmet>, bool) {
    let harmless = FaultKind::Kustomization(iamgate_kustomize::ProblemKind::IdlePatch);
    let whole = input.gaps.is_empty() && input.faults.iter().all(|fault| fault.kind == harmless);
    // Where each manifest is among the items.
    let positions: Vec<usize> = (0..items.len()).filter(|&at| items[at].checked).collect();
    let mut outputs: Vec<Output> =
        items.into_iter().map(|item| Output { node: item.node, annotations: Vec::new() }).collect();
    let (mut order, mut unmet): (Vec<usize>, _) = ((0..outputs.len()).collect(), Vec::new());

    if !options.no_order && whole && !positions.is_empty() {
        let (plan, links, orderer) = examine(&input, request, |cx| {
            let links = Links::new(cx);
            let plan = Plan::new(cx, &links);
            unmet.extend(plan.unmet.iter().map(|(id, message)| Unmet {
                message: message.clone(),
                location: cx.locate(cx.object(*id).name.span),
            }));
            (plan, links, schedule::orderer(cx, cx.objects[0].unit))
        });
        for (id, annotation) in plan.annotations {
            annotate(&mut input.manifests[id.index()].node, &annotation);
            outputs[positions[id.index()]].annotations.push(annotation);
        }
        if matches!(orderer, Orderer::Flux | Orderer::Kubectl) {
            let objects = links.sequence.iter().filter(|&&id| !links.is_group(id));
            positions.iter().zip(objects).for_each(|(&place, id)| order[place] = positions[id.index()]);
        }
    }

    let (analysis, ()) = analyse(input, request, |_| ());
    if options.annotate_warnings {
        let mut texts = std::collections::BTreeMap::<usize, Vec<String>>::new();
        for (finding, id) in analysis
            .findings
            .iter()
            .filter(|finding| finding.severity > Severity::Note)
            .filter_map(|finding| Some((finding, finding.object?)))
        {
            texts
                .entry(positions[id.index()])
                .or_default()
                .push(format!("{}: {}", finding.rule, finding.message));
        }
        // A write to a key while it is being created loses its id.
        for (at, lines) in texts
            .into_iter()
            .filter(|(at, _)| outputs[*at].node.str_at(&["kind"]) != Some(iamgate_semantic::KEY))
            .collect::<Vec<_>>()
        {
            outputs[at].annotations.push((WARNINGS, Some(lines[..lines.len().min(10)].join("\n"))));
        }
    }
    let passes = whole && (options.report_only || !analysis.reaches(request.settings.threshold()));
    let mut slots: Vec<Option<Output>> = outputs.into_iter().map(Some).collect();
    (analysis, order.into_iter().filter_map(|at| slots[at].take()).collect(), unmet, passes)
}

impl Rendered {
    /// Every object as one stream, or `None` if the bundle is refused.
    pub fn yaml(&self) -> Option<String> {
        Some(self.objects.as_ref()?.iter().flat_map(|object| ["---\n", &object.yaml]).collect())
    }
}

impl Output {
    fn annotated(&self) -> Node {
        let mut node = self.node.clone();
        self.annotations.iter().for_each(|annotation| annotate(&mut node, annotation));
        node
    }
}

fn annotate(object: &mut Node, (key, value): &Annotation) {
    let span = object.at(&["metadata", "name"]).map_or(object.span, |name| name.span);
    let Some(metadata) = object.get_mut("metadata") else { return };
    let mut annotations = metadata.get("annotations").cloned().unwrap_or_else(|| Node::empty_map(span));
    if !annotations.is_map() {
        return;
    }
    match value {
        Some(value) => annotations.set(key, span, Node::derived(value.as_str(), span)),
        None => drop(annotations.remove(key)),
    }
    if annotations.entries().is_empty() {
        metadata.remove("annotations");
    } else {
        metadata.set("annotations", span, annotations);
    }
}
