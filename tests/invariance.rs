//! Findings do not depend on the order of files, the names of folders, threads, or unrelated environments.

use iamgate_core::{Analysis, Base, Request, Settings, Source, check, check_with};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::support::parts::{Part, faults};

/// One folder, with a project of its own.
#[derive(Clone, Debug)]
struct Environment {
    project: String,
    /// A position among [`faults`].
    fault: usize,
    is_overlay: bool,
}

impl Environment {
    fn sources(&self, folder: &str) -> Vec<Source> {
        let parts = faults(&self.project).swap_remove(self.fault).1;
        let files =
            parts.iter().enumerate().map(|(at, part)| (format!("{at}.yaml"), part.yaml(&self.project, at)));
        let mut files: Vec<_> = files.collect();
        if self.is_overlay {
            let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
            files.push(("kustomization.yaml".into(), format!("resources: [{}]\n", names.join(", "))));
        }
        files.into_iter().map(|(name, text)| Source::found("", format!("{folder}/{name}"), text)).collect()
    }
}

/// No two are one slip apart.
fn project(number: usize) -> String {
    format!("team-{number:03}-{number:03}-{number:03}")
}

/// A GKE cluster has a say about the pools of all environments, so none has one.
fn environments() -> impl Strategy<Value = Vec<Environment>> {
    let all = faults("any");
    let local = (0..all.len()).filter(|&at| !all[at].1.iter().any(|part| matches!(part, Part::Cluster(_))));
    let one = (proptest::sample::select(Vec::from_iter(local)), any::<bool>());
    proptest::collection::vec(one, 1..6).prop_map(|all| {
        let environment =
            |(number, (fault, is_overlay))| Environment { project: project(number), fault, is_overlay };
        all.into_iter().enumerate().map(environment).collect()
    })
}

fn for_seeded<S: Strategy>(strategy: S, test: impl Fn(S::Value)) {
    let config = Config { cases: 48, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&strategy, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn folders(count: usize) -> Vec<String> {
    (0..count).map(|at| format!("envs/{at}")).collect()
}

fn sources(environments: &[Environment], folders: &[String]) -> Vec<Source> {
    environments.iter().zip(folders).flat_map(|(environment, folder)| environment.sources(folder)).collect()
}

/// Each finding, with the number of its folder in place of the name.
fn findings(analysis: &Analysis, folders: &[String]) -> Vec<String> {
    let line = |finding: &iamgate_core::Finding| {
        let (folder, file) = finding.location.file.rsplit_once('/').unwrap();
        let number = folders.iter().position(|it| it == folder).unwrap();
        format!(
            "{number}/{file}:{} {} {}: {}",
            finding.location.line, finding.severity, finding.rule, finding.message
        )
    };
    let mut lines: Vec<String> = analysis.findings.iter().map(line).collect();
    lines.sort();
    lines
}

fn findings_in(environments: &[Environment], folders: &[String]) -> Vec<String> {
    findings(&check(sources(environments, folders), &Settings::default()), folders)
}

#[test]
fn the_order_of_files_changes_nothing() {
    let files = environments().prop_map(|all| sources(&all, &folders(all.len())));
    for_seeded(
        files.prop_flat_map(|files| (Just(files.clone()), Just(files).prop_shuffle())),
        |(files, shuffled)| {
            let report = |files| iamgate_report::json(&check(files, &Settings::default()));
            assert_eq!(report(files), report(shuffled));
        },
    );
}

#[test]
fn the_names_of_folders_change_nothing() {
    let names = proptest::collection::btree_set("([ab]/){0,2}[c-z]{2}[0-9]", 5)
        .prop_map(Vec::from_iter)
        .prop_shuffle();
    for_seeded((environments(), names), |(all, names)| {
        assert_eq!(findings_in(&all, &names), findings_in(&all, &folders(all.len())));
    });
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let pools = [1, 4].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for_seeded(environments(), |all| {
        let report =
            || iamgate_report::json(&check(sources(&all, &folders(all.len())), &Settings::default()));
        assert_eq!(pools[0].install(report), pools[1].install(report));
    });
}

#[test]
fn healthy_environments_beside_them_change_nothing() {
    for_seeded((environments(), 1..70_usize, any::<bool>()), |(all, more, is_overlay)| {
        let healthy = (0..more).map(|at| Environment { project: project(100 + at), fault: 0, is_overlay });
        let many = Vec::from_iter(all.iter().cloned().chain(healthy));
        assert_eq!(findings_in(&many, &folders(many.len())), findings_in(&all, &folders(all.len())));
    });
}

#[test]
fn each_environment_has_the_findings_that_it_has_alone() {
    for_seeded(environments(), |all| {
        let folders = folders(all.len());
        let alone =
            |at: usize| findings(&check(all[at].sources(&folders[at]), &Settings::default()), &folders);
        assert_eq!(findings_in(&all, &folders), Vec::from_iter((0..all.len()).flat_map(alone)));
    });
}

#[test]
fn renaming_the_folders_of_200_environments_is_no_change() {
    for is_overlay in [false, true] {
        let all =
            Vec::from_iter((0..200).map(|at| Environment { project: project(at), fault: 0, is_overlay }));
        let renamed = Vec::from_iter((0..200).map(|at| format!("clusters/c{}", at * 77 % 200)));
        let mut request = Request::default();
        request.base = Some(Base::load("base", sources(&all, &folders(200)), &request, &()).into());
        assert_eq!(findings(&check_with(sources(&all, &renamed), &request, &()), &renamed), [""; 0]);
        let plan = iamgate_core::plan(sources(&all, &renamed), &request, &()).unwrap();
        assert_eq!((plan.changes.len(), plan.unchanged, plan.access_lost.len()), (0, 800, 0));
    }
}
