//! What Argo CD does by itself, without the plugin. The ordering and the manual rest on these facts.

use serde_json::json;

use super::application::Application;
use super::connector::Fault;
use super::journal::Journal;
use super::manifests::{ACCOUNT, BYSTANDER, Identity, annotated, key, workload};
use super::{Scenario, scenarios};

pub const SCENARIOS: &[Scenario] = scenarios![
    prune_last_as_an_option_undoes_waves,
    prune_last_on_the_account_keeps_it_for_the_key,
    prune_last_on_the_key_undoes_waves,
    a_degraded_wave_stops_a_manual_sync,
    a_degraded_wave_stops_an_automated_sync,
    an_unchanged_key_is_not_written,
    an_unchanged_key_is_not_written_server_side,
];

const EARLY: &str = "argocd.argoproj.io/sync-wave: '-1'";
const PRUNE_LAST: &str = "argocd.argoproj.io/sync-options: PruneLast=true";

/// Installs an account and its key, and then prunes both.
fn prune(app: &Application, account: &str, key: &str) -> Journal {
    app.commit(&[BYSTANDER, account, key]);
    app.deploy();
    app.commit(&[BYSTANDER]);
    app.deploy()
}

fn prune_last_as_an_option_undoes_waves(app: &Application) {
    app.edit(json!({"syncPolicy": {"syncOptions": ["PruneLast=true"]}}));
    app.commit(&[BYSTANDER, &annotated(ACCOUNT, EARLY), &key("blue")]);
    app.deploy();
    app.set_fault("IAMServiceAccountKey/blue", Some(Fault::Unfinished));
    app.commit(&[BYSTANDER]);
    let prune = app.sync().journal;
    assert!(prune.has("delete IAMServiceAccount/orders") && !prune.has("release IAMServiceAccountKey/blue"));
}

fn prune_last_on_the_account_keeps_it_for_the_key(app: &Application) {
    prune(app, &annotated(ACCOUNT, PRUNE_LAST), &key("blue"))
        .assert_order(&["release IAMServiceAccountKey/blue", "delete IAMServiceAccount/orders"]);
}

fn prune_last_on_the_key_undoes_waves(app: &Application) {
    prune(app, &annotated(ACCOUNT, EARLY), &annotated(&key("blue"), PRUNE_LAST))
        .assert_order(&["delete IAMServiceAccount/orders", "delete IAMServiceAccountKey/blue"]);
}

fn release_behind_early_account(app: &Application, image_tag: &str) {
    app.commit(&[&annotated(ACCOUNT, EARLY), &workload(image_tag, Identity::None)]);
}

fn install_and_degrade_the_account(app: &Application) {
    release_behind_early_account(app, "1");
    app.deploy();
    app.set_fault("IAMServiceAccount/orders", Some(Fault::Refused));
    app.wait_for_health("IAMServiceAccount/orders", "Degraded", "");
}

fn a_degraded_wave_stops_a_manual_sync(app: &Application) {
    install_and_degrade_the_account(app);
    release_behind_early_account(app, "2");
    let sync = app.sync();
    assert!(!sync.succeeded && !sync.journal.has("change Deployment/orders"));

    app.edit(json!({"syncPolicy": {"syncOptions": ["ApplyOutOfSyncOnly=true"]}}));
    let sync = app.sync();
    assert!(sync.succeeded && sync.journal.has("change Deployment/orders"), "{}", sync.message);
}

fn a_degraded_wave_stops_an_automated_sync(app: &Application) {
    install_and_degrade_the_account(app);
    app.edit(json!({"syncPolicy": {"automated": {}, "retry": {"limit": 1, "backoff": {"duration": "1s"}}}}));
    let sync = app.watch_sync(|| release_behind_early_account(app, "2"));
    assert!(!sync.succeeded && !sync.journal.has("change Deployment/orders"));

    app.edit(json!({"syncPolicy": {"syncOptions": ["ApplyOutOfSyncOnly=true"]}}));
    let sync = app.watch_sync(|| release_behind_early_account(app, "3"));
    assert!(sync.succeeded && sync.journal.has("change Deployment/orders"), "{}", sync.message);
}

fn an_unchanged_key_is_not_written(app: &Application) {
    for image_tag in ["1", "2", "3"] {
        app.commit(&[ACCOUNT, &key("blue"), &workload(image_tag, Identity::Key("blue"))]);
        app.deploy();
    }
    assert_eq!(app.journal().writes_to_keys(), ["create blue"]);
}

fn an_unchanged_key_is_not_written_server_side(app: &Application) {
    app.edit(json!({"syncPolicy": {"syncOptions": ["ServerSideApply=true"]}}));
    an_unchanged_key_is_not_written(app);
}
