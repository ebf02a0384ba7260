# This syncs wherever the account already exists, and hangs on a first install.
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccount
metadata:
  name: reports
  namespace: finance
  annotations:
    cnrm.cloud.google.com/project-id: acme-prod
    argocd.argoproj.io/sync-wave: "1"
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: reports-pods
  namespace: finance
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  member: serviceAccount:acme-prod.svc.id.goog[finance/reports]
  role: roles/iam.workloadIdentityUser
  resourceRef:
    kind: IAMServiceAccount
    name: reports
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reports
  namespace: finance
  annotations:
    iam.gke.io/gcp-service-account: reports@acme-prod.iam.gserviceaccount.com
