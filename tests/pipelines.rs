//! Reports as code hosts take them, and the pre-commit hook.

use crate::changes::grant;
use crate::support::{Folder, documents, repository, run};

#[test]
fn paths_are_from_the_top_of_the_repository_whatever_was_given() {
    let folder = Folder::with([
        (".git/HEAD", String::new()),
        ("deploy/prod/iam.yaml", grant("ops", "browsr")),
        ("docs/a.md", String::new()),
    ]);
    let absolute = folder.path("deploy");
    let outside = Folder::empty();
    for (from, given) in [
        (folder.path(""), "./deploy"),
        (folder.path(""), absolute.to_str().unwrap()),
        (folder.path("deploy/prod"), "."),
        (folder.path("docs"), "../deploy/prod/iam.yaml"),
        (outside.path(""), absolute.to_str().unwrap()),
    ] {
        for (format, start) in [
            ("github", "file="),
            ("gitlab", r#""path": ""#),
            ("sarif", r#""uri": ""#),
            ("junit", r#"file=""#),
            ("markdown", "at `"),
        ] {
            let printed =
                run(folder.iamgate(&["check", "--format", format, given]).current_dir(&from), "").stdout;
            assert!(
                printed.contains(&format!("{start}deploy/prod/iam.yaml")),
                "{format} of {given}: {printed}"
            );
        }
    }
}

#[test]
fn each_report_of_one_run_is_what_its_format_prints() {
    let folder = Folder::with([(".git/HEAD", String::new()), ("deploy/iam.yaml", grant("ops", "browsr"))]);
    let check = |args: &[&str]| {
        run(folder.iamgate(&[&["check"], args].concat()).current_dir(folder.path("deploy")), "")
    };
    let printed = check(&["--report", "gitlab=../gitlab.out", "--report", "json=../json.out"]).stdout;
    assert_eq!(printed, check(&[]).stdout);
    for format in ["gitlab", "json"] {
        assert_eq!(folder.read(&format!("{format}.out")), check(&["--format", format]).stdout);
    }
    assert!(check(&["--report", "sarf=a"]).stderr.contains("`sarf` is not a value of --format"));
    assert_eq!(check(&["--report", "sarif=no/such/folder"]).status, 2);
}

#[test]
fn markdown_fits_in_a_comment_keeps_the_errors_and_counts_what_it_cut() {
    let warnings = Vec::from_iter(
        (0..900).map(|at| grant(&format!("team-{at}"), "browsr").replace("ops@", &format!("team-{at}@"))),
    )
    .join("\n---\n");
    let error = grant("last", "browser").replace("group:", "grop:");
    let printed = Folder::with([("a.yaml", warnings), ("z.yaml", error)])
        .run(&["check", "--format", "markdown"])
        .stdout;
    assert!((50_000..65_536).contains(&printed.len()), "{}", printed.len());
    assert!(printed.contains("**error** `invalid-member` at `z.yaml:"));
    let cut = 900 - printed.matches("- **warning**").count();
    assert!(printed.contains(&format!("limit on a comment: {cut} warnings.")), "{}", &printed[..400]);
}

#[test]
fn the_hook_fires_on_every_kind_of_source() {
    let hooks = documents(&std::fs::read_to_string(repository().join(".pre-commit-hooks.yaml")).unwrap());
    let pattern = regex::Regex::new(hooks[0][0]["files"].as_str().unwrap()).unwrap();
    let sources = "a.yaml a.YML main.tf main.tofu main.tf.json prod.tfvars prod.auto.tfvars.json live/terragrunt.hcl Kptfile .iamgateignore";
    assert_eq!(Vec::from_iter(sources.split(' ').filter(|name| !pattern.is_match(name))), [""; 0]);
    assert!(!pattern.is_match("README.md"));
}
