use iamgate_model::Distance;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "duplicate-object",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("duplicate_object.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    // The settings may put a root in one cluster, though it has providers for several.
    let destination = |id| cx.as_object(id)?.made_by?.destination.as_ref();
    let together =
        |&a: &_, &b: &_| cx.places.distance(a, b) <= Distance::Folder && destination(a) == destination(b);
    let definitions = cx.all("apiextensions.k8s.io", "CustomResourceDefinition");
    let installers: rustc_hash::FxHashSet<_> =
        definitions.map(|definition| definition.node.span.file).collect();
    for copies in cx.places.copies().flat_map(|copies| copies.chunk_by(together)) {
        let mut copies = copies
            .iter()
            .filter_map(|&id| cx.as_object(id))
            .filter(|it| it.is_written() && !is_selected(it) && !has_guessed_name(it));
        let Some(first) = copies.next() else { continue };
        for again in copies {
            let finding = out
                .report(again.id, again.name.span, format!("{again} is defined twice"))
                .label("defined again here")
                .related(first.id, first.name.span, "first defined here")
                .note("kubectl and Argo CD apply only the last one; kustomize and kpt refuse both")
                .help("remove one, or give it another name");
            let unit = cx.input.unit(again.unit);
            if again.node.span.file != first.node.span.file
                && !cx.input.is_complete
                && unit.kind == iamgate_load::UnitKind::Files
                && unit.deployed_by.is_none()
            {
                // Nothing says that the two files are applied together: they may be one for each environment.
                let differ = again.node.to_json() != first.node.to_json();
                let variants = are_variants(
                    &cx.input.source(first.node.span).path,
                    &cx.input.source(again.node.span).path,
                );
                let installers =
                    [first, again].iter().all(|object| installers.contains(&object.node.span.file));
                let ours = again.managed().is_some() || again.is_core("ServiceAccount");
                let is_example =
                    is_example(&cx.assumed.layout.relative(&cx.input.source(again.node.span).path));
                finding.severity(if (differ && variants) || installers || is_example || !ours {
                    Severity::Note
                } else {
                    Severity::Error
                });
            }
        }
    }
}

/// Whether it is inferred from a remote chart's values, which do not say what it is called.
fn has_guessed_name(object: &Object<'_>) -> bool {
    object.is_of_remote_chart() && object.name.known().is_none()
}

/// Whether Config Sync applies the object only to some clusters or namespaces.
fn is_selected(object: &Object<'_>) -> bool {
    object.annotations.iter().any(|entry| entry.key.contains(".gke.io/") && entry.key.ends_with("-selector"))
}

/// Whether a file lies in a folder of examples, each of which is applied by itself.
fn is_example(file: &str) -> bool {
    let words = iamgate_syntax::path::parent(file).split(['/', '-', '_']);
    words
        .map(|word| word.trim_end_matches('s'))
        .any(|word| matches!(word, "example" | "sample" | "tutorial" | "doc"))
}

/// Whether two files' names differ only in the name of an environment.
fn are_variants(a: &str, b: &str) -> bool {
    const ENVIRONMENTS: [&str; 12] = [
        "dev",
        "development",
        "test",
        "qa",
        "uat",
        "stg",
        "stage",
        "staging",
        "preprod",
        "prd",
        "prod",
        "production",
    ];
    let words = |path| str::split(path, ['/', '-', '_', '.']).filter(|word| !ENVIRONMENTS.contains(word));
    words(a).eq(words(b))
}
