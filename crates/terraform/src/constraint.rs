//! Terraform's version constraints. They are not Cargo's: `5.12` is exact, and `~> 5.12` allows 5.99.

use iamgate_catalog::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Provider,
    /// For `required_version` and modules: a `v` is allowed, and `~> 1` has no ceiling.
    Core,
}

/// The releases from `floor` up to but not including `ceiling`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraint {
    pub floor: Option<Version>,
    pub ceiling: Option<Version>,
    excluded: Vec<Version>,
    /// It names one prerelease, of which nothing is known.
    pub prerelease: bool,
}

impl Constraint {
    /// # Errors
    /// What is wrong with `text`.
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self, String> {
        text.split(',')
            .try_fold(Self::default(), |all, clause| Ok(all.and(&Self::clause(clause.trim(), dialect)?)))
    }

    pub fn exactly(version: Version) -> Self {
        Self { floor: Some(version), ceiling: Some(version.next()), ..Self::default() }
    }

    fn clause(clause: &str, dialect: Dialect) -> Result<Self, String> {
        let operator = [">=", "<=", "!=", "~>", ">", "<", "="]
            .into_iter()
            .find(|operator| clause.starts_with(operator))
            .unwrap_or("");
        let written = clause[operator.len()..].trim_start();
        let written = written.strip_prefix('v').filter(|_| dialect == Dialect::Core).unwrap_or(written);
        let release = written.split('+').next().unwrap_or(written);
        let (numbers, prerelease) =
            release.split_once('-').map_or((release, false), |(numbers, _)| (numbers, true));
        let parts: Option<Vec<u32>> =
            numbers.split('.').map(|part| part.parse().ok().filter(|&number| number < u32::MAX)).collect();
        let Some(parts) = parts.filter(|parts| parts.len() <= 3 && !written.contains(' ')) else {
            return Err(match clause {
                "" => "it has an empty clause".into(),
                _ if clause.starts_with(['^', '~']) && operator.is_empty() => {
                    format!("`{clause}` is not Terraform's syntax; write `~>`")
                }
                _ if written.contains(' ') => format!("`{clause}` needs a comma between its clauses"),
                _ => format!("`{written}` is not a version"),
            });
        };
        let [major, minor, patch] = [0, 1, 2].map(|at| parts.get(at).copied().unwrap_or(0));
        let version = Version::new(major, minor, patch);
        // A prerelease lies just below its release.
        let next = if prerelease { version } else { version.next() };
        let (floor, ceiling) = match (operator, parts.len()) {
            ("" | "=", _) if prerelease => return Ok(Self { prerelease, ..Self::default() }),
            ("!=", _) => {
                return Ok(Self {
                    excluded: Vec::from_iter((!prerelease).then_some(version)),
                    ..Self::default()
                });
            }
            (">=", _) => (Some(version), None),
            (">", _) => (Some(next), None),
            ("<", _) => (None, Some(version)),
            ("<=", _) => (None, Some(next)),
            ("~>", 3) => (Some(version), Some(Version::new(major, minor + 1, 0))),
            ("~>", 1) if dialect == Dialect::Core => (Some(version), None),
            ("~>", _) => (Some(version), Some(Version::new(major + 1, 0, 0))),
            _ => (Some(version), Some(next)),
        };
        Ok(Self { floor, ceiling, ..Self::default() })
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.floor = self.floor.max(other.floor);
        self.ceiling = self.ceiling.into_iter().chain(other.ceiling).min();
        self.excluded.extend(&other.excluded);
        self.prerelease |= other.prerelease;
        self
    }

    pub fn allows(&self, version: Version) -> bool {
        self.floor.is_none_or(|floor| floor <= version)
            && self.ceiling.is_none_or(|ceiling| version < ceiling)
            && !self.excluded.contains(&version)
    }

    pub fn is_empty(&self) -> bool {
        let from_floor =
            std::iter::successors(Some(self.floor.unwrap_or(Version::new(0, 0, 0))), |version| {
                Some(version.next())
            });
        !from_floor.take(self.excluded.len() + 1).any(|version| self.allows(version))
    }

    /// Whether every release that it allows is below `version`.
    pub fn is_below(&self, version: Version) -> bool {
        self.ceiling.is_some_and(|ceiling| ceiling <= version)
    }

    /// Whether it allows some release of a later minor version than `version`'s.
    pub fn reaches_past(&self, version: Version) -> bool {
        self.ceiling.is_none_or(|ceiling| ceiling > version.next_minor())
    }
}

/// `text` with its floor raised to `floor`, changing as little as it can.
pub fn raised(text: &str, floor: Version) -> String {
    let mut done = false;
    let mut raise = |clause: &str| {
        let new = match clause.trim().strip_prefix("~>").map(|rest| rest.split('.').count()) {
            _ if clause.trim().starts_with('>') => format!(">= {floor}"),
            Some(1 | 2) if floor == floor.series() => {
                format!("~> {}", floor.to_string().trim_end_matches(|c| c != '.').trim_end_matches('.'))
            }
            _ => return clause.to_owned(),
        };
        done = true;
        clause.replace(clause.trim(), &new)
    };
    let text = text.split(',').map(&mut raise).collect::<Vec<_>>().join(",");
    if done { text } else { format!(">= {floor}, {text}") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_floor_is_raised_in_place() {
        let cases = [
            (">= 3.39.0, < 7", ">= 5.12.0, < 7"),
            ("<7,>3", "<7,>= 5.12.0"),
            ("~> 5.0", "~> 5.12"),
            ("< 7", ">= 5.12.0, < 7"),
        ];
        for (text, expected) in cases {
            assert_eq!(raised(text, Version::new(5, 12, 0)), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_intersection_allows_what_both_do(clauses in prop::collection::vec("(>=|<=|!=|~>|>|<|=|) ?[1-2](\\.[0-2]){0,2}", 1..4)) {
            let parse = |text: &str| Constraint::parse(text, Dialect::Provider).unwrap();
            let (all, mut any) = (parse(&clauses.join(", ")), false);
            for version in (0..512).map(|at| Version::new(at / 64, at / 8 % 8, at % 8)) {
                prop_assert_eq!(all.allows(version), clauses.iter().all(|clause| parse(clause).allows(version)));
                any |= all.allows(version);
            }
            prop_assert_eq!(all.is_empty(), !any);
        }
    }
}
