//! `gcloud` commands for a person to read and run.

use crate::{Audit, Key};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// It can be undone, and frees no room.
    Disable,
    Delete,
}

impl Audit {
    /// One command for each untracked key that is not spared, quoted for a POSIX shell.
    ///
    /// # Errors
    /// If the tracking input is empty or may be incomplete, or a name cannot be Google's.
    pub fn commands(&self, remedy: Remedy) -> Result<Vec<String>, String> {
        if let Some(doubt) = self.doubts.first() {
            return Err(format!("no commands are proposed: {doubt}"));
        }
        let verb = if remedy == Remedy::Delete { "delete" } else { "disable" };
        let is_due =
            |key: &&Key| key.is_leak() && key.spared.is_none() && (remedy == Remedy::Delete || !key.disabled);
        let mut commands = Vec::new();
        for account in &self.accounts {
            for key in account.keys.iter().filter(is_due) {
                let (id, email) = (quote(&key.id)?, quote(&account.email)?);
                let project =
                    key.project.as_deref().map(quote).transpose()?.map(|it| format!(" --project={it}"));
                let project = project.unwrap_or_default();
                commands.push(format!(
                    "gcloud iam service-accounts keys {verb} {id} --iam-account={email}{project}"
                ));
            }
        }
        Ok(commands)
    }
}

fn quote(word: &str) -> Result<String, String> {
    // No quoting stops gcloud from taking a word for a flag, or a terminal from obeying an escape.
    if word.starts_with('-') || !word.chars().all(|c| c == ' ' || c.is_ascii_graphic()) {
        return Err(format!("no commands are proposed: {word:?} cannot be part of a key's name"));
    }
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "@.-_:".contains(c));
    Ok(if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) })
}
