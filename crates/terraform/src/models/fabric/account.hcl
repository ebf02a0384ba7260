# Fabric's `iam-service-account`, beside iam.hcl.

variable "service_account_create" { default = true }
variable "service_account_reuse" { default = null }
variable "iam_billing_roles" { default = {} }
variable "iam_folder_roles" { default = {} }
variable "iam_organization_roles" { default = {} }
variable "iam_project_roles" { default = {} }
variable "iam_sa_roles" { default = {} }
variable "iam_storage_roles" { default = {} }

resource "google_service_account" "made" {
  count      = var.service_account_create && var.service_account_reuse == null ? 1 : 0
  project    = local.project
  account_id = local.prefixed
}

locals {
  email  = is_set(var.project_id) ? "${local.prefixed}@${local.project}.iam.gserviceaccount.com" : var.name
  id     = "projects/${is_set(local.project) ? local.project : "-"}/serviceAccounts/${local.email}"
  member = "serviceAccount:${local.email}"
}

resource "google_billing_account_iam_member" "held" {
  for_each           = flatten([for it in each_of(var.iam_billing_roles) : [for role in each_of(it.value) : { target = it.key, role = role }]])
  keyed_by           = null
  billing_account_id = aliased(local.context, each.value.target)
  role               = aliased(local.context, each.value.role)
  member             = local.member
}

resource "google_folder_iam_member" "held" {
  for_each = flatten([for it in each_of(var.iam_folder_roles) : [for role in each_of(it.value) : { target = it.key, role = role }]])
  keyed_by = null
  folder   = aliased(local.context, each.value.target)
  role     = aliased(local.context, each.value.role)
  member   = local.member
}

resource "google_organization_iam_member" "held" {
  for_each = flatten([for it in each_of(var.iam_organization_roles) : [for role in each_of(it.value) : { target = it.key, role = role }]])
  keyed_by = null
  org_id   = aliased(local.context, each.value.target)
  role     = aliased(local.context, each.value.role)
  member   = local.member
}

resource "google_project_iam_member" "held" {
  for_each = flatten([for it in each_of(var.iam_project_roles) : [for role in each_of(it.value) : { target = it.key, role = role }]])
  keyed_by = null
  project  = aliased(local.context, each.value.target)
  role     = aliased(local.context, each.value.role)
  member   = local.member
}

resource "google_service_account_iam_member" "held" {
  for_each           = flatten([for it in each_of(var.iam_sa_roles) : [for role in each_of(it.value) : { target = it.key, role = role }]])
  keyed_by           = null
  service_account_id = aliased(local.context, each.value.target)
  role               = aliased(local.context, each.value.role)
  member             = local.member
}

resource "google_storage_bucket_iam_member" "held" {
  for_each = flatten([for it in each_of(var.iam_storage_roles) : [for role in each_of(it.value) : { target = it.key, role = role }]])
  keyed_by = null
  bucket   = aliased(local.context, each.value.target)
  role     = aliased(local.context, each.value.role)
  member   = local.member
}

output "email" { value = local.email }
output "iam_email" { value = local.member }
output "id" { value = local.id }

# The full name up to release 57, and the email after it. A branch or a commit may give either.
output "name" { value = local.major <= 57 ? local.id : local.is_pinned ? local.email : unknown(local.id) }
