//! The globs of `include` and `exclude`, in which every wildcard matches `/` too.
//!
//! Argo CD's matcher (gobwas/glob 0.2.3) gives wrong answers for some arrangements of choices.
//! Those are refused here, since a file that is left out by mistake is pruned.

use std::collections::BTreeSet;
use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Glob(Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text(String),
    /// `*` and `**` match the same, but do not count as a part that two choices share.
    Star {
        double: bool,
    },
    /// One character that is among these or, if negated, is not. `?` is any that is not among none.
    Class {
        ranges: Vec<RangeInclusive<char>>,
        negated: bool,
    },
    /// `{a,b}`. With one alternative it is a group.
    Choice(Vec<Vec<Piece>>),
}

use Piece::{Choice, Class, Star, Text};

impl Glob {
    pub fn new(pattern: &str) -> Result<Self, &'static str> {
        let pieces = sequence(&mut pattern.chars().peekable(), 0)?;
        if !is_read_rightly(&pieces) {
            return Err(
                "Argo CD does not match such a pattern as it is written; write it as one list of whole patterns, like {a/*.yaml,b.yaml}",
            );
        }
        Ok(Self(pieces))
    }

    pub fn matches(&self, path: &str) -> bool {
        ends(&self.0, path, BTreeSet::from([0])).contains(&path.len())
    }

    /// Whether Argo CD matches it by counting characters, which goes wrong beyond ASCII.
    pub fn counts_characters(&self) -> bool {
        fn counts(pieces: &[Piece]) -> bool {
            pieces.windows(2).any(|pair| length(pair, false).is_some())
                || pieces
                    .iter()
                    .any(|piece| matches!(piece, Choice(all) if all.iter().any(|one| counts(one))))
        }
        counts(&self.0)
    }
}

