//! Runs another program: without a shell, and within a time limit.

use std::fmt;
use std::io::{ErrorKind, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use iamgate_syntax::limits;

use crate::files;

/// Unless `IAMGATE_TIMEOUT` gives another number. It is under Argo CD's 60 seconds, so that our message is the one that is shown.
const SECONDS: u32 = 50;

pub enum Failure {
    NotInstalled(String),
    Failed(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotInstalled(program) => write!(f, "{program} is not installed"),
            Self::Failed(why) => f.write_str(why),
        }
    }
}

/// What the program prints, if it succeeds.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Failure> {
    run(command.stdout(Stdio::piped()), input)
}

/// Like [`output`], for a command that says itself where its standard output goes.
pub fn run(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Failure> {
    let program = command.get_program().to_string_lossy().into_owned();
    let failed = |why: &dyn fmt::Display| Failure::Failed(format!("{program} failed: {why}"));
    let mut child = match command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(Failure::NotInstalled(program)),
        spawned => spawned.map_err(|error| failed(&error))?,
    };
    let (stdin, input) = (child.stdin.take(), input.to_vec());
    // The program may not read it all.
    std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
    let streams = [drain(child.stdout.take()), drain(child.stderr.take())];

    let finished = finish(&mut child, streams);
    if finished.is_err() {
        _ = child.kill();
        _ = child.wait();
    }
    let (status, stdout, stderr) = finished.map_err(|why| failed(&why))?;
    if status.success() {
        return Ok(stdout);
    }
    let stderr = String::from_utf8_lossy(&stderr);
    let told = stderr
        .split_once("Error: ")
        .map_or(&*stderr, |(_, error)| error)
        .split("\n\n")
        .next()
        .unwrap_or_default();
    let told: String = told.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(400).collect();
    Err(if told.is_empty() { failed(&status) } else { failed(&told) })
}

type Stream = mpsc::Receiver<std::io::Result<Option<Vec<u8>>>>;

fn finish(
    child: &mut Child,
    [stdout, stderr]: [Stream; 2],
) -> Result<(ExitStatus, Vec<u8>, Vec<u8>), String> {
    let seconds = std::env::var("IAMGATE_TIMEOUT").ok().and_then(|text| text.parse().ok()).unwrap_or(SECONDS);
    let (deadline, late) =
        (Instant::now() + Duration::from_secs(seconds.into()), || format!("no answer in {seconds} s"));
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
