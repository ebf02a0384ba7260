//! Properties of `render` over a series of commits, with the objects and the model of [`crate::ordering`].

use std::collections::BTreeMap;

use iamgate_core::Orderer;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::ordering::{
    DEPENDS_ON, WAVE, annotation, as_text, is_key, name, needs, object, parts, picture, render, stage,
};

/// The objects of a revision, by name.
type Files = BTreeMap<String, Value>;

#[derive(Clone, Debug)]
enum Change {
    /// The object leaves if it is there, and otherwise joins.
    Toggle(&'static str),
    Label(&'static str, u8),
    Place(&'static str, i8),
    /// A workload starts to read this Secret, and no other.
    Mount(&'static str, &'static str),
}

impl Change {
    fn apply(&self, files: &mut Files) {
        let (Self::Toggle(name) | Self::Label(name, _) | Self::Place(name, _) | Self::Mount(name, _)) = *self;
        let Some(present) = files.get_mut(name) else {
            files.extend(matches!(self, Self::Toggle(_)).then(|| (name.into(), fresh(name))));
            return;
        };
        match self {
            Self::Toggle(_) => drop(files.remove(name)),
            Self::Label(_, build) => present["metadata"]["labels"] = json!({"build": format!("b{build}")}),
            Self::Place(_, wave) => present["metadata"]["annotations"][WAVE] = json!(wave.to_string()),
            Self::Mount(_, secret) => {
                let volumes = json!([{"name": "k", "secret": {"secretName": secret}}]);
                present["spec"]["template"]["spec"]["volumes"] = volumes;
            }
        }
    }
}

fn fresh(name: &str) -> Value {
    object(parts().into_iter().find(|part| part.0 == name).unwrap(), None, None, false)
}

/// Commits, each a list of changes. The first adds most objects.
fn series(with_waves: bool) -> impl Strategy<Value = Vec<Vec<Change>>> {
    let names: Vec<&str> = parts().iter().map(|part| part.0).collect();
    let any_name = || prop::sample::select(names.clone());
    let workload = prop::sample::select(vec!["web", "uploader"]);
    let secret = prop::sample::select(vec!["key", "mailed-key", "elsewhere"]);
    let change = prop_oneof![
        6 => any_name().prop_map(Change::Toggle),
        1 => (any_name(), any::<u8>()).prop_map(|(name, build)| Change::Label(name, build)),
        2 => (workload, secret).prop_map(|(name, secret)| Change::Mount(name, secret)),
        u32::from(with_waves) => (any_name(), -3..3_i8).prop_map(|(name, wave)| Change::Place(name, wave)),
    ];
    let first = prop::sample::subsequence(names.clone(), names.len() / 2..=names.len());
    (first, prop::collection::vec(prop::collection::vec(change, 1..5), 2..7)).prop_map(
        |(first, mut commits)| {
            commits.insert(0, first.into_iter().map(Change::Toggle).collect());
            commits
        },
    )
}

/// The rendered objects, and the text of each.
fn rendered(files: &Files, orderer: Orderer) -> (Files, BTreeMap<String, String>) {
    if files.is_empty() {
        return Default::default();
    }
    let (.., rendered) = render(&as_text(&Vec::from_iter(files.values().cloned())), orderer);
    let objects = rendered.objects.unwrap().into_iter();
    objects
        .map(|object| {
            let name = name(&object.json).to_owned();
            ((name.clone(), object.json), (name, object.yaml))
        })
        .unzip()
}

/// Takes out whatever names an object that is not there, as a commit that is meant to work would.
fn drop_dangling(files: &mut Files) {
    let dangles = |object: &Value, files: &Files| {
        needs(object).iter().filter_map(|need| need.strip_prefix('!')).any(|named| !files.contains_key(named))
    };
    while let Some(name) =
        files.iter().find(|(_, object)| dangles(object, files)).map(|(name, _)| name.clone())
    {
        files.remove(&name);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_keys_text_changes_only_with_its_source_or_as_its_account_joins_or_leaves(
        commits in series(true),
        orderer in prop::sample::select(Orderer::NAMES.to_vec()),
    ) {
        let orderer: Orderer = orderer.parse().unwrap();
        let (mut files, mut last_texts) = (Files::new(), BTreeMap::new());
        for commit in commits {
            let before = files.clone();
            commit.iter().for_each(|change| change.apply(&mut files));
            let (objects, texts) = rendered(&files, orderer);
            let has_account = files.contains_key("checkout");
            for (name, source) in files.iter().filter(|(_, object)| is_key(object)) {
                let mut expected = source.clone();
                if has_account && matches!(orderer, Orderer::Kpt | Orderer::ConfigSync) {
                    let account = "iam.cnrm.cloud.google.com/namespaces/shop/IAMServiceAccount/checkout";
                    expected["metadata"]["annotations"][DEPENDS_ON] = json!(account);
                }
                prop_assert_eq!(&objects[name], &expected);
                if before.get(name) == Some(source) && before.contains_key("checkout") == has_account {
                    prop_assert_eq!(&texts[name], &last_texts[name]);
                }
            }
            last_texts = texts;
        }
    }

    /// `kpt fn` writes its output back, so each commit is made on what the last run left.
    #[test]
    fn a_package_that_is_written_back_equals_one_that_is_rendered_afresh(commits in series(false)) {
        let (mut files, mut package) = (Files::new(), Files::new());
        for commit in commits {
            for change in commit {
                change.apply(&mut files);
                change.apply(&mut package);
            }
            package = rendered(&package, Orderer::Kpt).0;
            prop_assert_eq!(&package, &rendered(&files, Orderer::Kpt).0);
        }
    }

    /// An object that leaves stays live, with the wave that it last had, until a sync prunes. Here that
    /// may be commits later, and in the end everything goes.
    #[test]
    fn prunes_come_in_order_by_the_waves_that_live_objects_carry(
        commits in series(false),
        prunes in prop::collection::vec(prop::bool::weighted(0.3), 7),
    ) {
        let (mut files, mut live) = (Files::new(), Files::new());
        for (commit, prunes) in commits.iter().zip(prunes) {
            commit.iter().for_each(|change| change.apply(&mut files));
            drop_dangling(&mut files);
            live.extend(rendered(&files, Orderer::ArgoCd).0);
            if prunes {
                let leaving = live.extract_if(.., |name, _| !files.contains_key(name));
                assert_pruned_in_order(&Vec::from_iter(leaving.map(|(_, object)| object)));
            }
        }
        assert_pruned_in_order(&Vec::from_iter(live.into_values()));
    }
}

/// Argo CD prunes the highest wave first.
fn assert_pruned_in_order(pruned: &[Value]) {
    // These stay in wave 0, and go together with what needs them.
    let unranked = ["key", "may-encrypt", "receipts", "web", "disk"];
    for object in pruned {
        let namespace = (name(object) != "shop").then_some("shop");
        for need in needs(object).iter().map(|need| need.trim_start_matches(['!', '+'])).chain(namespace) {
            let Some(needed) = pruned.iter().find(|other| name(other) == need) else { continue };
            let in_order =
                stage(object) > stage(needed) || (stage(object) == stage(needed) && unranked.contains(&need));
            assert!(in_order, "{need} does not outlast {}: {:?}", name(object), picture(pruned));
        }
    }
}

#[test]
fn a_key_is_rotated_in_one_commit_or_in_three_without_a_write_to_another_object() {
    let steps =
        [Change::Toggle("mailed-key"), Change::Mount("uploader", "mailed-key"), Change::Toggle("key")];
    for orderer in [Orderer::ArgoCd, Orderer::Kpt] {
        for commits in [steps.chunks(3), steps.chunks(1)] {
            let mut files: Files =
                ["checkout", "key", "uploader"].map(|name| (name.into(), fresh(name))).into();
            let mut live = rendered(&files, orderer).0;
            for commit in commits {
                commit.iter().for_each(|change| change.apply(&mut files));
                let now = rendered(&files, orderer).0;
                for (name, object) in now.iter().filter(|(name, _)| *name != "uploader") {
                    assert!(live.get(name).is_none_or(|live| live == object), "{name} is written to");
                }
                live = now;
            }
            // Under Argo CD the workload is in the key's wave, and so waits for no key.
            let after = "iam.cnrm.cloud.google.com/namespaces/shop/IAMServiceAccountKey/mailed-key";
            let order = [WAVE, DEPENDS_ON].map(|key| annotation(&live["uploader"], key));
            assert_eq!(order, [None, (orderer == Orderer::Kpt).then_some(after)]);
        }
    }
}
