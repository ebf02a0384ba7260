//! The commands and the links in the README and in `docs/`.

use std::path::{Path, PathBuf};

use crate::support::{Folder, repository, run};

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let mut all = [files(&repository().join("docs")), vec![repository().join("README.md")]].concat();
    all.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    all.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The repository that the pages' commands assume.
fn reader_repository() -> Folder {
    let folder = crate::real_helm::chart();
    for (example, place) in [
        ("checkout", "examples/checkout"),
        ("who-can", "examples/who-can"),
        ("pod-gates", "examples/pod-gates"),
        ("leaked-keys", ""),
        ("leaked-keys/after", "apps/shop"),
        ("provider-floor", "infra"),
    ] {
        let example = repository().join("examples").join(example);
        for file in files(&example) {
            let copy = Path::new(place).join(file.strip_prefix(&example).unwrap());
            folder.write(copy.to_str().unwrap(), std::fs::read(&file).unwrap());
        }
    }
    folder.write("iam.yaml", crate::changes::grant("ops", "browser"));
    folder.write("kustomization.yaml", "resources: [iam.yaml]");
    folder.write("crds.yaml", crate::support::cluster::open_crd("acme.example", "Widget", "v1"));
    folder.write("application.yaml", crate::argocd_applications::SHOP);
    folder.write("manifests.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
    let git = "git init -q -b main && git add -A && git -c user.name=Test -c user.email=test@acme.example commit -qm start";
    assert_eq!(run(&mut folder.command("sh", &["-c", git]), "").status, 0);
    folder
}

#[test]
#[ignore = "needs git, kustomize and helm"]
fn every_iamgate_command_does_its_job() {
    // `serve` never ends, and a saved plan needs a provider. Both have tests of their own.
    let is_run = |line: &&str| {
        line.contains("iamgate ")
            && !["iamgate serve", "terraform ", "kubectl ", "cargo "].iter().any(|it| line.starts_with(it))
    };
    let mut ran = 0;
    for (page, text) in pages() {
        let lines: Vec<&str> = text
            .split("```sh\n")
            .skip(1)
            .flat_map(|block| block.split("```").next().unwrap().lines())
            .filter(is_run)
            .collect();
        let Some(folder) = (!lines.is_empty()).then(reader_repository) else { continue };
        for line in lines {
            let script = format!("iamgate() {{ \"$0\" \"$@\"; }}; {line}");
            let outcome = run(&mut folder.command("sh", &["-c", &script, env!("CARGO_BIN_EXE_iamgate")]), "");
            assert!(outcome.status < 2, "{}: {line}: {}", page.display(), outcome.stderr);
            ran += 1;
        }
    }
    assert!(ran > 20, "{ran}");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (page, text) in pages() {
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let has_heading = |line: &str| {
                line.starts_with('#')
                    && line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-") == heading
            };
            let is_there = target.exists()
                && (heading.is_empty() || std::fs::read_to_string(&target).unwrap().lines().any(has_heading));
            assert!(is_there, "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_readme_shows_what_its_example_prints() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let printed =
        run(Folder::empty().iamgate(&["check", "examples/checkout"]).current_dir(repository()), "").stdout;
    assert!(printed.contains(shown), "{printed}");
}

#[test]
fn completions_and_the_manual_page_know_the_flags() {
    for args in [&["completions", "bash"][..], &["completions", "zsh"], &["manpage"]] {
        assert!(Folder::empty().run(args).stdout.replace('\\', "").contains("--upgrade-to"), "{args:?}");
    }
}
