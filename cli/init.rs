//! `iamgate init`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use iamgate_core::{Analysis, ProposedCluster, Request, Settings, Unit, UnitKind};
use iamgate_syntax::{edit, path, words};

use crate::files;
use crate::machine::Machine;
use crate::walk;

pub fn run(folder: &Path) -> Result<String> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let candidates = Settings::FILE_NAMES.map(|name| folder.join(name));
    if let Some(present) = candidates.iter().find(|file| file.exists()) {
        anyhow::bail!("{} already exists", files::display(present));
    }
    let paths = [PathBuf::from(folder)];
    let (analysis, clusters) =
        iamgate_core::check_and_propose(walk::collect(&paths)?, &Request::default(), &Machine::new(&paths));
    files::replace(
        &candidates[0],
        None,
        starter(&analysis, &clusters, &path::normalise(&files::display(folder))).as_bytes(),
    )?;
    let found = format!(
        "{} in {}",
        words::count(analysis.summary.resources, "resource"),
        words::count(analysis.units.len(), "unit")
    );
    Ok(format!("Wrote {} for {found}\n", files::display(&candidates[0])))
}

fn starter(analysis: &Analysis, clusters: &[ProposedCluster], folder: &str) -> String {
    let summary = &analysis.summary;
    let mut text = String::from(
        "# Settings for iamgate. Flags win over them.\nversion: 1\n\n# `strict` also fails on warnings; `keyless` forbids service account keys.\nprofile: default\n\n",
    );
    text += &match summary.installed_version {
        Some(version) => format!(
            "# From the installer in this repository. Without this line, iamgate keeps following the installer.\nkccVersion: \"{version}\"\n"
        ),
        None => format!(
            "# The release that your clusters run: the `cnrm.cloud.google.com/version` annotation of the\n# namespace cnrm-system.\n# kccVersion: \"{}\"\n",
            summary.kcc_version
        ),
    };

    text += &cluster_list(clusters, folder);

    text += &chart_list(analysis, folder);
    if summary.errors + summary.warnings > 0 {
        let found = format!(
            "{} and {}",
            words::count(summary.errors, "error"),
            words::count(summary.warnings, "warning")
        );
        text += &format!(
            "\n# To fail only on findings beyond today's {found}, uncomment this and run\n# `iamgate check --write-baseline`.\n# baseline: .iamgate-baseline.json\n"
        );
    }
    text + "\n# exclude: [docs/]\n\n# guardrails:\n#   forbiddenRoles: [roles/owner, roles/editor]\n#   allowedDomains: [example.com]\n"
}

/// It is commented out, since an entry takes the place of the releases that iamgate finds by itself.
fn chart_list(analysis: &Analysis, folder: &str) -> String {
    let is_unnamed = |unit: &&Unit| {
        unit.kind == UnitKind::Chart && unit.deployed_by.is_none() && unit.remote_chart.is_none()
    };
    let rendered = analysis.units.iter().filter(is_unnamed).map(|unit| (&unit.path, &unit.value_files[..]));
    let unchecked = analysis.summary.unchecked.iter().map(|item| &item.file);
    let failed = unchecked.filter(|chart| files::is_chart(Path::new(chart))).map(|chart| (chart, &[][..]));
    let written = |file: &String| edit::scalar(path::shown(&path::relative(folder, &path::normalise(file))));
    let entry = |(chart, values): (&String, &[String])| {
        let values = Vec::from_iter(values.iter().map(written)).join(", ");
        format!("#   - path: {}\n#     values: [{values}]\n", written(chart))
    };
    match BTreeSet::from_iter(rendered.chain(failed)).into_iter().map(entry).collect::<String>() {
        entries if entries.is_empty() => entries,
        entries => format!(
            "\n# Correct the value files that each chart is deployed with, and then uncomment this.\n# charts:\n{entries}"
        ),
    }
}

/// A project or a path that is only inferred from the bindings is commented out, since those may be the fault.
fn cluster_list(clusters: &[ProposedCluster], folder: &str) -> String {
    let Some(first) = clusters.first() else { return String::new() };
    let (mut text, mark) = match first.is_deployed_to {
        true => (
            "\n# From the deployers. With its project, a cluster's bindings are checked against its pool.\n"
                .to_owned(),
            "",
        ),
        false => (
            "\n# A guess, from the pools that the bindings admit. Correct it, and then uncomment it.\n"
                .to_owned(),
            "# ",
        ),
    };
    text += &format!("{mark}clusters:\n");
    for cluster in clusters {
        text += &format!("{mark}  - name: {}\n", edit::scalar(&cluster.name));
        if !cluster.paths.is_empty() {
            text += &format!("{mark}    paths:\n");
        }
        for place in &cluster.paths {
            let place = path::relative(folder, &path::normalise(place));
            text += &format!("{mark}      - {}\n", edit::scalar(&format!("/{place}")));
        }
        let project = edit::scalar(cluster.project.as_deref().unwrap_or("PROJECT"));
        text += &if mark.is_empty() {
            format!("    # project: {project}\n")
        } else {
            format!("#     project: {project}\n")
        };
    }
    text
}
