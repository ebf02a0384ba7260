use std::sync::LazyLock;

use iamgate_catalog::permissions::Permission;
use iamgate_catalog::roles;
use iamgate_syntax::words::Vocabulary;
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unknown-role",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("unknown_role.md"),
    check: Check::Model(check),
};

/// Words that people put for one another in a role's name.
const SYNONYMS: [&[&str]; 3] =
    [&["viewer", "reader"], &["editor", "writer", "creator"], &["admin", "administrator", "owner"]];

static ROLES: LazyLock<Vocabulary<'_>> = LazyLock::new(|| Vocabulary::new(roles::all().iter().copied()));

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    let mut guesses = FxHashMap::default();
    for grant in &model.grants {
        let Some(name) = grant
            .role
            .known()
            .and_then(|role| role.strip_prefix("roles/"))
            .filter(|name| !roles::exists(name))
        else {
            continue;
        };
        if let Some(permission) = Permission::named(name) {
            let smallest = permission
                .smallest_role()
                .map(|role| format!("; `roles/{}` is the smallest that has it", role.name));
            out.report_grant(
                model,
                grant,
                grant.role.span,
                format!("`{name}` is a permission, and not a role"),
            )
            .against_grant(model, grant)
            .note(model.policy(grant).refusal())
            .help(format!("grant a role{}", smallest.unwrap_or_default()));
            continue;
        }
        let meant = *guesses.entry(name).or_insert_with(|| meant(name));
        // Predefined roles, other than the basic ones, all start with their service.
        let finding = out
            .report_grant(
                model,
                grant,
                grant.role.span,
                format!("`{}` is not a predefined role that iamgate knows", grant.role),
            )
            .against_grant(model, grant)
            .note(format!("if it does not exist, {}", model.policy(grant).refusal()))
            .severity(if meant.is_some() || !name.contains('.') {
                Severity::Warning
            } else {
                Severity::Note
            });
        if !name.contains('.') {
            finding.help(
                "a custom role is written `projects/PROJECT/roles/ID` or `organizations/NUMBER/roles/ID`",
            );
        }
        finding.suggest(grant.role.text(), meant.map(|meant| format!("roles/{meant}")));
    }
}

fn meant(name: &str) -> Option<&'static str> {
    fn digits(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(u8::is_ascii_digit)
    }
    // A role that differs in a number is more likely a newer version than a slip.
    let similar = ROLES.candidates(name).filter(|known| digits(known).eq(digits(name)));
    if let Some(slip) = closest(name, similar) {
        return Some(slip);
    }
    let Some((service, role)) = name.split_once('.') else {
        return roles::only_one_called(name);
    };
    let lower = role.to_lowercase();
    let swapped = SYNONYMS.iter().flat_map(|words| {
        let stem = words.iter().find_map(|word| lower.strip_suffix(word));
        stem.into_iter().flat_map(move |stem| words.iter().map(move |word| format!("{service}.{stem}{word}")))
    });
    let renamed = [format!("cloud{name}"), name.trim_start_matches("cloud").to_owned()];
    renamed.into_iter().chain(swapped).find_map(|guess| roles::ignoring_case(&guess))
}
