//! Generates the embedded catalog from upstream's release files.

mod archive;
mod mappings;
mod upstream;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use iamgate_catalog::Version;

use self::archive::Archive;
use self::upstream::Upstream;
use crate::generated;

#[derive(clap::Args)]
pub struct Options {
    /// A folder with a subfolder for each release to add, named like 1.156.0
    #[arg(required_unless_present = "roles")]
    releases: Option<PathBuf>,
    /// A list of predefined roles, one at the start of each line
    #[arg(long)]
    roles: Option<PathBuf>,
    /// Start from an empty catalog instead of adding to the present one
    #[arg(long)]
    fresh: bool,
    /// Write nothing, and fail if the catalog would change
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let data = crate::root().join("crates/catalog/data");
    if let Some(folder) = &options.releases {
        let mut archive = if options.fresh { Archive::default() } else { Archive::load(&data)? };
        add_releases(&mut archive, folder)?;
        for (name, text) in archive.files()? {
            generated::update(&data.join(name), &text, options.check)?;
        }
    }
    if let Some(path) = &options.roles {
        let list = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let roles: BTreeSet<&str> =
            list.lines().filter_map(|line| line.split_whitespace().next()?.strip_prefix("roles/")).collect();
        ensure!(!roles.is_empty(), "no line of {} starts with `roles/`", path.display());
        generated::update(
            &data.join("roles.txt"),
            &(Vec::from_iter(roles).join("\n") + "\n"),
            options.check,
        )?;
    }
    Ok(())
}

fn add_releases(archive: &mut Archive, folder: &std::path::Path) -> Result<()> {
    let mut releases: Vec<(Version, PathBuf)> = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        releases
            .extend(entry.file_name().to_string_lossy().parse().ok().map(|release| (release, entry.path())));
    }
    ensure!(!releases.is_empty(), "{} has no subfolder named like 1.156.0", folder.display());
    // Oldest first, so that a new release only appends nodes.
    releases.sort();
    let mut upstream = Upstream::default();
    for (release, path) in releases {
        let kinds = upstream.read(&path, archive).with_context(|| format!("in release {release}"))?;
        archive.releases.insert(release, kinds);
    }
    eprintln!("the catalog holds {} releases", archive.releases.len());
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn write_release(root: &Path, release: &str, field: &str) {
        let crd = format!(
            "kind: CustomResourceDefinition
spec:
  group: acme.cnrm.cloud.google.com
  names: {{kind: Widget}}
  versions:
    - name: v1beta1
      schema: {{openAPIV3Schema: {{properties: {{spec: {{properties: {{size: {field}}}}}}}}}}}
"
        );
        let folder = root.join(release).join("config/crds/resources");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("widget.yaml"), crd).unwrap();
    }

    #[test]
    fn adding_a_release_gives_what_a_fresh_run_gives() {
        let [old, new, both, data] = [(); 4].map(|()| tempfile::tempdir().unwrap());
        for (folder, release, field) in
            [(&old, "1.1.0", "{type: string}"), (&new, "1.2.0", "{type: integer}")]
        {
            write_release(folder.path(), release, field);
            write_release(both.path(), release, field);
        }
        let files = |mut archive: Archive, folder: &Path| {
            add_releases(&mut archive, folder).unwrap();
            archive.files().unwrap()
        };
        for (name, text) in files(Archive::default(), old.path()) {
            fs::write(data.path().join(name), text).unwrap();
        }
        assert_eq!(
            files(Archive::load(data.path()).unwrap(), new.path()),
            files(Archive::default(), both.path())
        );
    }

    #[test]
    fn an_unknown_keyword_stops_the_generator() {
        let folder = tempfile::tempdir().unwrap();
        write_release(folder.path(), "1.1.0", "{type: array, uniqueItems: true}");
        let error = add_releases(&mut Archive::default(), folder.path()).unwrap_err();
        assert!(format!("{error:#}").contains("`uniqueItems` at `spec.size`"), "{error:#}");
    }
}
