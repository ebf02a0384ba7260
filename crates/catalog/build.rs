//! Indexes the data's lines, so that a run reads only those that it needs.
#![allow(clippy::disallowed_methods, clippy::print_stdout, reason = "this runs at build time")]

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=data");
    let (kinds, nodes) = (fs::read_to_string("data/kinds.jsonl")?, fs::read_to_string("data/nodes.jsonl")?);
    let lengths = |text: &str| Vec::from_iter(text.split_inclusive('\n').map(str::len));
    let names: Vec<&str> = kinds.lines().filter_map(|line| line.split('"').nth(3)).collect();
    let index = format!(
        "pub const KIND_LENGTHS: &[u16] = &{:?};\nconst NODE_LENGTHS: &[u16] = &{:?};\npub const NAMES: &[&str] = &{names:?};\n",
        lengths(&kinds),
        lengths(&nodes)
    );
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("index.rs"), index)
}
