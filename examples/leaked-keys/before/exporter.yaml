apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccount
metadata:
  name: exporter
  namespace: reports
  annotations:
    cnrm.cloud.google.com/project-id: acme-reports
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccountKey
metadata:
  name: exporter-key
  namespace: reports
spec:
  serviceAccountRef: {name: exporter}
  publicKeyType: TYPE_X509_PEM_FILE
  privateKeyType: TYPE_GOOGLE_CREDENTIALS_FILE
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: exporter
  namespace: reports
spec:
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      containers:
        - name: exporter
          image: exporter:1.4
          env:
            - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /var/key/key.json}
          volumeMounts:
            - {name: key, mountPath: /var/key}
      volumes:
        - name: key
          secret: {secretName: exporter-key}
