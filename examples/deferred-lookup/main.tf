# Resize the node pool, and every Workload Identity binding is deleted and made again.
resource "google_container_node_pool" "batch" {
  project    = "acme-prod"
  cluster    = "main"
  name       = "batch"
  node_count = 3
}

module "identities" {
  source   = "terraform-google-modules/kubernetes-engine/google//modules/workload-identity"
  version  = "16.0.1"
  for_each = toset(["checkout", "mailer"])

  project_id = "acme-prod"
  namespace  = "shop"
  name       = each.key
  roles      = ["roles/logging.logWriter"]

  depends_on = [google_container_node_pool.batch]
}
