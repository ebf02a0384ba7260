//! The access solver agrees with a search of every path, which shares no code and no table with it.

use std::collections::BTreeMap;

use iamgate_core::Certainty::{self, BySelfGrant, Certain, Conditional};
use iamgate_core::{Question, Request, Source, ask};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// The first are accounts, and the rest are groups.
const PRINCIPALS: usize = 9;
const ACCOUNTS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    /// It lies in project 0.
    Secret,
    /// Even ones lie in project 0, and odd ones in project 1.
    Account(usize),
    /// Only project 0 lies in the folder.
    Project(usize),
    Folder,
}

#[derive(Clone, Debug)]
struct Grant {
    who: usize,
    role: &'static str,
    on: Place,
    condition: Option<&'static str>,
}

const READER: &str = "roles/secretmanager.secretAccessor";
const TOKENS: &str = "roles/iam.serviceAccountTokenCreator";
const KEYS: &str = "roles/iam.serviceAccountKeyAdmin";
const ACCOUNT_ADMIN: &str = "roles/iam.serviceAccountAdmin";
const PROJECT_ADMIN: &str = "roles/resourcemanager.projectIamAdmin";
const USELESS: &str = "roles/browser";
const UNDECLARED: &str = "organizations/1/roles/elsewhere";

const HOLDS: &str = "request.time > timestamp('2001-01-01T00:00:00Z')";
const FAILS: &str = "request.time < timestamp('2001-01-01T00:00:00Z')";
const UNDECIDED: &str = "resource.matchTag('1/env', 'prod')";

fn email(account: usize) -> String {
    format!("account-{account}@project-{}.iam.gserviceaccount.com", account % 2)
}

fn member(who: usize) -> String {
    if who < ACCOUNTS {
        format!("serviceAccount:{}", email(who))
    } else {
        format!("group:g{who}@acme.example")
    }
}

fn terraform(grants: &[Grant]) -> String {
    let block = |(at, grant): (usize, &Grant)| {
        let (kind, target) = match grant.on {
            Place::Secret => {
                ("secret_manager_secret", "secret_id = \"projects/project-0/secrets/db\"".into())
            }
            Place::Account(it) => {
                let name = format!("projects/project-{}/serviceAccounts/{}", it % 2, email(it));
                ("service_account", format!("service_account_id = \"{name}\""))
            }
            Place::Project(it) => ("project", format!("project = \"project-{it}\"")),
            Place::Folder => ("folder", "folder = \"folders/77\"".to_owned()),
        };
        let condition =
            grant.condition.map(|it| format!("condition {{\ntitle = \"t\"\nexpression = \"{it}\"\n}}"));
        format!(
            "resource \"google_{kind}_iam_member\" \"g{at}\" {{\n{target}\nrole = \"{}\"\nmember = \"{}\"\n{}\n}}\n",
            grant.role,
            member(grant.who),
            condition.unwrap_or_default()
        )
    };
    let hierarchy = r#"
        resource "google_project" "inside" {
          project_id = "project-0"
          folder_id  = "77"
        }
        resource "google_project" "outside" {
          project_id = "project-1"
          org_id     = "1"
        }
        resource "google_secret_manager_secret" "db" {
          project   = "project-0"
          secret_id = "db"
        }
    "#;
    hierarchy.to_owned() + &grants.iter().enumerate().map(block).collect::<String>()
}

/// How surely `grant` lets its holder read `place` if that is the secret, or act as it if it is an account.
fn opens(grant: &Grant, place: Place) -> Option<Certainty> {
    let project = if let Place::Account(it) = place { it % 2 } else { 0 };
    let is_inherited = grant.on == Place::Project(project) || (grant.on == Place::Folder && project == 0);
    if (grant.on != place && !is_inherited) || grant.condition == Some(FAILS) {
        return None;
    }
    let by_role = match (grant.role, place) {
        (READER, Place::Secret) | (TOKENS | KEYS, Place::Account(_)) => Certain,
        (ACCOUNT_ADMIN, Place::Account(_)) => BySelfGrant,
        (PROJECT_ADMIN, _) if is_inherited => BySelfGrant,
        (UNDECLARED, _) => Conditional,
        _ => return None,
    };
    Some(if grant.condition == Some(UNDECIDED) { Conditional } else { by_role })
}

/// The surest of all paths from the last of `way` that visit no account twice.
fn surest(grants: &[Grant], way: &[usize]) -> Option<Certainty> {
    let step = |place| {
        grants.iter().filter(|it| way.last() == Some(&it.who)).filter_map(|it| opens(it, place)).min()
    };
    let onward = (0..ACCOUNTS)
        .filter(|next| !way.contains(next))
        .filter_map(|next| Some(step(Place::Account(next))?.max(surest(grants, &[way, &[next]].concat())?)));
    onward.chain(step(Place::Secret)).min()
}

fn grant() -> impl Strategy<Value = Grant> {
    let place = prop_oneof![
        2 => Just(Place::Secret),
        8 => (0..ACCOUNTS).prop_map(Place::Account),
        2 => (0..2usize).prop_map(Place::Project),
        1 => Just(Place::Folder),
    ];
    let role = select(&[
        READER,
        READER,
        TOKENS,
        TOKENS,
        TOKENS,
        KEYS,
        ACCOUNT_ADMIN,
        PROJECT_ADMIN,
        USELESS,
        UNDECLARED,
    ]);
    let condition = select(&[None, None, None, None, Some(HOLDS), Some(FAILS), Some(UNDECIDED)]);
    (0..PRINCIPALS, role, place, condition).prop_map(|(who, role, on, condition)| Grant {
        who,
        role,
        on,
        condition,
    })
}

#[test]
fn each_principal_gets_its_surest_path() {
    let config = Config { cases: 400, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let mut question = Question::who_can("secretmanager.versions.access", "projects/project-0/secrets/db");
    question.now = Some("2030-01-01T00:00:00Z".into());
    let seen = std::cell::RefCell::new(BTreeMap::new());
    let agrees = |grants: Vec<Grant>| {
        let expected = BTreeMap::from_iter(
            (0..PRINCIPALS).filter_map(|who| Some((member(who), surest(&grants, &[who])?))),
        );
        let sources = vec![Source::found("", "main.tf", terraform(&grants))];
        let answer = ask(sources, &question, &Request::default(), &()).unwrap();
        for path in &answer.paths {
            let is_long = answer.onward(path).count() > 2;
            *seen.borrow_mut().entry((path.certainty, is_long)).or_insert(0) += 1;
        }
        prop_assert_eq!(
            BTreeMap::from_iter(answer.paths.into_iter().map(|it| (it.principal, it.certainty))),
            expected
        );
        Ok(())
    };
    runner.run(&prop::collection::vec(grant(), 0..30), agrees).unwrap();
    // The graphs are rich enough to have short and long paths of each certainty.
    assert_eq!(seen.into_inner().values().filter(|&&times| times >= 10).count(), 6);
}
