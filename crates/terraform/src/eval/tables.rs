//! `csvdecode`. A cell keeps the place that it is written in.

use std::collections::BTreeSet;
use std::sync::Arc;

use csv::StringRecord;
use iamgate_syntax::Span;

use crate::types::Type;
use crate::value::{Data, Text, Val};

/// An object for each row after the first, which has the keys. `None` where Terraform may refuse the text.
pub(super) fn decode(table: &Val, span: Span) -> Option<Val> {
    let Data::Text(text) = &table.data else { return None };
    let mut reader = csv::Reader::from_reader(Some(text).filter(|it| !it.partial)?.text.as_bytes());
    let keys = reader.headers().ok()?.clone();
    if keys.is_empty() || BTreeSet::from_iter(&keys).len() < keys.len() {
        return None;
    }
    let row = |record: StringRecord| Val::object(keys.iter().zip(cells(text, &record, table.span)), span);
    let rows: Vec<Val> = reader.records().map(|record| record.ok().map(row)).collect::<Option<_>>()?;
    let fields = keys.iter().map(|key| (key.into(), Type::String)).collect();
    Some(Val::list(rows, span).typed(Type::list(Type::Object(Arc::new(fields)))).reading([table]))
}

/// A cell with a quote or a line break in it is not in the text as it reads, and is placed at `otherwise`.
fn cells(text: &Text, record: &StringRecord, otherwise: Span) -> Vec<Val> {
    let mut rest = record.position().map_or(0, |it| it.byte() as usize);
    let place = |cell: &str| {
        let is_verbatim = !cell.contains(['"', '\n']);
        let Some(start) = is_verbatim.then(|| text.text[rest..].find(cell)).flatten() else {
            return Val::of_text(cell.replace("\r\n", "\n"), otherwise);
        };
        let own = text.slice(rest + start..rest + start + cell.len());
        rest += start + cell.len();
        let span = own.origins.first().map_or(otherwise, |(_, span)| *span);
        Val::of(own, span)
    };
    record.iter().map(place).collect()
}
