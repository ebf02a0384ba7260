//! Makes one line of a program's error, without the values that Helm and kustomize quote in it.
//!
//! Any value may be a secret, so it is the place in the message that decides, and quoted text is
//! hidden unless it is known to be a name.

mod chart;

use std::process::Command;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use self::chart::Chart;

const HIDDEN: &str = "***";
/// How many characters of an error are shown.
const LONGEST: usize = 400;
/// How many are read to make those. A quoted patch or template can be long, and the cause comes after it.
const LONGEST_READ: usize = 64 << 10;

/// Where the programs print a value bare, or in quotes that the value itself can close. Each pattern
/// comes with what stands for it, and they are applied in this order.
const QUOTATIONS: &[(&str, &str)] = &[
    // kustomize
    (r"(?s)(unable to parse SM or JSON patch|illegally qualifies as both an SM and JSON patch).*", "$1"),
    (r"(?s) with config: `(.*`: |.*)", ": "),
    (r"(?s)literal sources \[.*", "a generator's literal is invalid, expected key=value"),
    (r"(?s)line \[[\d ]*\] has invalid utf8 bytes.*", "a line has invalid utf8 bytes"),
    (r"(file sources|env source files): \[[^\]]*=.*?\]: ", "$1: "),
    (
        r"accumulating resources: accumulation err='[^\n]*? must resolve to a file': recursed accumulation of ",
        "in the ",
    ),
    (r"(?s)accumulation err='(.*)': must build at directory.*", "$1"),
    (r"(?s)accumulation err='", ""),
    (r"(?s)evalsymlink failure on '(.*?)' : lstat .*: ([a-z ]+)", "cannot open '$1': $2"),
    (r"(?s)(node contents:|bounds for value|document separator:| in object|invalid operation) ?.*", "$1 ***"),
    (r"map\[string\]interface \{\}\(nil\): ", ""),
    // The YAML and JSON libraries of both
    (r"(?s)(invalid map key:|unsupported map key|unsupported value:).*", "$1 ***"),
    (r"(?s)(cannot (?:decode|unmarshal) !!\w+) `.*`", "$1 ***"),
    (r"(cannot unmarshal number) [-\d]\S*", "$1"),
    (r"anchor '.*' (referenced|value)", "anchor *** $1"),
    (r"(invalid character) '.*?' ", "$1 "),
    // Helm
    (r"(?s)(can't iterate over|comparable types?|can't print|can't use|index of type \S+ with).*", "$1 ***"),
    (r"(?s)(error parsing regexp: [^:]*):.*", "$1"),
    (r"(?m)^(\s*- at '[^']*': )'.*' (does not match pattern )", "$1*** $2"),
    (r"(?m)^(\s*- at '[^']*': )'.*' (is not valid '?[\w-]+'?).*", "$1*** $2"),
    (r"(imum|Of): got [-\d]\S*,", "$1: got ***,"),
    (r"(?s)(failed parsing --set\S* data: )(unable to parse key|error parsing index).*", "$1$2"),
    (r#"(?s)(executing "gotpl" at )<.*>: "#, "$1***: "),
    (r#"(?s)(executing "gotpl" at .*? (?:evaluating|evaluate field)) .*"#, "$1 ***"),
    // Go's and JSON's forms of a whole map
    (r"(?s)map\[[^\]\s]*:.*", "***"),
    (r#"(?s)\{".*"#, "***"),
];

/// The words after which quotes hold the name of a file, a field or an object, or a part of a schema.
const BEFORE_NAMES: [&str; 22] = [
    "Group:",
    "Kind:",
    "Name:",
    "Namespace:",
    "Version:",
    "at",
    "directory",
    "executing",
    "field",
    "fieldPath",
    "file",
    "from",
    "mapping key",
    "merge patch",
    "open",
    "path",
    "path:",
    "plugin",
    "property",
    "release name",
    "root",
    "to run",
];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are tested")
}

/// What `command`, which was given `input`, said on standard error when it failed.
pub fn error(command: &Command, input: &[u8], stderr: &str) -> String {
    // Warnings come first, and quote values too.
    let start = regex("(?m)^(Error|error): ").find(stderr).map_or(0, |label| label.end());
    let error: String = stderr[start..].chars().take(LONGEST_READ).collect();
    let told = match command.get_program().to_str() {
        Some("helm") => of_helm(&error, &Chart::read(command, input)),
        Some("kustomize" | "kubectl") => without_values(&error, ""),
        _ => stderr.split("\n\n").next().unwrap_or_default().into(),
    };
    let mut bytes = told.clone().into_bytes();
    iamgate_syntax::secrets::by_shape(&told).into_iter().for_each(|secret| bytes[secret].fill(b'*'));
    let words = String::from_utf8_lossy(&bytes);
    words.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST).collect()
}

fn of_helm(error: &str, chart: &Chart) -> String {
    let error = error.split("\n\nUse --debug flag").next().unwrap_or_default();
    // After this comes the text of the chart's own `required` or `fail`.
    let (own, charts) =
        error.split_at(regex(r"execution error at \(.*?\): ").find(error).map_or(error.len(), |at| at.end()));
    chart.without_values(&without_values(own, &chart.source))
        + &chart.only_own_words(&chart.without_values(charts))
}

/// `templates` is the text of the chart's templates, if there is a chart.
fn without_values(error: &str, templates: &str) -> String {
    static PATTERNS: LazyLock<Vec<(Regex, &str)>> =
        LazyLock::new(|| QUOTATIONS.iter().map(|&(pattern, shown)| (regex(pattern), shown)).collect());
    // An apostrophe inside a word opens nothing, and a quote that is never closed runs to the end.
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?s)"((?:\\.|[^"\\])*)"?|`([^`]*)`?|\B'((?:[^']|'\b)*)'?"#));

    let mut error = error.to_owned();
    for (pattern, shown) in PATTERNS.iter() {
        error = pattern.replace_all(&error, *shown).into_owned();
    }
    let shown = QUOTED.replace_all(&error, |found: &Captures<'_>| {
        let whole = found.get_match();
        let inside = found.iter().skip(1).flatten().next().map_or("", |inside| inside.as_str());
        let is_shown = is_name(error[..whole.start()].trim_end(), inside, templates);
        if is_shown { whole.as_str().to_owned() } else { HIDDEN.into() }
    });
    shown.into_owned()
}

/// Whether the `quoted` text that follows `before` is the name of something, and not a value.
fn is_name(before: &str, quoted: &str, templates: &str) -> bool {
    let follows = |words: &[&str]| {
        words
            .iter()
            .filter_map(|word| before.strip_suffix(word))
            .any(|rest| !rest.ends_with(char::is_alphanumeric))
    };
    let is_punctuation = quoted.len() <= 2 && !quoted.contains(char::is_alphanumeric);
    let is_data = quoted.contains(['\n', '{'])
        || quoted.contains(": ")
        || (quoted.contains('=') && !quoted.contains('['));
    let is_file = [".yaml", ".yml", ".json", ".tpl", ".env"].iter().any(|ending| quoted.ends_with(ending));
    // What a schema asks for is the chart's own text, to the end of the line.
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_of_schema =
        ["match pattern", "must be one of", "missing properties", "additional properties", "is not valid"]
            .iter()
            .any(|words| line.contains(words) && line.contains("- at '"));
    is_punctuation
        || is_of_schema
        || (!is_data && (is_file || follows(&BEFORE_NAMES)))
        || (follows(&["function", "include", "template", "variable"])
            && (quoted == "gotpl" || templates.contains(quoted)))
}
