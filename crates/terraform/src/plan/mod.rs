//! The output of `terraform show -json`. It can hold private keys, so only addresses and identities leave this module.

mod state;

use std::collections::{BTreeMap, BTreeSet};

use iamgate_syntax::Node;
use rustc_hash::FxHashMap;

pub use self::state::{Side, resources};
use crate::{Kind, Place};

/// Whether `text` is a plan or a state, as JSON.
pub fn is_output(text: &str) -> bool {
    let start = text.trim_start();
    let has = |key: &str| start.contains(key);
    start.starts_with('{')
        && has("\"terraform_version\"")
        && (has("\"format_version\"") || has("\"lineage\""))
}

#[derive(Debug, Default)]
pub struct Plan {
    pub changes: usize,
    pub needless: Vec<Chain>,
    /// Grants that are made again and then deleted, which leaves none.
    pub lost: Vec<Place>,
    /// Each account that is replaced, and its grants that are not.
    pub stranded: Vec<(Place, Vec<Place>)>,
}

/// These changes put off these lookups, which makes arguments unknown, which replaces these resources.
#[derive(Debug, Default)]
pub struct Chain {
    /// Empty if the plan does not show which change it is.
    pub triggers: BTreeSet<Place>,
    /// The module call whose `depends_on` does it.
    pub module: Option<String>,
    pub lookups: BTreeSet<Place>,
    pub arguments: BTreeSet<String>,
    pub victims: Vec<Place>,
}

struct Change<'a> {
    node: &'a Node,
    place: Place,
    /// Its module's instance, and its address without instance keys.
    module: &'a str,
    declared: String,
    kind: Option<Kind>,
    actions: Vec<&'a str>,
}

impl Change<'_> {
    fn is_replaced(&self) -> bool {
        self.actions.len() == 2
    }

    fn is_deferred(&self) -> bool {
        self.actions == ["read"] && self.node.str_at(&["action_reason"]) != Some("read_because_check_nested")
    }

    fn is_pending(&self) -> bool {
        !matches!(self.actions[..], ["no-op" | "read"])
    }

    fn is_new(&self) -> bool {
        self.actions.contains(&"create")
    }

    fn side(&self, side: &str, name: &str) -> Option<&Node> {
        self.node.at(&["change", side, name])
    }

    /// The arguments that force its replacement, if it is an identity resource and all of them are unknown.
    fn unknown_causes(&self) -> Option<Vec<&str>> {
        let kind = self.kind.filter(|_| self.is_replaced())?;
        if self
            .node
            .str_at(&["action_reason"])
            .is_some_and(|reason| reason != "replace_because_cannot_update")
        {
            return None;
        }
        let unknown = |name: &str| self.side("after_unknown", name).is_some_and(has_true);
        let mut names: Vec<&str> = self
            .node
            .items_at(&["change", "replace_paths"])
            .iter()
            .filter_map(|path| path.items().first()?.as_str())
            .collect();
        // Before 0.15.3 a plan does not say, so every argument that differs is taken.
        if names.is_empty() {
            let differs = |entry: &&iamgate_syntax::Entry| {
                unknown(&entry.key)
                    || self.side("after", &entry.key).map(Node::to_json).unwrap_or_default()
                        != entry.value.to_json()
            };
            let before = self
                .node
                .entries_at(&["change", "before"])
                .iter()
                .filter(differs)
                .map(|entry| entry.key.as_str());
            names =
                before.filter(|name| kind.is_replaced_for(name) && !matches!(*name, "id" | "etag")).collect();
        }
        (!names.is_empty() && names.iter().all(|name| unknown(name))).then_some(names)
    }
}

fn has_true(node: &Node) -> bool {
    node.is_true()
        || node.items().iter().any(has_true)
        || node.entries().iter().any(|entry| has_true(&entry.value))
}

