# Fabric's `gcs`, beside iam.hcl.

locals {
  id = "${is_set(var.prefix) ? "${var.prefix}-" : ""}${lower(var.name)}"
}

resource "google_storage_bucket" "made" {
  project = local.project
  name    = local.id
}

output "id" { value = local.id }
output "name" { value = local.id }
output "url" { value = "gs://${local.id}" }
