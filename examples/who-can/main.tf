resource "google_secret_manager_secret_iam_member" "ledger" {
  secret_id = "projects/acme-prod/secrets/db-password"
  role      = "roles/secretmanager.secretAccessor"
  member    = "serviceAccount:ledger@acme-prod.iam.gserviceaccount.com"
}

resource "google_project_iam_member" "auditors" {
  project = "acme-prod"
  role    = "roles/viewer"
  member  = "group:auditors@acme.example"
}
