//! GKE clusters, their node pools, and network policies. Config Connector, Crossplane and Terraform name the fields alike.

use std::net::Ipv4Addr;

use iamgate_model::gates::{ClusterSetup, Dataplane, EgressPolicies, EgressPolicy, Hosting, NodePool, Spot};
use iamgate_model::{Answer, Value};
use iamgate_syntax::Node;

use super::crossplane;
use super::pod::{flag, is_unknown, labels, selector};
use crate::inventory::Inventory;
use crate::object::Object;

/// Kinds that can allow egress, in ways that are not read.
const OTHER_POLICIES: [&str; 4] =
    ["cilium.io", "projectcalico.org", "networking.gke.io", "policy.networking.k8s.io"];

/// A cluster or a node pool, from any source.
struct Declared<'n> {
    spot: Spot,
    fields: &'n Node,
    /// Google's name for it, and that of its object.
    names: [Value; 2],
    project: Value,
}

pub(crate) fn hosting(inventory: &Inventory<'_>) -> Hosting {
    let objects = || inventory.objects.iter().filter(|it| !it.is_fragment);
    let policies = objects().filter(|it| it.kind.ends_with("NetworkPolicy")).filter_map(policy).collect();
    let mut hosting =
        Hosting { policies: EgressPolicies::new(policies, &inventory.places), ..Hosting::default() };
    for object in objects() {
        let is_crossplanes = || crossplane::service_of(object) == Some("container");
        let (is_cluster, path): (_, &[&str]) = match object.kind {
            "ContainerCluster" | "ContainerNodePool" if object.is_config_connector() => {
                (object.kind == "ContainerCluster", &["spec"])
            }
            "Cluster" | "NodePool" if is_crossplanes() => {
                (object.kind == "Cluster", &["spec", "forProvider"])
            }
            _ => continue,
        };
        let Some(fields) = object.node.at(path) else { continue };
        let external = object.annotation("crossplane.io/external-name").map(|it| Value::of(&it.value));
        let declared = Declared {
            spot: Spot { label: object.to_string(), resource: Some(object.id), span: object.name.span },
            fields,
            names: [external.unwrap_or_else(|| object.resource_id()), object.name.clone()],
            project: match object.is_config_connector() {
                true => inventory.project(object),
                false => text(fields, &["project"]),
            },
        };
        let removal = object.annotation("cnrm.cloud.google.com/remove-default-node-pool").map(|it| &it.value);
        declared.add_to(&mut hosting, is_cluster, removal);
    }
    for (_, host) in inventory.input.in_roots(|root| &root.hosts).filter(|(_, it)| it.is_gke()) {
        let (fields, spot) = (
            &iamgate_load::as_fields(&host.arguments),
            Spot { label: host.place.address.clone(), resource: None, span: host.place.span },
        );
        let declared =
            Declared { spot, fields, names: [host.name(), host.name()], project: host.project.clone() };
        declared.add_to(&mut hosting, host.is_cluster(), None);
    }
    hosting
}

/// A block may be a list of one. What is unknown stands for all that lies in it.
fn inside<'n>(node: &'n Node, path: &[&str]) -> Option<&'n Node> {
    path.iter().try_fold(node, |node, name| {
        let node = node.items().first().unwrap_or(node);
        if is_unknown(node) { Some(node) } else { node.get(name) }
    })
}

fn text(node: &Node, path: &[&str]) -> Value {
    inside(node, path).map_or_else(|| Value::unstated(node.span), Value::of)
}

