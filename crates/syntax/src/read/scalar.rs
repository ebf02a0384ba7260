//! What a scalar means to go-yaml, the parser under kubectl and kustomize.

use base64::Engine;

use super::Dialect;
use crate::Data;

/// Whether `text` without quotes is read as that same string, in both dialects and in any context.
pub fn is_plain_string(text: &str) -> bool {
    let safe = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./@:=+".contains(&byte);
    text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/')
        && text.bytes().all(safe)
        && !text.ends_with(':')
        && [Dialect::Kubectl, Dialect::Kustomize].into_iter().all(|dialect| implicit(text, dialect).is_none())
}

/// `tag` is the name of a `!!` tag; other tags have no effect.
pub(super) fn resolve(
    text: String,
    plain: bool,
    tag: Option<&str>,
    dialect: Dialect,
) -> Result<Data, String> {
    let data = match tag {
        Some("str") => None,
        Some("binary") => {
            let packed: String = text.split_whitespace().collect();
            let bytes = base64::engine::general_purpose::STANDARD.decode(packed);
            let bytes = bytes.map_err(|_| "this `!!binary` value is not base64")?;
            Some(Data::String(String::from_utf8_lossy(&bytes).into()))
        }
        Some(tag @ ("int" | "float" | "bool" | "null")) => match (tag, implicit(&text, dialect)) {
            ("int" | "float", data @ Some(Data::Int(_)))
            | ("float", data @ Some(Data::Float(_)))
            | ("bool", data @ Some(Data::Bool(_)))
            | ("null", data @ Some(Data::Null)) => data,
            _ => return Err(format!("this value is not a `!!{tag}`")),
        },
        _ if plain => implicit(&text, dialect),
        _ => None,
    };
    match data {
        Some(Data::Float(number)) if !number.is_finite() => {
            Err(format!("`{text}` has no JSON form; quote it"))
        }
        data => Ok(data.unwrap_or_else(|| Data::String(text.into()))),
    }
}

/// The meaning of an unquoted scalar, unless that is its own text.
fn implicit(text: &str, dialect: Dialect) -> Option<Data> {
    let yaml_1_1 = dialect == Dialect::Kubectl;
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Data::Null),
        "true" | "True" | "TRUE" => Some(Data::Bool(true)),
        "false" | "False" | "FALSE" => Some(Data::Bool(false)),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if yaml_1_1 => Some(Data::Bool(true)),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if yaml_1_1 => Some(Data::Bool(false)),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => None,
        _ if matches!(
            text.trim_start_matches(['+', '-']),
            ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN"
        ) =>
        {
            Some(Data::Float(f64::NAN))
        }
        _ => match timestamp(text) {
            Some(rewritten) => (!yaml_1_1).then(|| Data::String(rewritten.into())),
            None => number(&text.replace('_', "")),
        },
    }
}

fn number(text: &str) -> Option<Data> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, whole) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'o' | b'O', ..] => (8, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    if !whole.starts_with('+')
        && let Ok(size) = u64::from_str_radix(whole, radix)
    {
        let value = if text.starts_with('-') { -i128::from(size) } else { i128::from(size) };
        return Some(i64::try_from(value).map_or(Data::Float(value as f64), Data::Int));
    }
    let decimal = digits.bytes().all(|byte| byte.is_ascii_digit() || b".eE+-".contains(&byte));
    text.parse().ok().filter(|value: &f64| decimal && value.is_finite()).map(float)
}

/// A whole number reaches the API server as an integer, however it was written.
pub(super) fn float(value: f64) -> Data {
    if value.fract() == 0.0 && value.abs() < 2_f64.powi(63) {
        Data::Int(value as i64)
    } else {
        Data::Float(value)
    }
}

/// The RFC 3339 form of a date or time that go-yaml recognises.
fn timestamp(text: &str) -> Option<String> {
    fn numbers(text: &str, separator: char) -> Option<[u32; 3]> {
        let digits =
            |part: &str| part.bytes().all(|b| b.is_ascii_digit()).then(|| part.parse().ok()).flatten();
        text.split(separator).map(digits).collect::<Option<Vec<u32>>>()?.try_into().ok()
    }
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, "0:0:0"));
    let (time, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    // A zone is required after `T` and refused after a space.
    if zone.is_empty() == text.contains(['T', 't']) || !(zone.is_empty() || zone == "Z" || zone.len() == 6) {
        return None;
    }
    let (time, fraction) = time.split_once('.').unwrap_or((time, ""));
    let ([year, month, day], [hour, minute, second]) = (numbers(date, '-')?, numbers(time, ':')?);
    let in_range =
        (1..=12).contains(&month) && (1..=31).contains(&day) && hour < 24 && minute < 60 && second < 60;
    if !in_range || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let fraction = format!(".{fraction}");
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    let zone = if matches!(zone, "" | "+00:00" | "-00:00") { "Z" } else { zone };
    Some(format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}{zone}"))
}

/// The first escape in a double-quoted scalar that JSON allows and go-yaml does not.
pub(super) fn refused_escape(quoted: &str) -> Option<&str> {
    let mut rest = quoted;
    while let Some(at) = rest.find('\\') {
        rest = &rest[at..];
        match rest.as_bytes() {
            [_, b'/', ..] => return rest.get(..2),
            [_, b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'f' | b'A'..=b'F', ..] => return rest.get(..6),
            [_, b'\\', ..] => rest = &rest[2..],
            _ => rest = &rest[1..],
        }
    }
    None
}
