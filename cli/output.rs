//! Results go to standard output, and everything else to standard error.

use std::io::{ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};

pub fn has_color() -> bool {
    AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}

/// A reader that has gone away, such as `head`, is not an error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout: Box<dyn Write> =
        if has_color() { Box::new(anstream::stdout()) } else { Box::new(std::io::stdout()) };
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn log(line: &str) {
    // There is nowhere left to report a failure to.
    _ = writeln!(std::io::stderr(), "{}", iamgate_report::printable(line));
}

/// For manifests: a reader that got only part of them must not see a success.
pub fn print_whole(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).context("cannot write to standard output")
}

pub fn log_has_color() -> bool {
    AutoStream::choice(&std::io::stderr()) != ColorChoice::Never
}

/// For text from `iamgate_report`, which is already safe to show.
pub fn log_report(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

/// How a job that could be done ended.
#[derive(Clone, Copy)]
pub enum Outcome {
    Passed,
    Failed,
}

impl Outcome {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Passed }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ListFormat {
    Text,
    Json,
}
