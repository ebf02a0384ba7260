# This module works for its author, and fails for anyone on an older provider.
variable "name" {
  type = string
}

resource "google_service_account" "this" {
  account_id                   = var.name
  create_ignore_already_exists = true
}
