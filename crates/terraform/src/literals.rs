//! Where a file's values are written, as far as its syntax alone tells.

use std::collections::BTreeMap;

use iamgate_syntax::{FileId, SourceFile, Span};

use crate::ast::Block;
use crate::{FileKind, parse};

/// The quoted strings and heredocs of a file; none if it cannot be read.
pub fn strings(source: &SourceFile) -> Vec<Span> {
    fn collect(block: &Block, found: &mut Vec<Span>) {
        for attribute in &block.attributes {
            attribute.value.walk(&mut |part| found.extend(part.text().map(|_| part.span)));
        }
        block.blocks.iter().for_each(|nested| collect(nested, found));
    }
    let mut found = Vec::new();
    collect(&parse::file(FileId(0), source, None).unwrap_or_default(), &mut found);
    found
}

/// The values that a file gives to variables and locals, each with its address, such as `local.name`.
pub fn definitions(id: FileId, source: &SourceFile) -> Vec<(String, Span)> {
    let file = parse::file(id, source, None).unwrap_or_default();
    let named = |block: &Block, prefix: &str| {
        Vec::from_iter(block.attributes.iter().map(|it| (format!("{prefix}.{}", it.name), it.value.span)))
    };
    if FileKind::of(&source.path) == Some(FileKind::Variables) {
        return named(&file, "var");
    }
    let defaults =
        file.nested("variable").filter_map(|block| Some((block.address(), block.get("default")?.span)));
    file.nested("locals").flat_map(|block| named(block, "local")).chain(defaults).collect()
}

/// How often the files of one module read each address. A variable's own validation does not count.
pub fn reads(module: &[&SourceFile]) -> BTreeMap<String, usize> {
    let mut reads = BTreeMap::new();
    for source in module {
        let file = parse::file(FileId(0), source, None).unwrap_or_default();
        let blocks = file.blocks.iter().filter(|block| block.kind != "variable");
        for reference in blocks.flat_map(Block::references) {
            *reads.entry(reference.address).or_default() += 1;
        }
    }
    reads
}
