//! Near misses and lists, for messages.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

/// Longer text is not compared.
const LONGEST: usize = 128;

/// The edits between `a` and `b`, ignoring case, if one looks like a slip for the other.
pub fn slip(a: &str, b: &str) -> Option<usize> {
    let allowed = match a.len().min(b.len()) {
        0..=2 => 0,
        3..=7 => 1,
        _ => 2,
    };
    if a.len().abs_diff(b.len()) > allowed + 3 || a.len() > LONGEST {
        return None;
    }
    // An edit brings or removes at most one letter, which rules out most pairs at little cost.
    let [in_a, in_b] = [a, b].map(letters);
    if (in_a & !in_b).count_ones().max((in_b & !in_a).count_ones()) as usize > allowed
        || unshared(a, b) > allowed
    {
        return None;
    }
    let (a, b) = (squash(a), squash(b));
    if a.len().abs_diff(b.len()) > allowed {
        return None;
    }
    Some(strsim::osa_distance(&a, &b)).filter(|&edits| edits <= allowed)
}

/// A looser test than [`slip`], for long names among few: `delete-policy` resembles `deletion-policy`.
pub fn resembles(a: &str, b: &str) -> bool {
    const LIKENESS: f64 = 0.7;
    let longer = a.len().max(b.len());
    longer <= LONGEST
        && unshared(a, b) as f64 <= (1.0 - LIKENESS) * longer as f64 + 0.01
        && strsim::normalized_levenshtein(&squash(a), &squash(b)) >= LIKENESS
}

/// How many letters one word has more than the other, repeats included. It takes at least as many edits.
fn unshared(a: &str, b: &str) -> usize {
    let mut surplus = [0_isize; 32];
    for (word, sign) in [(a, 1), (b, -1)] {
        for letter in word.bytes().filter(u8::is_ascii_alphabetic) {
            surplus[usize::from(letter & 31)] += sign;
        }
    }
    let total = |sign: isize| surplus.iter().map(|count| (count * sign).max(0)).sum::<isize>();
    total(1).max(total(-1)).unsigned_abs()
}

/// A bit for each ASCII letter that `word` has, in either case.
fn letters(word: &str) -> u32 {
    word.bytes().filter(u8::is_ascii_alphabetic).fold(0, |set, letter| set | 1 << (letter & 31))
}

/// Lower case, without the separators that people mix up.
fn squash(word: &str) -> String {
    word.chars().filter(|c| !matches!(c, '-' | '_' | ' ')).map(|c| c.to_ascii_lowercase()).collect()
}

/// The candidate that `word` is most likely a slip for.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().filter(|&other| other != word);
    scored.filter_map(|other| Some((slip(word, other)?, other))).min().map(|(_, other)| other)
}

/// Finds the [slips](slip) of a word among thousands, and compares it in full with only a few.
#[derive(Debug)]
pub struct Vocabulary<'a>(Vec<(Outline, &'a str)>);

/// What two edits change little of, in a [squashed](squash) word.
#[derive(Debug)]
struct Outline {
    length: usize,
    /// A bit for each pair of neighbouring characters. Some pairs share one.
    pairs: u128,
}

impl Outline {
    fn of(word: &str) -> Self {
        let characters: Vec<char> = squash(word).chars().collect();
        let bit = |pair: &[char]| 1 << ((pair[0] as u32 * 37 + pair[1] as u32) % u128::BITS);
        Self { length: characters.len(), pairs: characters.windows(2).fold(0, |set, pair| set | bit(pair)) }
    }
}

impl<'a> Vocabulary<'a> {
    pub fn new(words: impl IntoIterator<Item = &'a str>) -> Self {
        let mut words: Vec<_> = words.into_iter().map(|word| (Outline::of(word), word)).collect();
        words.sort_by_key(|(outline, _)| outline.length);
        Self(words)
    }

    /// Every word that `word` may be a slip for, and a few more. [`closest`] picks among them.
    pub fn candidates(&self, word: &str) -> impl Iterator<Item = &'a str> {
        // A slip is at most two edits. Each changes the length by one, or breaks up to three pairs.
        let own = Outline::of(word);
        let first = self.0.partition_point(|(other, _)| other.length + 2 < own.length);
        let end = self.0.partition_point(|(other, _)| other.length <= own.length + 2);
        let is_near = move |other: &Outline| {
            (own.pairs & !other.pairs).count_ones() <= 6 && (other.pairs & !own.pairs).count_ones() <= 6
        };
        self.0[first..end].iter().filter(move |(other, _)| is_near(other)).map(|&(_, word)| word)
    }
}

/// Whether two names differ by a typing slip. Names that differ in a number or in a one-letter
/// part (`node-1`, `node-2`; `team-a`, `team-b`) are siblings, not slips.
pub fn is_typo(a: &str, b: &str) -> bool {
    a != b && a.len().min(b.len()) > 3 && marks(a).eq(marks(b)) && slip(a, b).is_some_and(|edits| edits <= 1)
}

