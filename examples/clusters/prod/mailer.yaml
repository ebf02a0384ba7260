apiVersion: v1
kind: ServiceAccount
metadata:
  name: mailer
  namespace: shop
  annotations:
    iam.gke.io/gcp-service-account: mailer@acme-shared.iam.gserviceaccount.com
