//! Tells a secret by the name of its field, or by its own shape, in any file format.

use std::ops::Range;

/// A name that ends in one of these holds a secret.
const ENDINGS: [&str; 20] = [
    "accesskey",
    "apikey",
    "clientkey",
    "connectionstring",
    "credential",
    "keydata",
    "keymaterial",
    "keyvalue",
    "passcode",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "pwd",
    "rawkey",
    "secret",
    "secretdata",
    "secretkey",
    "secretstring",
    "token",
];
/// These count only as a whole word: `dbPass` holds a secret, and `bypass` does not.
const LAST_WORDS: [&str; 8] = ["cred", "dsn", "pass", "pin", "psk", "pw", "salt", "dockerconfigjson"];
/// A last word that only says how the secret is written, as in `password_hash`.
const FORMS: [&str; 12] = [
    "b64",
    "base64",
    "content",
    "encoded",
    "hash",
    "hex",
    "json",
    "pem",
    "plain",
    "plaintext",
    "value",
    "wo",
];
/// A first word that makes the field a switch or a reference, as in `createSecret` and `existingSecret`.
const SWITCHES: [&str; 10] =
    ["allow", "automount", "create", "disable", "enable", "existing", "generate", "has", "require", "use"];
/// What stands before `key` when that is no secret.
const OPEN_KEYS: [&str; 14] = [
    "annotation",
    "cache",
    "crypto",
    "foreign",
    "kms",
    "label",
    "partition",
    "pub",
    "public",
    "row",
    "sort",
    "tag",
    "taint",
    "topology",
];
/// A slip of one letter in these is still a secret's name, and is just where a finding points.
const OFTEN_MISSPELT: [&str; 6] =
    ["clientkey", "clientsecret", "password", "privatekey", "sharedsecret", "stringdata"];

/// How the tokens of well-known issuers start.
pub const TOKEN_PREFIXES: [&str; 14] = [
    "AIza",
    "AKIA",
    "GOCSPX-",
    "eyJ",
    "ghp_",
    "ghs_",
    "gho_",
    "github_pat_",
    "glpat-",
    "hvs.",
    "sk_live_",
    "xoxb-",
    "xoxp-",
    "ya29.",
];
const SHORTEST_TOKEN: usize = 20;

/// Whether a field with this name holds a secret, and not the name of one.
pub fn is_secret_name(name: &str) -> bool {
    let mut words = words(name);
    if name.contains("cnrm.cloud.google.com/")
        || words.first().is_some_and(|first| SWITCHES.contains(&&**first))
    {
        return false;
    }
    loop {
        if ends_as_a_secret(&words) {
            return true;
        }
        if !words.pop().is_some_and(|last| FORMS.contains(&&*last) || last.parse::<u32>().is_ok()) {
            return false;
        }
    }
}

fn ends_as_a_secret(words: &[String]) -> bool {
    let Some((last, before)) = words.split_last() else { return false };
    let whole = words.concat();
    let stem = whole.trim_end_matches(|c: char| c.is_ascii_digit());
    let stem = stem.strip_suffix('s').unwrap_or(stem);
    if stem.ends_with("pullsecret") || stem.ends_with("tlssecret") {
        return false;
    }
    let is_near = |word: &str| {
        OFTEN_MISSPELT
            .iter()
            .any(|name| name.len().abs_diff(word.len()) <= 1 && strsim::osa_distance(name, word) <= 1)
    };
    ENDINGS.iter().any(|ending| stem.ends_with(ending))
        || LAST_WORDS.iter().any(|word| last == word || last.strip_suffix('s') == Some(word))
        || (last == "key" && before.last().is_some_and(|kind| !OPEN_KEYS.contains(&&**kind)))
        || is_near(last)
        || is_near(&whole)
}

/// Whether a string under this name is a secret, though a map under it is only settings.
pub fn is_login_name(name: &str) -> bool {
    words(name).last().is_some_and(|last| matches!(&**last, "auth" | "authorization" | "cookie"))
}

/// Whether a field inside a secret one says where the secret is kept, or what it is for.
pub fn is_reference_name(name: &str) -> bool {
    const LAST: [&str; 22] = [
        "account",
        "algorithm",
        "audience",
        "email",
        "external",
        "from",
        "kind",
        "location",
        "member",
        "members",
        "mode",
        "name",
        "namespace",
        "path",
        "project",
        "ref",
        "refs",
        "role",
        "roles",
        "scope",
        "type",
        "version",
    ];
    words(name).last().is_some_and(|last| LAST.contains(&&**last))
}

/// Whether `value` names a principal, a role or a resource of Google's, whatever field it is in.
pub fn is_google_name(value: &str) -> bool {
    const STARTS: [&str; 6] = ["group:", "principal", "projects/", "roles/", "serviceAccount:", "user:"];
    let is_one_word = !value.contains(char::is_whitespace) && value.contains(['@', '/']);
    is_one_word
        && (STARTS.iter().any(|start| value.starts_with(start)) || value.ends_with(".gserviceaccount.com"))
}

