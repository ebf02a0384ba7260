# The identity of one workload. Every object here passes schema validation.
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccount
metadata:
  name: checkout
  namespace: shop
  annotations:
    cnrm.cloud.google.com/project-id: acme-prod
    cnrm.cloud.google.com/deletion-policy: abandon
spec:
  displayName: Checkout
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: checkout
  namespace: shop
  annotations:
    iam.gke.io/gcp-service-account: checkout@acme-prod.iam.gserviceaccount.com
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPartialPolicy
metadata:
  name: checkout-pods
  namespace: shop
spec:
  resourceRef:
    kind: IAMServiceAccount
    name: checkout
  bindings:
    - role: roles/iam.workloadIdentityUser
      members:
        - member: serviceAccount:acme-prod.svc.id.goog[store/checkout]
