//! The user's own CRDs.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use iamgate_catalog::Catalog;
use iamgate_catalog::import::Importer;
use iamgate_load::{Source, Unchecked};
use iamgate_syntax::{Dialect, FileId, SourceFile};

use crate::schema::Validators;

/// CustomResourceDefinitions that add to the built-in schemas or override them.
#[derive(Clone, Debug, Default)]
pub struct Crds {
    catalog: Arc<Catalog>,
    /// For each kind whose CRD has constraints that cannot be checked offline, what they are.
    unchecked: BTreeMap<String, Unchecked>,
    /// They know schemas by address, so they must not outlive the catalog.
    validators: Option<Arc<Validators>>,
}

impl Crds {
    /// The built-in catalog with these added.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The constraints of the CRD of `kind` that cannot be checked offline, if it has any.
    pub fn unchecked(&self, kind: &str) -> Option<&Unchecked> {
        self.unchecked.get(kind)
    }

    pub(crate) fn validators(&self) -> &Validators {
        static EMBEDDED: LazyLock<Validators> = LazyLock::new(Validators::default);
        self.validators.as_deref().unwrap_or_else(|| &EMBEDDED)
    }

    /// Reads the CRDs in `sources`, and ignores any other object.
    ///
    /// # Errors
    /// A message with the file and line, if a source cannot be read or none holds a CRD.
    pub fn read(sources: Vec<Source>) -> Result<Self, String> {
        let built_in = Catalog::default();
        let importer = Importer { is_kind: &|kind| built_in.kind(kind).is_some(), mapped: &BTreeMap::new() };
        let (mut catalog, mut unchecked, mut found) = (Catalog::default(), BTreeMap::new(), false);
        let first = sources.first().map_or("the input".into(), |source| source.path().to_owned());
        for source in sources.into_iter().filter(|source| !source.is_terraform() && !source.is_template()) {
            if let Some(reason) = source.why_unread() {
                return Err(format!("{}: {reason}", source.path()));
            }
            let file = SourceFile::decode(source.path(), source.content().into());
            let at =
                |offset: u32, message: &str| format!("{}:{}: {message}", file.path, file.line_of(offset));
            for mut document in iamgate_syntax::read(FileId(0), &file, Dialect::Kubectl) {
                let objects = document
                    .root
                    .map(|root| iamgate_syntax::objects(root, Dialect::Kubectl, &mut document.problems));
                if let Some(problem) = document.problems.first() {
                    return Err(at(problem.span.start, &problem.message));
                }
                for crd in objects
                    .iter()
                    .flatten()
                    .filter(|node| node.str_at(&["kind"]) == Some("CustomResourceDefinition"))
                {
                    let imported =
                        importer.import(&crd.to_json()).map_err(|message| at(crd.span.start, &message))?;
                    for served in &imported.definition.versions {
                        crate::schema::compile(&served.schema)
                            .map_err(|message| at(crd.span.start, &message))?;
                    }
                    if !imported.unsupported.is_empty() {
                        let reason =
                            format!("in the CRD of {}: {}", imported.name, imported.unsupported.join(", "));
                        unchecked.insert(imported.name.clone(), Unchecked::new(&file.path, reason));
                    }
                    catalog.add(&imported.name, imported.definition);
                    found = true;
                }
            }
        }
        if !found {
            return Err(format!("{first} holds no CustomResourceDefinition"));
        }
        Ok(Self { catalog: Arc::new(catalog), unchecked, validators: Some(Arc::default()) })
    }
}
