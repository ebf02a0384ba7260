//! How a rule says what it found.

use iamgate_load::{Fault, Resource, Stake};
use iamgate_model::placeholder::readable;
use iamgate_model::{Grant, Graph, Principal, ResourceId, UnitId, Value};
use iamgate_semantic::change::Caveats;
use iamgate_syntax::Span;
use iamgate_syntax::edit::Edit;
use iamgate_terraform::Place;

use crate::context::Context;
use crate::finding::{
    Against, Basis, End, Family, Finding, Fix, LinkId, Location, MissingLink, Novelty, Related, Replacement,
    Severity,
};

pub(crate) struct Findings<'f> {
    /// The rule's usual one.
    severity: Severity,
    /// The finding that the rule may still add to. It is done when the next one starts.
    open: Option<Draft>,
    finish: &'f mut dyn FnMut(Draft),
}

#[derive(Clone)]
enum Subject {
    Resource(ResourceId),
    /// A resource of the base.
    Old(ResourceId),
    /// A settings file or an ignore file of either revision. The base holds both.
    Settings,
    /// Something that never became a resource.
    Named(Option<Resource>),
}

/// A fix, as a rule can state it without seeing any file.
pub(crate) enum Mend {
    Edit(Edit),
    Rewrite { span: Span, old: String, new: String },
    Annotate { object: ResourceId, key: &'static str, value: String },
}

pub(crate) struct Draft {
    subject: Subject,
    span: Span,
    /// The line to edit, if that is not at `span`.
    blamed: Option<Span>,
    severity: Severity,
    message: String,
    label: Option<String>,
    note: Option<String>,
    help: Option<String>,
    related: Vec<(Subject, Span, String)>,
    /// Resources whose clusters have the fault, besides that of the subject.
    involved: Vec<ResourceId>,
    fix: Option<(Safety, Mend)>,
    basis: Basis,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Safety {
    Safe,
    SafeIfNew,
    Unsafe,
}

impl Mend {
    /// Writes `new` for `value`.
    pub fn replace(value: &Value, new: &str) -> Self {
        Self::rewrite(value.span, value.text(), new)
    }

    /// Writes `new` for the `old` at `span`.
    pub fn rewrite(span: Span, old: &str, new: &str) -> Self {
        Self::Rewrite { span, old: old.into(), new: new.into() }
    }

    /// `None` if the text is not in a form that can be edited.
    fn into_edit(self, cx: &Context<'_, '_>) -> Option<Edit> {
        let edit = match self {
            Self::Edit(edit) => edit,
            Self::Rewrite { span, old, new } => cx.rewrite(span, &old, &new)?,
            Self::Annotate { object, key, value } => cx.annotate(cx.as_object(object)?, key, &value)?,
        };
        (!cx.input.is_rendered(edit.span.file)).then_some(edit)
    }
}

impl From<Edit> for Mend {
    fn from(edit: Edit) -> Self {
        Self::Edit(edit)
    }
}

impl Subject {
    fn of(place: &Place) -> Self {
        Self::Named((!place.address.is_empty()).then(|| Resource::new(place.address.clone(), None)))
    }

    fn id(&self) -> Option<ResourceId> {
        if let Self::Resource(id) = self { Some(*id) } else { None }
    }

    fn locate(&self, cx: &Context<'_, '_>, span: Span) -> Location {
        match (self, cx.change) {
            (Self::Old(_) | Self::Settings, Some(change)) => change.base.locate(span),
            _ => cx.locate(span),
        }
    }

    fn resource(&self, cx: &Context<'_, '_>) -> Option<Resource> {
        let Resource { id, namespace, .. } = match self {
            Self::Resource(id) => cx.resource(*id),
            Self::Old(id) => cx.change?.diff.before.resource(*id),
            Self::Named(resource) => resource.clone()?,
            Self::Settings => return None,
        };
        Some(Resource::new(for_people(id), namespace.map(for_people)))
    }

    fn unit(&self, cx: &Context<'_, '_>) -> Option<UnitId> {
        match self {
            Self::Resource(id) => Some(cx.places.site(*id).unit),
            Self::Old(id) => Some(cx.change?.diff.before.places.site(*id).unit),
            _ => None,
        }
    }

