//! Runs another program: without a shell, and within a time limit.

use std::fmt;
use std::io::{ErrorKind, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// Under Argo CD's 60 seconds, so that our message is the one that is shown.
const TIME_LIMIT: Duration = Duration::from_secs(50);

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
    let program = command.get_program().to_string_lossy().into_owned();
    let failed = |why: &dyn fmt::Display| Failure::Failed(format!("{program} failed: {why}"));
    let mut child = match command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    {
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(Failure::NotInstalled(program)),
        spawned => spawned.map_err(|error| failed(&error))?,
    };
    let (stdin, input) = (child.stdin.take(), input.to_vec());
    // The program may not read it all.
    std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
    let streams = [drain(child.stdout.take()), drain(child.stderr.take())];

    let deadline = Instant::now() + TIME_LIMIT;
    let [Ok(stdout), Ok(stderr)] =
        streams.map(|stream| stream.recv_timeout(deadline.saturating_duration_since(Instant::now())))
    else {
        _ = child.kill();
        _ = child.wait();
        return Err(failed(&format!("no answer in {} s", TIME_LIMIT.as_secs())));
    };
    let status = child.wait().map_err(|error| failed(&error))?;
    if status.success() {
        return stdout.map_err(|error| failed(&error));
    }
    let stderr = String::from_utf8_lossy(&stderr.unwrap_or_default()).into_owned();
    let told = stderr
        .split_once("Error: ")
        .map_or(&*stderr, |(_, error)| error)
        .split("\n\n")
        .next()
        .unwrap_or_default();
    let told: String = told.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(400).collect();
    Err(if told.is_empty() { failed(&status) } else { failed(&told) })
}

fn drain(stream: Option<impl Read + Send + 'static>) -> mpsc::Receiver<std::io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let read = stream.map_or(Ok(0), |mut stream| stream.read_to_end(&mut bytes));
        sender.send(read.map(|_| bytes))
    });
    receiver
}
