//! A plan, for a terminal, a program or a pull request.

use iamgate_core::{Access, Action, Certainty, Consequence, Impersonation, ObjectChange, Plan};
use serde::Serialize;

use crate::markdown::{LONGEST_COMMENT, code, escape};
use crate::printable;

const CAVEAT: &str = "This compares files, not live state. It assumes that the base is what is deployed, and that the deployer prunes.";
/// A longer list is folded after this many lines.
const UNFOLDED: usize = 20;
const FIELDS_SHOWN: usize = 5;

const ACTIONS: [(Action, &str, char); 6] = [
    (Action::Create, "created", '+'),
    (Action::Update, "updated", '~'),
    (Action::Replace, "replaced", '±'),
    (Action::Refuse, "refused", '!'),
    (Action::Delete, "deleted", '-'),
    (Action::Abandon, "abandoned", '/'),
];

pub fn plan_text(plan: &Plan) -> String {
    let mut out = String::new();
    for Section { title, sign, lines } in sections(plan, &|name| printable(name).into_owned()) {
        out += &format!("{title}\n");
        lines.iter().for_each(|line| out += &format!("  {sign} {line}\n"));
        out += "\n";
    }
    format!("{out}{}\n{CAVEAT}\n", printable(&summary(plan)))
}

pub fn plan_markdown(plan: &Plan) -> String {
    let sections = sections(plan, &code);
    // Every section gets its share, so that a long list of creations hides no deletion.
    let share = LONGEST_COMMENT / sections.len().max(1);
    let (gaps, rest) = sections.split_at(usize::from(!plan.unchecked.is_empty()));
    let list = |sections: &[Section]| sections.iter().map(|it| it.markdown(share)).collect::<String>();
    let summary = escape(&printable(&summary(plan)));
    format!("### iamgate plan\n{}\n{summary}\n\n> {CAVEAT}\n{}", list(gaps), list(rest))
}

pub fn plan_json(plan: &Plan) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        /// It starts with what could not be compared.
        #[serde(flatten)]
        plan: &'a Plan,
        version: u32,
        caveat: &'a str,
    }
    crate::json::pretty(&Report { version: 1, caveat: CAVEAT, plan })
}

fn summary(plan: &Plan) -> String {
    let counted = |&(action, word, _): &(Action, &str, char)| {
        let count = plan.changes.iter().filter(|change| change.action == action).count();
        (count > 0).then(|| format!("{count} {word}"))
    };
    let counts: Vec<String> = ACTIONS.iter().filter_map(counted).collect();
    let counts = if counts.is_empty() { "no object changes".into() } else { counts.join(", ") };
    let scope = if plan.unchecked.is_empty() { "" } else { ", in what could be compared" };
    format!("Against {}{scope}: {counts}; {} unchanged", plan.base, plan.unchanged)
}

struct Section {
    title: String,
    sign: char,
    lines: Vec<String>,
}

impl Section {
    /// As many of its lines as fit in `room` bytes.
    fn markdown(&self, room: usize) -> String {
        let mut out = format!("\n**{}**\n\n", self.title);
        for (at, line) in self.lines.iter().enumerate() {
            if at == UNFOLDED {
                out += &format!("\n<details><summary>{} more</summary>\n\n", self.lines.len() - at);
            }
            if out.len() + line.len() > room {
                out += &format!(
                    "- and {} more, left out to stay under GitHub's limit on a comment\n",
                    self.lines.len() - at
                );
                break;
            }
            out += &format!("- {line}\n");
        }
        if out.contains("\n<details>") { out + "\n</details>\n" } else { out }
    }
}

/// `quote` makes the user's text safe for the format.
type Quote<'a> = &'a dyn Fn(&str) -> String;

