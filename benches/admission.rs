//! `cargo xtask bench-admission`: the server under load on loopback, and the Kubewarden policy.
//!
//! `cargo bench --profile dev --bench admission -- --beside BINARY` measures only small reviews beside
//! heavy ones, on a binary that is already built.
#![allow(clippy::disallowed_methods, clippy::print_stdout)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/support/server.rs"]
mod server;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use server::{Server, call_policy, create, grant, head, iam, partial_policy, review};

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
    if let Some(binary) = std::env::args().skip_while(|word| word != "--beside").nth(1) {
        return beside_heavy_reviews(&std::fs::canonicalize(binary).expect("no such binary"));
    }
    small_reviews();
    beside_heavy_reviews(env!("CARGO_BIN_EXE_iamgate").as_ref());
    policy();
}

fn small_reviews() {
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
        let memory = memory(&server, "VmRSS:");
        let rate = times.len() as f64 / ROUND.as_secs_f64();
        println!(
            "server, round {round}, {} stalled: {rate:.0} reviews a second, {}, memory {memory}",
            stalled.len(),
            spread(times)
        );
    }
}

/// What several clients send again and again.
struct Load {
    name: &'static str,
    clients: usize,
    /// A whole HTTP request, or the start of one that is never finished.
    request: String,
}

fn heavy_loads() -> Vec<Load> {
    let load = |name, clients, object: Value| {
        let body = review(&create(object)).to_string();
        Load { name, clients, request: head("POST /validate", body.len()) + &body }
    };
    let viewers = |members: Value| partial_policy(["roles/viewer".into()], &members);
    // Digits would spare the search for a similar role.
    let letters =
        |number: usize| number.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    let roles = (0..770).map(|at| format!("roles/compute.instanceAdm{}", letters(at)));
    let users = (0..75_000).map(|at| json!({"member": format!("user:person-{at}@example.com")}));
    let text = json!({"displayName": "Checkout", "description": "Checkout"});
    let mut padded = iam("IAMServiceAccount", "checkout", text);
    padded["status"] = json!({"email": "a".repeat(8_000_000)});
    let mut firewall = iam("ComputeFirewall", "wall", json!({"sourceServiceAccounts": vec![0; 200_000]}));
    firewall["apiVersion"] = json!("compute.cnrm.cloud.google.com/v1beta1");
    let stalled = head("POST /validate", 8 << 20) + &" ".repeat(128 << 10);
    vec![
        load(
            "64 KB of unknown roles",
            16,
            partial_policy(roles, &json!([{"member": "group:a@example.com"}])),
        ),
        load("3 MB of members", 8, viewers(users.collect())),
        load("200,000 faults", 8, firewall),
        load("8 MB of text", 64, padded),
        Load { name: "uploads that stall", clients: 100, request: stalled },
    ]
}

/// Each heavy load, and then all at once, on a fresh server.
fn beside_heavy_reviews(binary: &Path) {
    let loads = heavy_loads();
    for loads in loads.chunks(1).chain([&loads[..]]) {
        let (server, done) = (Server::start_binary(binary, &json!({}), &[]), AtomicBool::new(false));
        let (times, statuses) = std::thread::scope(|scope| {
            let (server, done) = (&server, &done);
            let clients: Vec<_> = (loads.iter().flat_map(|load| std::iter::repeat_n(load, load.clients)))
                .map(|load| scope.spawn(move || press(server, load, done)))
                .collect();
            let times = probe(server);
            done.store(true, Ordering::Relaxed);
            let mut statuses = BTreeMap::<u16, usize>::new();
            for status in clients.into_iter().flat_map(|client| client.join().unwrap()) {
                *statuses.entry(status).or_default() += 1;
            }
            (times, statuses)
        });
        let what = match loads {
            [only] => format!("{} clients with {}", only.clients, only.name),
            _ => "all of those".into(),
        };
        let peak = memory(&server, "VmHWM:");
        println!("beside {what}: {}, peak memory {peak}, their statuses {statuses:?}", spread(times));
    }
}

/// Sends `load` until `done`, and gives the status of each answer, or 0 for none.
fn press(server: &Server, load: &Load, done: &AtomicBool) -> Vec<u16> {
    let (mut client, mut statuses) = (server.connect(), Vec::new());
    while !done.load(Ordering::Relaxed) {
        let status = client.send(&load.request).and_then(|()| client.receive()).map_or(0, |reply| reply.0);
        statuses.push(status);
        if status != 200 {
            client = server.connect();
        }
    }
    statuses
}

/// Starts a small review every 10 ms, and times each from when it was due, so that a pause counts for
/// every review that it holds up.
fn probe(server: &Server) -> Vec<Duration> {
    const GAP: Duration = Duration::from_millis(10);
    let (mut client, bodies) = (server.connect(), requests().map(|request| review(&request).to_string()));
    client.ask("GET /readyz", "").unwrap();
    let (start, mut times) = (Instant::now(), Vec::new());
    for (body, number) in bodies.iter().cycle().zip(0..) {
        if start.elapsed() > ROUND {
            break;
        }
        let due = start + GAP * number;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        assert_eq!(client.ask("POST /validate", body).map(|reply| reply.0), Some(200));
        times.push(due.elapsed());
    }
    times
}

/// A line of the process's status, on Linux.
fn memory(server: &Server, field: &str) -> String {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix(field)).unwrap_or("unknown").trim().into()
}

fn policy() {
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
