//! A line on the terminal that says what a long run is doing.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const QUIET_FOR: Duration = Duration::from_millis(700);
const CLEAR_LINE: &str = "\r\x1b[2K";

/// The line is cleared when this is dropped.
pub struct Progress(Option<(Sender<String>, JoinHandle<()>)>);

impl Progress {
    pub fn start() -> Self {
        if !std::io::stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return Self(None);
        }
        let (sender, receiver) = mpsc::channel::<String>();
        let thread = std::thread::spawn(move || {
            // Until the first activity, the program may be waiting for standard input.
            let Ok(mut activity) = receiver.recv() else { return };
            let (started, mut shown) = (Instant::now(), false);
            loop {
                match receiver.recv_timeout(Duration::from_millis(200)) {
                    Ok(next) => activity = next,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if started.elapsed() > QUIET_FOR {
                    shown = true;
                    _ = write!(
                        std::io::stderr(),
                        "{CLEAR_LINE}{:.64} ({} s)",
                        iamgate_report::printable(&activity),
                        started.elapsed().as_secs()
                    );
                }
            }
            if shown {
                _ = write!(std::io::stderr(), "{CLEAR_LINE}");
            }
        });
        Self(Some((sender, thread)))
    }

    pub fn set(&self, activity: &str) {
        if let Some((sender, _)) = &self.0 {
            _ = sender.send(activity.into());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}
