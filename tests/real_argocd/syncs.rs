//! Series of commits under the plugin.

use serde_json::json;

use super::application::Application;
use super::connector::Fault;
use super::installation::shipped;
use super::manifests::{ACCOUNT, BYSTANDER, Identity, KUBERNETES_ACCOUNT, binding, key, workload};
use super::{Scenario, scenarios};
use crate::support::documents;

pub const SCENARIOS: &[Scenario] = scenarios![
    a_first_install_and_its_prune_keep_order,
    the_examples_sync_options_keep_order,
    a_faulty_revision_changes_nothing,
    a_key_without_an_id_is_not_healthy,
    mounting_a_key_does_not_write_to_it,
    mounting_an_unfinished_key_does_not_write_to_it,
    a_refused_key_does_not_hold_back_the_workload,
    a_degraded_account_does_not_stop_a_new_image,
    a_key_is_rotated_in_one_commit,
    a_key_is_rotated_in_three_commits,
    a_key_that_left_earlier_is_still_pruned_first,
    deleting_the_application_deletes_the_key_first,
    moving_to_the_plugin_prunes_nothing,
];

const KEY_THEN_ACCOUNT: &[&str] = &[
    "delete IAMServiceAccountKey/blue",
    "release IAMServiceAccountKey/blue",
    "delete IAMServiceAccount/orders",
    "release IAMServiceAccount/orders",
];

/// Deploys an account, its key `blue`, and a workload that mounts the key.
fn install_with_a_key(app: &Application) {
    app.use_plugin();
    app.commit(&[ACCOUNT, &key("blue"), &workload("1", Identity::Key("blue"))]);
    app.deploy();
}

fn a_first_install_and_its_prune_keep_order(app: &Application) {
    app.use_plugin();
    let workload = workload("1", Identity::KubernetesAccount);
    app.commit(&[&workload, &key("blue"), &binding(&app.name), KUBERNETES_ACCOUNT, ACCOUNT]);
    let install = app.deploy();
    install.assert_order(&["ready IAMServiceAccount/orders", "create IAMServiceAccountKey/blue"]);
    install.assert_order(&[
        "ready IAMServiceAccount/orders",
        "create IAMPolicyMember/binding",
        "ready IAMPolicyMember/binding",
        "create Deployment/orders",
    ]);
    install.assert_order(&["create ServiceAccount/orders", "create Deployment/orders"]);

    app.commit(&[BYSTANDER]);
    let prune = app.deploy();
    prune.assert_order(KEY_THEN_ACCOUNT);
    prune.assert_order(&[
        "delete Deployment/orders",
        "release IAMPolicyMember/binding",
        "delete IAMServiceAccount/orders",
    ]);
    assert_eq!(app.journal().writes_to_keys(), ["create blue", "delete blue"]);
}

fn a_faulty_revision_changes_nothing(app: &Application) {
    install_with_a_key(app);
    let misspelt = binding(&app.name).replace("role:", "rol:");
    app.commit(&[ACCOUNT, &misspelt, &workload("2", Identity::None)]);
    let status =
        app.wait_for_status("the refusal", |status| status["conditions"][0]["type"] == "ComparisonError");
    let message = status["conditions"][0]["message"].as_str().unwrap();
    assert!(message.contains("app/manifests.yaml:16: IAMPolicyMember has no field `spec.rol`"), "{message}");

    let sync = app.sync();
    assert!(!sync.succeeded && sync.message.contains("iamgate refused this revision"), "{}", sync.message);
    assert_eq!(sync.journal.to_string(), "");
}

fn a_key_without_an_id_is_not_healthy(app: &Application) {
    app.use_plugin();
    app.set_fault("IAMServiceAccountKey/blue", Some(Fault::Lost));
    app.commit(&[ACCOUNT, &key("blue")]);
    assert!(app.sync().succeeded);
    app.wait_for_health("IAMServiceAccountKey/blue", "Progressing", "a key may have leaked");

    app.set_fault("IAMServiceAccountKey/blue", None);
    app.wait_for_health("IAMServiceAccountKey/blue", "Healthy", "projects/acme-prod/blue");
    assert_eq!(app.journal().writes_to_keys(), ["create blue"]);
}

fn mounting_a_key_does_not_write_to_it(app: &Application) {
    app.use_plugin();
    for identity in [Identity::None, Identity::Key("blue"), Identity::None] {
        app.commit(&[ACCOUNT, &key("blue"), &workload("1", identity)]);
        app.deploy();
    }
    assert_eq!(app.journal().all("change"), ["Deployment/orders"; 2]);
    assert_eq!(app.journal().writes_to_keys(), ["create blue"]);
}

fn mounting_an_unfinished_key_does_not_write_to_it(app: &Application) {
    app.use_plugin();
    app.set_fault("IAMServiceAccountKey/blue", Some(Fault::Unfinished));
    app.commit(&[ACCOUNT, &key("blue"), &workload("1", Identity::None)]);
    assert!(app.sync().succeeded);
    app.wait_for_health("IAMServiceAccountKey/blue", "Progressing", "Updating");

    app.commit(&[ACCOUNT, &key("blue"), &workload("1", Identity::Key("blue"))]);
    let sync = app.sync();
    assert!(sync.succeeded && sync.journal.has("change Deployment/orders"), "{}", sync.message);
    app.set_fault("IAMServiceAccountKey/blue", None);
    app.wait_for_health("Deployment/orders", "Healthy", "");
    assert_eq!(app.journal().writes_to_keys(), ["create blue"]);
}

