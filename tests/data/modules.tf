module "projects" {
  source   = "terraform-google-modules/iam/google//modules/projects_iam"
  projects = ["acme-dev", "acme-prod"]
  bindings = { "roles/browser" = ["group:a@acme.example", "user:b@acme.example"] }
  conditional_bindings = [
    { role = "roles/logging.viewer", title = "until 2030", description = "", expression = "request.time < timestamp('2030-01-01T00:00:00Z')", members = ["group:c@acme.example"] },
  ]
}

module "accounts" {
  source           = "git::https://github.com/terraform-google-modules/terraform-google-iam.git//modules/service_accounts_iam?ref=v8.1.0"
  project          = "acme-prod"
  service_accounts = ["ledger@acme-prod.iam.gserviceaccount.com"]
  mode             = "authoritative"
  bindings         = { "roles/iam.serviceAccountUser" = ["group:a@acme.example"] }
}

module "member" {
  source                  = "terraform-google-modules/iam/google//modules/member_iam"
  service_account_address = "ledger@acme-prod.iam.gserviceaccount.com"
  project_id              = "acme-prod"
  project_roles           = ["roles/browser"]
}

module "role" {
  source      = "terraform-google-modules/iam/google//modules/custom_role_iam"
  target_id   = "acme-prod"
  role_id     = "reader"
  permissions = ["storage.objects.get"]
  members     = ["group:a@acme.example"]
}

module "service_accounts" {
  source             = "terraform-google-modules/service-accounts/google"
  project_id         = "acme-prod"
  prefix             = "shop"
  names              = ["Ledger"]
  project_roles      = ["acme-data=>roles/bigquery.jobUser"]
  org_id             = "123456"
  grant_billing_role = true
  generate_keys      = true
}

module "simple" {
  source        = "terraform-google-modules/service-accounts/google//modules/simple-sa"
  project_id    = "acme-prod"
  name          = "ledger"
  project_roles = ["roles/browser"]
}

module "project" {
  source               = "terraform-google-modules/project-factory/google"
  name                 = "acme-shop"
  billing_account      = "000000-000000-000000"
  sa_role              = "roles/browser"
  group_name           = "shop"
  domain               = "acme.example"
  svpc_host_project_id = "acme-host"
  activate_apis        = ["container.googleapis.com"]
  bucket_project       = "acme-host"
}

module "folders" {
  source             = "terraform-google-modules/folders/google"
  parent             = "organizations/123456"
  names              = ["dev", "prod", "none"]
  set_roles          = true
  all_folder_admins  = ["group:a@acme.example"]
  folder_admin_roles = ["roles/browser"]
  per_folder_admins = {
    prod = { members = ["group:b@acme.example"], roles = ["roles/logging.viewer"] }
    none = { members = ["group:c@acme.example"], roles = [] }
  }
}

module "buckets" {
  source           = "terraform-google-modules/cloud-storage/google"
  project_id       = "acme-prod"
  prefix           = "acme"
  names            = ["logs", "media"]
  set_viewer_roles = true
  viewers          = ["group:a@acme.example"]
  bucket_viewers   = { media = "group:b@acme.example,group:c@acme.example" }
  admins           = ["group:unused@acme.example"]
}

module "bucket" {
  source      = "terraform-google-modules/cloud-storage/google//modules/simple_bucket"
  project_id  = "acme-prod"
  name        = "acme-logs"
  location    = "EU"
  iam_members = [{ role = "roles/storage.objectViewer", member = "group:a@acme.example" }]
}

module "cluster" {
  source                = "terraform-google-modules/kubernetes-engine/google"
  project_id            = "acme-prod"
  name                  = "main"
  region                = "europe-west1"
  service_account_name  = "main-nodes"
  grant_registry_access = true
  registry_project_ids  = ["acme-images"]
}

module "oidc" {
  source              = "terraform-google-modules/github-actions-runners/google//modules/gh-oidc"
  project_id          = "acme-prod"
  pool_id             = "pipelines"
  provider_id         = "actions"
  attribute_condition = "assertion.repository_owner == 'acme'"
  sa_mapping = {
    release = { sa_name = "projects/acme-prod/serviceAccounts/release@acme-prod.iam.gserviceaccount.com", attribute = "attribute.repository/acme/shop" }
  }
}

module "fabric_account" {
  source            = "github.com/GoogleCloudPlatform/cloud-foundation-fabric//modules/iam-service-account?ref=v47.0.0"
  project_id        = "acme-prod"
  name              = "ledger"
  context           = { iam_principals = { admins = "group:a@acme.example" } }
  iam               = { "roles/iam.serviceAccountUser" = ["$iam_principals:admins"] }
  iam_by_principals = { "group:b@acme.example" = ["roles/iam.serviceAccountUser"] }
  iam_project_roles = { acme-data = ["roles/bigquery.jobUser"] }
  iam_storage_roles = { acme-logs = ["roles/storage.objectViewer"] }
}

module "fabric_bucket" {
  source                = "github.com/GoogleCloudPlatform/cloud-foundation-fabric//modules/gcs?ref=v47.0.0"
  project_id            = "acme-prod"
  prefix                = "acme"
  name                  = "logs"
  location              = "EU"
  iam_bindings          = { read = { role = "roles/storage.objectViewer", members = ["group:a@acme.example"] } }
  iam_bindings_additive = { write = { role = "roles/storage.objectCreator", member = "group:b@acme.example" } }
}
