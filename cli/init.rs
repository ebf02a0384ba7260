//! `iamgate init`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use iamgate_core::{Analysis, Settings, UnitKind};
use iamgate_syntax::{edit, path, words};

use crate::files;
use crate::machine::Machine;

pub fn run(folder: &Path) -> Result<String> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let candidates = Settings::FILE_NAMES.map(|name| folder.join(name));
    if let Some(present) = candidates.iter().find(|file| file.exists()) {
        anyhow::bail!("{} already exists", files::display(present));
    }
    let paths = [PathBuf::from(folder)];
    let analysis =
        iamgate_core::check_with(files::collect(&paths)?, &Settings::default(), &Machine::new(&paths));
    files::replace(
        &candidates[0],
        None,
        starter(&analysis, &path::normalise(&files::display(folder))).as_bytes(),
    )?;
    let found = format!(
        "{} in {}",
        words::count(analysis.summary.resources, "resource"),
        words::count(analysis.units.len(), "unit")
    );
    Ok(format!("Wrote {} for {found}\n", files::display(&candidates[0])))
}

fn starter(analysis: &Analysis, folder: &str) -> String {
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

    let rendered = analysis
        .units
        .iter()
        .filter(|unit| unit.kind == UnitKind::Chart && unit.deployed_by.is_none())
        .map(|unit| &unit.path);
    let unchecked = summary.unchecked.iter().map(|item| &item.file);
    let failed = unchecked.filter(|folder| crate::render::is_chart(Path::new(folder)));
    let charts: std::collections::BTreeSet<&String> = rendered.chain(failed).collect();
    if !charts.is_empty() {
        text += "\n# Name the value files that each chart is deployed with.\ncharts:\n";
        for chart in charts {
            text += &format!(
                "  - path: {}\n    values: []\n",
                edit::scalar(path::shown(&path::relative(folder, &path::normalise(chart))))
            );
        }
    }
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