fn marks(name: &str) -> impl Iterator<Item = char> {
    let letters = name.split(['-', '_', '.']).filter(|part| part.len() == 1).flat_map(str::chars);
    name.chars().filter(char::is_ascii_digit).chain(letters)
}

/// Finds the typos of a name among many, without comparing it with each.
///
/// Two names one edit apart are equal once at most one character is dropped from each.
#[derive(Debug, Default)]
pub struct Typos<'a>(Vec<(u64, &'a str)>);

impl<'a> Typos<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: FxHashSet<&str> = names.into_iter().collect();
        let mut keys: Vec<_> =
            names.into_iter().flat_map(|name| Self::keys(name).map(move |key| (key, name))).collect();
        keys.sort_unstable();
        Self(keys)
    }

    /// The names that `name` may be a typo for, sorted.
    pub fn of(&self, name: &str) -> Vec<&'a str> {
        if self.0.is_empty() || name.len() > LONGEST {
            return Vec::new();
        }
        let with_key = |key: u64| {
            let first = self.0.partition_point(|&(other, _)| other < key);
            self.0[first..].iter().take_while(move |&&(other, _)| other == key).map(|&(_, name)| name)
        };
        let mut found: Vec<&str> =
            Self::keys(name).flat_map(with_key).filter(|other| is_typo(name, other)).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    fn keys(name: &str) -> impl Iterator<Item = u64> + use<> {
        let (marks, squashed): (String, _) = (marks(name).collect(), squash(name).into_bytes());
        (0..=squashed.len().min(LONGEST)).map(move |dropped| {
            let kept = squashed.iter().enumerate().filter(|&(at, _)| at != dropped).map(|(_, &byte)| byte);
            FxBuildHasher.hash_one((&marks, kept.collect::<Vec<u8>>()))
        })
    }
}

/// "`a`, `b` or `c`", with `conjunction` before the last.
pub fn list<T: std::fmt::Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| format!("`{item}`")).collect();
    match items.split_last() {
        None => String::new(),
        Some((only, [])) => only.clone(),
        Some((last, rest)) => format!("{} {conjunction} {last}", rest.join(", ")),
    }
}

/// Whether `text` fits `pattern`, in which `*` stands for any text.
pub fn matches_pattern(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)).is_some_and(|rest| rest.ends_with(last))
}

/// "a Project", "an IAMPolicy".
pub fn article(noun: &str) -> String {
    let spelt_out = ["SQL", "SSL"].iter().any(|start| noun.starts_with(start));
    format!("{} {noun}", if spelt_out || noun.starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" })
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_across_case_separators_and_slips() {
        let fields = ["displayName", "description", "disabled"];
        assert_eq!(closest("display_name", fields), Some("displayName"));
        assert_eq!(closest("descripton", fields), Some("description"));
        assert_eq!(closest("owner", fields), None);
    }

    #[test]
    fn the_shortcuts_lose_no_near_miss() {
        let words = ["storage.objectViewer", "storage.objectUser", "run.admin", "deletion-policy", "owner"];
        let vocabulary = Vocabulary::new(words);
        let edits = |word: &str| {
            let mut all = Vec::new();
            for at in 0..word.len() - 1 {
                let (head, this, next, tail) =
                    (&word[..at], &word[at..=at], &word[at + 1..at + 2], &word[at + 2..]);
                let middles =
                    [next.to_owned(), format!("Z{next}"), format!("q{this}{next}"), format!("{next}{this}")];
                all.extend(middles.map(|middle| format!("{head}{middle}{tail}")));
            }
            all
        };
        for word in words {
            for typed in edits(word).iter().flat_map(|once| edits(once)) {
                let (a, b) = (squash(&typed), squash(word));
                let allowed = if typed.len().min(word.len()) > 7 { 2 } else { 1 };
                let is_slip = strsim::osa_distance(&a, &b) <= allowed;
                assert_eq!(slip(&typed, word).is_some(), is_slip, "{typed}");
                assert!(!is_slip || vocabulary.candidates(&typed).any(|found| found == word), "{typed}");
                assert_eq!(resembles(&typed, word), strsim::normalized_levenshtein(&a, &b) >= 0.7, "{typed}");
            }
        }
        assert_eq!(vocabulary.candidates("compute.networkUser").count(), 0);
    }

    #[test]
    fn siblings_are_not_typos() {
        assert!(is_typo("checkout", "chekout"));
        assert!(is_typo("pay-api", "payapi"));
        assert!(!is_typo("worker-1", "worker-2"));
        assert!(!is_typo("team-a", "team-b"));
        assert!(!is_typo("app-dev", "app-prd"));
    }

    #[test]
    fn the_index_finds_each_kind_of_slip() {
        let typos = Typos::new(["checkout", "ledger", "worker-1"]);
        for slip in ["chekout", "checkoutt", "chekcout", "checkoot", "check-out"] {
            assert_eq!(typos.of(slip), ["checkout"], "{slip}");
        }
        assert!(typos.of("worker-2").is_empty() && typos.of("ledger").is_empty());
    }
}
