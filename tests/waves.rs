//! The order that particular bundles get, where the rule by kind alone would do harm.

use serde_json::{Value, json};

use crate::ordering::{DEPENDS_ON, WAVE, annotation, as_text, name, object, parts, render};
use crate::support::{Folder, documents, run};
use iamgate_core::Orderer;

/// The parts with these names. `name=-1` is a wave that the user has set.
fn bundle(names: &str) -> Vec<Value> {
    let part = |word: &str| {
        let (name, wave) =
            word.split_once('=').map_or((word, None), |(name, wave)| (name, wave.parse().ok()));
        object(parts().into_iter().find(|part| part.0 == name).unwrap(), wave, None, false)
    };
    names.split(' ').map(part).collect()
}

fn waves(objects: &[Value]) -> String {
    let word = |object: &Value| match annotation(object, WAVE) {
        Some(wave) => format!("{}={wave}", name(object)),
        None => name(object).into(),
    };
    render(&as_text(objects), Orderer::ArgoCd).0.iter().map(word).collect::<Vec<_>>().join(" ")
}

fn other(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}, "spec": spec})
}

/// Live objects carry these numbers, so a change to them can reverse a prune.
#[test]
fn each_kind_has_its_wave_alone_or_among_others() {
    let all = "shop teams acme-prod iam.googleapis.com ring cipher checkout reader binding pods key reads may-encrypt receipts web";
    assert_eq!(
        waves(&bundle(all)),
        "shop=-10 teams=-7 acme-prod=-5 iam.googleapis.com=-4 ring=-3 cipher=-2 checkout=-2 reader=-2 \
         binding=-1 pods=-1 key reads may-encrypt receipts web"
    );
    assert_eq!(waves(&bundle("checkout")), "checkout=-2");
}

#[test]
fn others_are_ordered_around_the_wave_that_a_key_has() {
    assert_eq!(
        waves(&bundle("iam.googleapis.com checkout key=-4 uploader")),
        "iam.googleapis.com=-6 checkout=-5 key=-4 uploader"
    );
    assert_eq!(waves(&bundle("checkout key=3 uploader")), "checkout=-2 key=3 uploader=3");
    assert_eq!(waves(&bundle("checkout=2 key binding")), "checkout=2 key binding=2");
}

#[test]
fn nothing_overtakes_an_early_job_unless_the_job_needs_it() {
    assert_eq!(waves(&bundle("uploader=-2 reader")), "uploader=-2 reader=-1");
    let mut objects = bundle("uploader=-1 pods binding checkout reader");
    objects[0]["spec"]["template"]["spec"] = json!({"serviceAccountName": "pods"});
    assert_eq!(waves(&objects), "uploader=-1 pods=-2 binding=-2 checkout=-3 reader");
}

#[test]
fn what_may_not_become_healthy_stays_in_the_last_wave() {
    const CONTEXT: &str = "configconnectorcontext.core.cnrm.cloud.google.com";
    let beside =
        |extra: Value| waves(&[bundle("checkout binding"), vec![extra]].concat()).replace(CONTEXT, "context");
    let context = |mode: &str| {
        let spec =
            json!({"googleServiceAccount": "admin@acme-prod.iam.gserviceaccount.com", "actuationMode": mode});
        other("core.cnrm.cloud.google.com/v1beta1", "ConfigConnectorContext", CONTEXT, spec)
    };
    assert_eq!(beside(context("Reconciling")), "checkout=-2 binding=-1 context=-8");
    assert_eq!(beside(context("Paused")), "checkout binding context=-8");
    let mut cluster = other("container.cnrm.cloud.google.com/v1beta1", "ContainerCluster", "main", json!({}));
    cluster["spec"]["location"] = json!("europe-west1");
    assert_eq!(beside(cluster), "checkout=-2 binding main");
    assert_eq!(waves(&bundle("acme-prod checkout")), "acme-prod checkout");
}

#[test]
fn under_kpt_a_key_that_cannot_be_placed_leaves_the_rest_unordered() {
    let (objects, _, rendered) = render(&as_text(&bundle("key ring cipher")), Orderer::Kpt);
    assert!(objects.iter().all(|object| annotation(object, DEPENDS_ON).is_none()));
    assert!(rendered.unmet[0].message.starts_with("only keys were ordered, since IAMServiceAccountKey/key"));
}

const PACKAGE: &str = "\
apiVersion: config.kubernetes.io/v1
kind: ResourceList
functionConfig: {data: {orderer: kpt, reportOnly: true}}
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: mailer # sends receipts
    namespace: shop
  spec: {template: {spec: {serviceAccountName: mailer}}}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: backfill
    namespace: shop
    annotations: {config.kubernetes.io/depends-on: apps/namespaces/shop/Deployment/mailer} # ours
  spec: {template: {spec: {serviceAccountName: mailer}}}
- apiVersion: iam.cnrm.cloud.google.com/v1beta1
  kind: IAMServiceAccountKey
  metadata:
    name: relay
    namespace: shop
    annotations:
      team: post # kept
  spec: {serviceAccountRef: {name: relay}}
";

const NEEDED: &str = "\
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: mailer, namespace: shop}}
- {apiVersion: iam.cnrm.cloud.google.com/v1beta1, kind: IAMServiceAccount, metadata: {name: relay, namespace: shop}}
";

#[test]
fn the_function_takes_back_what_it_added_and_keeps_the_users_own() {
    let function = |list: &str| {
        let output = run(&mut Folder::empty().iamgate(&["fn"]), list).stdout;
        output.split("results:").next().unwrap().to_owned()
    };
    let ordered = function(&format!("{PACKAGE}{NEEDED}"));
    let items = documents(&ordered)[0]["items"].take();
    assert_eq!(
        [0, 1, 2].map(|at| annotation(&items[at], DEPENDS_ON).unwrap()),
        [
            "/namespaces/shop/ServiceAccount/mailer",
            "apps/namespaces/shop/Deployment/mailer,/namespaces/shop/ServiceAccount/mailer",
            "iam.cnrm.cloud.google.com/namespaces/shop/IAMServiceAccount/relay",
        ]
    );
    assert_eq!(function(&ordered), ordered);
    assert_eq!(function(&ordered.replace(NEEDED, "")).replace('"', ""), PACKAGE);
}
