//! JSON patches, RFC 6902.

use iamgate_syntax::{Data, Node, Span, limits};

pub(crate) type Failure = (Span, String);

pub(crate) fn apply(object: &mut Node, operations: &[Node]) -> Result<(), Failure> {
    operations.iter().try_for_each(|operation| {
        let mut patched = object.clone();
        apply_one(&mut patched, operation)?;
        // A copy of a map into itself doubles it.
        patched.weight().ok_or_else(|| (operation.span, limits::object_too_large()))?;
        *object = patched;
        Ok(())
    })
}

/// Where the values of `object` are written that `operations` copy.
pub(crate) fn copied(object: &Node, operations: &[Node]) -> Vec<Span> {
    let copies = operations.iter().filter(|operation| operation.str_at(&["op"]) == Some("copy"));
    let sources = copies.filter_map(|copy| Pointer::new(copy.get("from")?).take(&mut object.clone()).ok());
    sources.map(|value| value.span).collect()
}

fn apply_one(object: &mut Node, operation: &Node) -> Result<(), Failure> {
    let part = |field: &str| {
        operation
            .entry(field)
            .map(|entry| &entry.value)
            .ok_or_else(|| (operation.span, format!("the operation has no `{field}`")))
    };
    let path = Pointer::new(part("path")?);
    match part("op")?.as_str().unwrap_or_default() {
        "add" => path.put(object, part("value")?.clone(), true),
        "replace" => path.put(object, part("value")?.clone(), false),
        "remove" => path.take(object).map(drop),
        "move" => Pointer::new(part("from")?).take(object).and_then(|value| path.put(object, value, true)),
        "copy" => Pointer::new(part("from")?)
            .take(&mut object.clone())
            .and_then(|value| path.put(object, value, true)),
        "test" if path.take(&mut object.clone())?.to_json() == part("value")?.to_json() => Ok(()),
        "test" => Err((path.span, "the test fails".into())),
        other => Err((part("op")?.span, format!("`{other}` is not an operation"))),
    }
}

struct Pointer {
    segments: Vec<String>,
    span: Span,
}

impl Pointer {
    fn new(node: &Node) -> Self {
        let segments = node.as_str().unwrap_or_default().split('/').skip(1);
        Self {
            segments: segments.map(|segment| segment.replace("~1", "/").replace("~0", "~")).collect(),
            span: node.span,
        }
    }

    fn absent(&self, depth: usize) -> Failure {
        (self.span, format!("it has no `/{}`", self.segments[..depth].join("/")))
    }

    /// The collection that holds the place, and the place's key in it.
    fn parent<'n>(&self, object: &'n mut Node) -> Result<(&'n mut Node, &str), Failure> {
        let (last, above) = self
            .segments
            .split_last()
            .ok_or_else(|| (self.span, "the path must start with `/`".to_owned()))?;
        let parent = above.iter().enumerate().try_fold(object, |node, (depth, segment)| {
            let child = if node.is_list() {
                segment.parse().ok().and_then(|at: usize| node.items_mut().get_mut(at))
            } else {
                node.get_mut(segment)
            };
            child.filter(|child| child.is_map() || child.is_list()).ok_or_else(|| self.absent(depth + 1))
        })?;
        Ok((parent, last))
    }

    fn put(&self, object: &mut Node, value: Node, insert: bool) -> Result<(), Failure> {
        let (parent, key) = self.parent(object)?;
        if !parent.is_list() {
            // kustomize lets `replace` add a field.
            parent.set(key, self.span, value);
            return Ok(());
        }
        let mut items = parent.items().to_vec();
        match position(key, items.len(), insert) {
            Some(at) if insert => items.insert(at, value),
            Some(at) => items[at] = value,
            None => return Err(self.absent(self.segments.len())),
        }
        parent.data = Data::List(items.into());
        Ok(())
    }

    fn take(&self, object: &mut Node) -> Result<Node, Failure> {
        let (parent, key) = self.parent(object)?;
        let mut items = parent.items().to_vec();
        let taken = match position(key, items.len(), false) {
            Some(at) => {
                let item = items.remove(at);
                parent.data = Data::List(items.into());
                Some(item)
            }
            None => parent.remove(key),
        };
        taken.ok_or_else(|| self.absent(self.segments.len()))
    }
}

/// `-` is the end of a list, and a negative number counts from there.
fn position(key: &str, length: usize, insert: bool) -> Option<usize> {
    let places = length + usize::from(insert);
    let at: isize = if key == "-" && insert { -1 } else { key.parse().ok()? };
    usize::try_from(at).ok().or(places.checked_add_signed(at)).filter(|&at| at < places)
}
