apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccountKey
metadata:
  name: checkout-key
  namespace: shop
spec:
  serviceAccountRef:
    name: checkout
  publicKeyType: X509_PEM_FILE
  privateKeyType: TYPE_GOOGLE_CREDENTIALS_FILE
