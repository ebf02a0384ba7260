# terraform-google-modules/folders.

variable "parent" {}
variable "names" { default = [] }
variable "prefix" { default = "" }
variable "set_roles" { default = false }
variable "per_folder_admins" { default = {} }
variable "all_folder_admins" { default = [] }
variable "folder_admin_roles" { default = ["roles/owner", "roles/resourcemanager.folderViewer", "roles/resourcemanager.projectCreator", "roles/compute.networkAdmin"] }

resource "google_folder" "made" {
  for_each     = toset(var.names)
  parent       = var.parent
  display_name = "${is_set(var.prefix) ? "${var.prefix}-" : ""}${each.key}"
}

locals {
  folders = [for name in each_of(var.names) : google_folder.made[name]]
  stated  = [for name in each_of(var.names) : { name = name, own = field(var.per_folder_admins, name) }]
  # Up to release 3, a folder's own admins are one string. In release 4, a folder without any has no others either.
  admins = flatten([
    [for it in local.stated : { name = it.name, own = { members = is_set(it.own) ? split(",", it.own) : [] } } if local.major <= 3],
    [for it in local.stated : it if local.major > 4 || (local.major == 4 && it.own != null)],
  ])
  bindings = flatten([
    for it in local.admins : [
      for role in each_of(field(it.own, "roles") == null ? var.folder_admin_roles : it.own.roles) :
      { name = it.name, role = role, members = distinct(each_of(field(it.own, "members"), var.all_folder_admins)) }
    ] if length(each_of(field(it.own, "members"), var.all_folder_admins)) > 0
  ])
}

resource "google_folder_iam_binding" "admins" {
  for_each = only_if(var.set_roles, local.bindings)
  keyed_by = null
  folder   = google_folder.made[each.value.name].name
  role     = each.value.role
  members  = each.value.members
}

output "folder" { value = local.folders[0] }
output "id" { value = local.folders[0].name }
output "name" { value = local.folders[0].display_name }
output "folders" { value = local.folders }
output "folders_map" { value = google_folder.made }
output "ids" { value = { for name, it in google_folder.made : name => it.name } }
output "names" { value = { for name, it in google_folder.made : name => it.display_name } }
output "ids_list" { value = local.folders[*].name }
output "names_list" { value = local.folders[*].display_name }
