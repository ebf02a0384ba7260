//! Release numbers and sets of releases.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// A release number such as `1.126.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version(u32, u32, u32);

impl Version {
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self(major, minor, patch)
    }

    /// The least release that is later than this one.
    pub fn next(self) -> Self {
        Self(self.0, self.1, self.2.saturating_add(1))
    }

    pub fn next_minor(self) -> Self {
        Self(self.0, self.1.saturating_add(1), 0)
    }

    /// The first release of this one's minor series.
    pub fn series(self) -> Self {
        Self(self.0, self.1, 0)
    }
}

impl FromStr for Version {
    type Err = String;

    /// Takes `1.126.0`, `1.126`, a leading `v`, and a suffix such as `-gke.1`.
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.trim().trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        match numbers.split('.').map(str::parse).collect::<Result<Vec<u32>, _>>().as_deref() {
            Ok(&[major, minor]) => Ok(Self(major, minor, 0)),
            Ok(&[major, minor, patch]) => Ok(Self(major, minor, patch)),
            _ => Err(format!("`{text}` is not a release number such as 1.126.0")),
        }
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Every release in the catalog, oldest first.
pub fn releases() -> &'static [Version] {
    static RELEASES: LazyLock<Vec<Version>> = LazyLock::new(|| {
        include_str!("../data/releases.txt").lines().map(|line| line.parse().expect("generated")).collect()
    });
    &RELEASES
}

pub fn newest() -> Version {
    releases()[releases().len() - 1]
}

/// A set of the catalog's releases, as runs. A run with no end reaches the newest.
///
/// It is not one range because patch releases carry backports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Releases(Vec<(Version, Option<Version>)>);

impl Releases {
    /// The catalog's releases for which `wanted` holds.
    pub fn matching(wanted: impl FnMut(Version) -> bool) -> Self {
        Self::among(releases(), wanted)
    }

    pub fn among(all: &[Version], mut wanted: impl FnMut(Version) -> bool) -> Self {
        let marked: Vec<(Version, bool)> = all.iter().map(|&release| (release, wanted(release))).collect();
        let runs = marked.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
        Self(
            runs.map(|run| (run[0].0, Some(run[run.len() - 1].0).filter(|end| Some(end) != all.last())))
                .collect(),
        )
    }

    pub fn contains(&self, release: Version) -> bool {
        self.0.iter().any(|&(first, last)| first <= release && last.is_none_or(|last| release <= last))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first release of the set that is later than `release`.
    pub fn first_after(&self, release: Version) -> Option<Version> {
        releases().iter().copied().find(|&other| other > release && self.contains(other))
    }

    pub fn last(&self) -> Option<Version> {
        self.0.last().map(|&(_, last)| last.unwrap_or_else(newest))
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = self.0.iter().map(|&(first, last)| match last {
            None if first == newest() => first.to_string(),
            None => format!("{first} and later"),
            Some(last) if last == first => first.to_string(),
            Some(last) => format!("{first} to {last}"),
        });
        f.write_str(&runs.collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backport_makes_a_gap() {
        let backport = Version::new(1, 134, 3);
        let set = Releases::matching(|v| v == backport || v >= Version::new(1, 139, 0));
        assert_eq!(set.to_string(), "1.134.3, 1.139.0 and later");
        assert!(!set.contains(Version::new(1, 136, 0)));
        assert_eq!(set.first_after(Version::new(1, 135, 0)), Some(Version::new(1, 139, 0)));
    }

    #[test]
    fn reads_numbers_as_people_write_them() {
        for text in ["1.126.0", "v1.126.0", "1.126", "1.126.0-gke.3"] {
            assert_eq!(text.parse(), Ok(Version::new(1, 126, 0)));
        }
        assert!("latest".parse::<Version>().is_err());
    }
}
