# Fabric's `project`, beside iam.hcl. The roles that it gives service agents are left out.

variable "parent" { default = null }
variable "custom_roles" { default = {} }

locals {
  id = local.prefixed
}

resource "google_project" "made" {
  project_id = local.id
  folder_id  = aliased(local.context, var.parent)
}

resource "google_project_iam_custom_role" "roles" {
  for_each    = var.custom_roles
  keyed_by    = null
  project     = local.id
  role_id     = each.value.key
  permissions = each.value.value
}

output "id" { value = local.id }
output "project_id" { value = local.id }
output "name" { value = local.id }
output "number" { value = google_project.made.number }
output "custom_role_id" { value = { for it in each_of(var.custom_roles) : it.key => "projects/${local.id}/roles/${it.key}" } }
