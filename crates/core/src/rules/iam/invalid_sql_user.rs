use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-sql-user",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("invalid_sql_user.md"),
    check: Check::Model(check),
};

const SUFFIX: &str = ".gserviceaccount.com";
const LONGEST_ON_POSTGRES: usize = 63;

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for user in &model.sql_users {
        let (Some(name), Some(version)) = (user.name.written(), &user.database_version) else { continue };
        let (is_postgres, is_mysql) =
            (version.text().starts_with("POSTGRES"), version.text().starts_with("MYSQL"));
        let (message, severity, help) = match name.strip_suffix(SUFFIX) {
            Some(_) if is_postgres => (
                "on PostgreSQL, an account's user is its email without `.gserviceaccount.com`",
                Severity::Error,
                "cut that ending off",
            ),
            _ if is_postgres && user.name.filled("").len() > LONGEST_ON_POSTGRES => (
                "on PostgreSQL, a user's name has at most 63 characters",
                Severity::Error,
                "give the account a shorter id",
            ),
            None if is_mysql && name.ends_with(".iam") => (
                "on MySQL, an account's user is made with its whole email",
                Severity::Warning,
                "add `.gserviceaccount.com`",
            ),
            _ => continue,
        };
        out.report(user.resource, user.name.span, message)
            .severity(severity)
            .related(user.resource, version.span, "the instance's engine")
            .note("Cloud SQL refuses the user, so the account cannot log in")
            .help(help);
    }
}
