apiVersion: v1
kind: ServiceAccount
metadata:
  name: checkout
  namespace: shop
  annotations:
    iam.gke.io/gcp-service-account: checkout@acme-prod.iam.gserviceaccount.com
