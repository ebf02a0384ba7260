//! Examples in Markdown: a rule's page, or a section of a file in `tests/cases`.
//!
//! A line "With `--flags`:" gives the flags. Each fenced block is a file, named by `file=` in its
//! fence. A `diff` block holds two versions: the faulty one has the `-` lines, the corrected one the `+`.

use super::Folder;

pub struct Example {
    pub flags: Vec<String>,
    pub files: Vec<(String, String)>,
}

impl Example {
    /// `side` is the marker of the lines to keep from a diff.
    pub fn parse(markdown: &str, side: char) -> Self {
        let flags = markdown
            .lines()
            .find_map(|line| line.strip_prefix("With `")?.strip_suffix("`:"))
            .unwrap_or_default();
        let file = |block: &str| {
            let (fence, body) = block.split_once('\n').unwrap_or((block, ""));
            let path = fence.split_once("file=").map_or("example.yaml", |(_, path)| path);
            let lines = body.lines().filter_map(|line| {
                if fence.starts_with("diff") { line.strip_prefix([' ', side]) } else { Some(line) }
            });
            (path.to_owned(), lines.flat_map(|line| [line, "\n"]).collect())
        };
        let files = markdown.split("\n```").skip(1).step_by(2).map(file).collect();
        Self { flags: flags.split_whitespace().map(String::from).collect(), files }
    }

    pub fn folder(&self) -> Folder {
        Folder::with(self.files.iter().map(|(path, text)| (path, text)))
    }

    /// `first`, then the example's flags.
    pub fn args<'a>(&'a self, first: &[&'a str]) -> Vec<&'a str> {
        first.iter().copied().chain(self.flags.iter().map(String::as_str)).collect()
    }

    pub fn report(&self) -> serde_json::Value {
        self.folder().check(&self.args(&[]))
    }
}

/// Each section of each file in `tests/cases`, with its title.
pub fn cases() -> Vec<(String, Example)> {
    let mut cases = Vec::new();
    for entry in std::fs::read_dir(super::repository().join("tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        for section in std::fs::read_to_string(&path).unwrap().split("\n## ").skip(1) {
            let title =
                format!("{}: {}", path.file_name().unwrap().display(), section.lines().next().unwrap());
            cases.push((title, Example::parse(section, ' ')));
        }
    }
    cases
}
