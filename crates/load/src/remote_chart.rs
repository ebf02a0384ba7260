//! What the values of a chart that is out of reach show of its objects.

use iamgate_catalog::charts::{self, ChartAccount};
use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{Entry, Node, Span};
use rustc_hash::FxHashSet;

use crate::bearing::{self, ACCOUNT_ANNOTATION};
use crate::gaps::{Cause, Gap};
use crate::input::{IdleAnnotation, Input};
use crate::{remote_controller, remote_pods, values};

pub(crate) struct RemoteChart<'c> {
    /// The name in its `Chart.yaml`.
    pub name: &'c str,
    /// What it is called as a dependency, if that is something else.
    pub alias: Option<&'c str>,
    pub release: Option<&'c str>,
    /// Where the chart is named.
    pub span: Span,
    pub values: &'c Node,
    /// No value is given that is not among `values`.
    pub has_all_values: bool,
}

/// A map in the values, and the keys that lead to it.
struct Holder<'v> {
    keys: Vec<&'v str>,
    map: &'v Node,
}

impl RemoteChart<'_> {
    /// What its values show, and its controller if it is an add-on that calls Google.
    pub fn objects(&self, input: &mut Input) -> Vec<Node> {
        let mut objects = self.shown_objects(input);
        objects.extend(self.controller());
        objects
    }

    fn controller(&self) -> Option<Node> {
        let known = charts::accounts_of(self.name).pop().filter(|_| self.has_all_values)?;
        let keys = Vec::from_iter(known.path.split('.'));
        let field =
            |name| [&keys[..], &keys[..1]].into_iter().find_map(|keys| self.values.at(keys)?.get(name));
        let mut account = self.name_of(field("name"), &keys, Some(&known), self.span);
        // One that is made elsewhere may have any annotation.
        account.templated |= field("create").and_then(Node::scalar_text).is_some_and(|it| it == "false");
        remote_controller::deployment(
            self.name,
            self.values,
            account,
            self.namespace(Some(&known)),
            self.span,
        )
    }

    /// Its ServiceAccounts, the pods that run as one of another making, and the objects that its values spell out.
    /// An identity in the values that is in none of them is an idle annotation or a gap.
    fn shown_objects(&self, input: &mut Input) -> Vec<Node> {
        let (mut objects, mut holders) = (Vec::<Node>::new(), Vec::new());
        self.sort(self.values, &mut Vec::new(), &mut objects, &mut holders);
        let (table, mut idle) = (charts::accounts_of(self.name), Vec::new());
        for holder in &holders {
            let known = table.iter().find(|account| account.path == holder.keys.join("."));
            objects.extend(self.account(input, holder, known, &mut idle));
        }
        objects.extend(self.keda_account());
        objects.extend(self.pods(&holders, table.first()));

        let mut addresses = Vec::new();
        objects
            .iter()
            .chain(idle.iter().map(|it| &it.entry.value))
            .for_each(|it| addresses.extend(addresses_in(it)));
        let is_unread = |it: &&Node| !addresses.iter().any(|read| read.as_str() == it.as_str());
        if let Some(unread) = addresses_in(self.values).into_iter().find(is_unread) {
            let why = "it is remote, and what it does with this Google account is not known";
            let gap = Gap::new(Cause::NotFollowed, input.path_of(unread.span), unread.span, why);
            input.gaps.push(Gap { subject: format!("the chart {}", self.name), ..gap });
        }
        // One that repeats an account's own does no harm.
        let is_copy = |it: &IdleAnnotation| {
            objects.iter().any(|object| {
                object.str_at(&["metadata", "annotations", ACCOUNT_ANNOTATION]) == it.entry.value.as_str()
            })
        };
        input.idle_annotations.extend(idle.into_iter().filter(|it| !is_copy(it)));
        objects
    }

    /// Finds the whole objects in `node`, and the other maps. What is switched off has neither.
    fn sort<'v>(
        &self,
        node: &'v Node,
        keys: &mut Vec<&'v str>,
        objects: &mut Vec<Node>,
        holders: &mut Vec<Holder<'v>>,
    ) {
        if ["apiVersion", "kind"].iter().all(|field| node.str_at(&[field]).is_some())
            && node.at(&["metadata", "name"]).is_some()
        {
            return objects.extend(bearing::node_bears(node).then(|| node.clone()));
        }
        if is_off(node, "enabled") && !is_account_key(keys.last()) {
            return;
        }
        holders.extend(node.is_map().then(|| Holder { keys: keys.clone(), map: node }));
        node.items().iter().for_each(|item| self.sort(item, keys, objects, holders));
        for entry in node.entries() {
            keys.push(&entry.key);
            self.sort(&entry.value, keys, objects, holders);
            keys.pop();
        }
    }

    fn account(
        &self,
        input: &Input,
        holder: &Holder<'_>,
        known: Option<&ChartAccount>,
        idle: &mut Vec<IdleAnnotation>,
    ) -> Option<Node> {
        let Holder { keys, map } = holder;
        let is_account = keys.iter().rev().take(2).any(|key| is_account_key(Some(key)));
        let is_made = !is_off(map, "create") && !is_off(map, "enabled");
        let mut account = None;
        for field in
            map.entries().iter().filter(|field| field.key.to_ascii_lowercase().ends_with("annotations"))
        {
            let is_text = !field.value.is_map();
            let parts =
                if field.value.is_list() { field.value.items() } else { std::slice::from_ref(&field.value) };
            let parts = Vec::from_iter(parts.iter().filter_map(|part| values::from_text(input, part).ok()));
            let annotations =
                if is_text { values::merged(&parts, field.value.span) } else { field.value.clone() };
            let Some(entry) =
                annotations.entries().iter().find(|entry| bearing::is_meant_as_annotation(entry))
            else {
                continue;
            };
            let (key, is_own) = (field.key.to_ascii_lowercase(), is_account && !field.key.starts_with("pod"));
            let why = match () {
                () if key.starts_with("pod") => "the chart puts these annotations on pods",
                () if is_text && !known.is_some_and(|it| it.takes_text) => {
                    "the chart takes annotations as a map, and these are not one"
                }
                () if is_own && !is_made => "the chart is told not to create the ServiceAccount",
                () => {
                    let name = match is_own {
                        true => map.get("name"),
                        false => map.get("serviceAccountName").filter(|_| key.contains("account")),
                    };
                    account = Some(self.service_account(
                        self.name_of(name, keys, known, field.key_span),
                        known,
                        annotations.clone(),
                    ));
                    continue;
                }
            };
            idle.push(IdleAnnotation { entry: entry.clone(), why });
        }
        // One with no identity matters too, since a grant may name it.
        let is_certain = self.has_all_values && is_made && (known.is_some() || map.get("create").is_some());
        let name = map.get("name").filter(|it| {
            is_certain && is_account_key(keys.last()) && it.as_str().is_some_and(|it| !it.is_empty())
        });
        let has_none = map.get("annotations").is_none_or(Node::is_map);
        account.or_else(|| {
            Some(self.service_account(name.filter(|_| has_none)?.clone(), known, Node::empty_map(map.span)))
        })
    }

    /// One object for each account that the values tell pods to run as.
    fn pods(&self, holders: &[Holder<'_>], known: Option<&ChartAccount>) -> Vec<Node> {
        let named = holders.iter().filter_map(|Holder { keys, map }| {
            remote_pods::account_named_in(map, is_account_key(keys.last()) && is_off(map, "create"))
        });
        let mut seen = FxHashSet::default();
        let distinct = named.filter(|it| seen.insert(it.as_str()));
        distinct.map(|it| remote_pods::running_as(self.name, it, self.namespace(known), self.span)).collect()
    }

    /// The namespace that the values move its objects to.
    fn namespace(&self, known: Option<&ChartAccount>) -> Option<&Node> {
        let key = known.unwrap_or(&ChartAccount::CONVENTIONAL).namespace_key;
        self.values.get(key).filter(|it| it.as_str().is_some_and(|text| !text.is_empty()))
    }

    /// KEDA's chart writes the annotation itself.
    fn keda_account(&self) -> Option<Node> {
        let options = self
            .values
            .at(&["podIdentity", "gcp"])
            .filter(|it| self.name == "keda" && it.get("enabled").is_some_and(Node::is_true))?;
        let address = options.get("gcpIAMServiceAccount")?;
        let stated = self
            .values
            .at(&["serviceAccount", "operator", "name"])
            .or(self.values.at(&["serviceAccount", "name"]));
        let name = stated.cloned().unwrap_or(Node::derived("keda-operator", self.span));
        Some(self.service_account(
            name,
            None,
            Node::map([(ACCOUNT_ANNOTATION, address.clone())], address.span),
        ))
    }

    /// A name that is only a guess equals the same text, and never proves a mismatch.
    fn name_of(
        &self,
        stated: Option<&Node>,
        keys: &[&str],
        known: Option<&ChartAccount>,
        span: Span,
    ) -> Node {
        if let Some(name) = stated.filter(|name| name.as_str().is_some_and(|text| !text.is_empty())) {
            return name.clone();
        }
        let mut is_guess = known.is_none() || !self.has_all_values;
        let name = known.unwrap_or(&ChartAccount::CONVENTIONAL).name(|fixed| {
            let stated = |key| self.values.str_at(&[key]).filter(|text| !text.is_empty());
            let chart = stated("nameOverride").or(fixed).or(self.alias).unwrap_or(self.name);
            match (stated("fullnameOverride"), self.release) {
                (Some(name), _) => name.into(),
                (None, Some(release)) if release.contains(chart) => release.into(),
                (None, release) => {
                    is_guess |= release.is_none_or(|it| placeholder::any(it, Forms::All));
                    format!("{}-{chart}", release.unwrap_or("${release}"))
                }
            }
        });
        let parts = keys.iter().filter(|key| known.is_none() && !is_account_key(Some(key)));
        let name = parts.fold(name, |name, part| format!("{name}-{}", part.to_ascii_lowercase()));
        let place = ["fullnameOverride", "nameOverride"].iter().find_map(|key| self.values.get(key));
        Node { templated: is_guess, ..Node::derived(name, place.map_or(span, |it| it.span)) }
    }

    fn service_account(&self, name: Node, known: Option<&ChartAccount>, annotations: Node) -> Node {
        let span = name.span;
        let namespace = self.namespace(known);
        let fields = [("name", name), ("annotations", annotations)].into_iter();
        let metadata = Node::map(fields.chain(namespace.map(|it| ("namespace", it.clone()))), span);
        let text = |text: &str| Node::derived(text, span);
        Node::map(
            [("apiVersion", text("v1")), ("kind", text("ServiceAccount")), ("metadata", metadata)],
            span,
        )
    }
}

