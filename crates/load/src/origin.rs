//! How a file came to be handed over.

use iamgate_syntax::FileId;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Named,
    Stream,
    Found { root: String },
}

/// A file that was handed over.
pub(crate) struct Given {
    pub id: FileId,
    pub path: String,
    pub origin: Origin,
}
