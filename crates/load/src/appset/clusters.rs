//! The `clusters` generator. A cluster that the files do not show is a symbol.

use std::collections::BTreeSet;

use iamgate_syntax::{Node, Span, path};

use super::Parameters;
use super::functions::normalise;
use super::generators::{Generation, selects};
use crate::argocd::IN_CLUSTER;
use crate::repository::Repository;
use crate::values::entry_of;

/// What each symbol for a fact of an unknown cluster starts with.
pub(super) const SYMBOL: &str = "${cluster.";

impl Generation<'_, '_> {
    pub fn clusters(&self, options: &Node, span: Span) -> Vec<Parameters> {
        let everything = Node::empty_map(span);
        let selector = options.get("selector").unwrap_or(&everything);
        let takes_all = selector.entries_at(&["matchLabels"]).is_empty()
            && selector.items_at(&["matchExpressions"]).is_empty();
        let text = |text: &str| Node::derived(text, span);

        let mut rows = Vec::new();
        for secret in
            self.secrets.iter().filter(|it| selects(selector, &|key| it.str_at(&["metadata", "labels", key])))
        {
            let field = |key| entry_of(secret, key).unwrap_or_else(|| symbol(key, span));
            let metadata =
                ["labels", "annotations"].map(|key| Some((key, secret.at(&["metadata", key])?.clone())));
            let mut row =
                row(field("name"), field("server"), Node::map(metadata.into_iter().flatten(), span));
            entry_of(secret, "project").inspect(|project| row.set("project", span, project.clone()));
            rows.push(row);
        }
        if self.secrets.is_empty() && takes_all {
            let names = self.files.layout.clusters().into_iter().filter_map(|cluster| cluster.name);
            rows.extend(
                names.map(|name| row(text(&name), text(&name), self.unknown_metadata(selector, &name))),
            );
        } else if takes_all && !rows.iter().any(|row| row.str_at(&["server"]) == Some(IN_CLUSTER)) {
            rows.push(row(text("in-cluster"), text(IN_CLUSTER), Node::empty_map(span)));
        }
        if rows.is_empty() && self.secrets.is_empty() {
            rows.push(row(symbol("name", span), symbol("server", span), self.unknown_metadata(selector, "")));
        }
        if options.get("flatList").is_some_and(Node::is_true) {
            return vec![Parameters(Node::map([("clusters", Node::list(rows, span))], span))];
        }
        rows.into_iter().map(|row| self.in_form(row)).collect()
    }

    /// The labels that `selector` asks for, and a symbol for each other label and annotation that the set reads.
    fn unknown_metadata(&self, selector: &Node, cluster: &str) -> Node {
        let (span, written) = (selector.span, self.set.to_json().to_string());
        let of = |field: &str| {
            let uses = written.split(&format!("metadata.{field}")).skip(1).collect::<Vec<_>>().into_iter();
            let is_in_key = |c: char| c.is_alphanumeric() || "_-./".contains(c);
            let keys = uses.filter_map(|rest| {
                rest.trim_start_matches(['.', ' ', '\\', '"']).split(|c| !is_in_key(c)).next()
            });
            let keys: BTreeSet<&str> = keys.filter(|key| !key.is_empty()).collect();
            let label = |key: &str| format!("{key}{}{cluster}", if cluster.is_empty() { "" } else { "." });
            Node::map(keys.into_iter().map(|key| (key, symbol(&label(key), span))), span)
        };
        let mut labels = of("labels");
        selector.get("matchLabels").inspect(|&asked| labels.merge(asked));
        Node::map([("labels", labels), ("annotations", of("annotations"))], span)
    }
}

fn symbol(fact: &str, span: Span) -> Node {
    Node::derived(format!("{SYMBOL}{}}}", fact.replace('/', ".")), span)
}

fn row(name: Node, server: Node, metadata: Node) -> Node {
    let (span, text) = (name.span, name.as_str().unwrap_or_default());
    let normalised = if text.contains(SYMBOL) { name.clone() } else { Node::derived(normalise(text), span) };
    let project = Node::derived("", span);
    Node::map(
        [
            ("name", name),
            ("nameNormalized", normalised),
            ("server", server),
            ("project", project),
            ("metadata", metadata),
        ],
        span,
    )
}

/// `application`, once for each value that the repository's paths offer for a symbol in a path that it reads.
/// With `envs/${cluster.name}/values.yaml`, each folder in `envs` that has that file is a cluster.
pub(super) fn readings(repository: &Repository, file: &str, application: Node) -> Vec<Node> {
    let sources =
        application.items_at(&["spec", "sources"]).iter().chain(application.at(&["spec", "source"]));
    let mut patterns = Vec::new();
    for source in sources {
        let folder = source.str_at(&["path"]).unwrap_or_default();
        patterns.push(path::normalise(folder));
        for name in source.items_at(&["helm", "valueFiles"]).iter().filter_map(Node::as_str) {
            let rest = &name[crate::argocd::other_source(name).map_or(0, str::len)..];
            patterns.push(path::join(folder, rest).trim_start_matches('/').into());
        }
    }
    let offered = |pattern: &String| {
        let start = pattern.find(SYMBOL)?;
        let symbol = &pattern[start..=start + pattern[start..].find('}')?];
        let values =
            repository.tops(file).map(|top| values_for(repository, &path::join(top, pattern), symbol));
        Some((symbol.to_owned(), values.into_iter().find(|values| !values.is_empty())?))
    };
    let Some((symbol, values)) = patterns.iter().find_map(offered) else { return vec![application] };
    let with = |value: &String| {
        let mut reading = application.clone();
        reading.visit_mut(&mut |node| {
            if let Some(text) = node.as_str().filter(|text| text.contains(&symbol)) {
                *node = Node::derived(text.replace(&symbol, value), node.span);
            }
        });
        readings(repository, file, reading)
    };
    values.iter().flat_map(with).take(super::MOST_APPLICATIONS).collect()
}

/// What `symbol` can be for `pattern` to start as a path of the repository does. Later symbols are left open.
fn values_for(repository: &Repository, pattern: &str, symbol: &str) -> BTreeSet<String> {
    let Some((before, after)) = pattern.split_once(symbol) else { return BTreeSet::new() };
    let (end, below) = after.split_at(after.find('/').unwrap_or(after.len()));
    let value = |candidate: &String| {
        let value = candidate.strip_prefix(before)?.split('/').next()?.strip_suffix(end)?;
        let rest = below.replace(symbol, value);
        let whole = format!("{before}{value}{end}{rest}");
        // These are what environments share.
        let is_shared =
            matches!(value, "" | "base" | "common" | "default" | "defaults" | "shared" | "templates");
        (!is_shared && (rest.contains(SYMBOL) || whole == *candidate) && !value.contains(SYMBOL))
            .then(|| value.into())
    };
    [true, false]
        .iter()
        .flat_map(|&folders| repository.below(path::parent(before), folders))
        .filter_map(value)
        .collect()
}
