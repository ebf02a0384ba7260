# The workload comes first, and its Namespace last.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
spec:
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      serviceAccountName: checkout
      containers: [{name: main, image: checkout}]
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: checkout-pods
  namespace: shop
spec:
  member: serviceAccount:acme-prod.svc.id.goog[shop/checkout]
  role: roles/iam.workloadIdentityUser # the binding
  resourceRef: {kind: IAMServiceAccount, name: checkout}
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
kind: IAMServiceAccount
metadata:
  name: checkout
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: unrelated
  namespace: shop
data:
  text: |
    kept
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    cnrm.cloud.google.com/project-id: acme-prod
