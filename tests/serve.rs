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
fn with_no_room_for_a_large_body_it_says_so_and_serves_smaller_ones() {
    let server = Server::start(&json!({}), &[]);
    let padded = |length: usize| create(faulty()).to_string() + &" ".repeat(length);
    // There is room for twelve bodies of the greatest size.
    let mut uploads = [(); 13].map(|()| server.connect());
    uploads.iter_mut().for_each(|upload| _ = upload.ask("GET /healthz", "").unwrap());
    for upload in &mut uploads {
        upload.send(&(head("POST /check", 8 << 20) + &padded(70_000))).unwrap();
    }
    for length in [0, 200_000] {
        assert!(server.connect().ask("POST /check", &padded(length)).unwrap().1.contains("invalid-member"));
    }
    let mut answers = uploads.map(|mut upload| upload.receive().unwrap());
    answers.sort();
    assert!(answers[..12].iter().all(|(status, _)| *status == 408), "{answers:?}");
    let (status, refusal) = &answers[12];
    assert!(*status == 503 && refusal.contains(r#""allowed":false"#) && refusal.contains("try again"));

    assert!(server.connect().ask("POST /check", &padded(2 << 20)).unwrap().1.contains("invalid-member"));
}

#[test]
fn a_body_of_unstated_length_is_read_up_to_the_limit() {
    let server = Server::start(&json!({}), &[]);
    let status = |length: usize| {
        let mut body = create(faulty()).to_string();
        body += &" ".repeat(length - body.len());
        let head = "POST /check HTTP/1.1\r\nhost: 127.0.0.1\r\ntransfer-encoding: chunked\r\n\r\n";
        let mut client = server.connect();
        client.send(&format!("{head}{length:x}\r\n{body}\r\n0\r\n\r\n")).unwrap();
        client.receive().unwrap().0
    };
    assert_eq!([1000, 100_000, (8 << 20) + 1].map(status), [200, 200, 413]);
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
