apiVersion: v1
kind: ServiceAccount
metadata:
  name: invoices
  namespace: shop
  annotations:
    iam.gke.io/gcp-service-account: invoices@acme-prod.iam.gserviceaccount.com
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: invoices-pods
  namespace: shop
spec:
  member: serviceAccount:acme-dev.svc.id.goog[shop/invoices]
  role: roles/iam.workloadIdentityUser
  resourceRef:
    kind: IAMServiceAccount
    external: projects/acme-prod/serviceAccounts/invoices@acme-prod.iam.gserviceaccount.com