/// The words of `dbPassword`, `DB_PASSWORD` or `db.password`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_alphanumeric() {
            let goes_on = previous.is_ascii_uppercase()
                || (previous.is_ascii_alphanumeric() && !c.is_ascii_uppercase());
            match words.last_mut() {
                Some(word) if goes_on => word.push(c.to_ascii_lowercase()),
                _ => words.push(c.to_ascii_lowercase().into()),
            }
        }
        previous = c;
    }
    words
}

/// The secrets in free text, such as a comment, a script, a connection string or an embedded file.
pub fn in_text(text: &str) -> Vec<Range<usize>> {
    let mut found = by_shape(text);
    let mut done = 0;
    for name in runs(text, |c| c.is_ascii_alphanumeric() || "_-.".contains(c)) {
        if name.start < done {
            continue;
        }
        let Some(start) = value_after(text, name.clone()) else { continue };
        if is_secret_name(&text[name.clone()]) || is_login_name(&text[name]) {
            done = text[start..].find(['\n', '\r']).map_or(text.len(), |length| start + length);
            if !is_google_name(text[start..done].trim_matches(['"', '\'', ',', ' '])) {
                found.push(start..done);
            }
        }
    }
    found
}

/// Where the value starts in `name=value`, `"name": value` or `--name value`.
fn value_after(text: &str, name: Range<usize>) -> Option<usize> {
    let after = &text[name.end..];
    let value = match after.trim_start_matches(['"', '\'', '\\', ' ']) {
        rest if rest.starts_with('=') => &rest[1..],
        // In `default:api-key:1` the colon assigns nothing.
        rest if rest.starts_with(": ") || (rest.starts_with(':') && rest.len() < after.len()) => &rest[1..],
        _ if text[name].starts_with("--") && after.starts_with(' ') => after,
        _ => return None,
    };
    Some(text.len() - value.trim_start_matches(' ').len())
}

/// The secrets that need no name: a private key, the password in a URL, and the tokens of known issuers.
pub fn by_shape(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if let Some(begin) = text.find("PRIVATE KEY-----") {
        found.push(
            begin + "PRIVATE KEY-----".len()
                ..text.rfind("-----END").filter(|&end| end > begin + 16).unwrap_or(text.len()),
        );
    }
    for word in runs(text, |c| !c.is_whitespace() && c != '"') {
        found.extend(login(&text[word.clone()]).map(|part| word.start + part.start..word.start + part.end));
    }
    let tokens = runs(text, |c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    found.extend(tokens.filter(|word| {
        word.len() >= SHORTEST_TOKEN
            && TOKEN_PREFIXES.iter().any(|prefix| text[word.clone()].starts_with(prefix))
    }));
    found
}

/// The password in `scheme://user:password@host`, or in MySQL's `user:password@tcp(host)`.
fn login(word: &str) -> Option<Range<usize>> {
    let at = word.rfind('@')?;
    let user = match word[..at].find("://") {
        Some(scheme) => scheme + 3,
        None if ["@tcp(", "@unix(", "@cloudsql(", "@/"].iter().any(|host| word[at..].starts_with(host)) => 0,
        None => return None,
    };
    // A `/` before the colon puts both it and the `@` in the path, as in an image's digest.
    let colon = user + word[user..at].find([':', '/'])?;
    word[colon..].starts_with(':').then_some(colon + 1..at)
}

/// Each longest stretch of characters that are `wanted`.
fn runs(text: &str, wanted: fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(wanted)?;
        end = text[start..].find(|c| !wanted(c)).map_or(text.len(), |length| start + length);
        Some(start..end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_secrets_are_told_from_names_of_references() {
        let secret = "apiKey api_key APIKEY passwd secret secretKey accessKey credentials DB_PASS tls.key pasword \
                      rootPassword password2 password_hash STRIPE_KEY keyValue secret_data_wo tokens /spec/password/value";
        for name in secret.split_whitespace() {
            assert!(is_secret_name(name), "{name}");
        }
        let open = "key keys value secretName secretRef secretKeyRef existingSecret imagePullSecrets kmsKey bypass \
                    topologyKey publicKey tokenUrl passwordPolicy privateKeyType automountServiceAccountToken secret_id";
        for name in open.split_whitespace() {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn secrets_are_found_in_free_text() {
        for (text, secrets) in [
            ("postgres://shop:p@s/s@db:5432/orders", &["p@s/s"][..]),
            ("shop:hunter2@tcp(db)/orders", &["hunter2"]),
            ("Server=db;Pwd=hunter2\nUser=shop", &["hunter2"]),
            ("run --api-key hunter2", &["hunter2"]),
            (r#"{"token":"hunter2"}"#, &[r#""hunter2"}"#]),
            ("Authorization: Bearer hunter2", &["Bearer hunter2"]),
            ("oci://gcr.io/shop/web:1@sha256:00 ssh://git@host/a serviceAccount:a@b.com", &[]),
            ("secretName: login", &[]),
        ] {
            assert_eq!(
                Vec::from_iter(in_text(text).into_iter().map(|range| &text[range])),
                secrets,
                "{text}"
            );
        }
    }
}
