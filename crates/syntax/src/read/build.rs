//! Builds a tree from parser events, within limits on depth and alias expansion.

use rustc_hash::FxHashMap;

use super::map::MapBuilder;
use super::{Dialect, Problem};
use crate::limits::{DEPTH, EXPANDED_BYTES, EXPANSION_FACTOR, VALUES};
use crate::{Data, Node, Span, Style};

/// What a node amounts to once its aliases are expanded.
#[derive(Clone, Copy)]
struct Size {
    bytes: usize,
    depth: usize,
}

enum Items {
    List(Vec<Node>),
    Map(MapBuilder),
}

struct Open {
    items: Items,
    span: Span,
    brackets: bool,
    anchor: usize,
    size: Size,
    empty: bool,
}

pub(super) struct Builder {
    dialect: Dialect,
    open: Vec<Open>,
    anchors: FxHashMap<usize, (Node, Size)>,
    budget: usize,
    values: usize,
    /// The last key or value read.
    last: Span,
    root: Option<Node>,
    problems: Vec<Problem>,
}

impl Builder {
    pub fn new(dialect: Dialect, whole: Span) -> Self {
        Self {
            dialect,
            open: Vec::with_capacity(6),
            anchors: FxHashMap::default(),
            budget: whole.range().len().saturating_mul(EXPANSION_FACTOR).min(EXPANDED_BYTES),
            values: 0,
            last: whole.part(0..0),
            root: None,
            problems: Vec::new(),
        }
    }

    pub fn finish(self) -> (Option<Node>, Vec<Problem>) {
        (self.root, self.problems)
    }

    pub fn in_flow(&self) -> bool {
        self.open.iter().rev().take(2).any(|open| open.brackets)
    }

    pub fn in_brackets(&self) -> bool {
        self.open.last().is_some_and(|open| open.brackets)
    }

    /// The place to give a value that was left out: its key, or what precedes it in a list.
    pub fn empty_span(&self) -> Span {
        self.last
    }

    pub fn scalar(&mut self, node: Node, anchor: usize) -> Result<(), Problem> {
        let size = Size { bytes: node.span.range().len() + 1, depth: 0 };
        self.add(node.span, node, size, anchor)
    }

    pub fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Problem> {
        let Some((node, size)) = self.anchors.get(&anchor).cloned() else {
            return Err(Problem::invalid(span, "this alias is inside the value that it names"));
        };
        self.budget = self.budget.checked_sub(size.bytes).ok_or_else(|| {
            let limit = EXPANDED_BYTES >> 20;
            Problem::invalid(
                span,
                format!("aliases expand this document past {EXPANSION_FACTOR} times its size or {limit} MiB"),
            )
        })?;
        self.check_depth(size.depth, span)?;
        self.add(span, node, size, 0)
    }

    pub fn open_list(&mut self, span: Span, brackets: bool, anchor: usize) -> Result<(), Problem> {
        self.push(Items::List(Vec::new()), span, brackets, anchor)
    }

    pub fn open_map(&mut self, span: Span, brackets: bool, anchor: usize) -> Result<(), Problem> {
        self.push(Items::Map(MapBuilder::new(self.dialect, self.open.is_empty())), span, brackets, anchor)
    }

    /// Ends the innermost collection. `closing` is its bracket, if it has one.
    pub fn close(&mut self, closing: Span) -> Result<(), Problem> {
        let Some(Open { items, mut span, brackets, anchor, size, .. }) = self.open.pop() else {
            return Ok(());
        };
        if brackets {
            span.end = span.end.max(closing.end);
        }
        let data = match items {
            Items::List(items) => Data::List(items.into()),
            Items::Map(map) => map.finish(),
        };
        self.add(span, Node::new(data, span, if brackets { Style::Flow } else { Style::Block }), size, anchor)
    }

    fn push(&mut self, items: Items, span: Span, brackets: bool, anchor: usize) -> Result<(), Problem> {
        self.check_depth(1, span)?;
        self.last = span;
        self.open.push(Open {
            items,
            span,
            brackets,
            anchor,
            size: Size { bytes: 1, depth: 1 },
            empty: true,
        });
        Ok(())
    }

    fn check_depth(&self, more: usize, span: Span) -> Result<(), Problem> {
        if self.open.len() + more > DEPTH {
            return Err(Problem::invalid(span, format!("collections nest more than {DEPTH} deep")));
        }
        Ok(())
    }

    /// Adds `node`, written at `written`: an alias's node keeps the span of its anchor.
    fn add(&mut self, written: Span, node: Node, size: Size, anchor: usize) -> Result<(), Problem> {
        self.last = written;
        self.values += 1;
        if self.values > VALUES {
            return Err(Problem::invalid(
                written,
                format!("this document has more than {VALUES} keys and values"),
            ));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        let Some(parent) = self.open.last_mut() else {
            self.root = Some(node);
            return Ok(());
        };
        if std::mem::take(&mut parent.empty) {
            parent.span.start = parent.span.start.min(written.start);
        }
        parent.span.end = parent.span.end.max(written.end);
        parent.size =
            Size { bytes: parent.size.bytes + size.bytes, depth: parent.size.depth.max(size.depth + 1) };
        match &mut parent.items {
            Items::List(items) => items.push(node),
            Items::Map(map) => map.push(node, written, &mut self.problems)?,
        }
        Ok(())
    }
}
