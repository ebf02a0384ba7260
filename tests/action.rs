//! The GitHub Action's scripts, against a release that is served on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use crate::changes::grant;
use crate::support::{Folder, Run, repository, run};

const ARCHIVE: &str = "iamgate-1.2.3-x86_64-linux.tar.gz";
const COMMIT: &str = "git add -A && git -c user.name=Test -c user.email=test@acme.example commit -qm change";

fn shell(folder: &Folder, script: &str) {
    let outcome = run(&mut folder.command("sh", &["-ec", script, env!("CARGO_BIN_EXE_iamgate")]), "");
    assert_eq!(outcome.status, 0, "{script}: {}", outcome.stderr);
}

/// Serves the files of `folder` as those of the release v1.2.3, and gives the server's URL.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = Vec::from_iter(
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty()),
            );
            let name =
                request[0].split(' ').nth(1).unwrap().strip_prefix("/acme/iamgate/releases/download/v1.2.3/");
            let file = name.and_then(|name| std::fs::read(folder.join(name)).ok());
            let (status, body) = file.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
            write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    url
}

/// A runner, with a release whose `iamgate` counts its runs and hands over to the real one.
struct Runner {
    folder: Folder,
    server: String,
}

impl Runner {
    fn new() -> Self {
        let folder =
            Folder::with(["temp/.keep", "work/.keep", "output", "path", "summary"].map(|file| (file, "")));
        let binary = format!(
            "#!/bin/sh\necho run >> {}\nexec {} \"$@\"\n",
            folder.path("runs").display(),
            env!("CARGO_BIN_EXE_iamgate")
        );
        folder.write("release/iamgate-1.2.3-x86_64-linux/iamgate", binary);
        shell(
            &folder,
            &format!(
                "cd release; chmod +x */iamgate; tar -czf {ARCHIVE} iamgate-*; sha256sum {ARCHIVE} > SHA256SUMS"
            ),
        );
        Self { server: serve(folder.path("release")), folder }
    }

    fn step(&self, script: &str, variables: &[(&str, &str)]) -> Run {
        let mut command =
            self.folder.command(repository().join("action").join(script).to_str().unwrap(), &[]);
        let files = [
            ("RUNNER_TEMP", "temp"),
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_PATH", "path"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ];
        command
            .envs(files.map(|(name, file)| (name, self.folder.path(file))))
            .current_dir(self.folder.path("work"));
        command
            .env("GITHUB_ACTION_PATH", repository())
            .env("GITHUB_SERVER_URL", &self.server)
            .env("no_proxy", "*");
        command.envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("ACTION_REPOSITORY", "acme/iamgate"),
            ("ACTION_REF", "v1.2.3"),
        ]);
        command.envs([
            ("INPUT_PATH", "."),
            ("INPUT_ARGS", ""),
            ("INPUT_SARIF_FILE", ""),
            ("INPUT_COMPARE", "false"),
            ("GITHUB_BASE_REF", ""),
        ]);
        run(command.envs(variables.iter().copied()), "")
    }
}

#[test]
#[ignore = "needs bash, curl and tar"]
fn at_a_release_tag_it_takes_the_archive_and_checks_once_for_all_reports() {
    let runner = Runner::new();
    assert_eq!(runner.step("download.sh", &[]).status, 0);
    assert_eq!(runner.folder.read("output"), "");
    runner.folder.write("work/iam.yaml", grant("ops", "browsr"));
    let inputs = [("INPUT_ARGS", "--notes\n--fail-on\n  warning\n"), ("INPUT_SARIF_FILE", "a report.sarif")];
    let checked = runner.step("check.sh", &inputs);
    assert_eq!(checked.status, 1, "{}", checked.stderr);
    assert!(checked.stdout.contains("::warning file=iam.yaml,"), "{}", checked.stdout);
    assert!(runner.folder.read("summary").contains("`unknown-role`"));
    assert!(runner.folder.read("work/a report.sarif").contains(r#""ruleId": "unknown-role""#));
    assert_eq!(runner.folder.read("runs"), "run\n");
}

#[test]
#[ignore = "needs bash, curl and tar"]
fn an_archive_without_its_checksum_is_refused() {
    for spoil in [
        format!("echo >> release/{ARCHIVE}"),
        ": > release/SHA256SUMS".into(),
        "rm release/SHA256SUMS".into(),
    ] {
        let runner = Runner::new();
        shell(&runner.folder, &spoil);
        assert_ne!(runner.step("download.sh", &[]).status, 0, "{spoil}");
        assert!(!runner.folder.path("temp/iamgate").exists());
    }
}

#[test]
#[ignore = "needs bash, curl and tar"]
fn with_no_archive_it_asks_for_one_build_of_its_sources() {
    let runner = Runner::new();
    for variable in [("ACTION_REF", "main"), ("ACTION_REF", ""), ("ACTION_REF", "v9.9.9")] {
        assert_eq!(runner.step("download.sh", &[variable]).status, 0);
    }
    let output = runner.folder.read("output");
    let keys = Vec::from_iter(output.lines());
    assert!(keys[0].starts_with("cache-key=iamgate-x86_64-"));
    assert_eq!(keys, [keys[0]; 3]);
}

#[test]
#[ignore = "needs bash, curl, tar and git"]
fn a_shallow_checkout_is_compared_with_the_base() {
    let runner = Runner::new();
    runner.step("download.sh", &[]);
    runner.folder.write("origin/old.yaml", grant("ops", "browsr"));
    shell(&runner.folder, &format!("cd origin; git init -q -b main; {COMMIT}; git checkout -qb change"));
    runner.folder.write("origin/new.yaml", grant("audit", "viewr"));
    shell(
        &runner.folder,
        &format!("(cd origin; {COMMIT}); rm -r work; git clone -q --depth 1 file://$PWD/origin work"),
    );
    let files = |base| {
        let checked = runner.step("check.sh", &[("INPUT_COMPARE", "true"), ("GITHUB_BASE_REF", base)]);
        assert_eq!(checked.status, 0, "{}", checked.stderr);
        ["old", "new"].map(|name| checked.stdout.contains(&format!("file={name}.yaml")))
    };
    assert_eq!(files("main"), [false, true]);
    assert_eq!(files(""), [true, true]);
}
