//! `iamgate check`.

use anyhow::{Result, bail};
use iamgate_core::{Analysis, Severity};
use iamgate_report::TextOptions;

use crate::args::{Check, Format};
use crate::{Outcome, files, output};

pub fn run(args: &Check) -> Result<Outcome> {
    let settings = args.settings.settings()?;
    let analysis = iamgate_core::check(files::collect(&args.paths)?, &settings);
    if analysis.summary.resources == 0 && analysis.findings.is_empty() {
        bail!("{}", nothing_to_check(&analysis));
    }
    let mut options = TextOptions::default();
    options.color = output::has_color();
    options.notes = args.notes || args.fail_on == Severity::Note;
    output::print(&match args.format {
        Format::Text => iamgate_report::text(&analysis, options),
        Format::Json => iamgate_report::json(&analysis),
    })?;
    let outcome = if analysis.reaches(args.fail_on) { Outcome::Failed } else { Outcome::Passed };
    // The process is about to end, and freeing a large analysis takes measurable time.
    std::mem::forget(analysis);
    Ok(outcome)
}

fn nothing_to_check(analysis: &Analysis) -> String {
    let unchecked = analysis.summary.unchecked.iter().map(|item| format!("{}: {}", item.file, item.reason));
    let passed_over = analysis.passed_over.iter().map(|item| format!("{}: {}", item.file, item.reason));
    let mut reasons: Vec<String> = unchecked.chain(passed_over).take(4).collect();
    if let Some(last) = reasons.get_mut(3) {
        *last = "and more".into();
    }
    match reasons.is_empty() {
        true => "nothing to check: there are no YAML or JSON files".into(),
        false => format!("nothing to check: there are no Kubernetes objects ({})", reasons.join("; ")),
    }
}
