# Fabric's `organization`, beside iam.hcl.

variable "custom_roles" { default = {} }

resource "google_organization_iam_custom_role" "roles" {
  for_each    = var.custom_roles
  keyed_by    = null
  org_id      = var.organization_id
  role_id     = each.value.key
  permissions = each.value.value
}

output "id" { value = var.organization_id }
output "organization_id" { value = var.organization_id }
output "custom_role_id" { value = { for it in each_of(var.custom_roles) : it.key => "${var.organization_id}/roles/${it.key}" } }
