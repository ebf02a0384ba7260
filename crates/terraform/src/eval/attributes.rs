//! The attributes of resources: those that are configured, and those that follow from them.

use iamgate_model::placeholder;
use iamgate_syntax::{Span, Str};

use super::{Computed, Evaluator, Names};
use crate::Place;
use crate::ast::{Block, Expr};
use crate::encoding::Encoding;
use crate::types::Type;
use crate::value::{Data, Element, Read, Val};

/// The attributes that a resource which does not state them has only once it is made.
const COMPUTED: [&str; 11] =
    ["b64_url", "dec", "email", "folder_id", "hex", "id", "member", "name", "number", "result", "unique_id"];

const META: [&str; 9] = [
    "keyed_by",
    "count",
    "for_each",
    "depends_on",
    "provider",
    "lifecycle",
    "provisioner",
    "connection",
    "timeouts",
];

impl Evaluator<'_> {
    pub fn attribute(&mut self, id: usize, name: &str, span: Span) -> Val {
        let (scope, block) = (self.instances[id].scope, self.instances[id].block);
        let address = self.instances[id].address[self.scopes[scope].prefix.len()..].to_owned();
        let names = self.instances[id].names.clone();
        let configured = self.once(scope, &format!("{address}.{name}"), span, |this| {
            // The provider converts it to the type in its schema.
            Some(this.argument(block, name, scope, &names).coerced())
        });
        if !configured.is_null() {
            return configured;
        }
        let unknown = Val::unknown(&format!("{}.{name}", self.instances[id].address), span);
        let mut value = self.derive(id, name, span).unwrap_or(unknown);
        // This is where a user would edit, and not where the parts were written.
        value.span = span;
        if block.kind == "data" && name != "project" {
            value.reads.push(Read::Lookup(id));
        }
        let is_provided = ["google_", "random_"].iter().any(|prefix| block.label(0).starts_with(prefix));
        if is_provided && COMPUTED.contains(&name) {
            value = value.typed(Type::String);
            if block.kind == "resource" {
                let is_email =
                    block.label(0) == "google_service_account" && matches!(name, "email" | "member");
                let place = Place { address: self.tree.address(self.scopes[scope].node, block), span };
                value.reads.push(Read::Computed(self.computed.len()));
                self.computed.push(Computed { place, attribute: name.into(), is_email });
            }
        }
        value.reading([])
    }

    /// A symbol for what Google or a `random_*` resource picks. It means the same wherever it is passed on to.
    fn picked(&self, id: usize, name: &str, span: Span) -> Val {
        let label = format!("{}.{name}", self.instances[id].address);
        Val::anchored(&label, (&self.given.identity, &label), span)
    }

    /// The number of a project has the same symbol in every root that knows the project's id.
    fn project_number(&mut self, id: usize, span: Span) -> Val {
        let project = self.project(id);
        let text = project.value();
        let label = format!("number of {}", placeholder::readable(text.text()).replace(['$', '{', '}'], ""));
        let number = match text.is_identified() {
            _ if project.whole().is_some() => return project,
            true => Val::anchored(&label, text.text(), span),
            false => Val::joined(&[Val::labelled(&label, text.text(), span)], span),
        };
        number.reading([&project])
    }

    /// An argument, unless it is left out or null.
    pub fn stated(&mut self, id: usize, name: &str) -> Option<Val> {
        let (scope, block, names) =
            (self.instances[id].scope, self.instances[id].block, self.instances[id].names.clone());
        Some(self.argument(block, name, scope, &names)).filter(|value| !value.is_null())
    }

    /// How findings name an instance. What is inside a model goes by the name of its call.
    pub fn address(&self, id: usize) -> String {
        let (instance, scope) = (&self.instances[id], &self.scopes[self.instances[id].scope]);
        if self.tree.nodes[scope.node].is_model() {
            scope.prefix.trim_end_matches('.')
        } else {
            &instance.address
        }
        .into()
    }

    /// Every argument, with the project filled in.
    pub fn arguments(&mut self, id: usize) -> Val {
        let (scope, block, names) =
            (self.instances[id].scope, self.instances[id].block, self.instances[id].names.clone());
        self.body(block, scope, &names)
    }

    /// The project of a Google resource: its own, or else its provider's.
    pub fn project(&mut self, id: usize) -> Val {
        self.attribute(id, "project", self.instances[id].block.span)
    }

    pub fn body(&mut self, block: &Block, scope: usize, names: &Names) -> Val {
        let attributes = block.attributes.iter().map(|attribute| attribute.name.as_str());
        let all: std::collections::BTreeSet<&str> = attributes
            .chain(block.blocks.iter().map(Block::name))
            .filter(|name| !META.contains(name))
            .collect();
        let entries: Vec<(Str, Val)> =
            all.into_iter().map(|name| (name.into(), self.argument(block, name, scope, names))).collect();
        Val::map(entries, block.span)
    }

    /// An attribute, or the list of nested blocks called `name`; null if there is neither.
    fn argument(&mut self, block: &Block, name: &str, scope: usize, names: &Names) -> Val {
        if let Some(expr) = block.get(name) {
            return self.eval(expr, scope, names);
        }
        let (mut span, mut blocks, mut unknown) = (None, Vec::new(), None);
        for nested in block.blocks.iter().filter(|nested| nested.name() == name) {
            span.get_or_insert(nested.span);
            let Some((collection, content)) = nested.get("for_each").zip(nested.nested("content").next())
            else {
                blocks.push(Element::item(self.body(nested, scope, names)));
                continue;
            };
            let collection = self.eval(collection, scope, names);
            let rounds = match collection.pairs() {
                Some(pairs) => Vec::from_iter(pairs.into_iter().map(|(key, value)| (key, value, true))),
                None => {
                    unknown.get_or_insert_with(|| Val::derived(name, [&collection], nested.span));
                    let seen = collection.seen().iter();
                    seen.map(|it| (it.key_in(&collection), it.value.clone(), it.is_sure)).collect()
                }
            };
            let iterator = nested.get("iterator").and_then(Expr::first_name).unwrap_or(name);
            for (key, value, is_sure) in rounds {
                if !self.afford(1, nested.span) {
                    return Val::derived(name, [&collection], nested.span);
                }
                let each =
                    (iterator.into(), Val::map([("key".into(), key), ("value".into(), value)], nested.span));
                let value = self.body(content, scope, &[&names[..], &[each]].concat());
                blocks.push(Element::item(value).given(is_sure));
            }
        }
        match (unknown, span) {
            (Some(unknown), _) => unknown.showing(blocks),
            (None, Some(span)) => Val::list(blocks.into_iter().map(|it| it.value), span),
            (None, None) => Val::new(Data::Null, block.span),
        }
    }

    fn derive(&mut self, id: usize, name: &str, span: Span) -> Option<Val> {
        let block = self.instances[id].block;
        match (block.label(0), name) {
            ("terraform_remote_state", "outputs") => return self.remote_outputs(id),
            ("kubectl_file_documents", "documents") => {
                let documents = self.attribute(id, "content", span).documents()?;
                let texts: Option<Vec<Val>> =
                    documents.iter().map(|it| it.encoded(Encoding::Yaml, span)).collect();
                return Some(Val::list(texts?, span));
            }
            (random, _)
                if random.starts_with("random_")
                    && random != "random_password"
                    && COMPUTED.contains(&name) =>
            {
                return Some(self.picked(id, name, span));
            }
            _ => {}
        }
        let resource_type = block.label(0).strip_prefix("google_")?;
        let pattern = match (resource_type, name) {
            ("project", "project") => "{project_id}",
            (_, "project") => return Some(self.provider_setting(id, "project", span)),
            ("iam_policy", "policy_data") => {
                let bindings = if block.blocks.iter().any(|nested| nested.name() == "binding") {
                    self.attribute(id, "binding", span)
                } else {
                    Val::list([], span)
                };
                return Some(Val::map([("bindings".into(), bindings)], span).typed(Type::String));
            }
            ("service_account", "email") => return self.email(id, span),
            ("service_account", "member") => "serviceAccount:{email}",
            ("service_account", "id" | "name") => "projects/{project}/serviceAccounts/{email}",
            ("project", "project_id") if block.kind == "data" => {
                return Some(self.provider_setting(id, "project", span));
            }
            ("project", "number") | (_, "project number") => return Some(self.project_number(id, span)),
            ("folder", "folder_id") if block.kind == "resource" => return Some(self.picked(id, name, span)),
            ("folder", "id" | "name") if block.kind == "resource" => "folders/{folder_id}",
            ("container_cluster", "endpoint") => return self.endpoint(id, span),
            ("iam_workload_identity_pool", "name") => {
                "projects/{project number}/locations/global/workloadIdentityPools/{workload_identity_pool_id}"
            }
            ("iam_workload_identity_pool", "id") => {
                "projects/{project}/locations/global/workloadIdentityPools/{workload_identity_pool_id}"
            }
            ("iam_workload_identity_pool_provider", "name") => {
                "projects/{project number}/locations/global/workloadIdentityPools/{workload_identity_pool_id}/providers/{workload_identity_pool_provider_id}"
            }
            ("storage_bucket", "url") => "gs://{name}",
            ("project", "id") => "projects/{project_id}",
            ("storage_bucket", "id") => "{name}",
            ("pubsub_topic", "id") => "projects/{project}/topics/{name}",
            ("pubsub_subscription", "id") => "projects/{project}/subscriptions/{name}",
            ("secret_manager_secret", "id") => "projects/{project}/secrets/{secret_id}",
            ("kms_key_ring", "id") => "projects/{project}/locations/{location}/keyRings/{name}",
            ("kms_crypto_key", "id") => "{key_ring}/cryptoKeys/{name}",
            ("project_iam_custom_role", "id" | "name") => "projects/{project}/roles/{role_id}",
            ("organization_iam_custom_role", "id" | "name") => "organizations/{org_id}/roles/{role_id}",
            _ => return None,
        };
        let part = |(at, text): (usize, &str)| {
            if at % 2 == 0 { Val::of_text(text, span) } else { self.attribute(id, text, span) }
        };
        Some(Val::joined(&pattern.split(['{', '}']).enumerate().map(part).collect::<Vec<_>>(), span))
    }

    fn email(&mut self, id: usize, span: Span) -> Option<Val> {
        let account = self.attribute(id, "account_id", span);
        // A lookup also takes an email or a full name.
        if self.instances[id].block.kind == "data" {
            match account.value().text() {
                text if text.contains('@') && !text.contains('/') => return Some(account),
                text if text.contains('@') || account.is_opaque() => return None,
                _ => {}
            }
        }
        let project = self.project(id);
        // The project `example.com:app` has accounts at `app.example.com`.
        let scoped = project.text().and_then(|text| {
            text.split_once(':').map(|(domain, name)| Val::of_text(format!("{name}.{domain}"), span))
        });
        let parts = [
            account,
            Val::of_text("@", span),
            scoped.unwrap_or(project),
            Val::of_text(".iam.gserviceaccount.com", span),
        ];
        Some(Val::joined(&parts, span))
    }
}
