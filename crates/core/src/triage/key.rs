//! What identifies one occurrence of a fault, across runs and revisions: its rule, its unit, its subject,
//! and the values that make it a fault. No line of text does.

use std::collections::BTreeMap;

use iamgate_model::ResourceId;
use iamgate_model::placeholder::readable;
use iamgate_syntax::{FileId, Node, Span, path};
use rustc_hash::FxHashMap;

use crate::baseline::Key;
use crate::digest::digest;
use crate::examination::Examination;
use crate::finding::Finding;
use crate::mask::Masks;

/// The path of a unit or a file, as keys have it.
pub(super) fn place(cx: &Examination<'_, '_>, path: &str) -> String {
    path::shown(&cx.request.settings.relative(path)).into()
}

/// Works out the keys of one revision's findings.
pub(crate) struct Keys<'c, 'a> {
    cx: &'c Examination<'c, 'a>,
    masks: &'c Masks,
    fields: FxHashMap<ResourceId, Fields<'a>>,
}

/// The keys and scalars of one object, by where each starts.
type Fields<'a> = BTreeMap<(FileId, u32), Field<'a>>;

struct Field<'a> {
    span: Span,
    /// A digest of the keys that lead to it. Positions in lists are left out, since items can be reordered.
    path: String,
    /// `None` for a key.
    scalar: Option<&'a Node>,
}

impl<'c, 'a> Keys<'c, 'a> {
    pub fn new(cx: &'c Examination<'c, 'a>, masks: &'c Masks) -> Self {
        Self { cx, masks, fields: FxHashMap::default() }
    }

    pub fn of(&mut self, finding: &Finding) -> Key {
        let mut values = finding.basis.values.clone();
        if !finding.basis.has_all_values {
            // A digest of a secret would let it be guessed.
            let is_secret = !finding.location.in_base && self.is_masked(finding.basis.span);
            values.extend(
                finding.message.split('`').skip(1).step_by(2).filter(|_| !is_secret).map(String::from),
            );
            if let Some(field) = finding.object.and_then(|object| self.field_at(object, finding.basis.span)) {
                let value =
                    field.scalar.filter(|_| !is_secret).and_then(Node::scalar_text).unwrap_or_default();
                values.push(format!("{}={value}", field.path));
            }
        }
        let (unit, deployer) =
            super::unit_name(self.cx, finding).unwrap_or((super::file_of(self.cx, finding), None));
        let resource = finding.resource.as_ref();
        Key {
            unit: place(self.cx, unit),
            deployer: deployer.unwrap_or_default().into(),
            rule: finding.rule.into(),
            namespace: resource.and_then(|resource| resource.namespace.clone()).unwrap_or_default(),
            resource: resource.map(|resource| resource.id.clone()).unwrap_or_default(),
            values: digest(&readable(&values.join("\0"))),
        }
    }

    fn is_masked(&self, span: Span) -> bool {
        let file = self.cx.input.source(span);
        self.masks.text(span.file, file).get(span.range()) != Some(file.slice(span))
    }

    /// The field of `object` at `span`, as it is applied.
    fn field_at(&mut self, object: ResourceId, span: Span) -> Option<&Field<'a>> {
        let cx = self.cx;
        let fields = self.fields.entry(object).or_insert_with(|| {
            let mut fields = Fields::new();
            if let Some(object) = cx.as_object(object) {
                index(object.node, "", &mut fields);
            }
            fields
        });
        let (_, field) = fields.range(..=(span.file, span.start)).next_back()?;
        field.span.contains(span.part(0..0)).then_some(field)
    }
}

fn index<'a>(node: &'a Node, path: &str, fields: &mut Fields<'a>) {
    let mut add = |span: Span, path: &str, scalar| {
        fields.entry((span.file, span.start)).or_insert_with(|| Field { span, path: path.into(), scalar });
    };
    if !node.is_map() && !node.is_list() {
        return add(node.span, path, Some(node));
    }
    let paths: Vec<String> =
        node.entries().iter().map(|entry| digest(&format!("{path}.{}", entry.key))).collect();
    node.entries().iter().zip(&paths).for_each(|(entry, path)| add(entry.key_span, path, None));
    node.entries().iter().zip(&paths).for_each(|(entry, path)| index(&entry.value, path, fields));
    node.items().iter().for_each(|item| index(item, path, fields));
}
