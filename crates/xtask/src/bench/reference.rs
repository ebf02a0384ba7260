//! The benchmark's inputs that come from the reference data, and what the peers need to judge them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use iamgate_syntax::{Dialect, FileId, SourceFile};
use serde_json::{Value, json};

use super::shapes::FACTOR;
use crate::{command, run};

pub const SCHEMAS: &str = "schemas/{{ .ResourceKind }}_{{ .ResourceAPIVersion }}.json";

/// Those of the reference data: the title at the larger size, the name, and the smaller size.
pub const SHAPES: [(&str, &str, usize); 2] = [
    ("10,000 tenants with one account name", "tenants", 1000),
    ("10,000 grants to service agents", "agents", 1000),
];

/// For conftest: three rules, each about one object.
const POLICY: &str = r#"package main

deny contains "a key" if input.kind == "IAMServiceAccountKey"

deny contains "a basic role" if input.spec.role in {"roles/owner", "roles/editor"}

deny contains "a public member" if input.spec.bindings[_].members[_].member == "allUsers"
"#;

const OVERLAY: &str = "resources: [../base]
labels:
  - pairs: {environment: prod}
commonAnnotations: {cnrm.cloud.google.com/deletion-policy: abandon}
patches:
  - target: {kind: StorageBucket}
    patch: '[{op: add, path: /spec/storageClass, value: STANDARD}]'
";

pub fn prepare(reference: &Path, folder: &Path) -> Result<()> {
    let last = folder.join("policy/main.rego");
    if last.exists() {
        return Ok(());
    }
    let fleet = |name: &str, objects: usize| {
        run(command("python3")
            .arg(reference.join("tools/fleet.py"))
            .arg(folder.join(name))
            .arg(objects.to_string()))
    };
    [5, 50_000, 500_000].into_iter().try_for_each(|objects| fleet(&format!("fleet-{objects}"), objects))?;
    for (_, shape, size) in SHAPES {
        for size in [size, size * FACTOR] {
            let (script, top) = (reference.join("tools/shapes.py"), folder.join(format!("{shape}-{size}")));
            run(command("python3").arg(script).arg(shape).arg(top).arg(size.to_string()))?;
        }
    }
    let files = names(&folder.join("fleet-50000"))?
        .into_iter()
        .map(|name| fs::read(folder.join("fleet-50000").join(name)));
    fs::write(folder.join("fleet.yaml"), files.collect::<Result<Vec<_>, _>>()?.concat())?;

    fleet("overlay/base", 4000)?;
    let listed = json!({"resources": names(&folder.join("overlay/base"))?.iter().filter(|it| it.starts_with("team")).collect::<Vec<_>>()});
    write(&folder.join("overlay/base/kustomization.yaml"), &listed.to_string())?;
    write(&folder.join("overlay/prod/kustomization.yaml"), OVERLAY)?;

    for archive in ["kcc-samples", "kcc-releases"] {
        run(command("tar")
            .arg("-xf")
            .arg(reference.join(format!("data/{archive}.tar.xz")))
            .arg("-C")
            .arg(folder))?;
    }
    schemas(&folder.join("kcc-releases/1.155.1/crds"), &folder.join("schemas"))?;
    fs::remove_dir_all(folder.join("kcc-releases"))?;
    write(&last, POLICY)
}

pub fn write(file: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    Ok(fs::write(file, text)?)
}

pub fn names(folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = entries.collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// A strict JSON Schema for each version of each CRD, as kubeconform's users generate them.
fn schemas(crds: &Path, folder: &Path) -> Result<()> {
    for name in names(crds)? {
        let file = SourceFile::decode(&name, fs::read(crds.join(&name))?);
        let crd = iamgate_syntax::read(FileId(0), &file, Dialect::Kubectl)
            .into_iter()
            .find_map(|document| document.root);
        let crd = crd.with_context(|| format!("{name} is empty"))?.to_json();
        let kind = crd["spec"]["names"]["kind"].as_str().unwrap_or_default().to_lowercase();
        for version in crd["spec"]["versions"].as_array().into_iter().flatten() {
            let mut schema = version["schema"]["openAPIV3Schema"].clone();
            close(&mut schema);
            write(
                &folder.join(format!("{kind}_{}.json", version["name"].as_str().unwrap_or_default())),
                &schema.to_string(),
            )?;
        }
    }
    let mut account = json!({"type": "object", "properties": {"apiVersion": {}, "kind": {}, "metadata": {"type": "object"}}});
    close(&mut account);
    write(&folder.join("serviceaccount_v1.json"), &account.to_string())
}

fn close(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(Value::Object(fields)) = schema.get_mut("properties") {
        fields.values_mut().for_each(close);
        schema.entry("additionalProperties").or_insert(false.into());
    }
    schema.get_mut("items").into_iter().for_each(close);
}
