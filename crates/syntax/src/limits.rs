//! What is refused, in every host. `docs/limits.md` lists these with the limits of overlays and Terraform.

/// One file, stream or program's output. Spans hold 32-bit offsets, and decoding can triple a size.
pub const FILE_BYTES: usize = 256 << 20;
/// How deep collections may nest.
pub const DEPTH: usize = 128;
/// The keys and values of one document. A `List` of 100,000 objects fits.
pub const VALUES: usize = 4_000_000;
/// The documents of one file, and the objects of one run.
pub const OBJECTS: usize = 1_000_000;
/// Aliases may add this many times a document's size to it.
pub const EXPANSION_FACTOR: usize = 100;
/// What aliases may add to a document, and what patches may make of an object.
pub const EXPANDED_BYTES: usize = 16 << 20;

pub fn file_too_large() -> String {
    format!("larger than {} MiB", FILE_BYTES >> 20)
}

pub fn object_too_large() -> String {
    format!("the object would grow past {} MiB or {DEPTH} levels", EXPANDED_BYTES >> 20)
}
