# terraform-google-modules/iam//modules/custom_role_iam. What `base_roles` bring is unknown.

variable "role_id" {}
variable "target_id" {}
variable "target_level" { default = "project" }
variable "permissions" { default = [] }
variable "excluded_permissions" { default = [] }
variable "base_roles" { default = [] }
variable "members" { default = [] }

locals {
  in_project  = var.target_level == "project"
  name        = "${local.in_project ? "projects" : "organizations"}/${var.target_id}/roles/${var.role_id}"
  listed      = [for it in each_of(var.permissions) : it if !contains(var.excluded_permissions, it)]
  permissions = each_of(local.listed, only_if(length(var.base_roles) > 0, [data.google_iam_role.base.included_permissions]))
}

resource "google_project_iam_custom_role" "role" {
  count       = local.in_project ? 1 : 0
  project     = var.target_id
  role_id     = var.role_id
  permissions = local.permissions
}

resource "google_organization_iam_custom_role" "role" {
  count       = local.in_project ? 0 : 1
  org_id      = var.target_id
  role_id     = var.role_id
  permissions = local.permissions
}

resource "google_project_iam_member" "members" {
  for_each = only_if(local.in_project, var.members)
  keyed_by = each.value
  project  = var.target_id
  role     = local.name
  member   = each.value
}

resource "google_organization_iam_member" "members" {
  for_each = only_if(!local.in_project, var.members)
  keyed_by = each.value
  org_id   = var.target_id
  role     = local.name
  member   = each.value
}

output "custom_role_id" { value = var.role_id }
output "custom_role_name" { value = local.name }
