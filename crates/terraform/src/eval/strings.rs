//! Functions on strings.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use iamgate_syntax::{Span, Str};

use super::format::format;
use super::patterns;
use crate::types::Type;
use crate::value::{Data, Val, WORKING_FOLDER};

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
        // Only slashes are escaped, which is all that a resource's name needs.
        ("urlencode", [text])
            if text.value().masked().chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) =>
        {
            let parts =
                pieces("/", text)?.into_iter().flat_map(|part| [Val::of_text("%2F", span), part]).skip(1);
            return Some(Val::joined(&Vec::from_iter(parts), span));
        }
        // An unknown start leaves a known end as it is.
        ("trimsuffix", [whole, suffix]) if whole.text().is_none() => {
            let (Data::Text(text), suffix) = (&whole.data, suffix.text()?) else { return None };
            let kept = text.text.strip_suffix(suffix.as_str()).filter(|_| !suffix.contains('}'))?;
            return Some(Val::of(text.slice(0..kept.len()), whole.span));
        }
        ("split", [separator, text]) => return split(&separator.text()?, text, span),
        ("indent", [width, text]) => {
            let margin =
                Val::of_text(" ".repeat(usize::try_from(width.whole()?).ok().filter(|&it| it < 200)?), span);
            let newline = Val::joined(&[Val::of_text("\n", span), margin], span);
            let lines = pieces("\n", text)?.into_iter().flat_map(|line| [newline.clone(), line]).skip(1);
            return Some(Val::joined(&Vec::from_iter(lines), span));
        }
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
            Some(last_name(text)).filter(|name| !name.is_empty() && !is_unnamed(text))?.into()
        }
        ("dirname", [text]) if is_unnamed(text) => format!("{text}/.."),
        ("dirname", [text]) => match text.rsplit_once('/') {
            Some(("", _)) => "/".into(),
            Some((folder, _)) if text.contains(WORKING_FOLDER) => folder.into(),
            Some((folder, _)) => iamgate_syntax::path::shown(&iamgate_syntax::path::normalise(folder)).into(),
            None => ".".into(),
        },
        ("pathexpand", [text]) if !text.starts_with('~') => (*text).into(),
        ("base64encode", [text]) => STANDARD.encode(text),
        ("base64decode", [text]) => String::from_utf8(STANDARD.decode(text).ok()?).ok()?,
        ("regex" | "regexall", [pattern, text]) => {
            return patterns::find(pattern, text, name == "regexall", span);
        }
        // Between slashes it is a regular expression.
        ("replace", [text, old, new]) if text.len() * new.len() < LONGEST => {
            match old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
                Some(pattern) => patterns::replace(pattern, text, new)?,
                None => text.replace(old, new),
            }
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
        ("startswith", [text, prefix]) => return answer(text.starts_with(prefix)),
        ("endswith", [text, suffix]) => return answer(text.ends_with(suffix)),
        ("strcontains", [text, part]) => return answer(text.contains(part)),
        _ => return None,
    };
    // Text that is left as it was keeps its place.
    Some(if text == texts[0] { arguments[0].convert(&Type::String) } else { Val::of_text(text, span) })
}

fn last_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// Whether `path` is the working folder or one above it, whose names are not known.
fn is_unnamed(path: &str) -> bool {
    path.contains(WORKING_FOLDER) && [WORKING_FOLDER, ".."].contains(&last_name(path))
}

fn split(separator: &str, text: &Val, span: Span) -> Option<Val> {
    // An unknown part could hold any separator, but for the arrow and the marker that join whole values.
    let is_safe = text.text().is_some() || separator == "=>" || separator.contains("---");
    let parts = pieces(separator, text).filter(|_| is_safe && !separator.is_empty())?;
    Some(Val::list(parts, span).typed(Type::list(Type::String)))
}

/// The stretches of `whole` between the separators, each with its place.
fn pieces(separator: &str, whole: &Val) -> Option<Vec<Val>> {
    let whole = whole.convert(&Type::String);
    let Data::Text(text) = &whole.data else { return None };
    let mut start = 0;
    let piece = |part: &str| {
        let range = start..start + part.len();
        start = range.end + separator.len();
        Val::of(text.slice(range), whole.span).reading([&whole])
    };
    Some(text.text.split(separator).map(piece).collect())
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
