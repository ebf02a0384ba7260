//! Text that a later step replaces: `${VAR}`, `$(VAR)`, `{{ x }}`, `<name>`, `[NAME]`, `__NAME__` or `CAPITALS`.

use std::borrow::Cow;
use std::ops::Range;

/// Which forms count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forms {
    /// For a literal in Terraform, which no later step changes.
    None,
    /// Only `${symbol}`, which stands for a part of a Terraform value that could not be worked out.
    Symbols,
    /// Only those that are marked as such. For enumerated values and free text.
    Marked,
    /// Bare capitals too. For names, ids, emails and members.
    All,
}

const BRACKETS: [(&str, &str); 7] =
    [("${{", "}}"), ("${", "}"), ("$(", ")"), ("{{", "}}"), ("#{", "}#"), ("(@", "@)"), ("((", "))")];

/// Whether a placeholder can start with each byte.
const STARTS: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] =
            matches!(byte, b'$' | b'{' | b'#' | b'(' | b'<' | b'_' | b'%' | b'[' | b'A'..=b'Z');
        byte += 1;
    }
    table
};

/// Each placeholder in `text`, in order.
pub fn find(text: &str, forms: Forms) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += text.as_bytes()[at..].iter().position(|&byte| STARTS[usize::from(byte)])?;
            let start = at;
            // The brackets of a Workload Identity member are its own.
            let is_own = text[..start].ends_with(".goog") && text[start..].starts_with('[');
            let length = match forms {
                Forms::None => return None,
                Forms::Symbols if !text[start..].starts_with("${") => None,
                _ if is_own => None,
                Forms::Symbols | Forms::Marked => marked(&text[start..]),
                Forms::All => marked(&text[start..]).or_else(|| capitals(text, start)),
            };
            at += length.unwrap_or(1);
            if length.is_some() {
                return Some(start..at);
            }
        }
    })
}

pub fn any(text: &str, forms: Forms) -> bool {
    find(text, forms).next().is_some()
}

/// What parts the label of a symbol from the digest that tells it from others with the same label.
const DIGEST_MARK: &str = "~#";
const DIGEST_LENGTH: usize = 16;
/// The bits that are clear in the digest of an anchored symbol.
const ANCHOR_BITS: u64 = 0xff_ffff;

/// A symbol that people see as `label`, and that equals another only if `digest` does too.
pub fn symbol(label: &str, digest: u64) -> String {
    format!("{label}{DIGEST_MARK}{digest:016x}")
}

/// A symbol that stands for the same thing in every unit.
pub fn anchored_symbol(label: &str, digest: u64) -> String {
    symbol(label, digest & !ANCHOR_BITS)
}

/// Whether a placeholder is an [`anchored_symbol`].
pub fn is_anchored(placeholder: &str) -> bool {
    let digest = placeholder.strip_suffix('}').and_then(|it| it.rsplit_once(DIGEST_MARK));
    digest.and_then(|(_, it)| u64::from_str_radix(it, 16).ok()).is_some_and(|it| it & ANCHOR_BITS == 0)
}

/// `text` without the digests of its symbols, for people to read.
pub fn readable(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once(DIGEST_MARK) else { return text.into() };
    let mut shown = first.to_owned();
    for piece in rest.split(DIGEST_MARK) {
        match piece.split_at_checked(DIGEST_LENGTH) {
            Some((digest, after)) if digest.bytes().all(|byte| byte.is_ascii_hexdigit()) => shown += after,
            _ => shown.extend([DIGEST_MARK, piece]),
        }
    }
    shown.into()
}

/// `text` with each byte of a placeholder made an `x`, so that offsets still agree.
pub fn masked(text: &str) -> Cow<'_, str> {
    mask(text, Forms::All)
}

pub(crate) fn mask(text: &str, forms: Forms) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for range in find(text, forms) {
        masked.to_mut().replace_range(range.clone(), &"x".repeat(range.len()));
    }
    masked
}

/// `text` with `with` for each placeholder: what is left to judge.
pub fn filled<'a>(text: &'a str, with: &str) -> Cow<'a, str> {
    fill(text, Forms::All, with)
}

pub(crate) fn fill<'a>(text: &'a str, forms: Forms, with: &str) -> Cow<'a, str> {
    let (mut filled, mut copied) = (String::new(), 0);
    for range in find(text, forms) {
        filled.extend([&text[copied..range.start], with]);
        copied = range.end;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(filled + &text[copied..]) }
}

fn marked(text: &str) -> Option<usize> {
    const LONGEST: usize = 256;
    let text = &text.as_bytes()[..text.len().min(LONGEST)];
    let closed = |open: &str, close: &str| {
        let inside = text.strip_prefix(open.as_bytes())?;
        let length = memchr::memchr_iter(close.as_bytes()[0], inside)
            .find(|&at| inside[at..].starts_with(close.as_bytes()))?;
        (length > 0).then_some((&inside[..length], open.len() + length + close.len()))
    };
    let word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let shouted =
        |name: &[u8]| name.len() > 2 && name.iter().all(|byte| word(byte) && !byte.is_ascii_lowercase());
    let mut brackets = BRACKETS.iter().filter(|(open, _)| open.as_bytes().first() == text.first());
    if let Some((_, length)) = brackets.find_map(|(open, close)| closed(open, close)) {
        return Some(length);
    }
    match text {
        [b'$', first, ..] if first.is_ascii_alphabetic() || *first == b'_' => {
            Some(1 + text[1..].iter().take_while(|byte| word(byte)).count())
        }
        [b'<', first, ..] if first.is_ascii_alphabetic() => closed("<", ">").map(|(_, length)| length),
        [b'{', ..] => closed("{", "}")
            .filter(|(name, _)| name.iter().all(|b| word(b) || *b == b'-'))
            .map(|found| found.1),
        [b'[', ..] => closed("[", "]").filter(|(name, _)| shouted(name)).map(|(_, length)| length),
        [b'_', ..] => closed("__", "__").filter(|(name, _)| shouted(name)).map(|(_, length)| length),
        [b'%', ..] => closed("%", "%").filter(|(name, _)| shouted(name)).map(|(_, length)| length),
        _ => None,
    }
}

/// A whole word of three or more capitals, digits and underscores.
fn capitals(text: &str, start: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    if !bytes[start].is_ascii_uppercase() || (start > 0 && bytes[start - 1].is_ascii_alphanumeric()) {
        return None;
    }
    let length =
        bytes[start..].iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')).count();
    (length > 2 && !bytes.get(start + length).is_some_and(u8::is_ascii_lowercase)).then_some(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_found() {
        for form in [
            "${A}",
            "${a:=b/c}",
            "$(A)",
            "$NAME",
            "{{ .x }}",
            "<path:a#b>",
            "__ENV__",
            "%ENV%",
            "[ENV]",
            "PROJECT_ID",
        ] {
            assert_eq!(filled(&format!("app-{form}-db"), "*"), "app-*-db", "{form}");
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in
            ["Upper", "roles/iam.serviceAccountUser", "p.svc.id.goog[a/b]", "myIAMRole", "a < b", "é$"]
        {
            assert!(!any(text, Forms::All), "{text}");
        }
        assert!(!any("TYPE_X509_PEM_FILE", Forms::Marked));
    }
}
