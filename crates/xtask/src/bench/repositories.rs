//! At the roots of real repositories: beside kubeconform, beside Helm, and with `--base`.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::Bench;
use super::measure::{Figures, Job, medians};
use super::reference::{names, write};
use crate::{command, run, tools};

/// Runs the real Helm, and notes when it began and ended.
const TIMED_HELM: &str = r#"#!/usr/bin/env bash
began=$EPOCHREALTIME
"$REAL_HELM" "$@"
status=$?
echo "$began $EPOCHREALTIME" >>"$HELM_TIMES"
exit $status
"#;

impl Bench<'_> {
    pub fn repositories(&self, all: &Path) -> Result<()> {
        println!(
            "\n| Repository | Wall | CPU without Helm | kubeconform's CPU | Releases | Helm's wall, one after another | `--base`, times the wall |\n|---|---|---|---|---|---|---|"
        );
        let kubeconform = tools::on_path("kubeconform").context("kubeconform is not on PATH")?;
        for name in names(all)?.iter().filter(|name| name.contains(&self.options.only)) {
            let folder = self.folder.join("repositories").join(name);
            copy_with_a_change(&std::path::absolute(all.join(name))?, &folder)?;
            let at_root = |program: &Path, args: &[&str]| Job {
                folder: folder.clone(),
                ..self.job(program, args, ".")
            };
            let flags = self.kubeconform_flags()?;
            let jobs = [
                at_root(&self.iamgate, &["check"]),
                at_root(&self.iamgate, &["check", "--base", "HEAD"]),
                at_root(&kubeconform, &Vec::from_iter(flags.iter().map(String::as_str))),
            ];
            let [Figures([wall, cpu, _]), compared, peer] =
                medians(&jobs, self.options.runs)?[..].try_into()?;
            let helm = self.helm_times(&jobs[0])?;
            let cpu = if helm.is_empty() { cpu } else { jobs[0].own_cpu()? };
            let (releases, in_turn, ratio) =
                (helm.len(), helm.iter().sum::<f64>().abs(), compared.0[0] / wall);
            println!(
                "| {name} | {wall:.2} s | {cpu:.2} s | {:.2} s | {releases} | {in_turn:.2} s | {ratio:.1} |",
                peer.0[1]
            );
        }
        Ok(())
    }

    /// How long each run of Helm that `check` makes takes, with nothing running beside it.
    fn helm_times(&self, check: &Job) -> Result<Vec<f64>> {
        let (programs, times) = (self.folder.join("timed"), self.folder.join("timed/times"));
        write(&programs.join("helm"), TIMED_HELM)?;
        write(&times, "")?;
        run(command("chmod").arg("+x").arg(programs.join("helm")))?;
        let real = tools::on_path("helm").context("helm is not on PATH")?;
        let mut timed = check.command()?;
        timed.env("PATH", tools::path_with(&[programs])?).env("REAL_HELM", real).env("HELM_TIMES", &times);
        timed.env("RAYON_NUM_THREADS", "1").env("LC_ALL", "C").status()?;
        let seconds = |line: &str| {
            let (began, ended) = line.split_once(' ').context("a line without its end")?;
            Ok(ended.parse::<f64>()? - began.parse::<f64>()?)
        };
        fs::read_to_string(times)?.lines().map(seconds).collect()
    }
}

/// A copy of the repository, with a comment added to the first file that names a Google account.
fn copy_with_a_change(from: &Path, to: &Path) -> Result<()> {
    if to.exists() {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    run(command("cp").arg("-Rp").arg(from).arg(to))?;
    let search = [
        "grep",
        "--files-with-matches",
        "-e",
        "gserviceaccount.com",
        "-e",
        "google_service_account",
        "--",
        "*.yaml",
        "*.tf",
        "*.hcl",
    ];
    let found = String::from_utf8(command("git").current_dir(to).args(search).output()?.stdout)?;
    let file = found.lines().next().with_context(|| format!("{} names no Google account", from.display()))?;
    Ok(fs::File::options().append(true).open(to.join(file))?.write_all(b"\n# A change.\n")?)
}
