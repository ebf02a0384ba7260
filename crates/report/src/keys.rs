//! The audit of service account keys.

use iamgate_keys::{Account, Audit, Key, LIMIT, Standing};
use iamgate_syntax::words::count;
use serde::Serialize;

use crate::printable;

const CAVEAT: &str = "A key that a person or another cluster made looks untracked too.";

pub fn keys_text(audit: &Audit) -> String {
    let mut lines = Vec::new();
    for account in &audit.accounts {
        lines.push(heading(account));
        lines.extend(account.keys.iter().filter(|key| key.standing != Standing::System).map(key));
        lines.push(String::new());
    }
    lines.extend(audit.troubles.iter().map(|trouble| format!("{}: {}", trouble.object, trouble.message)));
    lines.extend((!audit.troubles.is_empty()).then(String::new));
    lines.extend(audit.notices.iter().chain(&audit.doubts).map(|notice| format!("note: {notice}")));

    let leaked = audit.accounts.iter().flat_map(|account| &account.keys).filter(|key| key.is_leak()).count();
    let found = [
        (leaked, "untracked key"),
        (audit.troubles.len(), "faulty key object"),
        (audit.old_keys(), "overdue key"),
    ];
    let found: Vec<String> =
        found.iter().filter(|it| it.0 > 0).map(|&(number, noun)| count(number, noun)).collect();
    let found = if found.is_empty() { "No leaks".into() } else { found.join(", ") };
    lines.push(format!("{found} in {}", count(audit.accounts.len(), "account")));
    lines.extend((leaked > 0).then(|| CAVEAT.into()));
    lines.iter().map(|line| printable(line).into_owned() + "\n").collect()
}

/// With `commands`, if they were asked for.
pub fn keys_json(audit: &Audit, commands: Option<&[String]>) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        version: u32,
        caveat: &'a str,
        #[serde(flatten)]
        audit: &'a Audit,
        #[serde(skip_serializing_if = "Option::is_none")]
        commands: Option<&'a [String]>,
    }
    crate::json::pretty(&Report { version: 1, caveat: CAVEAT, audit, commands })
}

fn heading(account: &Account) -> String {
    let room = if account.room == 0 { "no room left".into() } else { format!("room for {}", account.room) };
    format!("{}: {} of {LIMIT} keys, {room}", account.email, account.used)
}

fn key(key: &Key) -> String {
    let age = key.age_seconds.map_or("age unknown".into(), |seconds| match seconds / 3600 {
        0 => format!("{} old", count((seconds / 60) as usize, "minute")),
        hours @ 1..48 => format!("{} old", count(hours as usize, "hour")),
        hours => format!("{} old", count((hours / 24) as usize, "day")),
    });
    let (word, remark) = match key.standing {
        Standing::Tracked => ("tracked", Some(format!("by {}", key.tracked_by.join(", ")))),
        _ => ("untracked", key.spared.map(|reason| format!("spared: {reason}"))),
    };
    let parts: Vec<String> = [
        Some(age),
        key.too_old.then(|| "overdue for rotation".into()),
        key.disabled.then(|| "disabled".into()),
        remark,
    ]
    .into_iter()
    .flatten()
    .collect();
    format!("  {word:9}  {}  {}", key.id, parts.join("; "))
}
