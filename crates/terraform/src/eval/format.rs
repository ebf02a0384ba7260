//! The verbs of `format`.

use iamgate_syntax::Span;

use crate::encoding::Encoding;
use crate::value::{Data, Val};

const WIDEST: usize = 1000;

/// Such as `%-8.2[1]f`.
struct Verb<'p> {
    flags: &'p str,
    width: usize,
    precision: Option<usize>,
    /// Which argument it takes, counted from 1.
    position: Option<usize>,
    letter: char,
}

pub fn format(pattern: &str, values: &[Val], span: Span) -> Option<Val> {
    let (mut parts, mut rest, mut next, mut used) = (Vec::new(), pattern, 0, 0);
    while let Some((before, after)) = rest.split_once('%') {
        parts.push(Val::of_text(before, span));
        let verb;
        (verb, rest) = Verb::parse(after)?;
        if verb.letter == '%' {
            parts.push(Val::of_text("%", span));
            continue;
        }
        next = verb.position.unwrap_or(next + 1);
        used = used.max(next);
        parts.push(verb.write(values.get(next.checked_sub(1)?)?)?);
    }
    parts.push(Val::of_text(rest, span));
    (used == values.len()).then(|| Val::joined(&parts, span))
}

/// The number that `text` starts with, and what follows it.
fn number(text: &str) -> (Option<usize>, &str) {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    (digits.parse().ok(), rest)
}

impl<'p> Verb<'p> {
    fn parse(text: &'p str) -> Option<(Self, &'p str)> {
        let (flags, rest) = text.split_at(text.find(|c| !"+-# 0".contains(c))?);
        let (width, rest) = number(rest);
        let (precision, rest) = rest.strip_prefix('.').map_or((None, rest), number);
        let (position, rest) = match rest.strip_prefix('[').map(number) {
            Some((position, rest)) => (Some(position?), rest.strip_prefix(']')?),
            None => (None, rest),
        };
        let letter =
            rest.chars().next().filter(|it| it.is_ascii() && width.max(precision) <= Some(WIDEST))?;
        Some((Self { flags, width: width.unwrap_or(0), precision, position, letter }, &rest[1..]))
    }

    fn write(&self, value: &Val) -> Option<Val> {
        let is_plain = self.flags.is_empty() && self.width == 0 && self.precision.is_none();
        let is_collection = matches!(value.data, Data::Null | Data::List { .. } | Data::Map { .. });
        let json = |value: &Val| value.encoded(Encoding::Json, value.span)?.text().map(String::from);
        let text = match (self.letter, &value.data) {
            ('v', _) if is_collection || self.flags.contains('#') => json(value)?,
            // `%v` writes these with an exponent.
            ('v', Data::Number(number)) if *number != 0.0 && !(1e-4..1e6).contains(&number.abs()) => {
                return None;
            }
            _ if is_collection => return None,
            ('s' | 'v', _) if is_plain => return Some(value.clone()),
            ('d', _) if is_plain && value.text().is_none() => return Some(value.clone()),
            ('v', _) => value.text()?.into(),
            ('s' | 'q', _) => {
                let text = value.text().filter(|text| text.is_ascii())?;
                let text =
                    &text[..self.precision.filter(|&it| it > 0).map_or(text.len(), |it| it.min(text.len()))];
                if self.letter == 'q' { json(&Val::of_text(text, value.span))? } else { text.into() }
            }
            ('t', _) => return Some(Val::of_text(value.boolean()?.to_string(), value.span)),
            _ => return Some(Val::of_text(self.numeric(value)?, value.span)),
        };
        Some(Val::of_text(
            self.padded("", &text, text.is_ascii().then_some(self.flags.contains('0'))?),
            value.span,
        ))
    }

    fn numeric(&self, value: &Val) -> Option<String> {
        let number = value.number().filter(|_| !self.flags.contains('#'))?;
        let (size, whole) =
            (number.abs(), value.whole().map(i64::unsigned_abs).filter(|_| self.precision.is_none()));
        let precision = self.precision.unwrap_or(6);
        let digits = match self.letter {
            'd' => whole?.to_string(),
            'b' => format!("{:b}", whole?),
            'o' => format!("{:o}", whole?),
            'x' => format!("{:x}", whole?),
            'X' => format!("{:X}", whole?),
            // Terraform computes with more digits, which only a number that is exact here does not show.
            'f' | 'e' | 'E' if (size * 1024.0).fract() != 0.0 && precision > 6 => return None,
            'f' => format!("{size:.precision$}"),
            'e' | 'E' => {
                let written = format!("{size:.precision$e}");
                let (mantissa, exponent) = written.split_once('e')?;
                format!("{mantissa}{}{:+03}", self.letter, exponent.parse::<i32>().ok()?)
            }
            'g' | 'G' if self.precision.is_none() && (1e-4..1e6).contains(&size) => size.to_string(),
            _ => return None,
        };
        let positive = ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or_default();
        let sign = if number < 0.0 { "-" } else { positive };
        Some(self.padded(sign, &digits, self.flags.contains('0') && !self.flags.contains('-')))
    }

    fn padded(&self, sign: &str, text: &str, with_zeros: bool) -> String {
        let padding =
            if with_zeros { "0" } else { " " }.repeat(self.width.saturating_sub(sign.len() + text.len()));
        match (self.flags.contains('-'), with_zeros) {
            (true, _) => format!("{sign}{text}{padding}"),
            (false, true) => format!("{sign}{padding}{text}"),
            (false, false) => format!("{padding}{sign}{text}"),
        }
    }
}
