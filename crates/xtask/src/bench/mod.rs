//! The benchmark: iamgate beside its peers, and how its cost grows.

mod measure;
mod reference;
mod repositories;
mod shapes;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use self::measure::{Figures, Job, medians};
use crate::{command, release_binary, run as execute, target, tools};

#[derive(Args)]
pub struct Options {
    /// The reference data, with tools/fleet.py and the archives of releases and samples
    #[arg(default_value = "../shared")]
    reference: PathBuf,
    /// How often each program runs on each input; quick inputs get ten times as many
    #[arg(long, default_value = "5")]
    runs: usize,
    /// Measure only the inputs whose name has this
    #[arg(long, default_value = "")]
    only: String,
    /// Also measure at the root of each git repository in this folder
    #[arg(long, value_name = "FOLDER")]
    repositories: Option<PathBuf>,
    /// Only write the inputs
    #[arg(long)]
    prepare: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let folder = target().join("bench");
    if options.prepare {
        reference::prepare(&std::path::absolute(&options.reference)?, &folder)?;
        return shapes::prepare(&folder);
    }
    // In another process, since a child's peak memory is never reported as less than its parent's.
    execute(
        command(std::env::current_exe()?)
            .args(["bench", "--prepare"])
            .arg(std::path::absolute(&options.reference)?),
    )?;
    let bench = Bench { folder, iamgate: release_binary()?, options };
    bench.against_peers()?;
    bench.asking()?;
    bench.growth()?;
    options.repositories.iter().try_for_each(|all| bench.repositories(all))
}

struct Bench<'a> {
    folder: PathBuf,
    iamgate: PathBuf,
    options: &'a Options,
}

impl Bench<'_> {
    fn against_peers(&self) -> Result<()> {
        let kubeconform = self.kubeconform_flags()?;
        let kubeconform = Vec::from_iter(kubeconform.iter().map(String::as_str));
        let peer = |program: &str, args: &[&str], input: &str| {
            let path = tools::on_path(program);
            path.is_none().then(|| eprintln!("{program} is not on PATH, and is left out"));
            Some(self.job(&path?, args, input))
        };
        println!(
            "| Input | Program | Wall | CPU | Memory | Wall ratio | CPU ratio | Memory ratio |\n|---|---|---|---|---|---|---|---|"
        );
        for (name, input, repeat) in [
            ("50,000 objects", "fleet-50000", 1),
            ("The same on standard input", "<fleet.yaml", 1),
            ("5 objects", "fleet-5", 10),
            ("The 1.155.1 samples", "kcc-samples/1.155.1", 10),
            ("An overlay of 4,000 objects", "overlay/prod", 1),
        ] {
            if !name.contains(&self.options.only) {
                continue;
            }
            let peers = match input {
                "overlay/prod" => vec![peer("kustomize", &["build"], input)],
                _ => vec![
                    peer("kubeconform", &kubeconform, input),
                    peer("conftest", &["test", "--policy", "policy"], input),
                ],
            };
            let jobs: Vec<Job> = [self.check(input)].into_iter().chain(peers.into_iter().flatten()).collect();
            let figures = medians(&jobs, self.options.runs * repeat)?;
            for (job, theirs) in jobs.iter().zip(&figures) {
                println!("| {name} | {} | {theirs} | {} |", job.name(), theirs.over(&figures[0]));
            }
        }
        Ok(())
    }

    /// `who-can` over `check`, on the same input.
    fn asking(&self) -> Result<()> {
        let (name, input) = ("who-can on 50,000 objects", "fleet-50000");
        if name.contains(&self.options.only) {
            let question = ["who-can", "storage.objects.get", "--on", "gs://acme-team-00000-app-000000"];
            let jobs = [self.check(input), self.job(&self.iamgate, &question, input)];
            let [check, asked]: [Figures; 2] = medians(&jobs, self.options.runs)?[..].try_into()?;
            println!("| {name} | iamgate | {asked} | {} |", asked.over(&check));
        }
        Ok(())
    }

    fn growth(&self) -> Result<()> {
        println!(
            "\n| Input | Command | Wall | CPU | Memory | Wall ratio | CPU ratio | Memory ratio |\n|---|---|---|---|---|---|---|---|"
        );
        let checked = [("500,000 objects", "fleet", 50_000)].into_iter().chain(reference::SHAPES);
        let checked = checked.map(|(title, name, size)| (title, name, size, &["check"][..]));
        let shapes = shapes::SHAPES.iter().map(|shape| (shape.title, shape.name, shape.size, shape.commands));
        for (title, name, size, commands) in checked.chain(shapes) {
            for command in commands.iter().filter(|_| title.contains(&self.options.only)) {
                let args: Vec<&str> = command.split(' ').collect();
                let jobs = [size, size * shapes::FACTOR]
                    .map(|size| self.job(&self.iamgate, &args, &format!("{name}-{size}")));
                let [small, large]: [Figures; 2] = medians(&jobs, self.options.runs)?[..].try_into()?;
                println!("| {title} | `{command}` | {large} | {} |", large.over(&small));
            }
        }
        Ok(())
    }

    /// Strict, on every core, and with local schemas only.
    fn kubeconform_flags(&self) -> Result<Vec<String>> {
        let cores = std::thread::available_parallelism()?.to_string();
        let schemas = self.folder.join(reference::SCHEMAS).display().to_string();
        Ok(["-strict", "-ignore-missing-schemas", "-n", &cores, "-schema-location", &schemas]
            .map(String::from)
            .into())
    }

    fn check(&self, input: &str) -> Job {
        self.job(&self.iamgate, &["check"], input)
    }

    /// An `input` that starts with `<` is given on standard input.
    fn job(&self, program: &Path, args: &[&str], input: &str) -> Job {
        let stdin = input.strip_prefix('<').map(|file| self.folder.join(file));
        let args = args
            .iter()
            .copied()
            .chain([if stdin.is_some() { "-" } else { input }])
            .map(String::from)
            .collect();
        Job { program: program.into(), args, folder: self.folder.clone(), stdin }
    }
}
