# terraform-google-modules/project-factory.

variable "name" {}
variable "project_id" { default = "" }
variable "random_project_id" { default = false }
variable "org_id" { default = null }
variable "folder_id" { default = "" }
variable "create_project_sa" { default = true }
variable "project_sa_name" { default = "project-service-account" }
variable "sa_role" { default = "" }
variable "group_name" { default = "" }
variable "domain" { default = "" }
variable "principal_set" { default = "" }
variable "group_role" { default = "roles/editor" }
variable "svpc_host_project_id" { default = "" }
variable "shared_vpc_subnets" { default = [] }
variable "grant_network_role" { default = true }
variable "grant_services_security_admin_role" { default = false }
variable "activate_apis" { default = ["compute.googleapis.com"] }
variable "activate_api_identities" { default = [] }
variable "bucket_project" { default = "" }
variable "bucket_name" { default = "" }

resource "random_id" "suffix" {}

resource "google_project" "made" {
  project_id = "${is_set(var.project_id) ? var.project_id : var.name}${var.random_project_id ? "-${random_id.suffix.hex}" : ""}"
  org_id     = is_set(var.folder_id) ? null : var.org_id
  folder_id  = is_set(var.folder_id) ? var.folder_id : null
}

resource "google_service_account" "made" {
  count      = var.create_project_sa ? 1 : 0
  project    = local.id
  account_id = var.project_sa_name
}

locals {
  id        = google_project.made.project_id
  number    = google_project.made.number
  has_group = is_set(var.group_name) || is_set(var.principal_set)
  domain    = is_set(var.domain) ? var.domain : data.google_organization.own.domain
  group     = is_set(var.principal_set) ? var.principal_set : "group:${var.group_name}@${local.domain}"
  account   = google_service_account.made[0].member
  apis      = "${local.number}@cloudservices.gserviceaccount.com"
  owners = each_of(
    only_if(local.has_group, [{ member = local.group }]),
    only_if(var.create_project_sa, [{ member = local.account }]),
    [{ member = "serviceAccount:${local.apis}" }],
  )

  # The service agent that each API brings to a Shared VPC, and what it needs on the host project besides the network.
  agents = [
    { api = "aiplatform", at = "gcp-sa-aiplatform" },
    { api = "composer", at = "cloudcomposer-accounts", host = "roles/composer.sharedVpcAgent" },
    { api = "container", at = "container-engine-robot", host = "roles/container.hostServiceAgentUser" },
    { api = "dataflow", at = "dataflow-service-producer-prod" },
    { api = "dataproc", at = "dataproc-accounts" },
    { api = "datastream", at = "gcp-sa-datastream" },
    { api = "networkconnectivity", at = "gcp-sa-networkconnectivity" },
    { api = "notebooks", at = "gcp-sa-notebooks" },
    { api = "run", at = "serverless-robot-prod" },
    { api = "vpcaccess", at = "gcp-sa-vpcaccess" },
  ]
  active = each_of([
    for it in local.agents : only_if(
      contains(var.activate_apis, "${it.api}.googleapis.com"),
      [merge(it, { member = "serviceAccount:service-${local.number}@${it.at}.iam.gserviceaccount.com" })],
    )
  ]...)
  host          = { project = var.svpc_host_project_id }
  is_attached   = is_set(var.svpc_host_project_id)
  network_users = only_if(local.is_attached && var.grant_network_role, each_of(local.owners, local.active))
  has_subnets   = length(each_of(var.shared_vpc_subnets)) > 0

  grants = each_of(
    only_if(var.create_project_sa && is_set(var.sa_role), [{ project = local.id, role = var.sa_role, member = local.account }]),
    only_if(local.has_group, [{ project = local.id, role = var.group_role, member = local.group }]),
    only_if(!local.has_subnets, [for it in local.network_users : merge(it, local.host, { role = "roles/compute.networkUser" })]),
    [for it in local.network_users : merge(it, local.host, { role = it.host }) if field(it, "host") != null],
    only_if(local.is_attached && var.grant_services_security_admin_role, [
      for it in local.active : merge(it, local.host, { role = "roles/compute.securityAdmin" }) if it.api == "container"
    ]),
    flatten([for it in each_of(var.activate_api_identities) : [
      for role in each_of(it.roles) :
      { project = local.id, role = role, member = "serviceAccount:${google_project_service_identity.of[it.api].email}" }
    ]]),
  )
}

resource "google_project_iam_member" "roles" {
  for_each = local.grants
  keyed_by = null
  project  = each.value.project
  role     = each.value.role
  member   = each.value.member
}

resource "google_service_account_iam_member" "group" {
  for_each           = only_if(local.has_group && var.create_project_sa, [{ member = local.group }])
  keyed_by           = null
  service_account_id = google_service_account.made[0].name
  role               = "roles/iam.serviceAccountUser"
  member             = each.value.member
}

resource "google_compute_subnetwork_iam_member" "users" {
  for_each   = flatten([for subnet in each_of(var.shared_vpc_subnets) : [for it in local.network_users : merge(it, { subnet = subnet })]])
  keyed_by   = null
  project    = var.svpc_host_project_id
  subnetwork = each.value.subnet
  role       = "roles/compute.networkUser"
  member     = each.value.member
}

resource "google_storage_bucket_iam_member" "state" {
  for_each = only_if(is_set(var.bucket_project), local.owners)
  keyed_by = null
  bucket   = is_set(var.bucket_name) ? var.bucket_name : "${local.id}-state"
  role     = "roles/storage.admin"
  member   = each.value.member
}

output "project_id" { value = local.id }
output "project_name" { value = var.name }
output "project_number" { value = local.number }
output "service_account_id" { value = var.project_sa_name }
output "service_account_email" { value = google_service_account.made[0].email }
output "service_account_name" { value = google_service_account.made[0].name }
output "api_s_account" { value = local.apis }
output "api_s_account_fmt" { value = "serviceAccount:${local.apis}" }