    fn cluster<'c>(&self, cx: &'c Context<'_, '_>) -> Option<&'c str> {
        match self {
            Self::Resource(id) => cx.places.cluster_name(*id),
            Self::Old(id) => cx.change?.diff.before.places.cluster_name(*id),
            _ => None,
        }
    }
}

fn for_people(text: String) -> String {
    match readable(&text) {
        shown if shown.len() < text.len() => shown.into_owned(),
        _ => text,
    }
}

impl<'f> Findings<'f> {
    pub fn new(severity: Severity, finish: &'f mut dyn FnMut(Draft)) -> Self {
        Self { severity, open: None, finish }
    }

    /// Starts a finding about `resource`, at the place that the user would edit.
    pub fn report(&mut self, resource: ResourceId, span: Span, message: impl Into<String>) -> &mut Draft {
        self.push(Subject::Resource(resource), span, message.into())
    }

    /// Starts a finding about `grant`. Another role, member, target or condition makes another finding.
    pub fn report_grant(
        &mut self,
        graph: &Graph<'_>,
        grant: &Grant,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Draft {
        self.report(graph.owner(grant), span, message).grant(graph, grant)
    }

    /// Starts a finding about a resource of the base, at a place there.
    pub fn report_old(&mut self, old: ResourceId, span: Span, message: String) -> &mut Draft {
        self.push(Subject::Old(old), span, message)
    }

    /// Starts a finding about a place that may be outside any resource.
    pub fn report_at(&mut self, resource: Option<ResourceId>, span: Span, message: String) -> &mut Draft {
        self.push(resource.map_or(Subject::Named(None), Subject::Resource), span, message)
    }

    /// Starts a finding about something of Terraform's that is not in the model.
    pub fn report_place(&mut self, place: &Place, message: String) -> &mut Draft {
        self.push(Subject::of(place), place.span, message)
    }

    pub fn report_settings(&mut self, span: Span, message: String) -> &mut Draft {
        self.push(Subject::Settings, span, message)
    }

    pub fn report_fault(&mut self, fault: &Fault) -> &mut Draft {
        let draft = self.push(Subject::Named(fault.resource.clone()), fault.span, fault.message.clone());
        draft.help.clone_from(&fault.help);
        draft.basis.bears = Some(fault.stake == Stake::Bears);
        draft.related.extend(fault.related.clone().map(|(span, label)| (draft.subject.clone(), span, label)));
        draft
    }

    fn push(&mut self, subject: Subject, span: Span, message: String) -> &mut Draft {
        let (label, note, help, related, involved, fix, blamed) = Default::default();
        let (severity, basis) = (self.severity, Basis { span, ..Basis::default() });
        self.flush();
        self.open.insert(Draft {
            subject,
            span,
            blamed,
            severity,
            message,
            label,
            note,
            help,
            related,
            involved,
            fix,
            basis,
        })
    }

    /// Hands over the open finding.
    pub fn flush(&mut self) {
        if let Some(draft) = self.open.take() {
            (self.finish)(draft);
        }
    }
}

impl Draft {
    pub fn finish(
        mut self,
        rule: &'static str,
        family: Family,
        cx: &Context<'_, '_>,
        caveats: &mut Caveats,
    ) -> Finding {
        let fix = self.take_fix(cx, caveats);
        let unit = self.subject.unit(cx).or(self.basis.unit);
        let related = |(subject, span, message): (Subject, _, _)| Related {
            message: for_people(message),
            object: subject.id(),
            span,
            location: subject.locate(cx, span),
            resource: subject.resource(cx),
        };
        // The base may hold the suppression: a removed object has no other place for one.
        let is_excused = match (&self.subject, cx.change) {
            (Subject::Old(id), Some(change)) => {
                change.suppressions.cover_place(rule, change.base.input.origin(self.span), Some(*id))
            }
            _ => false,
        };
        let anchor = self.blamed.map(|_| Box::new(self.subject.locate(cx, self.span)));
        Finding {
            rule,
            family,
            clusters: self.clusters(cx),
            severity: self.severity,
            message: for_people(self.message),
            label: self.label.map(for_people),
            note: self.note.map(for_people),
            help: self.help.map(for_people),
            object: self.subject.id(),
            location: self.subject.locate(cx, self.blamed.unwrap_or(self.span)),
            resource: self.subject.resource(cx),
            related: self.related.into_iter().map(related).collect(),
            fix,
            overlays: Vec::new(),
            affects: Vec::new(),
            upgrade: None,
            is_excused,
            fingerprint: String::new(),
            basis: Basis { unit, anchor, ..self.basis },
        }
    }

