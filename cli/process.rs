//! Runs another program: without a shell, and within a time limit.

use std::fmt;
use std::io::{ErrorKind, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use iamgate_syntax::limits;

use crate::{files, redact};

/// Unless `IAMGATE_TIMEOUT` gives another. It is under Argo CD's 60 seconds, so that our message is the one that is shown.
const TIME_LIMIT: Duration = Duration::from_secs(50);
/// As good as no limit, and still a time that a clock can hold.
const LONGEST_TIME_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

pub enum Failure {
    NotInstalled(String),
    /// It ran to its end, and its exit status was not 0.
    Failed {
        program: String,
        why: String,
    },
    /// It could not be started, reached a limit, or was killed.
    Unfinished {
        program: String,
        why: String,
    },
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotInstalled(program) => write!(f, "{program} is not installed"),
            Self::Failed { program, why } => write!(f, "{program} failed: {why}"),
            Self::Unfinished { program, why } => write!(f, "{program} did not finish: {why}"),
        }
    }
}

/// How long a program may run.
pub fn time_limit() -> Result<Duration, String> {
    let Some(setting) = std::env::var_os("IAMGATE_TIMEOUT") else { return Ok(TIME_LIMIT) };
    let setting = setting.to_string_lossy();
    let limit = match setting.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&setting).ok(),
    };
    limit.filter(|limit| !limit.is_zero()).map(|limit| limit.min(LONGEST_TIME_LIMIT)).ok_or_else(|| {
        format!("IAMGATE_TIMEOUT must be a positive number of seconds, or a time such as `90s` or `2m`, but it is `{setting}`")
    })
}

/// What the program prints, if it succeeds.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Failure> {
    run(command.stdout(Stdio::piped()), input)
}

/// Like [`output`], for a command that says itself where its standard output goes.
pub fn run(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Failure> {
    let program = command.get_program().to_string_lossy().into_owned();
    let unfinished = |why: String| Failure::Unfinished { program: program.clone(), why };
    let limit = time_limit().map_err(unfinished)?;
    let mut child = match command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(Failure::NotInstalled(program)),
        spawned => spawned.map_err(|error| unfinished(error.to_string()))?,
    };
    let (stdin, copy) = (child.stdin.take(), input.to_vec());
    // The program may not read it all.
    std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&copy)));
    let streams = [drain(child.stdout.take()), drain(child.stderr.take())];

    let finished = finish(&mut child, streams, limit);
    if finished.is_err() {
        _ = child.kill();
        _ = child.wait();
    }
    let (status, stdout, stderr) = finished.map_err(unfinished)?;
    if status.success() {
        return Ok(stdout);
    }
    if status.code().is_none() {
        return Err(unfinished(status.to_string()));
    }
    let told = redact::error(command, input, &String::from_utf8_lossy(&stderr));
    Err(Failure::Failed { program, why: if told.is_empty() { status.to_string() } else { told } })
}

type Stream = mpsc::Receiver<std::io::Result<Option<Vec<u8>>>>;

fn finish(
    child: &mut Child,
    [stdout, stderr]: [Stream; 2],
    limit: Duration,
) -> Result<(ExitStatus, Vec<u8>, Vec<u8>), String> {
    let (deadline, late) = (Instant::now() + limit, || format!("no answer in {} s", limit.as_secs_f64()));
    let receive = |stream: Stream| {
        let read =
            stream.recv_timeout(deadline.saturating_duration_since(Instant::now())).map_err(|_| late())?;
        read.map_err(|error| error.to_string())?
            .ok_or_else(|| format!("its output is {}", limits::file_too_large()))
    };
    let (stdout, stderr) = (receive(stdout)?, receive(stderr)?);
    // It can close its output and still not end.
    while Instant::now() < deadline {
        match child.try_wait().map_err(|error| error.to_string())? {
            Some(status) => return Ok((status, stdout, stderr)),
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    }
    Err(late())
}

fn drain(stream: Option<impl Read + Send + 'static>) -> Stream {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        sender.send(stream.map_or(Ok(Some(Vec::new())), |stream| files::take_all(stream, 0)))
    });
    receiver
}
