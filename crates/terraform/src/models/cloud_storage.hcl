# terraform-google-modules/cloud-storage.

variable "project_id" {}
variable "names" { default = [] }
variable "prefix" { default = "" }
variable "randomize_suffix" { default = false }
variable "location" { default = "EU" }
variable "set_admin_roles" { default = false }
variable "admins" { default = [] }
variable "bucket_admins" { default = {} }
variable "set_creator_roles" { default = false }
variable "creators" { default = [] }
variable "bucket_creators" { default = {} }
variable "set_viewer_roles" { default = false }
variable "viewers" { default = [] }
variable "bucket_viewers" { default = {} }
variable "set_hmac_key_admin_roles" { default = false }
variable "hmac_key_admins" { default = [] }
variable "bucket_hmac_key_admins" { default = {} }
variable "set_storage_admin_roles" { default = false }
variable "storage_admins" { default = [] }
variable "bucket_storage_admins" { default = {} }

resource "random_id" "suffix" {}

resource "google_storage_bucket" "made" {
  for_each = toset(var.names)
  project  = var.project_id
  name     = "${local.prefix}${each.key}${var.randomize_suffix ? "-${random_id.suffix.hex}" : ""}"
}

locals {
  # Before release 4, the location followed the prefix.
  prefix  = is_set(var.prefix) ? "${var.prefix}-${local.major < 4 ? "${lower(var.location)}-" : ""}" : ""
  buckets = [for name in each_of(var.names) : google_storage_bucket.made[name]]
  wanted = each_of(
    only_if(var.set_admin_roles, [{ role = "roles/storage.objectAdmin", all = var.admins, by_bucket = var.bucket_admins }]),
    only_if(var.set_creator_roles, [{ role = "roles/storage.objectCreator", all = var.creators, by_bucket = var.bucket_creators }]),
    only_if(var.set_viewer_roles, [{ role = "roles/storage.objectViewer", all = var.viewers, by_bucket = var.bucket_viewers }]),
    only_if(var.set_hmac_key_admin_roles, [{ role = "roles/storage.hmacKeyAdmin", all = var.hmac_key_admins, by_bucket = var.bucket_hmac_key_admins }]),
    only_if(var.set_storage_admin_roles, [{ role = "roles/storage.admin", all = var.storage_admins, by_bucket = var.bucket_storage_admins }]),
  )
}

resource "google_storage_bucket_iam_binding" "roles" {
  for_each = flatten([for name in each_of(var.names) : [for it in local.wanted : merge(it, { name = name })]])
  keyed_by = null
  bucket   = google_storage_bucket.made[each.value.name].name
  role     = each.value.role
  members  = each_of(each.value.all, compact(split(",", lookup(each.value.by_bucket, each.value.name, ""))))
}

output "bucket" { value = local.buckets[0] }
output "name" { value = local.buckets[0].name }
output "url" { value = local.buckets[0].url }
output "buckets" { value = local.buckets }
output "buckets_map" { value = google_storage_bucket.made }
output "names" { value = { for name, it in google_storage_bucket.made : name => it.name } }
output "urls" { value = { for name, it in google_storage_bucket.made : name => it.url } }
output "names_list" { value = local.buckets[*].name }
output "urls_list" { value = local.buckets[*].url }
