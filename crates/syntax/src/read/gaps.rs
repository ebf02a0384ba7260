//! Looks at the text between scalars: finds the comments, and what only the real tools refuse.

use super::Problem;
use crate::Span;

/// The comments of a document whose scalars stand, in order, at `scalars`.
pub(super) fn scan(text: &str, whole: Span, scalars: &[Span]) -> Result<Vec<Span>, Problem> {
    let bytes = text.as_bytes();
    let mut comments = Vec::new();
    if memchr::memchr3(b'#', b'\t', b'&', bytes).or_else(|| memchr::memchr(b'%', bytes)).is_none() {
        return Ok(comments);
    }
    let run =
        |from: usize, wanted: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|&b| wanted(b)).count();
    let refuse = |range, message| Err(Problem::invalid(whole.part(range), message));
    let mut scalars = scalars.iter().filter(|scalar| scalar.start < scalar.end).peekable();
    let (mut at, mut brackets) = (0, 0_usize);
    while at < bytes.len() {
        if let Some(scalar) = scalars.next_if(|scalar| (scalar.start - whole.start) as usize <= at) {
            at = at.max((scalar.end - whole.start) as usize);
            continue;
        }
        let previous = at.checked_sub(1).map_or(b'\n', |before| bytes[before]);
        let mut next = at + 1;
        match bytes[at] {
            b'#' => {
                next = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                comments.push(whole.part(at..next));
            }
            b'[' | b'{' => brackets += 1,
            b']' | b'}' => brackets = brackets.saturating_sub(1),
            b'!' => next = run(at, |byte| !byte.is_ascii_whitespace()),
            b'&' => {
                next = run(at + 1, |byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte));
                if bytes.get(next).is_some_and(|byte| !byte.is_ascii_whitespace() && !b",]}".contains(byte)) {
                    return refuse(at..next, "an anchor's name may hold only letters, digits, `-` and `_`");
                }
            }
            b'%' if previous == b'\n' => {
                return refuse(at..next, "kubectl and kustomize do not read `%` directives");
            }
            b'\t' if brackets == 0 && matches!(previous, b'\n' | b'-') => {
                return refuse(at..next, "kubectl and kustomize refuse a tab here; use spaces");
            }
            _ => {}
        }
        at = next;
    }
    Ok(comments)
}
