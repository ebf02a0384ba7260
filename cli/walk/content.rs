//! Reads a file that was met in a folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use iamgate_core::Source;
use iamgate_syntax::limits;
use memchr::memmem;

use crate::files;

/// JSON larger than this is most often data, and is searched before it is held in memory.
const LARGE: u64 = 8 << 20;
/// A larger file is not even searched.
const MOST_SEARCHED: u64 = 1 << 30;
/// JSON that has none of these is no manifest and no plan. The last is the first in UTF-16.
const SIGNS: [&str; 5] = ["apiVersion", "cnrm.", "iam.gke.io/", "terraform_version", "a\0p\0i\0V\0e\0r\0"];
/// Longer than any sign.
const OVERLAP: usize = 32;

/// The file at `path` as the source `name`, or nothing if it is only data.
pub fn source(root: &str, name: &str, path: &Path) -> Result<Option<Source>> {
    let read = || -> io::Result<_> {
        let size = path.metadata()?.len();
        if size > MOST_SEARCHED {
            return Ok(Some(Source::unread(name, limits::file_too_large())));
        }
        let is_json = name.ends_with(".json") && iamgate_terraform::FileKind::of(name).is_none();
        if is_json && size > LARGE && !any_piece(path, may_be_manifest)? {
            return Ok(None);
        }
        Ok(Some(match files::read_within_limit(path)? {
            Some(content) => Source::found(root, name, content),
            None => Source::oversized(name, any_piece(path, Source::bears)?),
        }))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn may_be_manifest(text: &[u8]) -> bool {
    SIGNS.iter().any(|sign| memmem::find(text, sign.as_bytes()).is_some())
}

/// Searches a file without holding it in memory.
fn any_piece(path: &Path, has_sign: fn(&[u8]) -> bool) -> io::Result<bool> {
    let (mut file, mut window) = (File::open(path)?, Vec::new());
    while file.by_ref().take(1 << 20).read_to_end(&mut window)? > 0 {
        if has_sign(&window) {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(OVERLAP));
    }
    Ok(false)
}
