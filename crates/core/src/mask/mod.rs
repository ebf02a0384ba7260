//! Keeps secrets out of snippets and diffs.

mod manifests;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use iamgate_load::Source;
use iamgate_syntax::{FileId, SourceFile};
use iamgate_terraform::FileKind;

/// The names of the Terraform variables that some file of the run declares `sensitive`.
pub(crate) type SensitiveVariables = BTreeSet<String>;

/// The text of a file with `*` for each byte of a secret, or `None` if it has none.
pub fn mask_secrets(path: &str, content: impl Into<Vec<u8>>) -> Option<String> {
    masked(&SourceFile::decode(path, content.into()), &SensitiveVariables::new())
}

/// The paths of those of `sources` that hold a secret, which may be known as one only from another of them.
pub fn files_with_secrets(sources: &[Source]) -> Vec<&str> {
    let files = Vec::from_iter(sources.iter().map(|it| SourceFile::decode(it.path(), it.content().into())));
    let variables = Masks::new(&files).variables;
    let holding = sources.iter().zip(&files).filter(|(_, file)| masked(file, &variables).is_some());
    holding.map(|(source, _)| source.path()).collect()
}

/// The file's text with `*` for each byte of a secret, or `None` if it has none.
pub(crate) fn masked(source: &SourceFile, variables: &SensitiveVariables) -> Option<String> {
    let secrets = iamgate_terraform::secrets(source, variables).unwrap_or_else(|| manifests::secrets(source));
    if secrets.is_empty() {
        return None;
    }
    let mut bytes = source.text.clone().into_bytes();
    for range in secrets {
        bytes[range].iter_mut().filter(|byte| !byte.is_ascii_whitespace()).for_each(|byte| *byte = b'*');
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The masked text of each file, worked out when it is first needed.
#[derive(Debug)]
pub(crate) struct Masks {
    texts: Vec<OnceLock<Option<String>>>,
    pub variables: Arc<SensitiveVariables>,
}

impl Masks {
    pub fn new(files: &[SourceFile]) -> Self {
        let configurations =
            files.iter().filter(|file| FileKind::of(&file.path) == Some(FileKind::Configuration));
        let declared = iamgate_load::parallel::map(configurations, iamgate_terraform::sensitive_variables);
        Self {
            texts: files.iter().map(|_| OnceLock::new()).collect(),
            variables: Arc::new(declared.into_iter().flatten().collect()),
        }
    }

    pub fn text<'a>(&'a self, id: FileId, file: &'a SourceFile) -> &'a str {
        self.texts[id.0 as usize]
            .get_or_init(|| masked(file, &self.variables))
            .as_deref()
            .unwrap_or(&file.text)
    }
}
