//! A Git repository for Argo CD to read.

use crate::support::{Folder, run};

pub struct Repository(pub Folder);

impl Repository {
    pub fn create() -> Self {
        let repository = Self(Folder::empty());
        repository.git(&["init", "--initial-branch", "main"]);
        repository
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.0.path(".git").display())
    }

    /// Writes these files and commits them. Returns the commit's id.
    pub fn commit<P: AsRef<str>, C: AsRef<[u8]>>(&self, files: impl IntoIterator<Item = (P, C)>) -> String {
        files.into_iter().for_each(|(path, content)| self.0.write(path.as_ref(), content));
        self.git(&["add", "--all"]);
        self.git(&["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Change"]);
        self.git(&["rev-parse", "HEAD"]).trim().into()
    }

    fn git(&self, args: &[&str]) -> String {
        let git = run(self.0.command("git", args).env("GIT_CONFIG_GLOBAL", "/dev/null"), "");
        assert_eq!(git.status, 0, "git {args:?}: {}{}", git.stdout, git.stderr);
        git.stdout
    }
}
