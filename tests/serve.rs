//! The server's conduct: its limits, its certificate and its end.

use std::io::Read;

use serde_json::json;

use crate::admission::faulty;
use crate::support::Folder;
use crate::support::server::{Server, create, head, issue, review};

#[test]
fn bad_requests_are_refused_and_harm_no_others() {
    let mut server = Server::start(&json!({}), &[]);
    let [mut in_body, mut in_head, mut in_second] = [(); 3].map(|()| server.connect());
    in_body.send(&(head("POST /validate", 100) + "{")).unwrap();
    in_head.send("POST /vali").unwrap();
    in_second.ask("GET /healthz", "").unwrap();
    in_second.send("POST /vali").unwrap();
    let mut silent = std::net::TcpStream::connect(&server.address).unwrap();
    let mut idle = server.connect();
    idle.ask("GET /readyz", "").unwrap();

    let status = |target: &str, body: &str| server.connect().ask(target, body).unwrap().0;
    for body in [
        "",
        "{",
        "[]",
        r#"{"request": {"hunter2": 1}}"#,
        r#"{"request": {"uid": "1"}}"#,
        &"[".repeat(100_000),
    ] {
        assert_eq!((status("POST /validate", body), status("POST /check", body)), (400, 400), "{body:.40}");
    }
    assert_eq!((status("GET /validate", ""), status("GET /", "")), (405, 404));
    let deep = format!(r#"{{"object": {{"a": {}{}}}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert!(server.connect().ask("POST /check", &deep).unwrap().1.contains("cannot be read"));
    let mut oversized = server.connect();
    oversized.send(&head("POST /validate", 9 << 20)).unwrap();
    assert_eq!(oversized.receive().unwrap().0, 413);
    assert_eq!(server.post("/validate", &review(&create(faulty())))["response"]["allowed"], false);

    assert_eq!(in_body.receive().unwrap().0, 408);
    assert_eq!((in_head.receive(), in_second.receive(), silent.read(&mut [0]).unwrap()), (None, None, 0));
    let metrics = idle.ask("GET /metrics", "").unwrap().1;
    for line in [
        r#"iamgate_reviews_total{verdict="denied"} 2"#,
        r#"{rule="invalid-member"} 1"#,
        r#"{reason="malformed"} 12"#,
        r#"{le="+Inf"} 2"#,
    ] {
        assert!(metrics.contains(line), "{metrics}");
    }
    server.process.kill().unwrap();
    assert_eq!(server.next_log(), "", "nothing of a request is logged");
}

#[test]
fn connections_are_bounded() {
    let server = Server::start(&json!({}), &["--max-connections", "1"]);
    let mut first = server.connect();
    assert!(first.ask("GET /healthz", "").is_some());
    assert_eq!(server.connect().ask("GET /healthz", ""), None);
    assert!(first.ask("GET /healthz", "").is_some());
}

#[test]
fn a_rotated_certificate_is_taken_and_a_broken_one_is_not() {
    let mut server = Server::start(&json!({}), &[]);
    std::fs::write(server.folder.path().join("tls.crt"), "half written").unwrap();
    assert_eq!(server.next_log(), "warning: keeping the old certificate: tls.crt holds no PEM certificate");
    assert!(server.connect().ask("GET /healthz", "").is_some());
    server.certificate = issue(server.folder.path());
    while server.next_log().starts_with("warning") {}
    assert!(server.connect().ask("GET /healthz", "").is_some());
}

#[cfg(unix)]
#[test]
fn a_request_in_flight_is_answered_after_sigterm() {
    let mut server = Server::start(&json!({}), &[]);
    let (mut client, body) = (server.connect(), create(faulty()).to_string());
    client.send(&head("POST /check", body.len()).replace("host", "expect: 100-continue\r\nhost")).unwrap();
    assert_eq!(client.receive().unwrap().0, 100);
    Folder::empty().command("sh", &["-c", &format!("kill {}", server.process.id())]).status().unwrap();
    assert_eq!(server.next_log(), "draining");
    client.send(&body).unwrap();
    assert_eq!(client.receive().unwrap().0, 200);
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn it_does_not_start_with_a_wrong_key() {
    let (folder, other) = (Folder::empty(), Folder::empty());
    issue(&folder.path(""));
    folder.write("tls.crt", issue(&other.path("")));
    let run =
        folder.run(&["serve", "--listen", "127.0.0.1:0", "--tls-cert", "tls.crt", "--tls-key", "tls.key"]);
    assert!(run.status == 2 && run.stderr.contains("tls.key is not the key of tls.crt"), "{}", run.stderr);
}
