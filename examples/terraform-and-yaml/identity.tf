# Terraform makes the Google account and its binding. The ServiceAccount is in YAML.
module "checkout" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/workload-identity"
  version = "~> 44.0"

  project_id          = "acme-prod"
  name                = "checkout"
  namespace           = "store"
  roles               = ["roles/pubsub.publisher"]
  use_existing_k8s_sa = true
  annotate_k8s_sa     = false
}
