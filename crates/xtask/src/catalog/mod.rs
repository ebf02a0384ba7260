//! Generates the embedded catalog from upstream's release files.

mod archive;
mod mappings;
mod measured;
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
    #[arg(required_unless_present_any = ["roles", "permissions", "immutable_fields"])]
    releases: Option<PathBuf>,
    /// A list of predefined roles, one at the start of each line
    #[arg(long)]
    roles: Option<PathBuf>,
    /// A table with a role at the start of each line and its permissions at the end, parted by tabs
    #[arg(long, value_name = "FILE")]
    permissions: Option<PathBuf>,
    /// A table of the fields that the immutability webhook guards; docs/catalog.md has its columns
    #[arg(long, value_name = "FILE", requires = "measured_in")]
    immutable_fields: Option<PathBuf>,
    /// The release whose webhook that table was measured on
    #[arg(long, value_name = "RELEASE", requires = "immutable_fields")]
    measured_in: Option<Version>,
    /// Start from an empty catalog instead of adding to the present one
    #[arg(long)]
    fresh: bool,
    /// Write nothing, and fail if the catalog would change
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let data = crate::root().join("crates/catalog/data");
    if options.releases.is_some() || options.immutable_fields.is_some() {
        let mut archive = if options.fresh { Archive::default() } else { Archive::load(&data)? };
        if let Some(folder) = &options.releases {
            add_releases(&mut archive, folder)?;
        }
        if let Some((path, release)) = options.immutable_fields.as_ref().zip(options.measured_in) {
            let table =
                fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
            archive.measured = measured::read(&path.to_string_lossy(), &table, release, &archive)?;
        }
        for (name, text) in archive.files()? {
            generated::update(&data.join(name), &text, options.check)?;
        }
    }
    if let Some(path) = &options.permissions {
        let table = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let text = iamgate_catalog::permissions::generate(&table);
        ensure!(!text.trim().is_empty(), "no line of {} has a role and its permissions", path.display());
        generated::update(&data.join("permissions.txt"), &text, options.check)?;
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
    use std::collections::BTreeMap;
    use std::path::Path;

    use iamgate_catalog::Measured;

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

    fn measure(archive: &Archive, rows: &str) -> Result<BTreeMap<String, Measured<usize>>> {
        let table = format!("kind\tcontroller\tfield\trefused\twhen\n{rows}\n");
        measured::read("table", &table, Version::new(1, 1, 0), archive)
    }

    #[test]
    fn a_row_that_does_not_fit_the_release_stops_the_generator() {
        let (folder, mut archive) = (tempfile::tempdir().unwrap(), Archive::default());
        write_release(folder.path(), "1.1.0", "{type: string}");
        add_releases(&mut archive, folder.path()).unwrap();
        for (row, cause) in [
            ("Gadget direct size value always", "no kind Gadget"),
            ("Widget dcl size value always", "not labelled for `dcl`"),
            ("Widget direct hue value always", "no field `spec.hue`"),
            ("Widget direct size often always", "`often`"),
            ("Widget direct size value lunar", "`lunar`"),
            ("Widget direct size", "five columns"),
        ] {
            let error = format!("{:#}", measure(&archive, &row.replace(' ', "\t")).unwrap_err());
            assert!(error.starts_with("table:2") && error.contains(cause), "{error}");
        }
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
            if archive.measured.is_empty() {
                archive.measured = measure(&archive, "Widget\tdirect\tsize\tvalue\tzonal").unwrap();
            }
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