/// Reads up to the end of the pattern or, inside braces, of one alternative.
fn sequence(rest: &mut Peekable<Chars<'_>>, depth: usize) -> Result<Vec<Piece>, &'static str> {
    let mut pieces = Vec::new();
    while let Some(first) = rest.next_if(|next| depth == 0 || !",}".contains(*next)) {
        match first {
            '*' => pieces.push(Star { double: rest.next_if_eq(&'*').is_some() }),
            '?' => pieces.push(Class { ranges: Vec::new(), negated: true }),
            '[' => pieces.push(
                class(rest).ok_or("a class holds either one range or single characters, and ends with ]")?,
            ),
            '{' if depth == MAX_DEPTH => return Err("its braces nest too deeply"),
            '{' => {
                let mut alternatives = vec![sequence(rest, depth + 1)?];
                while rest.next().ok_or("a { is not closed")? == ',' {
                    alternatives.push(sequence(rest, depth + 1)?);
                }
                let is_whole_pattern = depth == 0 && pieces.is_empty() && rest.peek().is_none();
                let has_star = alternatives[0].iter().any(|piece| matches!(piece, Star { .. }));
                if has_star && !is_whole_pattern && alternatives.iter().all(|one| *one == alternatives[0]) {
                    return Err(
                        "Argo CD may misread a star in braces that offer no choice; remove the braces",
                    );
                }
                pieces.push(choice(alternatives));
            }
            _ => {
                let literal =
                    if first == '\\' { rest.next().ok_or("it ends in a backslash")? } else { first };
                match pieces.last_mut() {
                    Some(Text(text)) => text.push(literal),
                    _ => pieces.push(Text(literal.into())),
                }
            }
        }
    }
    Ok(pieces)
}

fn class(rest: &mut Peekable<Chars<'_>>) -> Option<Piece> {
    let negated = rest.next_if_eq(&'!').is_some();
    let mut ranges = Vec::new();
    let is_range = rest.clone().nth(1) == Some('-');
    if is_range {
        let (low, high) = (rest.next()?, rest.nth(1)?);
        ranges.extend((low <= high).then_some(low..=high));
    } else {
        while let Some(first) = rest.next_if(|next| *next != ']') {
            let single = if first == '\\' { rest.next()? } else { first };
            ranges.push(single..=single);
        }
    }
    rest.next_if_eq(&']')?;
    match &ranges[..] {
        [] => None,
        [only] if !negated && !is_range => Some(Choice(vec![vec![Text(only.start().to_string())]])),
        _ => Some(Class { ranges, negated }),
    }
}

/// Argo CD moves the pieces that all alternatives start or end with out of the braces.
fn choice(mut alternatives: Vec<Vec<Piece>>) -> Piece {
    let (mut start, mut end) = (Vec::new(), Vec::new());
    let shared = |all: &[Vec<Piece>], pick: fn(&[Piece]) -> Option<&Piece>| {
        pick(&all[0])
            .filter(|&piece| all.len() > 1 && all.iter().all(|one| pick(one) == Some(piece)))
            .cloned()
    };
    while let Some(piece) = shared(&alternatives, <[Piece]>::first) {
        alternatives.iter_mut().for_each(|one| _ = one.remove(0));
        start.push(piece);
    }
    while let Some(piece) = shared(&alternatives, <[Piece]>::last) {
        alternatives.iter_mut().for_each(|one| _ = one.pop());
        end.insert(0, piece);
    }
    alternatives.dedup();
    let parts = [vec![start], alternatives, vec![end]].into_iter().filter(|part| part[..] != [Vec::new()]);
    let group = |part: Vec<Vec<Piece>>| match &part[..] {
        [only] if only.len() == 1 => only[0].clone(),
        _ => Choice(part),
    };
    match group(vec![parts.map(group).collect()]) {
        // It stays apart from the text around it.
        text @ Text(_) => Choice(vec![vec![text]]),
        other => other,
    }
}

/// Where in `path` a match of `pieces` can end, if it begins at one of `starts`.
fn ends(pieces: &[Piece], path: &str, mut starts: BTreeSet<usize>) -> BTreeSet<usize> {
    let from = |start: usize| (start..=path.len()).filter(|&end| path.is_char_boundary(end));
    // The texts around a lone star may overlap, so `a/**/b` matches `a/b`.
    if let [Text(prefix), Star { .. }, Text(suffix)] = ungrouped(pieces)[..] {
        let Some(start) = starts.into_iter().find(|&start| path[start..].starts_with(prefix)) else {
            return BTreeSet::new();
        };
        return from(start + prefix.len()).filter(|&end| path[start..end].ends_with(suffix)).collect();
    }
    for piece in pieces {
        let after = |start: &usize| match piece {
            Text(text) => path[*start..].starts_with(text).then(|| start + text.len()),
            Class { ranges, negated } => {
                let next = path[*start..].chars().next()?;
                (ranges.iter().any(|range| range.contains(&next)) != *negated)
                    .then(|| start + next.len_utf8())
            }
            _ => None,
        };
        starts = match piece {
            Star { .. } => starts.first().into_iter().flat_map(|&start| from(start)).collect(),
            Choice(all) => all.iter().flat_map(|one| ends(one, path, starts.clone())).collect(),
            Text(_) | Class { .. } => starts.iter().filter_map(after).collect(),
        };
    }
    starts
}

/// `pieces` with each group opened, and with one star for several.
fn ungrouped(pieces: &[Piece]) -> Vec<&Piece> {
    let mut all = Vec::new();
    for piece in pieces {
        match piece {
            Choice(alternatives) if alternatives.len() == 1 => all.extend(ungrouped(&alternatives[0])),
            _ => all.push(piece),
        }
    }
    all.dedup_by(|a, b| matches!((a, b), (Star { .. }, Star { .. })));
    all
}

/// The number of characters that `pieces` match, if it is always the same. When Argo CD measures a
/// choice, it overlooks the first alternatives for as long as they have no fixed length.
fn length(pieces: &[Piece], as_argo_cd: bool) -> Option<usize> {
    let of_piece = |piece: &Piece| match piece {
        Text(text) => Some(text.chars().count()),
        Star { .. } => None,
        Class { .. } => Some(1),
        Choice(all) => {
            let mut lengths =
                all.iter().map(|one| length(one, as_argo_cd)).skip_while(|it| as_argo_cd && it.is_none());
            let first = lengths.next()??;
            lengths.all(|other| other == Some(first)).then_some(first)
        }
    };
    pieces.iter().map(of_piece).sum()
}

/// Whether Argo CD's matcher agrees with [`ends`]. It splits a pattern at the pieces of fixed
/// length, and between those it searches for each piece but the last.
fn is_read_rightly(pieces: &[Piece]) -> bool {
    let own_length = |piece: &Piece| length(std::slice::from_ref(piece), false);
    let is_measured = |piece: &Piece| {
        own_length(piece) != Some(0) && own_length(piece) == length(std::slice::from_ref(piece), true)
    };
    let can_be_found = |piece: &Piece| match piece {
        Choice(all) => all.iter().all(|one| match one[..] {
            [Text(_), Star { .. }] => true,
            _ => length(one, false).is_some_and(|length| length > 0),
        }),
        _ => true,
    };
    let is_wildcard = |piece: &Piece| matches!(piece, Class { negated: true, .. });
    let mut runs = pieces.split(|piece| own_length(piece).is_some() && !is_wildcard(piece));
    let is_searchable = |run: &[Piece]| match run {
        [.., Star { .. }, last @ Choice(_)] if Glob(vec![last.clone()]).matches("") => false,
        [searched @ .., _] => searched.iter().all(can_be_found),
        [] => true,
    };
    let is_sound = |piece: &Piece| match piece {
        // Alone, a negated class matches the empty text too.
        Choice(all) => {
            all.iter().all(|one| is_read_rightly(one) && !matches!(&one[..], [only] if is_wildcard(only)))
        }
        _ => true,
    };
    (pieces.len() < 2 || pieces.iter().all(is_measured))
        && runs.all(is_searchable)
        && pieces.iter().all(is_sound)
}

#[cfg(test)]
mod tests {
    use super::Glob;

    /// The answers are those of Argo CD's matcher.
    #[test]
    fn it_matches_as_argo_cd_does() {
        for (pattern, matching, others) in [
            ("*.yaml", "a.yaml d/e/a.yaml", "a.yml"),
            ("**/a.yaml", "d/a.yaml", "a.yaml"),
            ("d/**/*.yaml", "d/e/a.yaml", "d/a.yaml"),
            ("d/**/a.yaml", "d/a.yaml d/e/f/a.yaml", "a.yaml"),
            ("{d/**/a.yaml,b.yaml}", "d/a.yaml b.yaml", "d/b.yaml"),
            ("{d/**/a.yaml,d/**/b.yaml}", "d/e/b.yaml", "d/a.yaml"),
            ("{,**/}a.yaml", "a.yaml d/a.yaml", "da.yaml"),
            ("{a,{b,cd}}.{yaml,yml}", "a.yml cd.yaml", "c.yaml"),
            ("d?[!a-c][xy].yaml", "d/dx.yaml", "d/ax.yaml d/dz.yaml"),
            ("a.yaml,b.yaml", "a.yaml,b.yaml", "a.yaml"),
            (r"\*.yaml", "*.yaml", "a.yaml"),
            ("./*", "./a", "a.yaml"),
        ] {
            let glob = Glob::new(pattern).unwrap();
            assert!(matching.split(' ').all(|path| glob.matches(path)), "{pattern}");
            assert!(!others.split(' ').any(|path| glob.matches(path)), "{pattern}");
        }
    }

    #[test]
    fn what_argo_cd_cannot_read_or_misreads_is_refused() {
        let deep = "{".repeat(100_000);
        for pattern in
            ["[a-z0-9]", "[]", "{a", "{**/,}a.yaml", "d/{*.yml,a.yaml}", "{a/*/b/*.yaml,a/*/b/*.yml}", &deep]
        {
            assert!(Glob::new(pattern).is_err(), "{pattern}");
        }
    }
}
