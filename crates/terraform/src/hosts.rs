//! What pods run on or connect to, and that takes no IAM: GKE clusters, node pools and Cloud SQL instances.

use iamgate_model::Value;

use crate::Place;
use crate::eval::Evaluator;
use crate::value::Val;

const CLUSTER: &str = "google_container_cluster";
const NODE_POOL: &str = "google_container_node_pool";
const SQL_INSTANCE: &str = "google_sql_database_instance";

#[derive(Debug)]
pub struct Host {
    pub place: Place,
    resource_type: &'static str,
    pub project: Value,
    /// For a Cloud SQL instance, only its name.
    pub arguments: Val,
}

impl Host {
    pub fn is_cluster(&self) -> bool {
        self.resource_type == CLUSTER
    }

    pub fn is_gke(&self) -> bool {
        self.resource_type != SQL_INSTANCE
    }

    pub fn name(&self) -> Value {
        self.arguments.get("name").map_or_else(|| Value::unstated(self.place.span), Val::value)
    }
}

pub(crate) fn all(evaluator: &mut Evaluator<'_>) -> Vec<Host> {
    (0..evaluator.instances.len()).filter_map(|id| host(evaluator, id)).collect()
}

fn host(evaluator: &mut Evaluator<'_>, id: usize) -> Option<Host> {
    let block = evaluator.instances[id].block;
    let is_it = |it: &&str| block.kind == "resource" && *it == block.label(0);
    let resource_type = [CLUSTER, NODE_POOL, SQL_INSTANCE].into_iter().find(is_it)?;
    let arguments = match resource_type {
        SQL_INSTANCE => Val::object([("name", evaluator.attribute(id, "name", block.span))], block.span),
        _ => evaluator.arguments(id),
    };
    let place = Place { address: evaluator.address(id), span: block.span };
    Some(Host { place, resource_type, project: evaluator.project(id).value(), arguments })
}
