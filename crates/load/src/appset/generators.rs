//! Runs a generator, and those that it combines.

use iamgate_syntax::{Dialect, Node, Span, embedded};
use rustc_hash::FxHashMap;

use super::template::Form;
use super::{MOST_APPLICATIONS, Obstacle, Parameters};
use crate::files::Files;
use crate::repository::Repository;

pub(super) type Rows = Result<Vec<Parameters>, Obstacle>;

/// What the generators of one set can look at.
pub(super) struct Generation<'g, 'f> {
    pub files: &'g mut Files<'f>,
    pub repository: &'g Repository,
    pub set: &'g Node,
    /// The path of the file that holds the set.
    pub file: &'g str,
    pub secrets: &'g [Node],
    pub form: &'g Form,
}

impl Generation<'_, '_> {
    pub fn run(&mut self, generator: &Node) -> Rows {
        let Some(kind) = generator.entries().iter().find(|entry| entry.key != "selector") else {
            return Err(Obstacle::Invalid(generator.span, "one of its generators is empty".into()));
        };
        let (options, span) = (&kind.value, kind.key_span);
        let mut rows = match kind.key.as_str() {
            "list" => self.list(options)?,
            "git" => self.git(options, span)?,
            "clusters" => self.clusters(options, span),
            "matrix" => self.matrix(options, span)?,
            "merge" => self.merge(options, span)?,
            other => {
                return Err(Obstacle::OutOfReach(
                    span,
                    format!("files do not show what its `{other}` generator gives"),
                ));
            }
        };
        if let Some(values) = options.get("values") {
            for row in &mut rows {
                let values = self.form.render(values, row)?;
                row.0.merge(&self.nested("values", &values));
            }
        }
        if let Some(selector) = generator.get("selector") {
            rows.retain(|row| {
                let flat = row.flat();
                selects(selector, &|key| flat.iter().find(|(own, _)| own == key)?.1.as_str())
            });
        }
        Ok(rows)
    }

    /// `values` under `key`: as a map for Go's templates, and otherwise each with the key and a dot before it.
    pub fn nested(&self, key: &str, values: &Node) -> Node {
        self.in_form(Node::map([(key, values.clone())], values.span)).0
    }

    pub fn in_form(&self, values: Node) -> Parameters {
        let (span, nested) = (values.span, Parameters(values));
        if self.form.is_go() {
            return nested;
        }
        Parameters(Node::map(nested.flat().iter().map(|(key, value)| (key.as_str(), value.clone())), span))
    }

    fn list(&self, options: &Node) -> Rows {
        let mut rows = Vec::new();
        for element in options.items_at(&["elements"]) {
            let fields = element.entries().iter().filter(|field| field.key != "values" && !self.form.is_go());
            if let Some(field) = fields
                .chain(element.entries_at(&["values"]).iter().filter(|_| !self.form.is_go()))
                .find(|field| field.value.as_str().is_none())
            {
                let why = format!(
                    "`{}` is not a string, which a list's element takes only with `goTemplate`",
                    field.key
                );
                return Err(Obstacle::Invalid(field.value.span, why));
            }
            rows.push(self.in_form(element.clone()));
        }
        if let Some(text) = options.get("elementsYaml") {
            let documents = embedded::documents(text, self.files.input.source(text.span), Dialect::Kubectl)
                .map_err(|(span, why)| {
                Obstacle::Invalid(span, format!("its elementsYaml cannot be read: {why}"))
            })?;
            rows.extend(documents.iter().flat_map(Node::items).cloned().map(Parameters));
        }
        Ok(rows)
    }

