//! The Kubewarden policy: a waPC guest over the core's admission verdict.
#![cfg(target_arch = "wasm32")]

use iamgate_core::{Admission, AdmissionRequest, Lookup, Request, Settings};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use wapc_guest::{CallResult, host_call, register_function};

const METADATA: &[u8] = include_bytes!("../metadata.json");

/// What `kwctl annotate` would add. The policy server refuses a module without it.
#[unsafe(link_section = "io.kubewarden.metadata")]
#[used]
static SECTION: [u8; METADATA.len()] = *include_bytes!("../metadata.json");

#[unsafe(no_mangle)]
extern "C" fn wapc_init() {
    register_function("protocol_version", |_| Ok(br#""v1""#.into()));
    register_function("validate_settings", validate_settings);
    register_function("validate", validate);
}

/// A dependency seeds its hash maps from here. A waPC host has no randomness to give, and what a
/// request could gain from fixed seeds ends with its instance and its time limit.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    target: *mut u8,
    length: usize,
) -> Result<(), getrandom::Error> {
    // SAFETY: getrandom passes a buffer of `length` bytes.
    unsafe { target.write_bytes(0x5a, length) };
    Ok(())
}

struct Policy {
    admission: Admission,
    context_aware: bool,
}

impl Policy {
    /// The keys of `.iamgate.yaml`, and four of the policy's own.
    fn new(settings: Option<Map<String, Value>>) -> Result<Self, String> {
        let mut fields = settings.unwrap_or_default();
        let mut flag = |name: &str, default: bool| {
            fields
                .remove(name)
                .map_or(Some(default), |value| value.as_bool())
                .ok_or_else(|| format!("`{name}` must be true or false"))
        };
        let (audit_only, allow_suppressions) = (flag("auditOnly", false)?, flag("allowSuppressions", false)?);
        let context_aware = flag("contextAware", true)?;
        let cluster = fields.remove("cluster").map(serde_json::from_value).transpose();
        let cluster = cluster.map_err(|_| "`cluster` must be a cluster's name")?;
        let settings = Settings::from_json(fields.into())?;
        if !settings.crd_paths.is_empty() {
            return Err("`crds` names files, which a policy cannot read".into());
        }
        let mut request = Request::from(settings);
        request.cluster = cluster;
        request.ensure_cluster_exists(&[])?;
        let mut admission = Admission::new(request);
        (admission.audit_only, admission.allow_suppressions) = (audit_only, allow_suppressions);
        Ok(Self { admission, context_aware })
    }
}

fn validate_settings(payload: &[u8]) -> CallResult {
    let reply = match serde_json::from_slice(payload).map_err(|error| error.to_string()).and_then(Policy::new)
    {
        Ok(_) => json!({"valid": true}),
        Err(message) => json!({"valid": false, "message": message}),
    };
    Ok(reply.to_string().into())
}

fn validate(payload: &[u8]) -> CallResult {
    #[derive(Deserialize)]
    struct Call {
        request: AdmissionRequest,
        settings: Option<Map<String, Value>>,
    }
    let call: Call = serde_json::from_slice(payload)?;
    let policy = Policy::new(call.settings)?;
    let verdict = policy.admission.review(&call.request, |lookups| {
        // Part of the picture could show a fault that the rest would clear.
        let lists = policy.context_aware.then(|| lookups.iter().map(list).collect::<Option<Vec<Value>>>());
        lists.flatten().unwrap_or_default()
    });
    let reply = json!({
        "accepted": verdict.allowed,
        "message": (!verdict.allowed).then_some(&verdict.message),
        "code": (!verdict.allowed).then_some(verdict.code),
        "warnings": verdict.warnings,
        "audit_annotations": verdict.audit_annotations(),
    });
    Ok(reply.to_string().into())
}

fn list(lookup: &Lookup) -> Option<Value> {
    // The policy server keeps a watch for each different query, so a query names no object.
    let query = json!({"api_version": lookup.api_version, "kind": lookup.kind});
    let reply =
        host_call("kubewarden", "kubernetes", "list_resources_all", query.to_string().as_bytes()).ok()?;
    let mut list: Map<String, Value> = serde_json::from_slice(&reply).ok()?;
    let Value::Array(mut items) = list.remove("items")? else { return None };
    if let Some(name) = &lookup.name {
        items.retain(|item| item["metadata"]["name"] == name.as_str());
    }
    // Items of built-in kinds come without their type, which the list's own then gives.
    Some(Value::from_iter([
        ("apiVersion", Value::from(lookup.api_version)),
        ("kind", format!("{}List", lookup.kind).into()),
        ("items", items.into()),
    ]))
}
