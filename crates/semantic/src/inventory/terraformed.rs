//! Terraform's resources in Google Cloud. Their ids follow those of the Kubernetes objects.

use iamgate_load::Input;
use iamgate_model::UnitId;
use iamgate_terraform::{GkeCluster, Place, Resource, Root};

pub struct Terraformed<'a> {
    pub unit: UnitId,
    pub root: &'a Root,
    pub declared: Declared<'a>,
}

#[derive(Clone, Copy)]
pub enum Declared<'a> {
    Resource(&'a Resource),
    Cluster(&'a GkeCluster),
}

impl<'a> Terraformed<'a> {
    pub(super) fn all(input: &'a Input) -> Vec<Self> {
        let mut all = Vec::new();
        for (unit, root) in &input.roots {
            let resources =
                root.resources.iter().filter(|it| !it.kind.is_in_cluster()).map(|it| Declared::Resource(it));
            let declared = resources.chain(root.clusters.iter().map(Declared::Cluster));
            all.extend(declared.map(|declared| Self { unit: *unit, root, declared }));
        }
        all
    }

    pub fn place(&self) -> &'a Place {
        match self.declared {
            Declared::Resource(resource) => &resource.place,
            Declared::Cluster(cluster) => &cluster.place,
        }
    }

    pub fn resource(&self) -> Option<&'a Resource> {
        if let Declared::Resource(resource) = self.declared { Some(resource) } else { None }
    }

    /// Equal for its copies. Resources with one address in two roots are copies only if they are about the same thing.
    pub(super) fn likeness(&self) -> Vec<String> {
        let mut words = vec![self.place().address.clone()];
        if let Some(resource) = self.resource() {
            let telling =
                ["account_id", "service_account_id", "role", "member"].map(|it| resource.arguments.get(it));
            words.extend(
                telling.into_iter().flatten().chain([&resource.project]).map(|it| it.value().to_string()),
            );
            // A modelled module's resources all have the address of its call.
            words.push(resource.resource_type.clone());
        }
        words
    }
}
