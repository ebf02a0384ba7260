# The cluster modules of terraform-google-modules/kubernetes-engine.

variable "project_id" {}
variable "name" {}
variable "regional" { default = true }
variable "region" { default = null }
variable "zones" { default = [] }
variable "identity_namespace" { default = "enabled" }
variable "node_metadata" { default = "GKE_METADATA" }
variable "node_pools" { default = [{ name = "default-node-pool" }] }
variable "node_pools_labels" { default = {} }
variable "datapath_provider" { default = "DATAPATH_PROVIDER_UNSPECIFIED" }
variable "network_policy" { default = false }
variable "cluster_autoscaling" { default = { enabled = false } }
variable "create_service_account" { default = true }
variable "service_account" { default = "" }
variable "service_account_name" { default = "" }
variable "grant_registry_access" { default = false }
variable "registry_project_ids" { default = [] }
variable "enable_gcfs" { default = false }
variable "monitoring_metric_writer_role" { default = "roles/monitoring.metricWriter" }

locals {
  pool = var.identity_namespace == "enabled" ? "${var.project_id}.svc.id.goog" : var.identity_namespace
  node_roles = each_of(
    local.major < 30 ? ["roles/logging.logWriter", "roles/monitoring.viewer"] : ["roles/container.defaultNodeServiceAccount"],
    [var.monitoring_metric_writer_role, "roles/stackdriver.resourceMetadata.writer"],
  )
  registry_roles = each_of(
    ["roles/storage.objectViewer", "roles/artifactregistry.reader"],
    only_if(var.enable_gcfs, ["roles/serviceusage.serviceUsageConsumer"]),
  )
  registries = each_of(length(var.registry_project_ids) == 0 ? [var.project_id] : var.registry_project_ids)
  on_registries = [for project in local.registries : [for role in local.registry_roles : { project = project, role = role }]]
  grants = each_of(
    [for role in local.node_roles : { project = var.project_id, role = role }],
    only_if(var.grant_registry_access, flatten(local.on_registries)),
  )
}

resource "google_container_cluster" "made" {
  project          = var.project_id
  name             = var.name
  location         = var.regional ? var.region : var.zones[0]
  enable_autopilot = AUTOPILOT
  datapath_provider = var.datapath_provider
  network_policy { enabled = var.network_policy }
  cluster_autoscaling { enabled = var.cluster_autoscaling.enabled }
  workload_identity_config {
    workload_pool = is_set(local.pool) && var.identity_namespace != "null" ? local.pool : ""
  }
  dynamic "node_pool" {
    for_each = AUTOPILOT ? [] : var.node_pools
    content {
      name = node_pool.value.name
      node_config {
        labels = merge(lookup(var.node_pools_labels, "all", {}), lookup(var.node_pools_labels, node_pool.value.name, {}))
        workload_metadata_config { mode = lookup(node_pool.value, "node_metadata", var.node_metadata) }
      }
    }
  }
}

resource "random_string" "suffix" {}

resource "google_service_account" "nodes" {
  count      = var.create_service_account ? 1 : 0
  project    = var.project_id
  account_id = is_set(var.service_account_name) ? var.service_account_name : "tf-gke-${substr(var.name, 0, 15)}-${random_string.suffix.result}"
}

resource "google_project_iam_member" "nodes" {
  for_each = only_if(var.create_service_account, local.grants)
  keyed_by = null
  project  = each.value.project
  role     = each.value.role
  member   = google_service_account.nodes[0].member
}

output "name" { value = var.name }
output "location" { value = google_container_cluster.made.location }
output "endpoint" { value = google_container_cluster.made.endpoint }
output "identity_namespace" { value = local.pool }
output "service_account" { value = var.create_service_account && (!is_set(var.service_account) || var.service_account == "create") ? google_service_account.nodes[0].email : var.service_account }