fn a_refused_key_does_not_hold_back_the_workload(app: &Application) {
    app.use_plugin();
    app.set_fault("IAMServiceAccountKey/blue", Some(Fault::Refused));
    for (image_tag, applied) in [("1", "create Deployment/orders"), ("2", "change Deployment/orders")] {
        app.commit(&[ACCOUNT, &key("blue"), &workload(image_tag, Identity::Key("blue"))]);
        let sync = app.sync();
        assert!(sync.succeeded && sync.journal.has(applied), "{}", sync.message);
        app.wait_for_health("IAMServiceAccountKey/blue", "Degraded", "UpdateFailed");
    }
    assert_eq!(app.journal().writes_to_keys(), ["create blue"]);
}

/// The sync options of the shipped example Application.
fn use_the_examples_sync_options(app: &Application) {
    let example = documents(&shipped("example/application.yaml")).remove(0);
    app.edit(json!({"syncPolicy": {"syncOptions": example["spec"]["syncPolicy"]["syncOptions"]}}));
}

fn the_examples_sync_options_keep_order(app: &Application) {
    use_the_examples_sync_options(app);
    a_first_install_and_its_prune_keep_order(app);
}

/// Without the example's options it does stop one, as any wave would.
fn a_degraded_account_does_not_stop_a_new_image(app: &Application) {
    use_the_examples_sync_options(app);
    install_with_a_key(app);
    app.set_fault("IAMServiceAccount/orders", Some(Fault::Refused));
    app.wait_for_health("IAMServiceAccount/orders", "Degraded", "");

    app.commit(&[ACCOUNT, &key("blue"), &workload("2", Identity::Key("blue"))]);
    let sync = app.sync();
    assert!(sync.succeeded, "{}", sync.message);
    assert_eq!(sync.journal.all("change"), ["Deployment/orders"]);
}

fn a_key_is_rotated_in_one_commit(app: &Application) {
    install_with_a_key(app);
    app.commit(&[ACCOUNT, &key("green"), &workload("1", Identity::Key("green"))]);
    let rotation = app.deploy();
    assert_eq!(rotation.all("create"), ["IAMServiceAccountKey/green"]);
    assert_eq!(rotation.all("change"), ["Deployment/orders"]);
    assert_eq!(rotation.all("delete"), ["IAMServiceAccountKey/blue"]);
    // Argo CD prunes first within a wave, with or without the plugin. So the old pods lose their key early.
    rotation.assert_order(&[
        "delete IAMServiceAccountKey/blue",
        "change Deployment/orders",
        "ready Deployment/orders",
    ]);
}

fn a_key_is_rotated_in_three_commits(app: &Application) {
    install_with_a_key(app);
    app.commit(&[ACCOUNT, &key("blue"), &key("green"), &workload("1", Identity::Key("blue"))]);
    app.deploy();
    app.commit(&[ACCOUNT, &key("blue"), &key("green"), &workload("1", Identity::Key("green"))]);
    app.deploy();
    app.commit(&[ACCOUNT, &key("green"), &workload("1", Identity::Key("green"))]);
    app.deploy();

    let journal = app.journal();
    journal.assert_order(&[
        "ready IAMServiceAccountKey/green",
        "change Deployment/orders",
        "delete IAMServiceAccountKey/blue",
    ]);
    assert_eq!(journal.all("change"), ["Deployment/orders"]);
    assert_eq!(journal.writes_to_keys(), ["create blue", "create green", "delete blue"]);
}

/// A prune goes by the waves of the live objects. The key's is from the last commit that held it, and the
/// account's from a later one, in which nothing needs the account.
fn a_key_that_left_earlier_is_still_pruned_first(app: &Application) {
    install_with_a_key(app);
    app.commit(&[ACCOUNT, &workload("1", Identity::None)]);
    let sync = app.sync_without_pruning();
    assert!(sync.succeeded && sync.journal.all("delete").is_empty(), "{}", sync.message);

    app.commit(&[&workload("1", Identity::None)]);
    app.deploy().assert_order(KEY_THEN_ACCOUNT);
    assert_eq!(app.journal().writes_to_keys(), ["create blue", "delete blue"]);
}

fn deleting_the_application_deletes_the_key_first(app: &Application) {
    install_with_a_key(app);
    app.delete().assert_order(KEY_THEN_ACCOUNT);
    assert_eq!(app.journal().writes_to_keys(), ["create blue", "delete blue"]);
}

fn moving_to_the_plugin_prunes_nothing(app: &Application) {
    app.commit(&[ACCOUNT, &key("blue"), &workload("1", Identity::Key("blue"))]);
    app.deploy();

    app.use_plugin();
    let preview = app.wait_for_status("the comparison", |status| status["sync"]["status"] == "OutOfSync");
    let resources = preview["resources"].as_array().unwrap();
    assert_eq!(resources.len(), 3);
    assert!(resources.iter().all(|resource| resource["requiresPruning"].is_null()), "{preview}");

    let moved = app.deploy();
    assert_eq!(moved.all("change"), ["IAMServiceAccount/orders"]);
    assert!(moved.all("create").is_empty() && moved.all("delete").is_empty());
    app.delete().assert_order(KEY_THEN_ACCOUNT);
    assert_eq!(app.journal().writes_to_keys(), ["create blue", "delete blue"]);
}
