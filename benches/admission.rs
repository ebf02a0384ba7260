//! `cargo xtask bench-admission`: the server under load on loopback, and the Kubewarden policy.
#![allow(clippy::disallowed_methods, clippy::print_stdout)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/support/server.rs"]
mod server;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use server::{Server, call_policy, create, grant, head, iam, review};

const CONNECTIONS: usize = 8;
const STALLED: usize = 100;
const ROUND: Duration = Duration::from_secs(4);

/// One each that is allowed, warned about and denied, and an account.
fn requests() -> [Value; 4] {
    [
        grant("serviceAccount:acme-prod.svc.id.goog[shop/checkout]", "roles/iam.workloadIdentityUser"),
        grant("group:shop@example.com", "roles/iam.serviceAccountUsr"),
        grant("shop@example.com", "roles/viewer"),
        iam("IAMServiceAccount", "checkout", json!({"displayName": "Checkout"})),
    ]
    .map(create)
}

fn main() {
    let server = Server::start(&json!({}), &[]);
    for round in 1..=4 {
        let stall = |_| {
            let mut client = server.connect();
            client.send(&head("POST /validate", 100));
            client
        };
        let stalled: Vec<_> = (0..if round == 4 { STALLED } else { 0 }).map(stall).collect();
        let times = std::thread::scope(|scope| {
            let clients = [(); CONNECTIONS].map(|()| scope.spawn(|| load(&server)));
            clients.map(|client| client.join().unwrap()).concat()
        });
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap_or_default();
        let memory = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown").trim();
        let rate = times.len() as f64 / ROUND.as_secs_f64();
        println!(
            "server, round {round}, {} stalled: {rate:.0} reviews a second, {}, memory {memory}",
            stalled.len(),
            spread(times)
        );
    }

    let cluster: Value =
        (0..100).map(|at| iam("IAMServiceAccount", &format!("service-{at}"), json!({}))).collect();
    for (what, cluster) in [("alone", Value::Null), ("with 100 related objects", cluster)] {
        let call = |request| json!({"operation": "validate", "payload": {"request": request, "settings": {}}, "cluster": cluster});
        let answers = call_policy(&requests().into_iter().cycle().take(400).map(call).collect::<Vec<_>>());
        assert!(answers[1..].iter().all(|answer| answer["reply"]["accepted"].is_boolean()));
        let times =
            answers[1..].iter().map(|answer| Duration::from_micros(answer["micros"].as_u64().unwrap()));
        println!("policy, {what}: {}", spread(times.collect()));
    }
}

fn load(server: &Server) -> Vec<Duration> {
    let (mut client, bodies) = (server.connect(), requests().map(|request| review(&request).to_string()));
    let end = Instant::now() + ROUND;
    let timed = |body: &String| {
        let start = Instant::now();
        assert_eq!(client.ask("POST /validate", body).map(|reply| reply.0), Some(200));
        start.elapsed()
    };
    bodies.iter().cycle().take_while(|_| Instant::now() < end).map(timed).collect()
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    format!("median {:.1?}, p99 {:.1?}", times[times.len() / 2], times[times.len() * 99 / 100])
}
