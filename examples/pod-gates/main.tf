resource "google_container_cluster" "main" {
  project          = "acme-prod"
  name             = "main"
  location         = "europe-west4"
  enable_autopilot = true
}

resource "google_storage_bucket" "photos" {
  project  = "acme-prod"
  name     = "acme-photos"
  location = "EU"
}

resource "google_service_account" "thumbnails" {
  project    = "acme-prod"
  account_id = "thumbnails"
}

resource "google_service_account_iam_member" "pods" {
  service_account_id = google_service_account.thumbnails.name
  role               = "roles/iam.workloadIdentityUser"
  member             = "serviceAccount:acme-prod.svc.id.goog[media/thumbnails]"
  depends_on         = [google_container_cluster.main]
}
