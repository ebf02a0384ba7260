//! A program that runs in the background for as long as a test needs it.

use std::process::{Child, Command, Stdio};

use tempfile::NamedTempFile;

pub struct Daemon {
    name: String,
    process: Child,
    log: NamedTempFile,
}

impl Daemon {
    pub fn start(name: &str, command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let output = || log.as_file().try_clone().unwrap();
        let spawned = command.stdin(Stdio::null()).stdout(output()).stderr(output()).spawn();
        let process = spawned.unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
        Self { name: name.into(), process, log }
    }

    /// The last lines of its output that contain `word`, under a heading. Empty if there are none.
    pub fn last_lines(&self, word: &str) -> String {
        let log = std::fs::read(&self.log).unwrap();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<&str> = log.lines().filter(|line| line.contains(word)).collect();
        if lines.is_empty() {
            return String::new();
        }
        let last = &lines[lines.len().saturating_sub(15)..];
        let shortened: String = last.iter().map(|line| format!("{line:.600}\n")).collect();
        format!("--- {}\n{shortened}", self.name)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
