//! The models of remote modules: what each grants, given the same arguments as its module was compared with.

use crate::support::{Folder, faults};

/// Each grant, as `member role target`.
pub fn grants(folder: &Folder, flags: &[&str]) -> Vec<String> {
    let graph = folder.run(&[&["graph", "--format", "json"], flags].concat()).json();
    let label = |end: &serde_json::Value| {
        graph["nodes"][end.as_u64().unwrap() as usize]["label"]
            .as_str()
            .unwrap()
            .replace(".iam.gserviceaccount.com", "")
    };
    let links = graph["links"].as_array().unwrap().iter();
    let mut all =
        Vec::from_iter(links.map(|it| {
            format!("{} {} {}", label(&it["from"]), it["label"].as_str().unwrap(), label(&it["to"]))
        }));
    all.sort();
    all
}

#[test]
fn each_model_grants_what_its_module_does() {
    let mut shown = String::new();
    for call in include_str!("data/modules.tf").split("\n\n") {
        let folder = Folder::with([("main.tf", call)]);
        assert!(!faults(&folder.check(&[])).iter().any(|it| it.contains("not-checked")), "{call}");
        shown += &format!("{}\n  {}\n", call.lines().next().unwrap(), grants(&folder, &[]).join("\n  "));
    }
    insta::assert_snapshot!(shown);
}

#[test]
fn a_downloaded_module_wins_over_its_model() {
    let folder = Folder::with([
        (
            "main.tf",
            "module \"sa\" {\n  source = \"terraform-google-modules/service-accounts/google\"\n  project_id = \"acme\"\n  names = [\"ledger\"]\n  project_roles = [\"acme=>roles/viewer\"]\n}",
        ),
        (
            ".terraform/modules/modules.json",
            r#"{"Modules": [{"Key": "sa", "Dir": ".terraform/modules/sa"}]}"#,
        ),
        (
            ".terraform/modules/sa/main.tf",
            "resource \"google_project_iam_member\" \"a\" {\n  project = \"acme\"\n  role = \"roles/browser\"\n  member = \"group:a@acme.example\"\n}",
        ),
    ]);
    assert_eq!(grants(&folder, &[]), ["group:a@acme.example roles/browser Project acme"]);
}

#[test]
fn the_name_of_fabrics_account_is_what_its_release_gives() {
    let with_revision = |revision: &str| {
        let source = "github.com/GoogleCloudPlatform/cloud-foundation-fabric//modules/iam-service-account";
        let text = format!(
            r#"module "ledger" {{
                 source     = "{source}?ref={revision}"
                 project_id = "acme"
                 name       = "ledger"
               }}
               resource "google_service_account_iam_member" "staff" {{
                 service_account_id = module.ledger.name
                 role               = "roles/iam.serviceAccountUser"
                 member             = "group:staff@acme.example"
               }}"#
        );
        Folder::with([("main.tf", text)])
    };
    let older = with_revision("v30.0.0");
    assert_eq!(grants(&older, &[]), ["group:staff@acme.example roles/iam.serviceAccountUser ledger@acme"]);
    assert_eq!(faults(&older.check(&[])), [""; 0]);
    assert_eq!(faults(&with_revision("master").check(&[])), [""; 0]);
    assert_eq!(faults(&with_revision("v58.0.0").check(&[])), ["error: invalid-iam-target"]);
}

#[test]
fn older_releases_of_the_folders_module_take_their_admins_in_their_own_way() {
    let admins = |version: &str, own: &str| {
        let text = format!(
            r#"module "folders" {{
                 source             = "terraform-google-modules/folders/google"
                 version            = "{version}"
                 parent             = "organizations/123456"
                 names              = ["dev", "prod"]
                 set_roles          = true
                 folder_admin_roles = ["roles/browser"]
                 all_folder_admins  = ["group:all@acme.example"]
                 per_folder_admins  = {{ prod = {own} }}
               }}"#
        );
        let all = grants(&Folder::with([("main.tf", text)]), &[]);
        Vec::from_iter(all.iter().map(|it| it["group:".len()..it.find('@').unwrap()].to_owned()))
    };
    assert_eq!(admins("~> 3.1", r#""group:a@acme.example,group:b@acme.example""#), ["a", "all", "all", "b"]);
    assert_eq!(admins("~> 4.0", r#"{ members = ["group:a@acme.example"] }"#), ["a", "all"]);
    assert_eq!(admins("~> 5.1", r#"{ members = ["group:a@acme.example"] }"#), ["a", "all", "all"]);
}
