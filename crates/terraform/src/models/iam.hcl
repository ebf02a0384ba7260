# The `*_iam` submodules of terraform-google-modules/iam. iam.tsv has what differs between them.

variable "TARGETS" { default = [] }
variable "bindings" { default = {} }
variable "conditional_bindings" { default = [] }
variable "mode" { default = "additive" }
variable "project" { default = null }
variable "location" { default = null }
variable "subnets_region" { default = null }

locals {
  wanted = concat(
    [for it in each_of(var.bindings) : { role = it.key, members = it.value, condition = null }],
    [for it in each_of(var.conditional_bindings) : { role = it.role, members = it.members, condition = it }],
  )
  own_targets  = each_of(var.TARGETS)
  own_bindings = flatten([for target in local.own_targets : [for it in local.wanted : merge(it, { target = target })]])
  own_members  = flatten([for it in local.own_bindings : [for member in each_of(it.members) : merge(it, { member = member })]])
}

# The module leaves a single target out of its keys.
resource "google_TYPE_iam_binding" "owned" {
  for_each = only_if(var.mode == "authoritative", local.own_bindings)
  keyed_by = length(local.own_targets) > 1 ? each.value.target : ""
  # TARGET
  role    = each.value.role
  members = each.value.members
  dynamic "condition" {
    for_each = each.value.condition == null ? [] : [each.value.condition]
    content {
      title       = condition.value.title
      description = field(condition.value, "description")
      expression  = condition.value.expression
    }
  }
}

resource "google_TYPE_iam_member" "added" {
  for_each = only_if(var.mode == "additive", distinct(local.own_members))
  keyed_by = [each.value.member, length(local.own_targets) > 1 ? each.value.target : ""]
  # TARGET
  role   = each.value.role
  member = each.value.member
  dynamic "condition" {
    for_each = each.value.condition == null ? [] : [each.value.condition]
    content {
      title       = condition.value.title
      description = field(condition.value, "description")
      expression  = condition.value.expression
    }
  }
}

output "TARGETS" { value = var.TARGETS }
