//! Where a member comes from: the domain of a person, or the project of an account or a pool.
//!
//! This reads the text and not the parsed principal, so that every spelling of a member has the same
//! home, and what is known around an unknown part still counts.

use crate::{Member, Pattern, Principal};

/// The projects in which Google keeps its service agents. Anyone can give an account an agent's id,
/// so only the project tells them apart.
const AGENT_PROJECTS: &str = include_str!("agent_projects.txt");

#[derive(Debug, PartialEq, Eq)]
pub enum Home {
    Everywhere,
    Domain(Pattern),
    Project(Pattern),
}

impl Home {
    /// `None` if the text does not show it, and for the accounts that Google itself makes.
    pub fn of(member: &Member) -> Option<Self> {
        let text =
            match &member.principal {
                Principal::Of(_) => return None,
                // A reference to an account whose project is still to be set.
                Principal::Account(email)
                    if email.project.written().is_none() && member.value.written().is_some() =>
                {
                    return None;
                }
                Principal::Account(email) if email.standard => {
                    return Self::project(Pattern::of(&email.project).text());
                }
                Principal::Account(email) if email.project.text() != email.id.text() => Pattern::new(
                    format!("{}@{}", Pattern::of(&email.id).text(), Pattern::of(&email.project).text()),
                ),
                _ => Pattern::of(&member.value),
            };
        let mut text = text.text().trim().to_lowercase();
        // A deleted principal gets its roles back if it is restored.
        if let Some(uid) = text.rfind("?uid=").filter(|_| text.contains("deleted:")) {
            text.truncate(uid);
        }
        let text = text.trim_start_matches("iammember:").trim_start_matches("deleted:").trim_end_matches('.');
        if matches!(text, "allusers" | "allauthenticatedusers" | "principalset://goog/public:all") {
            return Some(Self::Everywhere);
        }
        let (kind, rest) = text.split_once(':').unwrap_or(("", text));
        if let Some(path) = rest.strip_prefix("//") {
            return match path.split('/').collect::<Vec<_>>()[..] {
                ["goog", "subject" | "group", address] | [_, "projects", _, "serviceaccounts", address] => {
                    Self::address(address)
                }
                [_, "projects", _, "locations", _, "workloadidentitypools", pool, ..] => Self::pool(pool),
                _ => None,
            };
        }
        let is_account = matches!(member.principal, Principal::Account(_));
        match (kind, rest.trim()) {
            ("domain", domain) => Self::domain(domain),
            ("projectowner" | "projecteditor" | "projectviewer", project) => Self::project(project),
            (_, pool) if pool.contains(".id.goog") && !pool.contains('@') => {
                Self::pool(pool.split(['[', ':']).next()?)
            }
            // An unknown start may make it a federated subject, and an unknown end an account of Google's.
            ("", path) if path.contains('/') => None,
            (_, address) if is_account && address.ends_with(Pattern::GAP) && !address.contains(".iam.") => {
                None
            }
            (_, address) => Self::address(address),
        }
    }

    fn address(address: &str) -> Option<Self> {
        let (id, domain) = match address.rsplit_once('@') {
            Some(parts) => parts,
            // The last unknown part may hold the `@`.
            None => ("", &address[address.rfind(Pattern::GAP)?..]),
        };
        let open_ended = || domain.split_once(".iam.").filter(|_| domain.ends_with(Pattern::GAP));
        match domain.strip_suffix(".iam.gserviceaccount.com").or_else(|| Some(open_ended()?.0)) {
            Some(project) => Self::project(project),
            None if domain == "appspot.gserviceaccount.com" => Self::project(id),
            None if domain.ends_with(".gserviceaccount.com") => None,
            None => Self::domain(domain),
        }
    }

    /// A bare word, such as `DOMAIN`, is no domain.
    fn domain(domain: &str) -> Option<Self> {
        domain.contains('.').then(|| Self::Domain(Pattern::new(domain)))
    }

    fn pool(pool: &str) -> Option<Self> {
        Self::project(pool.strip_suffix(".svc.id.goog").or(pool.strip_suffix(".hub.id.goog"))?)
    }

    fn project(project: &str) -> Option<Self> {
        let project = Pattern::new(project.to_lowercase());
        let is_number = project.text().bytes().all(|byte| byte.is_ascii_digit());
        // Only Google makes projects under its own domain.
        let is_googles = project.text().ends_with(".google.com")
            || AGENT_PROJECTS.lines().any(|own| project.may_match(own));
        (!is_number && !is_googles).then_some(Self::Project(project))
    }
}
