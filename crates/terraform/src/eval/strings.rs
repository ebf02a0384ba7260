//! Functions on strings.

use iamgate_syntax::{Span, Str};

use crate::types::Type;
use crate::value::{Data, Val};

/// No replacement makes a text that could be longer.
const LONGEST: usize = 1_000_000;

pub fn call(name: &str, arguments: &[Val], span: Span) -> Option<Val> {
    match (name, arguments) {
        ("join", [separator, list]) => {
            let parts: Vec<Val> =
                list.ordered()?.iter().flat_map(|item| [separator.clone(), item.clone()]).skip(1).collect();
            return Some(Val::joined(&parts, span));
        }
        ("format", [pattern, values @ ..]) => return format(&pattern.text()?, values, span),
        ("formatlist", [pattern, values @ ..]) => return format_list(&pattern.text()?, values, span),
        _ => {}
    }
    let texts: Vec<Str> = arguments.iter().map(Val::text).collect::<Option<_>>()?;
    let texts: Vec<&str> = texts.iter().map(Str::as_str).collect();
    let answer = |holds| Some(Val::new(Data::Bool(holds), span));
    let text: String = match (name, &texts[..]) {
        // Beyond ASCII, Terraform's cases and characters are not Rust's.
        ("lower" | "upper" | "substr", [text, ..]) if !text.is_ascii() => return None,
        ("lower", [text]) => text.to_lowercase(),
        ("upper", [text]) => text.to_uppercase(),
        ("trimspace", [text]) => text.trim().into(),
        ("chomp", [text]) => text.trim_end_matches(['\r', '\n']).into(),
        ("trim", [text, marks]) => text.trim_matches(|c| marks.contains(c)).into(),
        ("trimprefix", [text, prefix]) => text.strip_prefix(prefix).unwrap_or(text).into(),
        ("trimsuffix", [text, suffix]) => text.strip_suffix(suffix).unwrap_or(text).into(),
        ("basename", [text]) => {
            text.trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty())?.into()
        }
        // Between slashes it is a regular expression.
        ("replace", [text, old, new])
            if !(old.len() > 1 && old.starts_with('/') && old.ends_with('/'))
                && text.len() * new.len() < LONGEST =>
        {
            text.replace(old, new)
        }
        ("substr", [text, offset, length]) => {
            let (offset, length) = (offset.parse::<isize>().ok()?, length.parse::<isize>().ok()?);
            // With a length of 0, Terraform's result depends on the sign of the offset.
            if offset < 0 && length == 0 {
                return None;
            }
            let start =
                if offset < 0 { text.chars().count().saturating_add_signed(offset) } else { offset as usize };
            text.chars().skip(start).take(usize::try_from(length).unwrap_or(usize::MAX)).collect()
        }
        ("split", [separator, text]) if !separator.is_empty() => {
            let parts = text.split(separator).map(|part| Val::of_text(part, span).reading(arguments));
            return Some(Val::list(parts, span).typed(Type::list(Type::String)));
        }
        ("startswith", [text, prefix]) => return answer(text.starts_with(prefix)),
        ("endswith", [text, suffix]) => return answer(text.ends_with(suffix)),
        ("strcontains", [text, part]) => return answer(text.contains(part)),
        _ => return None,
    };
    // Text that is left as it was keeps its place.
    Some(if text == texts[0] { arguments[0].convert(&Type::String) } else { Val::of_text(text, span) })
}

fn format_list(pattern: &str, values: &[Val], span: Span) -> Option<Val> {
    let lists: Vec<&Val> = values.iter().filter(|value| value.items().is_some()).collect();
    let length = lists.first().and_then(|list| list.items()).map_or(1, <[Val]>::len);
    let pair_up =
        lists.len() < 2 || lists.iter().all(|list| list.ordered().map(<[Val]>::len) == Some(length));
    let may_be_list = |value: &Val| value.is_opaque() || matches!(value.data, Data::Open(_));
    if !pair_up || values.iter().any(may_be_list) {
        return None;
    }
    let mut rows = Vec::new();
    for at in 0..length {
        let row = values.iter().map(|value| value.items().map_or(value, |items| &items[at]).clone());
        rows.push(format(pattern, &Vec::from_iter(row), span)?);
    }
    Some(Val::list(rows, span).in_order_of(lists).typed(Type::list(Type::String)))
}

/// Only the verbs that write a value as it is.
fn format(pattern: &str, values: &[Val], span: Span) -> Option<Val> {
    let (mut parts, mut values, mut rest) = (Vec::new(), values.iter(), pattern);
    while let Some((before, after)) = rest.split_once('%') {
        parts.push(Val::of_text(before, span));
        parts.push(match after.chars().next()? {
            '%' => Val::of_text("%", span),
            verb @ ('s' | 'd' | 'v') => formatted(verb, values.next()?)?,
            _ => return None,
        });
        rest = &after[1..];
    }
    parts.push(Val::of_text(rest, span));
    values.next().is_none().then(|| Val::joined(&parts, span))
}

fn formatted(verb: char, value: &Val) -> Option<Val> {
    match (verb, &value.data) {
        (_, Data::Null | Data::List { .. } | Data::Map { .. }) => None,
        ('d', _) if value.text().is_some() => Some(Val::of_text(value.whole()?.to_string(), value.span)),
        // `%v` writes these with an exponent.
        ('v', Data::Number(number)) if *number != 0.0 && !(1e-4..1e6).contains(&number.abs()) => None,
        _ => Some(value.clone()),
    }
}
