//! Files that are generated and committed.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Writes `text` to `path`, or with `check` fails if that would change it.
pub fn update(path: &Path, text: &str, check: bool) -> Result<()> {
    if fs::read_to_string(path).is_ok_and(|present| present == text) {
        return Ok(());
    }
    ensure!(!check, "{} is out of date; run this command without --check", path.display());
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
