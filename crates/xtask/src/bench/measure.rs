//! Runs programs in turn, and takes the medians of what they use.

use std::fmt;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wait4::Wait4;

pub struct Job {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub folder: PathBuf,
    pub stdin: Option<PathBuf>,
}

/// Wall and CPU time in seconds, and peak memory in MiB.
#[derive(Clone, Copy)]
pub struct Figures(pub [f64; 3]);

pub fn medians(jobs: &[Job], runs: usize) -> Result<Vec<Figures>> {
    let mut all = vec![Vec::new(); jobs.len()];
    for _ in 0..runs.max(1) {
        for (job, figures) in jobs.iter().zip(&mut all) {
            figures.push(job.run()?);
        }
    }
    let median = |mut runs: Vec<Figures>| {
        Figures(std::array::from_fn(|at| {
            runs.sort_by(|a, b| a.0[at].total_cmp(&b.0[at]));
            runs[runs.len() / 2].0[at]
        }))
    };
    Ok(all.into_iter().map(median).collect())
}

impl Job {
    pub fn name(&self) -> impl fmt::Display {
        self.program.file_name().unwrap_or_default().display()
    }

    /// The CPU time of the program without the programs that it starts, to a hundredth of a second. It needs Linux.
    pub fn own_cpu(&self) -> Result<f64> {
        let mut child = self.command()?.spawn()?;
        loop {
            let status = std::fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
            let fields = Vec::from_iter(status.rsplit(") ").next().unwrap_or_default().split(' '));
            if fields[0] == "Z" {
                child.wait()?;
                return Ok((fields[11].parse::<f64>()? + fields[12].parse::<f64>()?) / 100.0);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    pub fn command(&self) -> Result<Command> {
        let stdin = self.stdin.as_ref().map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from);
        let mut command = Command::new(&self.program);
        command
            .args(&self.args)
            .current_dir(&self.folder)
            .stdin(stdin)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Ok(command)
    }

    fn run(&self) -> Result<Figures> {
        let (mut command, started) = (self.command()?, Instant::now());
        let used = command.spawn()?.wait4()?;
        let wall = started.elapsed();
        // Status 1 is for findings.
        ensure!(matches!(used.status.code(), Some(0 | 1)), "{command:?} failed: {}", used.status);
        let cpu = used.rusage.utime + used.rusage.stime;
        Ok(Figures([wall.as_secs_f64(), cpu.as_secs_f64(), used.rusage.maxrss as f64 / f64::from(1 << 20)]))
    }
}

impl Figures {
    pub fn over(&self, other: &Self) -> String {
        [0, 1, 2].map(|at| format!("{:.1}", self.0[at] / other.0[at])).join(" | ")
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |seconds: f64| match seconds {
            1.0.. => format!("{seconds:.2} s"),
            0.1.. => format!("{:.0} ms", seconds * 1e3),
            _ => format!("{:.1} ms", seconds * 1e3),
        };
        write!(f, "{} | {} | {:.0} MiB", time(self.0[0]), time(self.0[1]), self.0[2])
    }
}
