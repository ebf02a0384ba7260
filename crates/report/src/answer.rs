//! The answer to `who-can` or `can`.

use iamgate_core::{AccessHop, Answer, Certainty, Entitlement};
use iamgate_syntax::words::count;
use serde::Serialize;

use crate::graph::mermaid_text;
use crate::printable;

const CAVEAT: &str = "This is what these files grant. Live policies and the members of groups may give more.";
/// How many principals of each path `who-can` spells out. The rest has an entry of its own.
const SPELT_OUT: usize = 4;
/// Without a limit, the output for a chain would grow with the square of its length.
const SPELT_OUT_IN_JSON: usize = 16;

const HEADINGS: [(Certainty, &str, &str); 4] = [
    (Certainty::Certain, "Can", "Yes, for certain"),
    (Certainty::BySelfGrant, "Can grant itself", "Yes, after a self-grant"),
    (Certainty::Conditional, "Can, on a condition", "Yes, on a condition"),
    (Certainty::Likely, "Likely can", "Likely"),
];

pub fn answer_text(answer: &Answer) -> String {
    let (Answer { permission, on, paths, .. }, mut lines) = (answer, Vec::new());
    let onward = |first| answer.onward(first);
    match (&answer.who, paths.first()) {
        (Some(who), Some(first)) => {
            let verdict = HEADINGS.iter().find(|it| it.0 == first.certainty).map_or("Yes", |it| it.2);
            lines.push(format!("{verdict}: {who} can use {permission} on {on}"));
            lines.extend(onward(first).flat_map(|path| &path.hops).map(|it| format!("  {}", hop(it))));
        }
        (who, None) => {
            lines.push(format!(
                "No: nothing in this input lets {} use {permission} on {on}",
                who.as_deref().unwrap_or("anyone")
            ));
            lines.extend(answer.nearest_miss.iter().map(|miss| format!("  nearest: {}", hop(miss))));
            lines.extend(
                answer
                    .smallest_role
                    .iter()
                    .map(|role| format!("  the smallest predefined role that has it is {role}")),
            );
        }
        (None, Some(_)) => {
            for (certainty, heading, _) in
                HEADINGS.iter().filter(|it| paths.iter().any(|path| path.certainty == it.0))
            {
                lines.push((*heading).into());
                for path in paths.iter().filter(|path| path.certainty == *certainty) {
                    lines.push(format!("  {}", path.principal));
                    lines.extend(
                        onward(path)
                            .take(SPELT_OUT)
                            .flat_map(|it| &it.hops)
                            .map(|it| format!("    {}", hop(it))),
                    );
                    lines.extend(
                        onward(path)
                            .nth(SPELT_OUT)
                            .map(|rest| format!("    and on, as {} does", rest.principal)),
                    );
                }
                lines.push(String::new());
            }
            lines.push(format!("{} with a path to {permission} on {on}", count(paths.len(), "principal")));
        }
    }
    lines.extend(answer.notices.iter().map(|notice| format!("note: {notice}")));
    lines.extend(answer.gaps.iter().map(|gap| format!("not read: {}: {}", gap.file, gap.reason)));
    lines.push(CAVEAT.into());
    lines.iter().map(|line| printable(line).into_owned() + "\n").collect()
}

fn hop(hop: &AccessHop) -> String {
    hop.location
        .as_ref()
        .map_or_else(|| hop.text.clone(), |it| format!("{}:{}: {}", it.source(), it.line, hop.text))
}

pub fn answer_json(answer: &Answer) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        version: u32,
        caveat: &'a str,
        #[serde(flatten)]
        answer: &'a Answer,
        principals: Vec<Entry<'a>>,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry<'a> {
        principal: &'a str,
        certain: bool,
        certainty: Certainty,
        path: Vec<&'a AccessHop>,
        /// The position of the entry whose path is the rest of this one.
        continues_at: Option<usize>,
    }
    let principals = answer.paths.iter().map(|first| Entry {
        principal: &first.principal,
        certain: first.certainty == Certainty::Certain,
        certainty: first.certainty,
        path: answer.onward(first).take(SPELT_OUT_IN_JSON).flat_map(|it| &it.hops).collect(),
        continues_at: answer.onward(first).nth(SPELT_OUT_IN_JSON - 1).and_then(|it| it.next),
    });
    crate::json::pretty(&Report { version: 1, caveat: CAVEAT, answer, principals: principals.collect() })
}

pub fn answer_mermaid(answer: &Answer) -> String {
    let mut out =
        format!("flowchart LR\n  on[{}]\n", mermaid_text(&format!("{} on {}", answer.permission, answer.on)));
    for (at, path) in answer.paths.iter().enumerate() {
        let arrow = if path.certainty == Certainty::Certain { "-->" } else { "-.->" };
        let words = path
            .hops
            .first()
            .map_or("", |it| it.text.trim_start_matches(path.principal.as_str()).trim_start());
        let to = path.next.map_or("on".into(), |next| format!("n{next}"));
        out +=
            &format!("  n{at}([{}]) {arrow}|{}| {to}\n", mermaid_text(&path.principal), mermaid_text(words));
    }
    out
}

pub fn entitlement(described: &Entitlement) -> String {
    let listed = |heading: String, items: &[String]| {
        items.iter().fold(heading + "\n", |all, item| format!("{all}  {item}\n"))
    };
    match described {
        Entitlement::Role { role, permissions: Some(all) } => {
            listed(format!("{role} has {}", count(all.len(), "permission")), all)
        }
        Entitlement::Role { role, .. } => {
            format!("{role} exists, and iamgate does not know its permissions\n")
        }
        Entitlement::Permission { permission, roles } => listed(
            format!("{permission} is in {}, the smallest first", count(roles.len(), "predefined role")),
            roles,
        ),
        _ => String::new(),
    }
}