/// `address` without its instance keys.
fn declared(address: &str) -> String {
    let (mut bracketed, mut quoted, mut escaped) = (false, false, false);
    let keep = |&c: &char| {
        let kept = !bracketed && c != '[';
        match c {
            '"' if !escaped => quoted = !quoted,
            '[' | ']' if !quoted => bracketed = c == '[',
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        kept
    };
    address.chars().filter(keep).collect()
}

fn join(module: &str, address: &str) -> String {
    if module.is_empty() { address.into() } else { format!("{module}.{address}") }
}

/// The calling module, and the call's name.
fn caller(module: &str) -> Option<(&str, &str)> {
    module.rsplit_once("module.").map(|(above, name)| (above.trim_end_matches('.'), name))
}

/// Where an unknown value comes from.
#[derive(Default)]
struct Sources {
    lookups: Vec<usize>,
    /// Something that it comes from is really being made.
    is_new: bool,
    /// It passes through a local, which a plan leaves out.
    is_cut: bool,
}

struct Reader<'a> {
    root: &'a Node,
    changes: Vec<Change<'a>>,
    by_declared: FxHashMap<String, Vec<usize>>,
}

impl Plan {
    /// `None` if `root` is a state.
    pub fn read(root: &Node) -> Option<Self> {
        root.get("planned_values").or(root.get("resource_changes"))?;
        let change = |node| {
            let address = Node::get(node, "address")?;
            let is_managed = node.str_at(&["mode"]) == Some("managed");
            Some(Change {
                node,
                place: Place { address: address.as_str()?.into(), span: address.span },
                module: node.str_at(&["module_address"]).unwrap_or_default(),
                declared: declared(address.as_str()?),
                kind: node.str_at(&["type"]).and_then(Kind::of).filter(|_| is_managed),
                actions: node.items_at(&["change", "actions"]).iter().filter_map(Node::as_str).collect(),
            })
        };
        let changes: Vec<Change<'_>> =
            root.items_at(&["resource_changes"]).iter().filter_map(change).collect();
        let mut by_declared = FxHashMap::<_, Vec<_>>::default();
        changes
            .iter()
            .enumerate()
            .for_each(|(at, change)| by_declared.entry(change.declared.clone()).or_default().push(at));
        let reader = Reader { root, changes, by_declared };
        let is_lost = |change: &&Change<'_>| {
            let is_same = || {
                change.node.items_at(&["change", "replace_paths"]).is_empty()
                    || change.unknown_causes().is_some()
            };
            matches!(change.kind, Some(Kind::Member | Kind::Binding | Kind::Policy))
                && change.actions == ["create", "delete"]
                && is_same()
        };
        let lost = reader.changes.iter().filter(is_lost).map(|change| change.place.clone()).collect();
        Some(Self {
            changes: reader.changes.len(),
            needless: reader.chains(),
            lost,
            stranded: reader.stranded(),
        })
    }
}