/// One of an API's constants. They are in capitals, which elsewhere mark a placeholder.
fn word(node: &Node) -> Option<&str> {
    node.as_str().filter(|it| !node.templated && it.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
}

fn is_word(node: &Node, expected: &str) -> Answer {
    word(node).map_or(Answer::Unknown, |it| (it == expected).into())
}

impl Declared<'_> {
    fn add_to(&self, hosting: &mut Hosting, is_cluster: bool, removal: Option<&Node>) {
        let (fields, name) = (self.fields, &self.names[0]);
        if !is_cluster {
            let paths: [&[&str]; 3] = [&["clusterRef", "name"], &["clusterRef", "external"], &["cluster"]];
            let cluster =
                paths.iter().find_map(|path| inside(fields, path)).map(|it| Value::of(it).last_segment());
            let cluster = cluster.unwrap_or_else(|| Value::unstated(fields.span));
            return hosting.node_pools.push(self.node_pool(fields, name.clone(), cluster));
        }
        let inline =
            fields.get("nodePool").map(|it| if it.is_list() { it.items() } else { std::slice::from_ref(it) });
        for pool in inline.unwrap_or_default() {
            hosting.node_pools.push(self.node_pool(pool, text(pool, &["name"]), name.clone()));
        }
        let cluster = self.cluster();
        let is_removed = flag(removal.or(fields.get("removeDefaultNodePool"))) == Answer::Yes;
        if inline.is_none_or(<[_]>::is_empty) && !is_removed && !cluster.is_autopilot {
            let default = Value::derived("default-pool", self.spot.span);
            hosting.node_pools.push(self.node_pool(fields, default, name.clone()));
        }
        hosting.clusters.push(cluster);
    }

    fn cluster(&self) -> ClusterSetup {
        let (fields, project) = (self.fields, &self.project);
        let stated = ["workloadPool", "identityNamespace"]
            .iter()
            .find_map(|it| inside(fields, &["workloadIdentityConfig", it]));
        let pool = stated.map(Value::of).filter(|it| it.is_stated() || stated.is_some_and(is_unknown));
        let autopilot = flag(fields.get("enableAutopilot"));
        let implied = match autopilot {
            Answer::Yes if project.is_stated() => Some(project.respelt(format!("{project}.svc.id.goog"))),
            Answer::No => None,
            _ => Some(Value::unstated(fields.span)),
        };
        let v2 = fields.get("datapathProvider").map_or(Answer::No, |it| is_word(it, "ADVANCED_DATAPATH"));
        ClusterSetup {
            spot: self.spot.clone(),
            names: self.names.clone(),
            project: project.clone(),
            is_switched_off: stated.is_some() && pool.is_none() && implied.is_none(),
            pool: pool.or(implied),
            is_autopilot: autopilot == Answer::Yes,
            provisions_nodes: autopilot.max(flag(inside(fields, &["clusterAutoscaling", "enabled"]))),
            dataplane: match (v2.max(autopilot), flag(inside(fields, &["networkPolicy", "enabled"]))) {
                (Answer::Yes, _) => Some(Dataplane::V2),
                (_, Answer::Yes) => Some(Dataplane::Calico),
                (Answer::No, Answer::No) => Some(Dataplane::Neither),
                _ => None,
            },
        }
    }

    fn node_pool(&self, fields: &Node, name: Value, cluster: Value) -> NodePool {
        let mode = ["mode", "nodeMetadata"]
            .iter()
            .find_map(|it| inside(fields, &["nodeConfig", "workloadMetadataConfig", it]));
        let taints = inside(fields, &["nodeConfig", "taint"]).map_or(&[][..], Node::items).iter();
        let keeps_away = |it: &&Node| matches!(it.str_at(&["effect"]), Some("NO_SCHEDULE" | "NO_EXECUTE"));
        NodePool {
            spot: Spot { span: mode.map_or(self.spot.span, |it| it.span), ..self.spot.clone() },
            name,
            cluster,
            has_server: match mode.and_then(word) {
                Some("GKE_METADATA" | "GKE_METADATA_SERVER") => Answer::Yes,
                Some("GCE_METADATA" | "EXPOSE" | "SECURE") => Answer::No,
                _ => Answer::Unknown,
            },
            labels: labels(inside(fields, &["nodeConfig", "labels"])),
            taints: taints
                .filter(keeps_away)
                .filter_map(|it| Some(text(it, &["key"]).known()?.into()))
                .collect(),
        }
    }
}