    fn clusters(&self, cx: &Context<'_, '_>) -> Vec<String> {
        let own = self.subject.cluster(cx).or_else(|| cx.input.cluster_name(cx.input.unit(self.basis.unit?)));
        let involved = self.involved.iter().filter_map(|&id| cx.places.cluster_name(id));
        let mut names: Vec<String> = own.into_iter().chain(involved).map(String::from).collect();
        names.sort();
        names.dedup();
        names
    }

    /// A fix that a live object cannot take is not safe, and the help says what to do about that.
    fn take_fix(&mut self, cx: &Context<'_, '_>, caveats: &mut Caveats) -> Option<Fix> {
        let (safety, mend) = self.fix.take()?;
        let (edit, diff) = (mend.into_edit(cx)?, cx.change.map(|change| change.diff));
        let subjects = [&self.subject].into_iter().chain(self.related.iter().map(|related| &related.0));
        let mut objects = subjects.filter_map(|subject| cx.as_object(subject.id()?));
        let caveat = objects.find_map(|object| caveats.of(cx, diff, object, &edit));
        if let Some(caveat) = &caveat {
            self.help = Some(match &self.help {
                Some(question) if question.ends_with('?') => format!("{question} But {caveat}"),
                Some(help) => format!("{help}; {caveat}"),
                None => caveat.clone(),
            });
        }
        let is_new = diff.zip(self.subject.id()).is_some_and(|(diff, id)| diff.is_created(id));
        let safe = caveat.is_none() && (safety == Safety::Safe || (safety == Safety::SafeIfNew && is_new));
        Some(Fix {
            safe,
            caveat,
            edits: vec![Replacement { location: cx.locate(edit.span), text: edit.text }],
        })
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    /// The unit of a finding that is about no resource.
    pub fn unit(&mut self, unit: UnitId) -> &mut Self {
        self.basis.unit = Some(unit);
        self
    }

    /// The unit of a finding that is about one that could not be loaded.
    pub fn unloaded_unit(&mut self, path: &str, deployer: Option<&str>) -> &mut Self {
        self.basis.unloaded = Some((path.into(), deployer.map(String::from)));
        self
    }

    /// Says that the cluster of `resource` has the fault too.
    pub fn involves(&mut self, resource: ResourceId) -> &mut Self {
        self.involved.push(resource);
        self
    }

    /// What makes it a fault, if neither the value at its place nor a name that its message quotes does.
    /// A baseline or the base covers the finding only while these stay the same.
    pub fn values(&mut self, values: impl IntoIterator<Item = impl ToString>) -> &mut Self {
        self.basis.values.extend(values.into_iter().map(|value| value.to_string()));
        self
    }

    /// Like [`values`](Self::values), for a finding whose message quotes what can differ from run to run.
    pub fn identified_only_by(&mut self, values: impl IntoIterator<Item = impl ToString>) -> &mut Self {
        self.basis.has_all_values = true;
        self.values(values)
    }

    /// Makes all that `grant` gives part of the finding's [values](Self::values).
    pub fn grant(&mut self, graph: &Graph<'_>, grant: &Grant) -> &mut Self {
        let member = match &grant.member.principal {
            Principal::Account(email) => email.to_string(),
            _ => grant.member.value.to_string(),
        };
        let condition = grant.condition.as_deref().map(|condition| condition.expression.text().trim());
        self.values([grant.role.to_string(), member, graph.policy(grant).target.to_string()])
            .values(condition)
    }

    /// Says that `link` does not hold because of it.
    pub fn against(&mut self, link: LinkId) -> &mut Self {
        self.basis.against.push(Against::Link(link));
        self
    }

    /// Says that `grant` gives nothing because of it.
    pub fn against_grant(&mut self, graph: &Graph<'_>, grant: &Grant) -> &mut Self {
        self.against(LinkId::Grant(graph.position(grant)))
    }

    /// Says that a link was meant to lead from `from` to `to`, and that there is none.
    pub fn missing_link(&mut self, from: impl Into<End>, label: &'static str, to: End) -> &mut Self {
        self.basis.against.push(Against::Missing(Box::new(MissingLink { from: from.into(), label, to })));
        self
    }

    /// Keeps its severity, though its object may have nothing to do with Google Cloud.
    pub fn always_counts(&mut self) -> &mut Self {
        self.basis.bears = Some(true);
        self
    }

    /// Has it reported as one with the rule's other findings that have this `cause`.
    pub fn cause(&mut self, cause: &str) -> &mut Self {
        self.basis.cause = Some(cause.into());
        self
    }

    pub fn novelty(&mut self, novelty: Novelty) -> &mut Self {
        self.basis.novelty = novelty;
        self
    }

    /// One fact about the place.
    pub fn label(&mut self, label: impl Into<String>) -> &mut Self {
        self.label = Some(label.into());
        self
    }

    /// Shows the finding at `line`, which is the one to edit. Its own place gets `label`, and still identifies it.
    pub fn blame(&mut self, line: Span, label: impl Into<String>) -> &mut Self {
        self.blamed = Some(line);
        self.related.push((self.subject.clone(), self.span, label.into()));
        self
    }

    /// [Blames](Self::blame) a piece of the faulty value, if that is written elsewhere.
    pub fn blame_piece(&mut self, piece: Option<Span>) -> &mut Self {
        match piece {
            Some(piece) => self.blame(piece, "it is used here"),
            None => self,
        }
    }

    /// One fact about a place that may be outside any resource.
    pub fn related_line(&mut self, line: Span, label: impl Into<String>) -> &mut Self {
        self.related.push((Subject::Named(None), line, label.into()));
        self
    }

    /// One fact about another place.
    pub fn related(&mut self, resource: ResourceId, span: Span, label: impl Into<String>) -> &mut Self {
        self.related.push((Subject::Resource(resource), span, label.into()));
        self
    }

    /// One fact about a place in the base.
    pub fn related_old(&mut self, old: ResourceId, span: Span, label: impl Into<String>) -> &mut Self {
        self.related.push((Subject::Old(old), span, label.into()));
        self
    }

    pub fn related_place(&mut self, place: &Place, label: impl Into<String>) -> &mut Self {
        self.related.push((Subject::of(place), place.span, label.into()));
        self
    }

    /// What happens in production.
    pub fn note(&mut self, note: impl Into<String>) -> &mut Self {
        self.note = Some(note.into());
        self
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    /// An edit that changes neither who has access nor which cloud resource is managed.
    pub fn safe_fix(&mut self, mend: Option<impl Into<Mend>>) -> &mut Self {
        self.fix = mend.map(|mend| (Safety::Safe, mend.into()));
        self
    }

    /// An edit that may change access or behaviour, or that a live object would refuse.
    pub fn unsafe_fix(&mut self, mend: Option<impl Into<Mend>>) -> &mut Self {
        self.fix = mend.map(|mend| (Safety::Unsafe, mend.into()));
        self
    }

    /// For a fix that is unsafe only because a live object would refuse it.
    pub fn safe_if_new(&mut self) -> &mut Self {
        if let Some((safety @ Safety::Unsafe, _)) = &mut self.fix {
            *safety = Safety::SafeIfNew;
        }
        self
    }

    /// Asks "did you mean", and offers to write `meant` for the `old` at the finding's place.
    pub fn suggest(&mut self, old: &str, meant: Option<impl AsRef<str>>) -> &mut Self {
        let Some(meant) = meant.as_ref().map(AsRef::as_ref) else { return self };
        let mend = Mend::rewrite(self.blamed.unwrap_or(self.span), old, meant);
        self.help(format!("did you mean `{meant}`?")).unsafe_fix(Some(mend))
    }
}
