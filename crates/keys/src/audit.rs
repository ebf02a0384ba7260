//! The verdict on each key, and on each object that should have one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use iamgate_syntax::words::count;
use serde::Serialize;

use crate::evidence::{KeyObject, Listed};
use crate::held::{self, Held};
use crate::{Evidence, LIMIT};

/// Config Connector polls a new key for up to four minutes.
const STUCK_AFTER: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    pub accounts: Vec<Account>,
    pub troubles: Vec<Trouble>,
    /// Why the tracking input may be incomplete. With any, no command is proposed.
    pub doubts: Vec<String>,
    pub notices: Vec<String>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Account {
    /// Or its unique id, if nothing gives its email.
    pub email: String,
    /// The keys that count toward the limit, disabled ones too.
    pub used: usize,
    pub room: usize,
    /// Oldest first.
    pub keys: Vec<Key>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Key {
    pub id: String,
    pub standing: Standing,
    pub age_seconds: Option<u64>,
    pub disabled: bool,
    /// It is enabled, and past the age that was asked for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub too_old: bool,
    pub tracked_by: Vec<String>,
    /// Why no command is proposed for it, though it is untracked.
    pub spared: Option<&'static str>,
    #[serde(skip)]
    pub(crate) project: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Standing {
    Tracked,
    Untracked,
    /// Untracked, and inside the grace period.
    Recent,
    /// Untracked, and its private half was never Google's.
    Uploaded,
    /// Google's own, which does not count toward the limit.
    System,
}

/// A key object that has lost its key, or never got one.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Trouble {
    pub object: String,
    pub kind: TroubleKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum TroubleKind {
    ReadyWithoutKey,
    StuckUpdating,
    FailingWithoutKey,
    KeyGone,
}

impl Key {
    pub fn is_leak(&self) -> bool {
        self.standing == Standing::Untracked
    }
}

impl Audit {
    /// Google rotates its own keys, so those are never too old.
    pub fn mark_older_than(&mut self, age: Duration) {
        for key in self.accounts.iter_mut().flat_map(|account| &mut account.keys) {
            key.too_old = key.standing != Standing::System
                && !key.disabled
                && key.age_seconds.is_some_and(|it| it > age.as_secs());
        }
    }

    pub fn old_keys(&self) -> usize {
        self.accounts.iter().flat_map(|account| &account.keys).filter(|key| key.too_old).count()
    }

    /// Whether a key is untracked, or an object shows that one is being lost.
    pub fn has_leak(&self) -> bool {
        !self.troubles.is_empty() || self.accounts.iter().flat_map(|account| &account.keys).any(Key::is_leak)
    }
}

impl Evidence {
    /// Keys that are younger than `grace` may not have been recorded yet.
    ///
    /// # Errors
    /// If no input was a key list.
    pub fn audit(&self, now: SystemTime, grace: Duration) -> Result<Audit, String> {
        if !self.has_key_list {
            return Err("none of the input is a key list; `gcloud iam service-accounts keys list --iam-account=EMAIL --format=json` prints one".into());
        }
        let mut listed = BTreeMap::<&str, BTreeMap<&String, &Listed>>::new();
        self.listed
            .iter()
            .for_each(|(account, keys)| listed.entry(self.email(account)).or_default().extend(keys));
        let ids: BTreeSet<&String> = listed.values().flat_map(BTreeMap::keys).copied().collect();
        let held = held::find(&self.holders, &Vec::from_iter(ids.iter().copied()))?;
        let mentioned = self.mentioned(&held);
        // A bare id spares its key, but does not show that the account's other keys would be in the input.
        let is_tracked = |id: &&String| self.trackers.contains_key(*id) || held.key_files.contains_key(*id);
        let account = |(&email, keys): (&&str, &BTreeMap<&String, &Listed>)| {
            let is_mentioned = mentioned.contains(email) || keys.keys().any(is_tracked);
            let mut keys: Vec<Key> = keys
                .iter()
                .map(|(id, key)| judge(id, key, self.tracked_by(id, &held), is_mentioned, now, grace))
                .collect();
            keys.sort_by_key(|key| std::cmp::Reverse(key.age_seconds));
            let used = keys.iter().filter(|key| key.standing != Standing::System).count();
            Account { email: email.into(), used, room: LIMIT.saturating_sub(used), keys }
        };

        let is_listed = |object: &KeyObject| {
            let key = object.key.as_ref()?;
            if ids.contains(&key.id) {
                Some(true)
            } else {
                listed.contains_key(self.email(&key.account)).then_some(false)
            }
        };
        let mut troubles: Vec<Trouble> =
            self.key_objects.iter().filter_map(|it| trouble(it, is_listed(it), now)).collect();
        troubles.sort_by(|a, b| a.object.cmp(&b.object));
        troubles.dedup_by(|a, b| a.object == b.object);
        let unlisted =
            self.key_objects.iter().filter(|it| it.key.is_some() && is_listed(it).is_none()).count();
        let notices = (unlisted > 0)
            .then(|| format!("no key list covers the account of {}", count(unlisted, "key object")));

        let mut doubts = self.doubts.clone();
        if let Some(holder) = &held.unsearched {
            doubts.push(format!("{holder} unpacks to more than can be searched, so it may hold any key"));
        }
        if self.trackers.is_empty() && held.key_files.is_empty() && self.key_objects.is_empty() {
            doubts.push("the input has nothing that tracks a key, so every key looks untracked".into());
        }
        Ok(Audit {
            accounts: listed.iter().map(account).collect(),
            troubles,
            doubts,
            notices: Vec::from_iter(notices),
        })
    }

    fn email<'a>(&'a self, account: &'a str) -> &'a str {
        self.emails.get(account).map_or(account, String::as_str)
    }

    fn mentioned(&self, held: &Held) -> BTreeSet<String> {
        // An object with no key names its account only by an object's name, which is usually the account's id.
        let given: BTreeSet<_> = self.account_objects.iter().map(|it| (&it.namespace, &it.name)).collect();
        let keyless =
            self.key_objects.iter().filter(|it| it.key.is_none()).filter_map(|it| it.account_ref.as_ref());
        let guessed = keyless
            .filter(|(namespace, name, _)| !given.contains(&(namespace, name)))
            .map(|(_, name, project)| format!("{name}@{project}.iam.gserviceaccount.com"));
        self.mentioned
            .iter()
            .chain(&held.emails)
            .map(|account| self.email(account).into())
            .chain(guessed)
            .collect()
    }

    fn tracked_by(&self, id: &str, held: &Held) -> Vec<String> {
        let trackers: BTreeSet<&String> =
            self.trackers.get(id).into_iter().chain(held.key_files.get(id)).flatten().collect();
        if trackers.is_empty() {
            return Vec::from_iter(held.mentions.get(id).cloned());
        }
        trackers.into_iter().cloned().collect()
    }
}

fn judge(
    id: &str,
    listed: &Listed,
    tracked_by: Vec<String>,
    is_mentioned: bool,
    now: SystemTime,
    grace: Duration,
) -> Key {
    let age = listed.created.map(|created| now.duration_since(created).unwrap_or_default());
    let (standing, spared) = match (listed.key_type.as_deref(), listed.origin.as_deref(), age) {
        (Some("SYSTEM_MANAGED"), ..) => (Standing::System, None),
        _ if !tracked_by.is_empty() => (Standing::Tracked, None),
        (_, Some("USER_PROVIDED"), _) => (Standing::Uploaded, Some("it was uploaded")),
        (.., Some(age)) if age < grace => (Standing::Recent, Some("it is inside the grace period")),
        _ if !is_mentioned => (Standing::Untracked, Some("nothing given mentions its account")),
        (Some("USER_MANAGED"), Some("GOOGLE_PROVIDED"), Some(_)) => (Standing::Untracked, None),
        _ => (Standing::Untracked, Some("the list does not give its type, origin and age")),
    };
    let (age_seconds, project) = (age.map(|age| age.as_secs()), listed.project.clone());
    Key {
        id: id.into(),
        standing,
        age_seconds,
        disabled: listed.disabled,
        too_old: false,
        tracked_by,
        spared,
        project,
    }
}

fn trouble(object: &KeyObject, is_listed: Option<bool>, now: SystemTime) -> Option<Trouble> {
    let is_old =
        object.since.is_none_or(|since| now.duration_since(since).is_ok_and(|time| time > STUCK_AFTER));
    let (kind, message) = match (&object.key, &*object.reason) {
        (None, _) if object.is_ready => (
            TroubleKind::ReadyWithoutKey,
            "Ready with no key in its status; the next pass makes another".into(),
        ),
        (Some(key), _) if is_listed == Some(false) => {
            (TroubleKind::KeyGone, format!("its key {} is gone", key.id))
        }
        (_, "Updating") if is_old => (
            TroubleKind::StuckUpdating,
            "stuck in `Updating`; a write during creation loses the key's id".into(),
        ),
        (None, "UpdateFailed") => (
            TroubleKind::FailingWithoutKey,
            "failing with no key in its status; each retry may make one".into(),
        ),
        _ => return None,
    };
    Some(Trouble { object: object.label.clone(), kind, message })
}
