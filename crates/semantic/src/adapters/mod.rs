//! One adapter for each source. Each reads its own resources into the model's [`Parts`].

mod acl;
mod config_connector;
mod crossplane;
mod estate;
mod hosting;
mod kubernetes;
mod names;
mod pod;
mod terraform;
mod terraform_estate;

pub use config_connector::KEY;
pub(crate) use hosting::hosting;
use iamgate_model::{Asset, Graph, Parts};
pub use kubernetes::{containers, pod_template, stray_annotation};
pub(crate) use pod::{image, is_sql_proxy, is_unknown, pod_setup, variable};

use crate::inventory::Inventory;
use crate::references::References;

pub(crate) fn graph<'a>(inventory: &'a Inventory<'a>, references: &References<'a>) -> Graph<'a> {
    let mut parts = Parts::default();
    config_connector::reserve(inventory, &mut parts);
    let reader = config_connector::Reader { inventory, references };
    for object in inventory.objects {
        if object.is_config_connector() {
            reader.read(object, &mut parts);
            estate::Reader { inventory, references }.read(object, &mut parts);
        } else if let Some(service) = crossplane::service_of(object) {
            crossplane::read(inventory, object, service, &mut parts);
        } else {
            kubernetes::read(inventory, object, &mut parts);
        }
    }
    for (id, declared) in inventory.terraform() {
        terraform::read(inventory.input, id, declared, &mut parts);
    }
    Graph::new(&inventory.places, inventory, parts, inventory.input.is_complete)
}

pub(crate) fn assets<'a>(inventory: &'a Inventory<'a>, references: &References<'a>) -> Vec<Asset> {
    let reader = estate::Reader { inventory, references };
    let of_object = |object: &'a crate::Object<'a>| match crossplane::service_of(object) {
        Some(service) => crossplane::asset(inventory, object, service),
        None => object.is_config_connector().then(|| reader.asset(object))?,
    };
    let terraformed =
        inventory.input.in_roots(|root| &root.assets).map(|(unit, it)| terraform_estate::asset(unit, it));
    inventory.objects.iter().filter_map(of_object).chain(terraformed).collect()
}
