//! Brings fixes to the disk, where links can give one file several paths.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use iamgate_core::{Analysis, Change, Fixed};
use iamgate_syntax::words::count;

use crate::{files, output};

/// One change for each real file.
#[derive(Default)]
pub struct Mending {
    changes: Vec<Change>,
    obstacles: Vec<String>,
}

impl Mending {
    /// With what is found once the changes are made.
    ///
    /// Fails if two paths of one file call for different fixes, since either would spoil the other.
    pub fn of(fixed: Fixed) -> Result<(Analysis, Self)> {
        let mut by_file = BTreeMap::<PathBuf, Change>::new();
        for change in fixed.changes {
            let on_disk = files::on_disk(&change.path);
            let real = fs::canonicalize(&on_disk).with_context(|| format!("cannot write {}", change.path))?;
            let is_direct = std::path::absolute(&on_disk).is_ok_and(|path| path == real);
            match by_file.entry(real) {
                Entry::Vacant(slot) => _ = slot.insert(change),
                Entry::Occupied(mut slot) => {
                    ensure!(
                        slot.get().after == change.after,
                        "{} and {} are one file, and need different fixes; fix it by hand, or check only one of them",
                        slot.get().path,
                        change.path
                    );
                    // A diff names the file itself, and not a link to it.
                    if is_direct {
                        slot.insert(change);
                    }
                }
            }
        }
        let mut changes = Vec::from_iter(by_file.into_values());
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((fixed.analysis, Self { changes, obstacles: fixed.obstacles }))
    }

    /// Prints the diff, and tells whether there is one.
    pub fn show(&self) -> Result<bool> {
        let diff: String = self.changes.iter().map(Change::diff).collect();
        output::print(&iamgate_report::inert(&diff))?;
        self.log("Would fix");
        Ok(!self.changes.is_empty())
    }

    pub fn write(&self) -> Result<()> {
        for change in &self.changes {
            files::replace(&files::on_disk(&change.path), Some(&change.before), &change.after)?;
        }
        self.log("Fixed");
        Ok(())
    }

    fn log(&self, verb: &str) {
        self.obstacles.iter().for_each(|obstacle| output::log(&format!("Cannot fix {obstacle}")));
        let applied = self.changes.iter().map(|change| change.applied).sum();
        output::log(&format!(
            "{verb} {} in {}",
            count(applied, "finding"),
            count(self.changes.len(), "file")
        ));
    }
}
