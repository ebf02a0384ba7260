# terraform-google-modules/cloud-storage//modules/simple_bucket.

variable "project_id" {}
variable "name" {}
variable "iam_members" { default = [] }

resource "google_storage_bucket" "made" {
  project = var.project_id
  name    = var.name
}

resource "google_storage_bucket_iam_member" "members" {
  for_each = var.iam_members
  keyed_by = null
  bucket   = var.name
  role     = each.value.role
  member   = each.value.member
}

output "bucket" { value = google_storage_bucket.made }
output "name" { value = var.name }
output "url" { value = google_storage_bucket.made.url }
