//! The shipped plugin under a whole Argo CD, against a real API server.
//!
//! Starting Argo CD is slow, so one test runs all scenarios side by side, each with an Application of its own.
//! `IAMGATE_SCENARIO=word` runs only the scenarios, and the folders of the table, with that word in their name.
#![cfg(target_os = "linux")]
#![allow(clippy::print_stderr)]

mod application;
mod connector;
mod http;
mod installation;
mod isolation;
mod journal;
mod manifests;
mod premises;
mod renderers;
mod repository;
mod sets;
mod syncs;

use std::{env, thread};

use application::Application;
use installation::Installation;
use journal::Journal;

struct Scenario {
    name: &'static str,
    run: fn(&Application),
}

macro_rules! scenarios {
    ($($function:ident),* $(,)?) => {
        &[$(Scenario { name: stringify!($function), run: $function }),*]
    };
}
use scenarios;

#[test]
#[ignore = "needs Argo CD, Redis, Kubernetes, kustomize, Helm, git, unshare and ip"]
fn the_plugin_under_a_whole_argo_cd() {
    isolation::run(|| {
        let installation = Installation::start();
        let wanted = env::var("IAMGATE_SCENARIO").unwrap_or_default();
        let failed = thread::scope(|scope| {
            let differing = scope.spawn(|| renderers::compare(&installation, &wanted));
            [run_scenarios(&installation, &wanted), differing.join().unwrap(), sets::compare(&wanted)]
                .concat()
        });
        let errors = installation.logs("level=error") + &installation.logs("level=fatal");
        assert!(failed.is_empty(), "{errors}failed: {failed:#?}");
    });
}

/// Returns the names of those that fail.
fn run_scenarios(installation: &Installation, wanted: &str) -> Vec<String> {
    let scenarios = syncs::SCENARIOS.iter().chain(premises::SCENARIOS);
    thread::scope(|scope| {
        let mut running = Vec::new();
        for scenario in scenarios.filter(|scenario| scenario.name.contains(wanted)) {
            let name = scenario.name.replace('_', "-");
            let application = name.clone();
            let run = move || (scenario.run)(&Application::create(installation, &application));
            running.push((name, thread::Builder::new().name(scenario.name.into()).spawn_scoped(scope, run)));
        }
        let mut failed = Vec::new();
        for (name, thread) in running {
            if thread.unwrap().join().is_err() {
                let journal = Journal::read(&installation.audit_log(), &name);
                eprintln!("=== {name} failed. Its journal:\n{journal}{}", installation.logs(&name));
                failed.push(name);
            }
        }
        failed
    })
}