fn is_off(map: &Node, switch: &str) -> bool {
    map.get(switch).and_then(Node::scalar_text).is_some_and(|text| text == "false")
}

fn is_account_key(key: Option<&&str>) -> bool {
    key.is_some_and(|key| {
        key.to_ascii_lowercase().replace('_', "").trim_end_matches('s').ends_with("serviceaccount")
    })
}

/// The strings in `values` that are a Google account's address or the annotation's value, unless they are switched off.
fn addresses_in(values: &Node) -> Vec<&Node> {
    if is_off(values, "enabled") {
        return Vec::new();
    }
    let is_address =
        |text: &str| text.ends_with(".gserviceaccount.com") && text.contains('@') && !text.contains(' ');
    let is_manifest = |text: &str| text.contains("cnrm.cloud.google.com/v1") && text.contains("kind:");
    let own = values.as_str().is_some_and(|text| is_address(text) || is_manifest(text)).then_some(values);
    let of_entry = |entry| {
        let Entry { key, value, .. }: &Entry = entry;
        let is_given = key == ACCOUNT_ANNOTATION && value.as_str().is_some_and(|text| !text.is_empty());
        if is_given { vec![value] } else { addresses_in(value) }
    };
    own.into_iter()
        .chain(values.items().iter().flat_map(addresses_in))
        .chain(values.entries().iter().flat_map(of_entry))
        .collect()
}

/// The objects that an item of a kustomization's `helmCharts` is known to give. `layers` are its values, as far as
/// they could be read.
pub(crate) fn of_kustomization(
    input: &mut Input,
    kustomization: &Node,
    item: &Node,
    layers: &[Option<Node>],
) -> Vec<Node> {
    let Some(name) = item.get("name") else { return Vec::new() };
    let chart = RemoteChart {
        name: name.as_str().unwrap_or_default(),
        alias: None,
        release: item.str_at(&["releaseName"]),
        span: name.span,
        values: &values::merged(layers.iter().flatten(), name.span),
        has_all_values: layers.iter().all(Option::is_some),
    };
    // A patch may change anything in its controller, so that is left out.
    let mut objects = chart.shown_objects(input);
    for metadata in
        objects.iter_mut().filter_map(|it| it.get_mut("metadata")).filter(|it| it.get("namespace").is_none())
    {
        item.get("namespace")
            .or(kustomization.get("namespace"))
            .inspect(|&it| metadata.set("namespace", it.span, it.clone()));
    }
    objects
}
