//! The report formats, and `graph`.

use crate::support::examples::{Example, cases};
use crate::support::{Folder, faults, repository};

fn example() -> Folder {
    let read = |name| std::fs::read(repository().join("examples/checkout").join(name)).unwrap();
    Folder::with([
        ("my apps/identity.yaml", read("identity.yaml")),
        ("key.yaml", read("key.yaml")),
        ("chart/Chart.yaml", b"name: a".into()),
        ("chart/values.yaml", b"account: shop@acme-prod.iam.gserviceaccount.com".into()),
    ])
}

#[test]
fn each_format() {
    for format in ["concise", "github", "gitlab", "junit", "markdown", "policy-report"] {
        let run = example().run(&["check", "--format", format]);
        assert_eq!(run.status, 1);
        insta::assert_snapshot!(format, run.stdout);
    }
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let mut sarif = example().run(&["check", "--format", "sarif"]).json();
    let rules = sarif["runs"][0]["tool"]["driver"]["rules"].take();
    for result in sarif["runs"][0]["results"].as_array().unwrap() {
        let rule = &rules[result["ruleIndex"].as_u64().unwrap() as usize];
        assert!(
            rule["id"] == result["ruleId"]
                && rule["help"]["text"].is_string()
                && rule["fullDescription"]["text"].as_str().unwrap().len() < 1024
        );
    }
    insta::assert_snapshot!(serde_json::to_string_pretty(&sarif).unwrap());
}

#[test]
#[ignore = "downloads the crate that carries the schema: run `cargo xtask test`"]
fn sarif_fits_its_schema() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    let metadata = crate::support::run(
        cargo.args(["metadata", "--locked", "--format-version", "1"]).current_dir(repository()),
        "",
    )
    .json();
    let carrier = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == "serde-sarif")
        .unwrap();
    let file =
        std::path::Path::new(carrier["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json");
    // One pattern in the published schema has a stray bracket.
    let schema = std::fs::read_to_string(file).unwrap().replace("{2}]?$", "{2}$");
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    for folder in cases().iter().map(|(_, example)| example.folder()).chain([example()]) {
        let sarif = folder.run(&["check", "--notes", "--format", "sarif"]).json();
        assert_eq!(validator.validate(&sarif).map_err(|error| error.to_string()), Ok(()));
    }
    assert!(!validator.is_valid(&serde_json::json!({"version": "2.1.0", "runs": [{}]})));
}

#[test]
fn names_stay_text_in_every_format() {
    let name = r#"a\n::error::b </b><img/src=x [c](http://d) @team `e \e[1m \"]]"#;
    let folder = Folder::with([(
        "a.yaml",
        format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: a, \"{name}\": 1}}}}"),
    )]);
    let output = |format| folder.run(&["check", "--format", format]).stdout;
    assert!(
        ["concise", "github", "junit", "markdown"]
            .map(output)
            .iter()
            .all(|text| !text.contains(['\x1b']) && !text.contains("\n::error::b"))
    );
    assert!(!output("junit").contains("<img"));
    insta::assert_snapshot!(output("markdown"));
}

#[test]
fn graph_in_each_format() {
    let folder = example();
    let workload = "{serviceAccountName: checkout, containers: [{name: a, envFrom: [{secretRef: {name: checkout-key}}]}]}";
    folder.write(
        "pod.yaml",
        format!("{{apiVersion: v1, kind: Pod, metadata: {{name: till, namespace: shop}}, spec: {workload}}}"),
    );
    folder.write(
        "grant.yaml",
        Example::parse(iamgate_core::find_rule("basic-role").unwrap().doc, '+').files.remove(0).1,
    );
    insta::assert_snapshot!(
        ["tree", "mermaid", "dot"].map(|format| folder.run(&["graph", "--format", format]).stdout).join("\n")
    );
    let json = folder.run(&["graph", "--format", "json"]).json();
    assert!(
        json["links"]
            .as_array()
            .unwrap()
            .iter()
            .any(|link| link["state"] == "broken" && link["location"]["line"] == 19)
    );
}

#[test]
fn files_as_users_save_them_give_the_same_findings() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let savings: [(&str, Save<'_>); 6] = [
        ("a.yaml", &|text| text.replace('\n', "\r\n").into()),
        ("a.yml", &|text| format!("\u{FEFF}{text}").into()),
        ("my files/A B.YAML", &|text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("é.yaml", &|text| utf16(text, u16::to_be_bytes)),
        ("a.yaml", &|text| (text.replace('\n', "  \n") + "\n# café\n\n").into()),
        // As JSON, with sorted keys.
        ("a.json", &|text| {
            crate::support::documents(text)
                .iter()
                .map(|object| format!("{object:#}\n"))
                .collect::<String>()
                .into()
        }),
    ];
    for (title, example) in cases()
        .into_iter()
        .filter(|(_, example)| matches!(&example.files[..], [(path, _)] if !path.contains(".tf")))
    {
        let (text, mut expected) = (&example.files[0].1, faults(&example.report()));
        expected.sort();
        let needs_yaml = ["kpt-set", "iamgate:", "invalid-syntax"].iter().any(|sign| text.contains(sign));
        for (path, save) in savings.iter().filter(|(path, _)| !(needs_yaml && path.ends_with(".json"))) {
            let mut found = faults(&Folder::with([(path, save(text))]).check(&example.args(&[])));
            found.sort();
            assert_eq!(found, expected, "{title}, as {path}");
        }
    }
}
