apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccount
metadata:
  name: checkout
  namespace: shop
  annotations:
    cnrm.cloud.google.com/project-id: acme-prod
spec:
  displayName: Checkout
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: checkout-pods
  namespace: shop
spec:
  member: serviceAccount:acme-prod.svc.id.goog[store/checkout]
  role: roles/iam.workloadIdentityUser
  resourceRef:
    kind: IAMServiceAccount
    name: checkout
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: checkout-receipts
  namespace: shop
spec:
  memberFrom:
    serviceAccountRef:
      name: checkout
  role: roles/storage.objectCreater
  resourceRef:
    kind: StorageBucket
    external: acme-receipts
