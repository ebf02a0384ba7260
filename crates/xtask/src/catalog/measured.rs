//! Reads the table of the fields that the immutability webhook guards in one release.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use iamgate_catalog::{Controller, Measured, Refuses, Version};
use serde_json::from_value;

use super::archive::{Archive, Entry};

const COLUMNS: &str = "kind\tcontroller\tfield\trefused\twhen";

/// What `table` says of each kind of `release` that the webhook checks. `name` is for messages.
pub fn read(
    name: &str,
    table: &str,
    release: Version,
    archive: &Archive,
) -> Result<BTreeMap<String, Measured<usize>>> {
    let kinds =
        archive.releases.get(&release).with_context(|| format!("the catalog has no release {release}"))?;
    let mut lines = table.lines().zip(1..);
    ensure!(lines.next() == Some((COLUMNS, 1)), "{name}:1: the columns must be {COLUMNS:?}");

    // A labelled kind with no row was measured too: none of its fields is guarded.
    let mut all = BTreeMap::new();
    for (kind, entry) in kinds {
        all.extend(Some((kind.clone(), unguarded(entry))).filter(|(_, measured)| measured.labelled));
    }
    for (row, line) in lines {
        add_row(row, kinds, archive, &mut all)
            .with_context(|| format!("{name}:{line}, in release {release}"))?;
    }
    for measured in all.values_mut() {
        measured.value.sort();
        measured.presence.sort();
    }
    Ok(all)
}

fn unguarded((definition, _): &Entry) -> Measured<usize> {
    Measured {
        schema: definition.versions[0].schema,
        labelled: matches!(definition.controller, Controller::Terraform | Controller::Dcl),
        value: Vec::new(),
        presence: Vec::new(),
        only: BTreeMap::new(),
    }
}

fn add_row(
    row: &str,
    kinds: &BTreeMap<String, Entry>,
    archive: &Archive,
    all: &mut BTreeMap<String, Measured<usize>>,
) -> Result<()> {
    let [kind, controller, field, refused, when] = Vec::from_iter(row.split('\t'))[..] else {
        bail!("a row must have five columns");
    };
    let entry @ (definition, _) = kinds.get(kind).with_context(|| format!("there is no kind {kind}"))?;
    ensure!(
        from_value::<Controller>(controller.into())? == definition.controller,
        "{kind} is not labelled for `{controller}`"
    );
    let path = format!("spec.{field}");
    let has_field = definition.versions.iter().any(|served| archive.has_field(served.schema, &path));
    ensure!(has_field, "{kind} has no field `{path}`");

    let measured = all.entry(kind.into()).or_insert_with(|| unguarded(entry));
    let is_repeated = measured.value.iter().chain(&measured.presence).any(|listed| listed == field);
    ensure!(!is_repeated, "`{path}` of {kind} has an earlier row");
    match from_value(refused.into())? {
        Refuses::Value => measured.value.push(field.into()),
        Refuses::Presence => measured.presence.push(field.into()),
    }
    if when != "always" {
        measured.only.insert(field.into(), from_value(when.into())?);
    }
    Ok(())
}
