//! A scratch folder to run iamgate in.

pub mod cluster;
pub mod daemon;
pub mod examples;
pub mod expressions;
pub mod parts;
pub mod server;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Folder(tempfile::TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with<P: AsRef<str>, C: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, C)>) -> Self {
        let folder = Self::empty();
        files.into_iter().for_each(|(path, content)| folder.write(path.as_ref(), content));
        folder
    }

    pub fn empty() -> Self {
        Self(tempfile::Builder::new().prefix("iamgate").tempdir().unwrap())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// iamgate, with no environment, so that it finds no other program.
    pub fn iamgate(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_iamgate"), args);
        command.env_clear().env("PATH", "");
        command
    }

    /// iamgate, where it can find kustomize and Helm.
    pub fn iamgate_with_tools(&self, args: &[&str]) -> Command {
        let mut command = self.iamgate(args);
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.0.path());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        run(&mut self.iamgate(args), "")
    }

    /// The JSON report of `iamgate check`.
    pub fn check(&self, args: &[&str]) -> Value {
        self.run(&[&["check", "--format", "json"], args].concat()).json()
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("exit {}: {}{}", self.status, self.stdout, self.stderr))
    }
}

pub fn run(command: &mut Command, stdin: impl AsRef<[u8]>) -> Run {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
    // A program may exit without reading its input.
    _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap_or(-1),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// `severity: rule` for each error and warning of a report.
pub fn faults(report: &Value) -> Vec<String> {
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    findings
        .map(|finding| {
            format!("{}: {}", finding["severity"].as_str().unwrap(), finding["rule"].as_str().unwrap())
        })
        .collect()
}

/// `file:line severity: rule` for each error and warning of a report.
pub fn placed_faults(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "note");
    let places =
        findings.map(|it| format!("{}:{}", it["location"]["file"].as_str().unwrap(), it["location"]["line"]));
    places.zip(faults(report)).map(|(place, fault)| format!("{place} {fault}")).collect()
}

/// The documents of a YAML stream.
pub fn documents(text: &str) -> Vec<Value> {
    use iamgate_syntax::{Dialect, FileId, SourceFile};
    let documents = iamgate_syntax::read(FileId(0), &SourceFile::decode("", text.into()), Dialect::Kubectl);
    documents.into_iter().filter_map(|document| Some(document.root?.to_json())).collect()
}

/// The first error or warning of a report.
pub fn first_fault(report: &Value) -> &Value {
    report["findings"].as_array().unwrap().iter().find(|finding| finding["severity"] != "note").unwrap()
}
