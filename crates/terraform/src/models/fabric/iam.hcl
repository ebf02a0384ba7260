# The `iam*` variables that Cloud Foundation Fabric's modules share.

variable "iam" { default = {} }
variable "iam_bindings" { default = {} }
variable "iam_bindings_additive" { default = {} }
variable "iam_by_principals" { default = {} }
variable "iam_by_principals_additive" { default = {} }
variable "context" { default = {} }
variable "id" { default = null }
variable "name" { default = null }
variable "prefix" { default = null }
variable "project_id" { default = null }
variable "location" { default = null }
variable "keyring" { default = null }
variable "organization_id" { default = null }

locals {
  # `$iam_principals:admins` stands for `context.iam_principals.admins`.
  aliases = [
    for kind in each_of(var.context) :
    [for it in each_of(kind.value) : { key = join("", ["$", kind.key, ":", it.key]), value = it.value }]
  ]
  context  = { for it in flatten(local.aliases) : it.key => it.value }
  project  = aliased(local.context, var.project_id)
  prefixed = "${is_set(var.prefix) ? "${var.prefix}-" : ""}${var.name}"

  pairs = concat(
    [for it in each_of(var.iam) : { role = it.key, members = each_of(it.value) }],
    flatten([for it in each_of(var.iam_by_principals) : [for role in each_of(it.value) : { role = role, members = [it.key] }]]),
  )
  by_role = each_of({ for pair in local.pairs : key_of(pair.role) => pair... })
  bindings = concat(
    [for it in local.by_role : { role = it.value[0].role, members = flatten(it.value[*].members), condition = null }],
    [
      for it in each_of(var.iam_bindings) :
      { role = is_set(field(it.value, "role")) ? it.value.role : it.key, members = it.value.members, condition = field(it.value, "condition") }
    ],
  )
  members = concat(
    [for it in each_of(var.iam_bindings_additive) : { role = it.value.role, member = it.value.member, condition = field(it.value, "condition") }],
    flatten([
      for it in each_of(var.iam_by_principals_additive) :
      [for role in each_of(it.value) : { role = role, member = it.key, condition = null }]
    ]),
  )
}

resource "google_TYPE_iam_binding" "owned" {
  for_each = local.bindings
  keyed_by = null
  # TARGET
  role    = aliased(local.context, each.value.role)
  members = [for it in each_of(each.value.members) : aliased(local.context, it)]
  dynamic "condition" {
    for_each = each_of(each.value.condition == null ? null : [each.value.condition])
    content {
      title       = condition.value.title
      description = field(condition.value, "description")
      expression  = condition.value.expression
    }
  }
}

resource "google_TYPE_iam_member" "added" {
  for_each = local.members
  keyed_by = null
  # TARGET
  role   = aliased(local.context, each.value.role)
  member = aliased(local.context, each.value.member)
  dynamic "condition" {
    for_each = each_of(each.value.condition == null ? null : [each.value.condition])
    content {
      title       = condition.value.title
      description = field(condition.value, "description")
      expression  = condition.value.expression
    }
  }
}
