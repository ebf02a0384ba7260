//! Tells a template from a manifest that is broken.

use iamgate_syntax::{Dialect, FileId, SourceFile};

/// What opens and closes an action of Go, Jinja, ERB, Terraform or the shell.
const ACTIONS: [(&str, &str); 5] = [("{{", "}}"), ("{%", "%}"), ("<%", "%>"), ("%{", "}"), ("${", "}")];

/// Whether template actions are why `document` does not parse. Braces in a comment or in a string are not.
pub(super) fn explains(document: &str) -> bool {
    if !ACTIONS.iter().any(|(open, _)| document.contains(open)) {
        return false;
    }
    let (mut plain, mut block_scalar) = (String::with_capacity(document.len()), None);
    for line in document.lines() {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        block_scalar = block_scalar.filter(|&parent| indent > parent || text.is_empty());
        if block_scalar.is_none() {
            // An action in place of a key can write any structure.
            if ACTIONS.iter().any(|(open, _)| text.trim_start_matches("- ").starts_with(open)) {
                return true;
            }
            let last_word = text.split_whitespace().next_back().unwrap_or_default();
            block_scalar = matches!(last_word, "|" | "|-" | "|+" | ">" | ">-" | ">+").then_some(indent);
        }
        push_without_actions(line, &mut plain);
    }
    let documents = iamgate_syntax::read(FileId(0), &SourceFile::decode("", plain.into()), Dialect::Kubectl);
    documents.iter().all(|document| document.root.is_some() || document.problems.is_empty())
}

/// Adds `line` to `plain`, with a letter in place of each action.
fn push_without_actions(mut line: &str, plain: &mut String) {
    while let Some(first) = line.chars().next() {
        let action = ACTIONS.iter().find(|(open, _)| line.starts_with(open));
        plain.push(if action.is_some() { 'x' } else { first });
        line = match action {
            Some((_, close)) => line.split_once(close).map_or("", |(_, rest)| rest),
            None => &line[first.len_utf8()..],
        };
    }
    plain.push('\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn actions_explain_what_they_break() {
        assert!(explains("metadata:\n  name: {{ .name }}-db\n"));
        assert!(explains("metadata: {name: ${NAME}}\n"));
        assert!(explains("spec:\n{{ include \"spec\" . }}\n"));
        assert!(explains("spec:\n  {% if a %}\n  role: b\n  {% endif %}\n"));
        assert!(explains("name: \"{{ get \"a\" }}\"\n"));
    }

    #[test]
    fn braces_elsewhere_excuse_nothing() {
        let broken = "spec:\n  member: a\n role: b\n";
        for braces in ["# see {{ wiki }}\n", "a: b # {{ c }}\n", "a: \"{{ b }}\"\n", "a: |\n  {{ b }}\n"] {
            assert!(!explains(&format!("{braces}{broken}")), "{braces}");
        }
    }
}
