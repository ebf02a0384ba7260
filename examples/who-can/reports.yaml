apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: reports-as-ledger
  namespace: iam
spec:
  member: serviceAccount:acme-dev.svc.id.goog[dev/reports]
  role: roles/iam.workloadIdentityUser
  resourceRef:
    kind: IAMServiceAccount
    external: projects/acme-prod/serviceAccounts/ledger@acme-prod.iam.gserviceaccount.com
