//! The earlier revision.

use iamgate_syntax::{Span, path};

use crate::load::{self, Input};
use crate::mask::Masks;
use crate::{Host, Location, Settings, Source};

/// An earlier revision of the sources, for [`Settings::base`].
#[derive(Debug)]
pub struct Base {
    pub(crate) name: String,
    pub(crate) input: Input,
    masks: Masks,
    /// Where it lies, if it is a folder or a file, and the path that this stands for.
    copy: Option<(String, String)>,
}

impl Base {
    /// `name` is what findings call the revision. `sources` and `host` must use the paths of the later
    /// revision, wherever the files really are.
    pub fn load(name: &str, sources: Vec<Source>, settings: &Settings, host: &dyn Host) -> Self {
        let input = load::load(sources, settings, host);
        Self { name: name.into(), masks: Masks::new(&input.files), input, copy: None }
    }

    /// Has findings give real paths: the revision lies at `copy`, which stands for `original`.
    #[must_use]
    pub fn copied_to(self, copy: &str, original: &str) -> Self {
        Self { copy: Some((path::normalise(copy), path::normalise(original))), ..self }
    }

    /// Whether it has no objects and no Terraform.
    pub fn is_empty(&self) -> bool {
        self.input.units.is_empty()
    }

    pub(crate) fn locate(&self, span: Span) -> Location {
        let span = self.input.origin(span);
        let mut location = Location { in_base: true, ..Location::new(self.input.source(span), span) };
        match &self.copy {
            Some((copy, original)) => {
                location.file = path::join(copy, &path::relative(original, &location.file))
            }
            None => location.revision = Some(self.name.clone()),
        }
        location
    }

    pub(crate) fn masks(&self) -> &Masks {
        &self.masks
    }

    /// The text of a file, with secrets masked.
    pub(crate) fn text(&self, span: Span) -> &str {
        self.masks.text(span.file, self.input.source(span))
    }
}
