apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMServiceAccount
metadata:
  name: exporter
  namespace: reports
  annotations:
    cnrm.cloud.google.com/project-id: acme-reports
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: exporter-pods
  namespace: reports
spec:
  member: serviceAccount:acme-reports.svc.id.goog[reports/exporter]
  role: roles/iam.workloadIdentityUser
  resourceRef: {kind: IAMServiceAccount, name: exporter}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: exporter
  namespace: reports
  annotations:
    iam.gke.io/gcp-service-account: exporter@acme-reports.iam.gserviceaccount.com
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
      serviceAccountName: exporter
      containers:
        - name: exporter
          image: exporter:1.4
