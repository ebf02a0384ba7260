# terraform-google-modules/github-actions-runners//modules/gh-oidc.

variable "project_id" {}
variable "pool_id" {}
variable "provider_id" {}
variable "issuer_uri" { default = "https://token.actions.githubusercontent.com" }
variable "attribute_condition" { default = null }
variable "attribute_mapping" { default = { "google.subject" = "assertion.sub", "attribute.actor" = "assertion.actor", "attribute.aud" = "assertion.aud", "attribute.repository" = "assertion.repository" } }
variable "sa_mapping" { default = {} }

resource "google_iam_workload_identity_pool" "made" {
  project                   = var.project_id
  workload_identity_pool_id = var.pool_id
}

resource "google_iam_workload_identity_pool_provider" "made" {
  project                            = var.project_id
  workload_identity_pool_id          = var.pool_id
  workload_identity_pool_provider_id = var.provider_id
  attribute_condition                = var.attribute_condition
  attribute_mapping                  = var.attribute_mapping
  oidc { issuer_uri = var.issuer_uri }
}

resource "google_service_account_iam_member" "users" {
  for_each           = var.sa_mapping
  keyed_by           = null
  service_account_id = each.value.value.sa_name
  role               = "roles/iam.workloadIdentityUser"
  member             = "principalSet://iam.googleapis.com/${google_iam_workload_identity_pool.made.name}/${each.value.value.attribute}"
}

output "pool_name" { value = google_iam_workload_identity_pool.made.name }
output "provider_name" { value = google_iam_workload_identity_pool_provider.made.name }