impl<'a> Reader<'a> {
    fn call(&self, module: &str) -> Option<&'a Node> {
        let (above, name) = caller(module)?;
        self.configuration(above)?.at(&["module_calls", name])
    }

    fn configuration(&self, module: &str) -> Option<&'a Node> {
        module
            .split('.')
            .skip(1)
            .step_by(2)
            .try_fold(self.root.at(&["configuration", "root_module"])?, |at, name| {
                at.at(&["module_calls", name, "module"])
            })
    }

    fn block(&self, change: &Change<'_>) -> Option<&'a Node> {
        let module = declared(change.module);
        let is_it = |block: &&Node| {
            block.str_at(&["address"]).is_some_and(|address| join(&module, address) == change.declared)
        };
        self.configuration(&module)?.items_at(&["resources"]).iter().find(is_it)
    }

    /// The changes of the block `address`, in the module instance nearest to `near`.
    fn instances(&self, address: &str, near: &Change<'_>) -> Vec<usize> {
        let all = self.by_declared.get(address).cloned().unwrap_or_default();
        let beside: Vec<usize> =
            all.iter().copied().filter(|&at| self.changes[at].module == near.module).collect();
        if beside.is_empty() { all } else { beside }
    }

    fn trace(
        &self,
        expression: Option<&Node>,
        module: &str,
        from: &Change<'_>,
        depth: usize,
        sources: &mut Sources,
    ) {
        let Some(expression) = expression.filter(|_| depth < 16) else { return sources.is_cut = true };
        let nested = expression.items().iter().chain(
            expression
                .entries()
                .iter()
                .map(|entry| &entry.value)
                .filter(|_| expression.get("references").is_none()),
        );
        nested
            .filter(|part| part.is_map() || part.is_list())
            .for_each(|part| self.trace(Some(part), module, from, depth, sources));
        let references = expression.items_at(&["references"]).iter().filter_map(Node::as_str).map(declared);
        let references: BTreeSet<String> = references.collect();
        for reference in &references {
            let address = match reference.split('.').collect::<Vec<_>>()[..] {
                ["var", name] => {
                    if let Some((input, (above, _))) =
                        self.call(module).and_then(|call| call.at(&["expressions", name])).zip(caller(module))
                    {
                        self.trace(Some(input), above, from, depth + 1, sources);
                    }
                    continue;
                }
                ["module", name, output] => {
                    let inner = join(module, &format!("module.{name}"));
                    let expression = self
                        .configuration(&inner)
                        .and_then(|inner| inner.at(&["outputs", output, "expression"]));
                    self.trace(expression, &inner, from, depth + 1, sources);
                    continue;
                }
                ["local" | "each", _] => {
                    sources.is_cut = true;
                    continue;
                }
                ["data", kind, name] => format!("data.{kind}.{name}"),
                [kind, name] => format!("{kind}.{name}"),
                _ => continue,
            };
            for at in self.instances(&join(module, &address), from) {
                let change = &self.changes[at];
                match change.unknown_causes() {
                    _ if change.is_deferred() => sources.lookups.push(at),
                    Some(names) => self.trace_arguments(change, &names, depth + 1, sources),
                    None => sources.is_new |= change.is_new(),
                }
            }
        }
    }

    fn trace_arguments(&self, change: &Change<'_>, names: &[&str], depth: usize, sources: &mut Sources) {
        for name in names {
            let expression = self.block(change).and_then(|block| block.at(&["expressions", name]));
            self.trace(expression, &declared(change.module), change, depth, sources);
        }
    }

    /// The lookups that put `lookup` off for no good reason: itself, or those that its arguments wait for.
    fn origins(&self, at: usize, depth: usize) -> Vec<usize> {
        let (lookup, mut sources) = (&self.changes[at], Sources::default());
        let configured = self.block(lookup).map_or(&[][..], |block| block.entries_at(&["expressions"]));
        let names: Vec<&str> = configured.iter().map(|entry| entry.key.as_str()).collect();
        self.trace_arguments(lookup, &names, 0, &mut sources);
        let has_unknown = lookup.node.str_at(&["action_reason"]) == Some("read_because_config_unknown");
        match has_unknown {
            _ if sources.is_new || depth > 8 => Vec::new(),
            true => sources.lookups.iter().flat_map(|&other| self.origins(other, depth + 1)).collect(),
            false => vec![at],
        }
    }

    /// The pending changes that `lookup` waits for, and the module call that makes it wait.
    fn triggers(&self, lookup: &Change<'_>) -> (BTreeSet<Place>, Option<String>) {
        let pending = |module: &str, references: &[Node]| -> BTreeSet<Place> {
            let targets: Vec<String> = references
                .iter()
                .filter_map(Node::as_str)
                .map(|reference| join(module, &declared(reference)))
                .collect();
            let is_named = |change: &&Change<'_>| {
                targets.iter().any(|target| {
                    change
                        .declared
                        .strip_prefix(target)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                })
            };
            self.changes
                .iter()
                .filter(|change| change.is_pending())
                .filter(is_named)
                .map(|change| change.place.clone())
                .collect()
        };
        let module = declared(lookup.module);
        let calls = std::iter::successors(Some(&*module), |module| Some(caller(module)?.0));
        let waiting: Vec<(&str, &[Node])> =
            calls.filter_map(|inner| Some((inner, self.call(inner)?.get("depends_on")?.items()))).collect();
        let inherited = waiting.iter().map(|(inner, list)| {
            (pending(caller(inner).unwrap_or_default().0, list), Some((*inner).to_owned()))
        });
        let own = self.block(lookup).into_iter().flat_map(|block| {
            let direct =
                block.entries_at(&["expressions"]).iter().map(|entry| entry.value.items_at(&["references"]));
            direct.chain([block.items_at(&["depends_on"])]).map(|list| (pending(&module, list), None))
        });
        let otherwise = (BTreeSet::new(), waiting.first().map(|(inner, _)| (*inner).to_owned()));
        inherited.chain(own).find(|(triggers, _)| !triggers.is_empty()).unwrap_or(otherwise)
    }

    fn chains(&self) -> Vec<Chain> {
        let (mut chains, mut causes) = (BTreeMap::<_, Chain>::new(), FxHashMap::default());
        let deferred: Vec<usize> =
            (0..self.changes.len()).filter(|&at| self.changes[at].is_deferred()).collect();
        for victim in self.changes.iter().filter(|_| !deferred.is_empty()) {
            let (Some(names), mut sources) = (victim.unknown_causes(), Sources::default()) else { continue };
            self.trace_arguments(victim, &names, 0, &mut sources);
            let guessed = sources.lookups.is_empty() && sources.is_cut;
            if guessed {
                // A local can only take from its own module, or from what its callers pass in.
                let mut visible: Vec<usize> = deferred
                    .iter()
                    .copied()
                    .filter(|&at| victim.module.starts_with(self.changes[at].module))
                    .collect();
                visible.sort_by_key(|&at| std::cmp::Reverse(self.changes[at].module.len()));
                sources.lookups = visible;
            }
            let Some(at) =
                sources.lookups.iter().flat_map(|&at| self.origins(at, 0)).next().filter(|_| !sources.is_new)
            else {
                continue;
            };
            let lookup = &self.changes[at];
            let (triggers, module) = causes.entry(at).or_insert_with(|| self.triggers(lookup)).clone();
            let may_be_upstream = |other: &Change<'_>| {
                let is_inside =
                    victim.module.starts_with(other.module) && other.module.starts_with(lookup.module);
                is_inside
                    && other.is_new()
                    && !other.kind.is_some_and(Kind::is_grant)
                    && other.unknown_causes().is_none()
                    && !triggers.contains(&other.place)
            };
            if guessed && self.changes.iter().any(may_be_upstream) {
                continue;
            }
            let key = (
                triggers.clone(),
                triggers.is_empty().then(|| module.clone().unwrap_or(lookup.declared.clone())),
            );
            let chain = chains.entry(key).or_insert_with(|| Chain { triggers, module, ..Chain::default() });
            chain.lookups.insert(lookup.place.clone());
            chain.arguments.extend(names.iter().map(|&name| name.to_owned()));
            chain.victims.push(victim.place.clone());
        }
        chains.into_values().collect()
    }

    fn stranded(&self) -> Vec<(Place, Vec<Place>)> {
        let mut by_email = FxHashMap::<&str, Vec<Place>>::default();
        for grant in self
            .changes
            .iter()
            .filter(|change| change.kind.is_some_and(Kind::is_grant) && change.actions == ["no-op"])
        {
            let single =
                ["member", "service_account_id"].into_iter().filter_map(|name| grant.side("before", name));
            let named = single
                .chain(grant.side("before", "members").map_or(&[][..], Node::items))
                .filter_map(Node::as_str);
            let emails: BTreeSet<&str> = named.filter_map(|text| text.rsplit([':', '/']).next()).collect();
            emails.into_iter().for_each(|email| by_email.entry(email).or_default().push(grant.place.clone()));
        }
        let replaced =
            self.changes.iter().filter(|change| change.kind == Some(Kind::Account) && change.is_replaced());
        replaced
            .filter_map(|account| {
                Some((account.place.clone(), by_email.remove(account.side("before", "email")?.as_str()?)?))
            })
            .collect()
    }
}
