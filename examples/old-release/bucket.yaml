# The cluster runs the release in .iamgate.yaml. Pick a newer one above, and the fault is gone.
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata:
  name: acme-receipts
  namespace: shop
  annotations:
    cnrm.cloud.google.com/project-id: acme-prod
spec:
  location: EU
  uniformBucketLevelAccess: true
  softDeletePolicy:
    retentionDurationSeconds: 604800
