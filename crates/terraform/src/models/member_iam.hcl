# terraform-google-modules/iam//modules/member_iam.

variable "service_account_address" {}
variable "project_id" {}
variable "project_roles" { default = [] }
variable "prefix" { default = "serviceAccount" }

resource "google_project_iam_member" "roles" {
  for_each = var.project_roles
  keyed_by = each.value
  project  = var.project_id
  role     = each.value
  member   = "${var.prefix}:${var.service_account_address}"
}

output "project_id" { value = var.project_id }