fn policy(object: &Object<'_>) -> Option<EgressPolicy> {
    let unread = EgressPolicy {
        resource: object.id,
        span: object.name.span,
        namespace: object.namespace.clone(),
        selector: None,
        allows: [Answer::Unknown; 2],
    };
    if object.group != "networking.k8s.io" {
        let is_global = object.kind.contains("Global") || object.kind.contains("Clusterwide");
        let namespace = if is_global { Value::unstated(unread.span) } else { unread.namespace.clone() };
        return OTHER_POLICIES
            .iter()
            .any(|it| object.group.ends_with(it))
            .then_some(EgressPolicy { namespace, ..unread });
    }
    let (spec, rules, types) = (object.node.get("spec")?, object.spec("egress"), object.spec("policyTypes"));
    if [Some(spec), rules, types]
        .into_iter()
        .flatten()
        .chain(types.map_or(&[][..], Node::items))
        .any(is_unknown)
    {
        return Some(unread);
    }
    let (rules, types) = (rules.map_or(&[][..], Node::items), types.map_or(&[][..], Node::items));
    let stated = types.iter().find(|it| it.as_str() == Some("Egress"));
    (stated.is_some() || (types.is_empty() && !rules.is_empty())).then(|| EgressPolicy {
        span: stated.map_or(unread.span, |it| it.span),
        selector: selector(object.spec("podSelector")),
        allows: Dataplane::ENDPOINTS.map(|(_, address, port)| {
            rules.iter().map(|it| allows(it, address, port)).max().unwrap_or(Answer::No)
        }),
        ..unread
    })
}

fn allows(rule: &Node, address: Ipv4Addr, port: u16) -> Answer {
    // A list that is absent or empty allows all.
    let any = |name, test: &dyn Fn(&Node) -> Answer| match inside(rule, &[name]) {
        Some(list) if is_unknown(list) => Answer::Unknown,
        list => {
            let answers = list.map_or(&[][..], Node::items).iter();
            answers
                .map(|it| if is_unknown(it) { Answer::Unknown } else { test(it) })
                .max()
                .unwrap_or(Answer::Yes)
        }
    };
    let reaches = |peer: &Node| {
        let excepted = match inside(peer, &["ipBlock", "except"]) {
            Some(list) if is_unknown(list) => Answer::Unknown,
            list => list
                .map_or(&[][..], Node::items)
                .iter()
                .map(|it| covers(it, address))
                .max()
                .unwrap_or(Answer::No),
        };
        inside(peer, &["ipBlock", "cidr"]).map_or(Answer::No, |it| covers(it, address)).and(!excepted)
    };
    let opens = |entry: &Node| {
        let is_tcp = entry.get("protocol").map_or(Answer::Yes, |it| is_word(it, "TCP"));
        let number = |name| entry.get(name).map(|it| it.scalar_text().and_then(|it| it.parse::<u16>().ok()));
        is_tcp.and(match (number("port"), number("endPort")) {
            (None, _) => Answer::Yes,
            (Some(Some(first)), None) => (first == port).into(),
            (Some(Some(first)), Some(Some(last))) => (first..=last).contains(&port).into(),
            _ => Answer::Unknown,
        })
    };
    any("to", &reaches).and(any("ports", &opens))
}

fn covers(cidr: &Node, address: Ipv4Addr) -> Answer {
    let decide = |text: &str| {
        let (start, length) = text.split_once('/')?;
        let std::net::IpAddr::V4(start) = start.parse().ok()? else { return Some(false) };
        Some((start.to_bits() ^ address.to_bits()).leading_zeros() >= length.parse().ok()?)
    };
    Value::of(cidr).known().and_then(decide).map_or(Answer::Unknown, Answer::from)
}
