//! Runs a test again in Linux namespaces of its own.
//!
//! Argo CD's controller listens on every address, so it gets a network that has only loopback. Fixed ports
//! are then free too. The test is the first process of its namespace, so the kernel ends all others with it.

use std::process::{Command, Stdio};
use std::{env, io, thread};

const INSIDE: &str = "IAMGATE_TEST_IS_ISOLATED";

pub fn run(test: fn()) {
    if env::var_os(INSIDE).is_some() { run_inside(test) } else { start_again() }
}

fn start_again() {
    let name = thread::current().name().expect("a test's thread has the test's name").to_owned();
    let mut child = Command::new("unshare")
        .args(["--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"])
        .arg(env::current_exe().unwrap())
        .args([&name, "--exact", "--include-ignored", "--nocapture"])
        .env(INSIDE, "1")
        .stdin(Stdio::piped())
        .spawn()
        .expect("cannot run `unshare`");
    // Closes when this process ends, however it ends.
    let _lifeline = child.stdin.take();
    assert!(child.wait().unwrap().success(), "the test failed in its namespaces; its output is above");
}

fn run_inside(test: fn()) {
    assert_eq!(std::process::id(), 1, "{INSIDE} is set outside the test's namespaces");
    thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1);
    });
    let loopback = Command::new("ip").args(["link", "set", "lo", "up"]).status();
    assert!(loopback.expect("cannot run `ip`").success());
    test();
}
