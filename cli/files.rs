//! Reads the files that the arguments name, and writes files safely.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use iamgate_core::Source;
use iamgate_syntax::{limits, path};

pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// In a path's text, this and two hexadecimal digits stand for a byte that is not UTF-8.
const ESCAPE: char = char::REPLACEMENT_CHARACTER;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn is_chart(folder: &Path) -> bool {
    folder.join("Chart.yaml").is_file()
}

/// One file, or standard input.
pub fn named(path: &Path) -> Result<Source> {
    Ok(if is_stdin(path) { Source::stdin(read_stdin()?) } else { Source::file(display(path), read(path)?) })
}

/// An argument as findings show it.
pub fn shown(path: &Path) -> String {
    if is_stdin(path) { Source::STDIN.into() } else { display(path) }
}

/// The top of the repository that `path` is in.
pub fn repository(path: &Path) -> Option<PathBuf> {
    on_disk(&absolute(path)).ancestors().find(|folder| folder.join(".git").exists()).map(PathBuf::from)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let content = || read_within_limit(path)?.with_context(limits::file_too_large);
    content().with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_stdin() -> Result<Vec<u8>> {
    let content = || take_all(std::io::stdin(), 0)?.with_context(limits::file_too_large);
    content().context("cannot read standard input")
}

pub fn read_within_limit(path: &Path) -> std::io::Result<Option<Vec<u8>>> {
    let file = fs::File::open(path)?;
    match usize::try_from(file.metadata()?.len()) {
        Ok(size) if size <= limits::FILE_BYTES => take_all(file, size),
        _ => Ok(None),
    }
}

/// All of a stream, unless it goes on past the limit on a file.
pub fn take_all(stream: impl Read, expected: usize) -> std::io::Result<Option<Vec<u8>>> {
    let (mut content, mut stream) = (Vec::with_capacity(expected), stream.take(limits::FILE_BYTES as u64));
    stream.read_to_end(&mut content)?;
    Ok((stream.limit() > 0 || stream.into_inner().read(&mut [0])? == 0).then_some(content))
}

/// Writes a file whole or not at all, keeping its mode and any link to it. With `expected`, the file
/// must still hold that.
pub fn replace(path: &Path, expected: Option<&[u8]>, content: &[u8]) -> Result<()> {
    let write = || {
        let real = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        // A device such as /dev/stdout must not be replaced.
        if real.exists() && !real.is_file() {
            return Ok(fs::write(path, content)?);
        }
        ensure!(
            expected.is_none_or(|expected| fs::read(&real).is_ok_and(|present| present == expected)),
            "it changed while it was being checked"
        );
        let create = |path: &Path| fs::File::create_new(path);
        let mut draft =
            tempfile::Builder::new().prefix(".iamgate").make_in(real.parent().unwrap_or(&real), create)?;
        if let Ok(present) = fs::metadata(&real) {
            draft.as_file().set_permissions(present.permissions())?;
        }
        draft.as_file_mut().write_all(content)?;
        draft.as_file().sync_all()?;
        draft.persist(&real)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A path as findings show it: with forward slashes, and without a leading `./`. No two paths look alike.
pub fn display(path: &Path) -> String {
    let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("{ESCAPE}{byte:02X}")).collect::<String>();
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text += &chunk.valid().replace(ESCAPE, &escaped(ESCAPE.encode_utf8(&mut [0; 4]).as_bytes()));
        text += &escaped(chunk.invalid());
    }
    text.replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches("./").to_owned()
}

/// The path that [`display`] shows as `text`.
pub fn on_disk(text: &str) -> PathBuf {
    let mut parts = text.split(ESCAPE);
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
            None => bytes.extend(format!("{ESCAPE}{part}").bytes()),
        }
    }
    from_bytes(&bytes)
}

pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes);
    #[cfg(not(unix))]
    let name = String::from_utf8_lossy(bytes).into_owned();
    name.into()
}

pub fn absolute(path: &Path) -> String {
    path::normalise(&display(&std::path::absolute(path).unwrap_or_else(|_| path.into())))
}
