//! The transformers that need no files: namespace, prefix, suffix, labels, annotations, replicas, images.

use iamgate_syntax::{Data, Entry, Node, Span};

use crate::fields::{Config, FieldSpec, SELECTORS, in_templates};
use crate::kustomization::Fields;
use crate::resource::retext;
use crate::{Build, Resource};

pub(crate) fn names_and_metadata(spec: &Node, build: &mut Build) {
    let Build { resources, config, .. } = build;
    if let Some(namespace) = spec.field("namespace").filter(|_| spec.text("namespace").is_some()) {
        resources.iter_mut().for_each(|resource| set_namespace(resource, namespace, config));
    }
    for field in ["namePrefix", "nameSuffix"] {
        if let Some(affix) = spec.text(field) {
            resources.iter_mut().for_each(|resource| add_affix(resource, field, affix, spec.span, config));
        }
    }
    for labels in spec.list("labels") {
        let selectors = labels.flag("includeSelectors");
        let mut specs: Vec<FieldSpec> = labels.list("fields").iter().map(FieldSpec::read).collect();
        specs.extend(label_specs(selectors, selectors || labels.flag("includeTemplates"), config));
        add_pairs(resources, labels.field("pairs"), &specs);
    }
    if let Some(pairs) = spec.field("commonLabels") {
        add_pairs(resources, Some(pairs), &label_specs(true, true, config));
    }
    if let Some(pairs) = spec.field("commonAnnotations") {
        let mut specs = in_templates("annotations");
        specs.push(FieldSpec::new("", "metadata/annotations", true));
        specs.extend(config.section("commonAnnotations").cloned());
        add_pairs(resources, Some(pairs), &specs);
    }
}

fn set_namespace(resource: &mut Resource, namespace: &Node, config: &Config) {
    resource.remember();
    let mut set = |field: &mut Node| *field = namespace.clone();
    let own = match resource.kind() {
        "Namespace" if resource.is_cluster_scoped() => Some(("metadata/name", true)),
        "APIService" => Some(("spec/service/namespace", true)),
        "CustomResourceDefinition" => Some(("spec/conversion/webhook/clientConfig/service/namespace", false)),
        _ => (!resource.is_cluster_scoped()).then_some(("metadata/namespace", true)),
    };
    for spec in
        own.map(|(path, create)| FieldSpec::new("", path, create)).iter().chain(config.section("namespace"))
    {
        spec.apply(resource, namespace.span, &mut set);
    }
    if matches!(resource.kind(), "RoleBinding" | "ClusterRoleBinding") {
        for subject in resource.node.get_mut("subjects").into_iter().flat_map(Node::items_mut) {
            if subject.str_at(&["name"]) == Some("default") {
                subject.set("namespace", namespace.span, namespace.clone());
            }
        }
    }
}

fn add_affix(resource: &mut Resource, field: &str, affix: &str, cause: Span, config: &Config) {
    if matches!(resource.kind(), "CustomResourceDefinition" | "APIService" | "Namespace") {
        return;
    }
    resource.remember();
    resource.affixes.push(affix.into());
    let mut extend = |node: &mut Node| {
        let text = node.scalar_text().unwrap_or_default();
        retext(
            node,
            &if field == "namePrefix" { format!("{affix}{text}") } else { format!("{text}{affix}") },
        );
    };
    resource.name_mut().map(&mut extend);
    for spec in config.section(field).filter(|spec| spec.path != ["metadata", "name"]) {
        spec.apply(resource, cause, &mut extend);
    }
}

fn label_specs(selectors: bool, templates: bool, config: &Config) -> Vec<FieldSpec> {
    let mut specs = vec![FieldSpec::new("", "metadata/labels", true)];
    if templates {
        specs.extend(in_templates("labels").into_iter().chain(config.section("templateLabels").cloned()));
    }
    if selectors {
        specs.extend(SELECTORS.iter().chain(config.section("commonLabels")).cloned());
        specs.push(FieldSpec::new("Service", "spec/selector", true));
    }
    specs.extend(config.section("labels").cloned());
    specs
}

fn add_pairs(resources: &mut [Resource], pairs: Option<&Node>, specs: &[FieldSpec]) {
    let Some(pairs) = pairs.filter(|pairs| !pairs.entries().is_empty()) else { return };
    let of_claims = FieldSpec::new("", "metadata/labels", true);
    for resource in resources {
        // Config Connector has a kind called Service too, and it has no selector.
        let has_selector = resource.group_and_version().1 == "v1";
        for spec in specs
            .iter()
            .filter(|spec| spec.kind != "Service" || has_selector || spec.path != ["spec", "selector"])
        {
            spec.apply(resource, pairs.span, &mut |field| match field.is_list() {
                true => field.items_mut().iter_mut().for_each(|claim| {
                    let mut inner = Resource::new(claim.clone());
                    of_claims.apply(&mut inner, pairs.span, &mut |labels| set_pairs(labels, pairs.entries()));
                    *claim = inner.node;
                }),
                false => set_pairs(field, pairs.entries()),
            });
        }
    }
}

pub(crate) fn set_pairs(map: &mut Node, pairs: &[Entry]) {
    for pair in pairs {
        let mut value = pair.value.clone();
        value.data = Data::String(value.scalar_text().unwrap_or_default());
        map.remove(&pair.key);
        map.set(&pair.key, pair.key_span, value);
    }
}

pub(crate) fn replicas_and_images(spec: &Node, resources: &mut [Resource]) {
    for (name, count) in
        spec.list("replicas").iter().filter_map(|item| item.text("name").zip(item.field("count")))
    {
        let scalable = |resource: &Resource| {
            matches!(resource.kind(), "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet")
        };
        for resource in resources
            .iter_mut()
            .filter(|resource| scalable(resource) && resource.identities().any(|had| had.1 == name))
        {
            FieldSpec::new("", "spec/replicas", true)
                .apply(resource, count.span, &mut |field| *field = count.clone());
        }
    }
    for image in spec.list("images").iter().chain(spec.list("imageTags")) {
        for resource in resources.iter_mut().filter(|resource| resource.kind() != "CustomResourceDefinition")
        {
            set_images(&mut resource.node, image);
        }
    }
}

fn set_images(node: &mut Node, image: &Node) {
    fn has_containers(node: &Node) -> bool {
        node.items().iter().any(has_containers)
            || node.entries().iter().any(|entry| entry.key == "containers" || has_containers(&entry.value))
    }
    if !has_containers(node) {
        return;
    }
    node.items_mut().iter_mut().for_each(|item| set_images(item, image));
    for entry in node.entries_mut() {
        if matches!(entry.key.as_str(), "containers" | "initContainers") {
            for field in entry.value.items_mut().iter_mut().filter_map(|container| container.get_mut("image"))
            {
                field
                    .as_str()
                    .and_then(|present| new_image(present, image))
                    .inspect(|text| retext(field, text));
            }
        }
        set_images(&mut entry.value, image);
    }
}

fn new_image(present: &str, image: &Node) -> Option<String> {
    let last_part = present.rfind('/').unwrap_or(0);
    let (name, version) =
        present.split_at(present[last_part..].find([':', '@']).map_or(present.len(), |at| last_part + at));
    let part = |field, mark| {
        image.field(field).and_then(Node::scalar_text).map(|text| format!("{mark}{text}")).unwrap_or_default()
    };
    let stated = part("newTag", ':') + &part("digest", '@');
    (image.text("name")? == name).then(|| {
        format!(
            "{}{}",
            image.text("newName").unwrap_or(name),
            if stated.is_empty() { version } else { &stated }
        )
    })
}
