//! A copy of a chart with the dependencies that its folder lacks. Nothing is written into the user's folders.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use iamgate_core::HelmRelease;
use iamgate_syntax::path;
use tempfile::TempDir;

use crate::files;
use crate::lock::locked;

/// The copies that have been made, by the chart and what it lacks. The releases of a chart share one.
#[derive(Default)]
pub struct Copies(Mutex<BTreeMap<Parts, Arc<TempDir>>>);

type Parts = (String, Vec<(String, String)>, Vec<String>);

impl Copies {
    /// `None` if the chart can be rendered where it is.
    pub fn of(&self, release: &HelmRelease) -> Result<Option<Arc<TempDir>>> {
        let HelmRelease { chart, local_dependencies: local, absent_dependencies: absent, .. } = release;
        if local.is_empty() && absent.is_empty() {
            return Ok(None);
        }
        let mut made = locked(&self.0);
        Ok(Some(match made.entry((chart.clone(), local.clone(), absent.clone())) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(Arc::new(with_dependencies(release)?)).clone(),
        }))
    }
}

fn with_dependencies(release: &HelmRelease) -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("iamgate-chart").tempdir()?;
    copy(&release.chart, folder.path())?;
    for (place, source) in &release.local_dependencies {
        copy(source, &folder.path().join(place))?;
    }
    for place in &release.absent_dependencies {
        let stand_in = serde_json::json!({"apiVersion": "v2", "name": path::name(place), "version": "0.0.0"});
        fs::create_dir_all(folder.path().join(place))?;
        fs::write(folder.path().join(place).join("Chart.yaml"), stand_in.to_string())?;
    }
    Ok(folder)
}

/// Copies a file or a folder.
fn copy(from: &str, to: &Path) -> Result<()> {
    for (inside, content) in contents(&files::on_disk(path::shown(from)))? {
        let copy: PathBuf = to.join(inside).components().collect();
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        fs::write(copy, content)?;
    }
    Ok(())
}

/// Each file at or below `place`, by its path from there.
pub fn contents(place: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let (mut walk, mut all) = (ignore::WalkBuilder::new(place), BTreeMap::new());
    for entry in
        walk.standard_filters(false).follow_links(true).filter_entry(|it| it.file_name() != ".git").build()
    {
        let entry = entry?;
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            all.insert(entry.path().strip_prefix(place)?.into(), files::read(entry.path())?);
        }
    }
    Ok(all)
}
