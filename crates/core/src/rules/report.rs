//! How a rule says what it found.

use iamgate_model::{Grant, Principal, ResourceId, UnitId};
use iamgate_syntax::Span;
use iamgate_syntax::edit::Edit;

use iamgate_terraform::Place;

use super::Rule;
use crate::change::Caveats;
use crate::context::Context;
use crate::finding::{Basis, Novelty};
use crate::load::{Fault, Stake};
use crate::object::Object;
use crate::{Finding, Fix, Related, Replacement, Resource, Severity};

pub(super) struct Findings<'f> {
    rule: &'static Rule,
    /// The finding that the rule may still add to. It is done when the next one starts.
    open: Option<Draft>,
    finish: &'f mut dyn FnMut(Draft),
}

#[derive(Clone)]
enum Subject {
    Object(ResourceId),
    /// An object of the base.
    Old(ResourceId),
    /// A settings file or an ignore file of either revision. The base holds both.
    Settings,
    /// Something that never became an object.
    Named(Option<Resource>),
}

impl Subject {
    fn of(place: &Place) -> Self {
        Self::Named(
            (!place.address.is_empty()).then(|| Resource { id: place.address.clone(), namespace: None }),
        )
    }
}

pub(super) struct Draft {
    subject: Subject,
    span: Span,
    severity: Severity,
    message: String,
    label: Option<String>,
    note: Option<String>,
    help: Option<String>,
    related: Vec<(Subject, Span, String)>,
    fix: Option<(bool, Edit)>,
    caveat: Option<String>,
    basis: Basis,
}

impl<'f> Findings<'f> {
    pub fn new(rule: &'static Rule, finish: &'f mut dyn FnMut(Draft)) -> Self {
        Self { rule, open: None, finish }
    }

    /// Starts a finding about `object`, at the place that the user would edit.
    pub fn report(&mut self, object: ResourceId, span: Span, message: impl Into<String>) -> &mut Draft {
        self.push(Subject::Object(object), span, message.into())
    }

