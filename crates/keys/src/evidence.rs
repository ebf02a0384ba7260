//! What the inputs say of keys, and of what tracks them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use serde_json::Value;

use crate::held::Holder;

/// What all the inputs say.
#[derive(Debug, Default)]
pub struct Evidence {
    /// By account, then by id.
    pub(crate) listed: BTreeMap<String, BTreeMap<String, Listed>>,
    pub(crate) has_key_list: bool,
    /// What tracks each key, by the key's id.
    pub(crate) trackers: BTreeMap<String, BTreeSet<String>>,
    /// All of the input but the key lists. It is searched once every list has been read.
    pub(crate) holders: Vec<Holder>,
    /// The emails and unique ids that the tracking input names.
    pub(crate) mentioned: BTreeSet<String>,
    /// Emails, by unique id.
    pub(crate) emails: BTreeMap<String, String>,
    pub(crate) key_objects: Vec<KeyObject>,
    pub(crate) account_objects: Vec<AccountObject>,
    /// Why the tracking input may be incomplete.
    pub(crate) doubts: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct KeyObject {
    pub label: String,
    pub key: Option<KeyName>,
    /// The namespace and name of its account's object, and the project that it may be in.
    pub account_ref: Option<(String, String, String)>,
    pub is_ready: bool,
    /// Why it is or is not Ready, and since when.
    pub reason: String,
    pub since: Option<SystemTime>,
}

#[derive(Debug)]
pub(crate) struct AccountObject {
    pub namespace: String,
    pub name: String,
}

/// A key as Google lists it.
#[derive(Debug)]
pub(crate) struct Listed {
    pub project: Option<String>,
    pub key_type: Option<String>,
    pub origin: Option<String>,
    pub created: Option<SystemTime>,
    pub disabled: bool,
}

/// `projects/PROJECT/serviceAccounts/ACCOUNT/keys/ID`. The project may be `-`, and the account a unique id.
#[derive(Clone, Debug)]
pub(crate) struct KeyName {
    pub project: Option<String>,
    pub account: String,
    pub id: String,
}

impl KeyName {
    pub fn parse(name: &str) -> Option<Self> {
        match name.trim_start_matches("//iam.googleapis.com/").split('/').collect::<Vec<_>>()[..] {
            ["projects", project, "serviceAccounts", account, "keys", id]
                if !account.is_empty() && !id.is_empty() =>
            {
                Some(Self {
                    project: (project != "-").then(|| project.into()),
                    account: account.replace("%40", "@").to_lowercase(),
                    id: id.into(),
                })
            }
            _ => None,
        }
    }
}

pub(crate) fn time(value: &Value) -> Option<SystemTime> {
    humantime::parse_rfc3339(&value.as_str()?.replace("+00:00", "Z")).ok()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Evidence {
    pub(crate) fn track(&mut self, tracker: &str, name: &KeyName) {
        self.trackers.entry(name.id.clone()).or_default().insert(tracker.into());
        self.mentioned.insert(name.account.clone());
    }

    pub(crate) fn holder(&mut self, label: &str, text: String) {
        self.holders.push(Holder { label: label.into(), text });
    }

    pub(crate) fn account(&mut self, email: &Value, unique_id: &Value) {
        let Some(email) = email.as_str().map(str::to_lowercase) else { return };
        self.emails.extend(unique_id.as_str().map(|id| (id.to_owned(), email.clone())));
        self.mentioned.insert(email);
    }
}
