//! `policy-host MODULE` makes the calls on standard input, each in a fresh instance as Kubewarden does.
//!
//! A call is a line of JSON with `operation`, `payload`, and the `cluster` that look-ups see. They fail
//! for a kind that `forbidden` lists, or if there is no cluster. Each answer is a line with `reply` or
//! `error`, and `micros`. The first line of all has the module's `imports`.
#![allow(clippy::disallowed_methods)]

use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use wapc::WapcHost;
use wasmtime_provider::{WasmtimeEngineProviderBuilder, wasmtime};

fn main() -> Result<()> {
    let path = std::env::args().nth(1).context("name the module")?;
    let engine = wasmtime::Engine::default();
    let module = wasmtime::Module::new(&engine, std::fs::read(path)?).map_err(anyhow::Error::msg)?;
    let imports: Vec<String> =
        module.imports().map(|import| format!("{}.{}", import.module(), import.name())).collect();
    println!("{}", json!({"imports": imports}));
    let linked = WasmtimeEngineProviderBuilder::new().engine(engine).module(module).build_pre()?;

    for line in std::io::stdin().lines() {
        let call: Value = serde_json::from_str(&line?)?;
        let (operation, payload) =
            (call["operation"].as_str().unwrap_or_default().to_owned(), call["payload"].to_string());
        let callback = move |_, binding: &str, namespace: &str, operation: &str, query: &[u8]| {
            let known = (binding, namespace, operation) == ("kubewarden", "kubernetes", "list_resources_all");
            Ok(list(&call, &serde_json::from_slice(query)?)
                .filter(|_| known)
                .ok_or("not allowed")?
                .to_string()
                .into())
        };
        let start = Instant::now();
        let host = WapcHost::new(Box::new(linked.rehydrate(None)?), Some(Box::new(callback)))?;
        let result = host.call(&operation, payload.as_bytes());
        drop(host);
        let micros = start.elapsed().as_micros();
        match result {
            Ok(reply) => {
                println!("{}", json!({"reply": serde_json::from_slice::<Value>(&reply)?, "micros": micros}))
            }
            Err(error) => println!("{}", json!({"error": error.to_string(), "micros": micros})),
        }
    }
    Ok(())
}

fn list(call: &Value, query: &Value) -> Option<Value> {
    let matches =
        |object: &&Value| (&object["apiVersion"], &object["kind"]) == (&query["api_version"], &query["kind"]);
    let items: Vec<&Value> = call["cluster"].as_array()?.iter().filter(matches).collect();
    (call["forbidden"] != query["kind"]).then(|| json!({"items": items}))
}
