//! Compares the reader with a record of what kubectl and kustomize read.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use iamgate_syntax::{Dialect, FileId, ProblemKind, SourceFile};
use serde_json::Value;

/// Each line of `record` has a `name`, a `text` or `base64`, and each tool's objects or null.
pub fn run(record: &Path) -> Result<()> {
    let lines =
        std::fs::read_to_string(record).with_context(|| format!("cannot read {}", record.display()))?;
    let (mut passed, mut failed) = (0, 0);
    for line in lines.lines() {
        let row: Value = serde_json::from_str(line)?;
        let bytes = match row["text"].as_str() {
            Some(text) => text.into(),
            None => base64::engine::general_purpose::STANDARD
                .decode(row["base64"].as_str().unwrap_or_default())?,
        };
        let source = SourceFile::decode("input", bytes);
        for (tool, dialect) in [("kubectl", Dialect::Kubectl), ("kustomize", Dialect::Kustomize)] {
            let ours = read(&source, dialect);
            if same(&ours, &row[tool]) {
                passed += 1;
            } else {
                failed += 1;
                println!("{}: {tool} reads {}, iamgate {ours}", row["name"], row[tool]);
            }
        }
    }
    println!("reader: {passed} passed, {failed} failed");
    ensure!(failed == 0 && passed > 0, "the reader disagrees with the record");
    Ok(())
}

/// The objects that the tool ends up with, or null if it refuses the input.
fn read(source: &SourceFile, dialect: Dialect) -> Value {
    let mut objects = Vec::new();
    for mut document in iamgate_syntax::read(FileId(0), source, dialect) {
        let starts_here = |at: u32| at == document.span.start;
        let skipped = document
            .problems
            .iter()
            .any(|p| matches!(p.kind, ProblemKind::Dropped) && starts_here(p.span.start));
        let found = document.root.map(|root| iamgate_syntax::objects(root, dialect, &mut document.problems));
        let refused = document.problems.iter().any(|problem| match problem.kind {
            ProblemKind::Invalid => true,
            ProblemKind::DuplicateKey { .. } => dialect == Dialect::Kustomize,
            ProblemKind::Dropped => false,
        });
        if refused {
            return Value::Null;
        }
        for mut object in found.into_iter().flatten().filter(|_| !skipped) {
            if dialect == Dialect::Kustomize {
                iamgate_syntax::stringify_annotations(&mut object, source);
            }
            let annotations = object.entries_at(&["metadata", "annotations"]);
            if object.get("kind").is_none() || annotations.iter().any(|entry| entry.value.as_str().is_none())
            {
                return Value::Null;
            }
            objects.push(object.to_json());
        }
    }
    objects.into()
}

fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(k, v)| b.get(k).is_some_and(|w| same(v, w)))
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(v, w)| same(v, w)),
        (Value::Number(a), Value::Number(b)) if !a.is_i64() => a.as_f64() == b.as_f64(),
        _ => a == b,
    }
}
