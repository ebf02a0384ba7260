//! `iamgate check`.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, bail, ensure};
use clap::Args;
use iamgate_core::{Analysis, Baseline, Fixes, Version};
use iamgate_report as report;
use iamgate_syntax::words::count;

use crate::machine::Machine;
use crate::mend::Mending;
use crate::output::Outcome;
use crate::reports::Reports;
use crate::settings::{self, SettingsOptions};
use crate::walk;
use crate::{base, files, output};

#[derive(Args)]
#[group(id = "check")]
pub struct Options {
    /// Files and folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reports: Reports,
    /// Show each unit under its deployers, and why each other file was passed over
    #[arg(long, short)]
    verbose: bool,
    /// Apply the safe fixes, and report what is left
    #[arg(long, group = "mend")]
    fix: bool,
    /// Print the safe fixes as a diff, and change nothing
    #[arg(long, group = "mend", conflicts_with_all = ["format", "report"])]
    diff: bool,
    /// Include the fixes that change access, or that a live object would refuse
    #[arg(long, requires = "mend")]
    unsafe_fixes: bool,
    /// A file of known findings, which are then not reported
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the present findings in the baseline [default file: .iamgate-baseline.json]
    #[arg(long, conflicts_with_all = ["mend", "report"])]
    write_baseline: bool,
    /// Compare with this git revision, or this copy of the files, and report what the change does to live objects
    #[arg(long, value_name = "REV|PATH")]
    base: Option<String>,
    /// Report only the findings that the change brings
    #[arg(long, requires = "base", conflicts_with = "write_baseline")]
    new_only: bool,
    /// Also report what upgrading Config Connector to this release breaks or changes
    #[arg(long, value_name = "VERSION")]
    upgrade_to: Option<Version>,
    /// Say which Config Connector releases accept all the objects
    #[arg(long)]
    releases: bool,
    #[command(flatten)]
    settings: SettingsOptions,
}

pub fn run(args: &Options) -> Result<Outcome> {
    let mut request = args.settings.load(&args.paths)?;
    let baseline = args.baseline.clone().or_else(|| settings::baseline_file(&request.settings));
    if let Some(file) = baseline.as_ref().filter(|_| !args.write_baseline) {
        request.baseline = settings::read_baseline(file)?;
    }
    let mends = args.fix || args.diff;
    ensure!(
        !(mends && args.paths.iter().any(|path| files::is_stdin(path))),
        "standard input cannot be fixed; name the files instead"
    );

    let machine = Machine::new(&args.paths).also_reading(&request.named_files());
    (request.new_only, request.upgrade_to) = (args.new_only, args.upgrade_to);
    request.list_releases = args.releases || args.upgrade_to.is_some();
    let sources = match &args.base {
        Some(base) => {
            let (config, baseline) = (args.settings.config(), baseline.as_deref());
            base::Comparison { base, paths: &args.paths, config, baseline }.collect(&mut request, &machine)?
        }
        None => walk::collect(&args.paths)?,
    };
    let (mut analysis, mending) = if mends {
        let fixes = if args.unsafe_fixes { Fixes::All } else { Fixes::Safe };
        Mending::of(iamgate_core::fix(sources, &request, &machine, fixes))?
    } else {
        (iamgate_core::check_with(sources, &request, &machine), Mending::default())
    };
    drop(machine);
    request.ensure_cluster_exists(&analysis.summary.clusters).map_err(Error::msg)?;
    if args.verbose {
        report::units(&analysis).for_each(|line| output::log(&line));
    }
    // A change may remove everything.
    if request.base.as_ref().is_none_or(|base| base.is_empty()) {
        ensure_something_checked(&analysis)?;
    }
    ensure!(
        args.upgrade_to.is_none() || analysis.summary.installed_version.is_some(),
        "--upgrade-to needs the installed release; give it with --kcc-version"
    );

    if args.write_baseline {
        return write_baseline(&analysis, baseline.as_deref());
    }
    if args.diff {
        return Ok(Outcome::failed_if(mending.show()? || analysis.reaches(request.settings.threshold())));
    }
    if args.fix {
        mending.write()?;
    }
    args.reports.write(&mut analysis, &args.paths, request.settings.threshold())?;
    let outcome = Outcome::failed_if(analysis.reaches(request.settings.threshold()));
    // The process is about to end, and freeing a large analysis takes measurable time.
    std::mem::forget(analysis);
    Ok(outcome)
}

fn write_baseline(analysis: &Analysis, named: Option<&Path>) -> Result<Outcome> {
    let file = named.unwrap_or(Path::new(".iamgate-baseline.json"));
    files::replace(file, None, Baseline::of(analysis).to_json().as_bytes())?;
    output::log(&format!("Recorded {} in {}", count(analysis.findings.len(), "finding"), file.display()));
    if named.is_none() {
        output::log(&format!(
            "To use it, add `baseline: {}` to .iamgate.yaml or pass --baseline",
            file.display()
        ));
    }
    Ok(Outcome::Passed)
}

/// A check that saw nothing must not pass for a clean one.
fn ensure_something_checked(analysis: &Analysis) -> Result<()> {
    let summary = &analysis.summary;
    // A plan may have no changes, and a root only variables.
    let seen = [analysis.units.len(), analysis.findings.len(), summary.unchecked_units, summary.unrelated];
    if seen.iter().sum::<usize>() + summary.suppressed + summary.baselined > 0 {
        return Ok(());
    }
    let passed_over = analysis.passed_over.iter().map(|item| format!("{}: {}", item.file, item.reason));
    let mut reasons: Vec<String> = passed_over.take(4).collect();
    if let Some(last) = reasons.get_mut(3) {
        *last = "--verbose lists the rest".into();
    }
    bail!(
        "nothing to check: {}",
        if reasons.is_empty() {
            "there are no Kubernetes objects, and no Terraform".into()
        } else {
            reasons.join("; ")
        }
    )
}