/// What could not be compared comes first, and then what is dangerous.
fn sections(plan: &Plan, quote: Quote<'_>) -> Vec<Section> {
    let objects = ACTIONS.iter().map(|&(action, word, sign)| Section {
        title: word[..1].to_uppercase() + &word[1..],
        sign,
        lines: plan.changes.iter().filter(|it| it.action == action).map(|it| object(it, quote)).collect(),
    });
    let access = |title: &str, sign, roles: &[Access], acts: &[Impersonation], [has, can]: [&str; 2]| {
        let roles = roles.iter().map(|it| role(it, has, quote));
        Section {
            title: title.into(),
            sign,
            lines: roles.chain(acts.iter().map(|it| act(it, can, quote))).collect(),
        }
    };
    let gaps = plan.unchecked.iter().map(|gap| format!("{}: {}", quote(&gap.file), quote(&gap.reason)));
    let gaps = Section { title: "Not compared".into(), sign: '?', lines: gaps.collect() };
    let rest = [
        access("Access gained", '+', &plan.access_gained, &plan.impersonation_gained, ["gets", "can act"]),
        access(
            "Access lost",
            '-',
            &plan.access_lost,
            &plan.impersonation_lost,
            ["loses", "can no longer act"],
        ),
    ];
    let through =
        |title: &str, sign, all: &[Consequence], verb, keeps: &dyn Fn(&&Consequence) -> bool| Section {
            title: title.into(),
            sign,
            lines: all.iter().filter(keeps).map(|it| consequence(it, verb, quote)).collect(),
        };
    let dangerous =
        through("Dangerous access gained as a consequence", '!', &plan.consequences_gained, "gains", &|it| {
            it.dangerous
        });
    let others = [
        through("Other access gained as a consequence", '+', &plan.consequences_gained, "gains", &|it| {
            !it.dangerous
        }),
        through("Access lost as a consequence", '-', &plan.consequences_lost, "loses", &|_| true),
    ];
    [gaps, dangerous]
        .into_iter()
        .chain(objects)
        .chain(rest)
        .chain(others)
        .filter(|section| !section.lines.is_empty())
        .collect()
}

fn object(change: &ObjectChange, quote: Quote<'_>) -> String {
    let mut line = quote(&change.resource.id);
    line.extend(change.resource.namespace.iter().map(|namespace| format!(" in {}", quote(namespace))));
    line.extend(change.unit.iter().map(|unit| format!(" ({})", quote(unit))));
    let mut fields: Vec<String> = change.fields.iter().take(FIELDS_SHOWN).map(|field| quote(field)).collect();
    fields.extend(
        (change.fields.len() > FIELDS_SHOWN).then(|| format!("{} more", change.fields.len() - FIELDS_SHOWN)),
    );
    let fields = (!fields.is_empty() && change.action != Action::Refuse).then(|| fields.join(", "));
    // A detail can name a key of the user's.
    let word = |word: &str| {
        if word.contains('.') || !word.chars().all(char::is_alphanumeric) { quote(word) } else { word.into() }
    };
    let detail =
        change.detail.as_ref().map(|detail| detail.split(' ').map(word).collect::<Vec<_>>().join(" "));
    let rest: Vec<String> = fields.into_iter().chain(detail).collect();
    if rest.is_empty() { line } else { format!("{line}: {}", rest.join("; ")) }
}

fn role(access: &Access, verb: &str, quote: Quote<'_>) -> String {
    let condition =
        access.condition.as_ref().map(|title| format!(", if {}", quote(title))).unwrap_or_default();
    format!("{} {verb} {} on {}{condition}", quote(&access.principal), quote(&access.role), quote(&access.on))
}

fn consequence(it: &Consequence, verb: &str, quote: Quote<'_>) -> String {
    let doubt = match it.certainty {
        Certainty::Certain => "",
        Certainty::BySelfGrant => " (by a self-grant)",
        Certainty::Likely => " (likely)",
        _ => " (on a condition)",
    };
    let through = Vec::from_iter(it.through.iter().map(|name| quote(name))).join(", then ");
    format!(
        "{} {verb} {} on {}, through {through}{doubt}",
        quote(&it.principal),
        quote(&it.access),
        quote(&it.on)
    )
}

fn act(it: &Impersonation, verb: &str, quote: Quote<'_>) -> String {
    let through = if it.workload.starts_with("ServiceAccount/") {
        String::new()
    } else {
        format!(" through {}", quote(&it.through))
    };
    let doubt = if it.confirmed { "" } else { ", given a binding that these files do not show" };
    format!("{} {verb} as {}{through}{doubt}", quote(&it.workload), quote(&it.account))
}
