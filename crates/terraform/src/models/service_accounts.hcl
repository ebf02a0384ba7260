# terraform-google-modules/service-accounts.

variable "project_id" {}
variable "prefix" { default = "" }
variable "names" { default = [] }
variable "project_roles" { default = [] }
variable "grant_billing_role" { default = false }
variable "billing_account_id" { default = "" }
variable "grant_xpn_roles" { default = true }
variable "org_id" { default = "" }
variable "generate_keys" { default = false }

resource "google_service_account" "made" {
  for_each   = toset(var.names)
  project    = var.project_id
  account_id = "${is_set(var.prefix) ? "${var.prefix}-" : ""}${lower(each.key)}"
}

locals {
  accounts = instances(google_service_account.made)
  on_org = each_of(
    only_if(var.grant_xpn_roles, ["roles/compute.xpnAdmin", "roles/resourcemanager.organizationViewer"]),
    only_if(var.grant_billing_role && !is_set(var.billing_account_id), ["roles/billing.user"]),
  )
}

resource "google_project_iam_member" "roles" {
  for_each = flatten([for account in local.accounts : [for it in each_of(var.project_roles) : { account = account, entry = it }]])
  keyed_by = each.value.entry
  project  = element(split("=>", each.value.entry), 0)
  role     = element(split("=>", each.value.entry), 1)
  member   = each.value.account.member
}

resource "google_organization_iam_member" "roles" {
  for_each = only_if(is_set(var.org_id), flatten([for account in local.accounts : [for role in local.on_org : { account = account, role = role }]]))
  keyed_by = null
  org_id   = var.org_id
  role     = each.value.role
  member   = each.value.account.member
}

resource "google_billing_account_iam_member" "user" {
  for_each           = only_if(var.grant_billing_role && is_set(var.billing_account_id), [for it in local.accounts : { account = it }])
  keyed_by           = null
  billing_account_id = var.billing_account_id
  role               = "roles/billing.user"
  member             = each.value.account.member
}

resource "google_service_account_key" "keys" {
  for_each           = only_if(var.generate_keys, [for it in local.accounts : { account = it }])
  keyed_by           = null
  service_account_id = each.value.account.email
}

output "service_account" { value = local.accounts[0] }
output "email" { value = local.accounts[0].email }
output "iam_email" { value = local.accounts[0].member }
output "service_accounts" { value = local.accounts }
output "service_accounts_map" { value = google_service_account.made }
output "emails" { value = { for name, it in google_service_account.made : name => it.email } }
output "iam_emails" { value = { for name, it in google_service_account.made : name => it.member } }
output "emails_list" { value = local.accounts[*].email }
output "iam_emails_list" { value = local.accounts[*].member }
output "key" { value = base64decode(google_service_account_key.keys[0].private_key) }
