//! One adapter for each source. Each reads its own resources into the model's [`Parts`].

mod config_connector;
mod crossplane;
mod kubernetes;
mod names;
mod terraform;

pub use config_connector::KEY;
use iamgate_model::{Graph, Parts};
pub use kubernetes::{containers, pod_template, stray_annotation};

use crate::inventory::Inventory;
use crate::references::References;

pub(crate) fn graph<'a>(inventory: &'a Inventory<'a>, references: &References<'a>) -> Graph<'a> {
    let mut parts = Parts::default();
    config_connector::reserve(inventory, &mut parts);
    let reader = config_connector::Reader { inventory, references };
    for object in inventory.objects {
        if object.is_config_connector() {
            reader.read(object, &mut parts);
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