    /// Starts a finding about `grant`. Another role, member, target or condition makes another finding.
    pub fn report_grant(
        &mut self,
        cx: &Context<'_>,
        grant: &Grant,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Draft {
        self.report(cx.graph.owner(grant), span, message).grant(cx, grant)
    }

    /// Starts a finding about an object of the base, at a place there.
    pub fn report_old(&mut self, old: ResourceId, span: Span, message: String) -> &mut Draft {
        self.push(Subject::Old(old), span, message)
    }

    /// Starts a finding about a place that may be outside any object.
    pub fn report_at(&mut self, object: Option<ResourceId>, span: Span, message: String) -> &mut Draft {
        self.push(object.map_or(Subject::Named(None), Subject::Object), span, message)
    }

    /// Starts a finding about something of Terraform's that is no object.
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
        let (label, note, help, related, fix) = Default::default();
        self.flush();
        self.open.insert(Draft {
            subject,
            span,
            severity: self.rule.severity,
            message,
            label,
            note,
            help,
            related,
            fix,
            caveat: None,
            basis: Basis { span, ..Basis::default() },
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
    pub fn finish(mut self, rule: &'static Rule, cx: &Context<'_>, caveats: &mut Caveats) -> Finding {
        self.heed_live_objects(cx, caveats);
        let locate = |subject: &Subject, span| match (subject, &cx.change) {
            (Subject::Old(_) | Subject::Settings, Some(diff)) => diff.base.locate(span),
            _ => cx.locate(span),
        };
        let object = |subject: &Subject| if let Subject::Object(id) = subject { Some(*id) } else { None };
        let resource = |subject| match subject {
            Subject::Object(id) => Some(cx.object(id).resource()),
            Subject::Old(id) => cx.change.as_ref().map(|diff| diff.before.object(id).resource()),
            Subject::Named(resource) => resource,
            Subject::Settings => None,
        };
        let related = |(subject, span, message)| Related {
            message,
            object: object(&subject),
            location: locate(&subject, span),
            resource: resource(subject),
        };
        let fix = |(safe, edit): (bool, Edit), caveat| Fix {
            safe,
            caveat,
            edits: vec![Replacement { location: cx.locate(edit.span), text: edit.text }],
        };
        let unit = match (&self.subject, &cx.change) {
            (Subject::Object(id), _) => Some(cx.object(*id).unit),
            (Subject::Old(id), Some(diff)) => Some(diff.before.object(*id).unit),
            _ => self.basis.unit,
        };
        // The base may hold the suppression: a removed object has no other place for one.
        let is_excused = match (&self.subject, &cx.change) {
            (Subject::Old(id), Some(diff)) => {
                diff.before.suppressions.cover_place(rule.name, diff.base.input.origin(self.span), Some(*id))
            }
            _ => false,
        };
        Finding {
            basis: Basis { unit, ..self.basis },
            rule: rule.name,
            family: rule.family,
            severity: self.severity,
            message: self.message,
            label: self.label,
            note: self.note,
            help: self.help,
            object: object(&self.subject),
            location: locate(&self.subject, self.span),
            resource: resource(self.subject),
            related: self.related.into_iter().map(related).collect(),
            fix: self
                .fix
                .filter(|(_, edit)| !cx.input.is_rendered(edit.span.file))
                .map(|it| fix(it, self.caveat)),
            overlays: Vec::new(),
            affects: Vec::new(),
            upgrade: None,
            is_excused,
            fingerprint: String::new(),
        }
    }

    /// A fix that a live object cannot take is not safe, and the help says what to do about that.
    fn heed_live_objects(&mut self, cx: &Context<'_>, caveats: &mut Caveats) {
        let Some((safe, edit)) = &mut self.fix else { return };
        let mut subjects = [&self.subject].into_iter().chain(self.related.iter().map(|related| &related.0));
        self.caveat = subjects.find_map(|subject| match subject {
            Subject::Object(id) => caveats.of(cx, cx.object(*id), edit),
            _ => None,
        });
        if let Some(caveat) = &self.caveat {
            *safe = false;
            self.help = Some(match &self.help {
                Some(question) if question.ends_with('?') => format!("{question} But {caveat}"),
                Some(help) => format!("{help}; {caveat}"),
                None => caveat.clone(),
            });
        }
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    /// The unit of a finding that is about no object.
    pub fn unit(&mut self, unit: UnitId) -> &mut Self {
        self.basis.unit = Some(unit);
        self
    }

    /// The unit of a finding that is about one that could not be loaded.
    pub fn unloaded_unit(&mut self, path: &str, deployer: Option<&str>) -> &mut Self {
        self.basis.unloaded = Some((path.into(), deployer.map(String::from)));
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
    pub fn grant(&mut self, cx: &Context<'_>, grant: &Grant) -> &mut Self {
        let member = match &grant.member.principal {
            Principal::Account(email) => email.to_string(),
            _ => grant.member.value.to_string(),
        };
        let condition = grant.condition.as_deref().map(|condition| condition.expression.text().trim());
        self.values([grant.role.to_string(), member, cx.graph.policy(grant).target.to_string()])
            .values(condition)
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

    /// One fact about another place.
    pub fn related(&mut self, object: ResourceId, span: Span, label: impl Into<String>) -> &mut Self {
        self.related.push((Subject::Object(object), span, label.into()));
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
    pub fn safe_fix(&mut self, edit: Option<Edit>) -> &mut Self {
        self.fix = edit.map(|edit| (true, edit));
        self
    }

    /// An edit that may change access or behaviour, or that a live object would refuse.
    pub fn unsafe_fix(&mut self, edit: Option<Edit>) -> &mut Self {
        self.fix = edit.map(|edit| (false, edit));
        self
    }

    /// For a fix that is unsafe only because a live object would refuse it.
    pub fn safe_if_new(&mut self, cx: &Context<'_>, object: &Object<'_>) -> &mut Self {
        self.fix.iter_mut().for_each(|(safe, _)| *safe |= cx.is_new(object));
        self
    }

    /// Asks "did you mean", and offers to write `meant` for the `old` at the finding's place.
    pub fn suggest(&mut self, cx: &Context<'_>, old: &str, meant: Option<impl AsRef<str>>) -> &mut Self {
        let Some(meant) = meant.as_ref().map(AsRef::as_ref) else { return self };
        let edit = cx.rewrite(self.span, old, meant);
        self.help(format!("did you mean `{meant}`?")).unsafe_fix(edit)
    }
}
