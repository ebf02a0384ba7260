# Fabric's `folder`, beside iam.hcl.

variable "parent" { default = null }
variable "folder_create" { default = true }

resource "google_folder" "made" {
  count  = var.folder_create ? 1 : 0
  parent = aliased(local.context, var.parent)
}

locals {
  id = var.folder_create ? google_folder.made[0].name : aliased(local.context, var.id)
}

output "id" { value = local.id }
