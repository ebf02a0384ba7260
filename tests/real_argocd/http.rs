//! A client for the two JSON APIs on the test's own loopback, and a way to wait for them.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::Value;

pub const USER_AGENT: &str = "iamgate-test";

/// The Kubernetes API, through `kubectl proxy`.
pub const KUBERNETES: Api = Api { port: 8001 };
/// The API that Argo CD's command line and web interface use.
pub const ARGOCD: Api = Api { port: 8080 };

/// Far longer than any step takes on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Api {
    pub port: u16,
}

impl Api {
    pub fn get(&self, path: &str) -> Result<Value, String> {
        self.ask("GET", path, "")
    }

    pub fn create(&self, path: &str, object: &Value) -> Value {
        self.ask("POST", path, &object.to_string()).unwrap()
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value, String> {
        self.ask("POST", path, &body.to_string())
    }

    /// Sends a JSON merge patch.
    pub fn patch(&self, path: &str, patch: &Value) -> Result<Value, String> {
        self.ask("PATCH", path, &patch.to_string())
    }

    pub fn delete(&self, path: &str) {
        self.ask("DELETE", path, "").unwrap();
    }

    /// The events of a collection, until the server ends.
    pub fn watch(&self, path: &str) -> impl Iterator<Item = Value> + use<> {
        let body = wait_for("a watch", || {
            let sent = self.send("GET", &format!("{path}?watch=true&resourceVersion=0"), "");
            let (head, body) = sent.map_err(|error| error.to_string())?;
            // A new kind's watches are refused until the server has filled its cache.
            if is_success(&head) { Ok(body) } else { Err(head) }
        });
        body.get_ref().set_read_timeout(None).unwrap();
        body.lines().map_while(|line| serde_json::from_str(&line.ok()?).ok())
    }

    /// The reply, or else why there was none or what the server said against the request.
    fn ask(&self, method: &str, path: &str, body: &str) -> Result<Value, String> {
        let failed = |error: io::Error| format!("{method} {path}: {error}");
        let (head, mut reader) = self.send(method, path, body).map_err(failed)?;
        let mut reply = String::new();
        reader.read_to_string(&mut reply).map_err(failed)?;
        match serde_json::from_str::<Value>(&reply) {
            Ok(reply) if is_success(&head) => Ok(reply),
            Ok(refusal) => Err(refusal["message"].as_str().unwrap_or(&reply).to_owned()),
            Err(_) => Err(head + &reply),
        }
    }

    /// The reply's head, and its unread body. HTTP/1.0 keeps the body from coming in chunks.
    fn send(&self, method: &str, path: &str, body: &str) -> io::Result<(String, BufReader<TcpStream>)> {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let format = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let request = format!(
            "{method} {path} HTTP/1.0\r\nhost: 127.0.0.1\r\nuser-agent: {USER_AGENT}\r\n\
             content-type: application/{format}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        socket.write_all(request.as_bytes())?;
        let (mut head, mut reader) = (String::new(), BufReader::new(socket));
        while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head)? > 0 {}
        Ok((head, reader))
    }
}

fn is_success(head: &str) -> bool {
    head.split(' ').nth(1).is_some_and(|status| status.starts_with('2'))
}

/// Repeats `attempt` until it succeeds. When time runs out, fails with its last error.
#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Ok(result) => return result,
            Err(last) => assert!(Instant::now() < deadline, "gave up waiting for {what}: {last}"),
        }
        std::thread::sleep(Duration::from_millis(250));
    }
}