    fn matrix(&mut self, options: &Node, span: Span) -> Rows {
        let [first, second] = options.items_at(&["generators"]) else {
            return Err(Obstacle::Invalid(span, "its matrix does not have exactly two generators".into()));
        };
        let mut rows = Vec::new();
        for outer in self.run(first)? {
            for Parameters(mut row) in self.run(&self.interpolated(second, &outer)?)? {
                let differs = |entry: &&iamgate_syntax::Entry| {
                    row.get(&entry.key).is_some_and(|own| own.scalar_text() != entry.value.scalar_text())
                };
                if let Some(clash) = outer.0.entries().iter().find(differs).filter(|_| !self.form.is_go()) {
                    let why =
                        format!("both generators of its matrix give `{}`, with different values", clash.key);
                    return Err(Obstacle::Invalid(span, why));
                }
                row.merge(&outer.0);
                rows.push(Parameters(row));
            }
            if rows.len() > MOST_APPLICATIONS {
                return Err(Obstacle::TooMany(span));
            }
        }
        Ok(rows)
    }

    /// `generator` with the parameters of the one before it filled in. Its `values` may also take its own.
    fn interpolated(&self, generator: &Node, outer: &Parameters) -> Result<Node, Obstacle> {
        let mut generator = generator.clone();
        for kind in generator.entries_mut() {
            let values = kind.value.remove("values");
            kind.value = self.form.render(&kind.value, outer)?;
            if let Some(mut values) = values {
                for value in values.entries_mut().iter_mut().map(|entry| &mut entry.value) {
                    let filled = self.form.render(value, outer).ok();
                    let is_whole = |it: &Node| !it.as_str().is_some_and(|text| text.contains("<no value>"));
                    *value = filled.filter(is_whole).unwrap_or(value.clone());
                }
                kind.value.set("values", values.span, values);
            }
        }
        Ok(generator)
    }

    fn merge(&mut self, options: &Node, span: Span) -> Rows {
        let keys = Vec::from_iter(options.items_at(&["mergeKeys"]).iter().filter_map(Node::as_str));
        let ([first, later @ ..], [_, ..]) = (options.items_at(&["generators"]), &keys[..]) else {
            return Err(Obstacle::Invalid(span, "its merge lacks generators or mergeKeys".into()));
        };
        let key_of = |row: &Parameters| {
            Vec::from_iter(keys.iter().map(|key| row.0.get(key).map(|value| value.to_json().to_string())))
        };
        let by_key = |rows: &[Parameters]| {
            let positions: FxHashMap<_, usize> = rows.iter().map(key_of).zip(0..).collect();
            let repeated = || Obstacle::Invalid(span, "a generator of its merge gives one key twice".into());
            (positions.len() == rows.len()).then_some(positions).ok_or_else(repeated)
        };
        let mut rows = self.run(first)?;
        let positions = by_key(&rows)?;
        for generator in later {
            let overrides = self.run(generator)?;
            by_key(&overrides)?;
            for row in &overrides {
                positions.get(&key_of(row)).inspect(|&&at| rows[at].0.merge(&row.0));
            }
        }
        Ok(rows)
    }
}

/// Whether a Kubernetes label selector takes what has the labels `value_of`. One that is a symbol may be anything.
pub(super) fn selects<'v>(selector: &Node, value_of: &dyn Fn(&str) -> Option<&'v str>) -> bool {
    let is_open = |key: &str| value_of(key).is_some_and(|value| value.contains(super::clusters::SYMBOL));
    let is_among = |key: &str, values: &[Node]| {
        value_of(key)
            .is_some_and(|own| values.iter().any(|value| value.scalar_text().as_deref() == Some(own)))
    };
    let holds = |expression: &Node| {
        let (key, values) =
            (expression.str_at(&["key"]).unwrap_or_default(), expression.items_at(&["values"]));
        match expression.str_at(&["operator"]) {
            _ if is_open(key) => true,
            Some("In") => is_among(key, values),
            Some("NotIn") => !is_among(key, values),
            Some("Exists") => value_of(key).is_some(),
            _ => value_of(key).is_none(),
        }
    };
    let mut labels = selector.entries_at(&["matchLabels"]).iter();
    labels.all(|label| is_open(&label.key) || is_among(&label.key, std::slice::from_ref(&label.value)))
        && selector.items_at(&["matchExpressions"]).iter().all(holds)
}
