# terraform-google-modules/service-accounts//modules/simple-sa.

variable "project_id" {}
variable "name" {}
variable "project_roles" { default = [] }

resource "google_service_account" "made" {
  project    = var.project_id
  account_id = var.name
}

resource "google_project_iam_member" "roles" {
  for_each = var.project_roles
  keyed_by = each.value
  project  = var.project_id
  role     = each.value
  member   = google_service_account.made.member
}

output "email" { value = google_service_account.made.email }
output "iam_email" { value = google_service_account.made.member }
output "id" { value = google_service_account.made.id }
output "account_details" { value = { id = var.name, email = google_service_account.made.email } }
