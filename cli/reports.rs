//! The reports of `iamgate check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use iamgate_core::{Analysis, Severity, Source};
use iamgate_report::{self as report, TextOptions};
use iamgate_syntax::path;

use crate::{files, output};

#[derive(Args)]
pub struct Reports {
    /// The output format
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also write a report to a file, such as sarif=iamgate.sarif. It can be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    report: Vec<(Format, PathBuf)>,
    /// Show notes, which are otherwise only counted
    #[arg(long)]
    notes: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    /// One line for each finding
    Concise,
    Json,
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// GitLab code quality
    Gitlab,
    Junit,
    Markdown,
    /// A Kubernetes ClusterPolicyReport
    #[value(alias = "policyreport")]
    PolicyReport,
}

fn format_and_file(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) =
        text.split_once('=').filter(|(_, file)| !file.is_empty()).ok_or("it must be FORMAT=FILE")?;
    let format =
        Format::from_str(format, false).map_err(|_| format!("`{format}` is not a value of --format"))?;
    Ok((format, file.into()))
}

impl Format {
    /// Whether a code host reads it, and so looks its paths up from the top of the repository.
    fn is_for_a_host(self) -> bool {
        matches!(self, Self::Sarif | Self::Github | Self::Gitlab | Self::Junit | Self::Markdown)
    }
}

impl Reports {
    /// `checked` are the paths that the analysis is of.
    pub fn write(&self, analysis: &mut Analysis, checked: &[PathBuf], threshold: Severity) -> Result<()> {
        let to_files = self.report.iter().map(|(format, file)| (*format, Some(file.as_path())));
        let (for_hosts, others): (Vec<_>, Vec<_>) =
            to_files.chain([(self.format, None)]).partition(|it| it.0.is_for_a_host());
        others.iter().try_for_each(|&(format, file)| self.write_one(analysis, format, file, threshold))?;
        if !for_hosts.is_empty() {
            relate_to_repository(analysis, checked);
        }
        for_hosts.iter().try_for_each(|&(format, file)| self.write_one(analysis, format, file, threshold))
    }

    fn write_one(
        &self,
        analysis: &Analysis,
        format: Format,
        file: Option<&Path>,
        threshold: Severity,
    ) -> Result<()> {
        let notes = self.notes || threshold == Severity::Note;
        let text = match format {
            Format::Text => {
                let mut options = TextOptions::default();
                (options.color, options.notes) = (file.is_none() && output::has_color(), notes);
                report::text(analysis, options)
            }
            Format::Concise => report::concise(analysis, notes),
            Format::Json => report::json(analysis),
            Format::Sarif => report::sarif(analysis, notes),
            Format::Github => report::github(analysis, notes),
            Format::Gitlab => report::gitlab(analysis, notes),
            Format::Junit => report::junit(analysis, notes, threshold),
            Format::Markdown => report::markdown(analysis, notes),
            Format::PolicyReport => report::policy_report(analysis, notes),
        };
        match file {
            Some(file) => files::replace(file, None, text.as_bytes()),
            None => output::print(&text),
        }
    }
}

/// The repository is that of the working folder if it holds what is checked, so that a submodule's files keep its path.
fn relate_to_repository(analysis: &mut Analysis, checked: &[PathBuf]) {
    let tops = [Path::new(".")]
        .into_iter()
        .chain(checked.iter().map(PathBuf::as_path))
        .filter_map(files::repository);
    let (tops, here) =
        (Vec::from_iter(tops.map(|top| files::absolute(&top))), files::absolute(Path::new(".")));
    analysis.rename_files(|file| {
        let absolute =
            if Path::new(file).is_absolute() { path::normalise(file) } else { path::join(&here, file) };
        let inside =
            tops.iter().find_map(|top| path::below(top, &absolute)).filter(|_| file != Source::STDIN);
        inside.map_or(file, path::shown).into()
    });
}
