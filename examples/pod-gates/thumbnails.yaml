apiVersion: v1
kind: ServiceAccount
metadata:
  name: thumbnails
  namespace: media
  annotations:
    iam.gke.io/gcp-service-account: thumbnails@acme-prod.iam.gserviceaccount.com
---
apiVersion: v1
kind: Pod
metadata:
  name: thumbnails
  namespace: media
  annotations:
    gke-gcsfuse/volumes: "true"
spec:
  serviceAccountName: thumbnails
  containers:
    - name: main
      image: thumbnails:1.0
      volumeMounts:
        - {name: photos, mountPath: /photos}
  volumes:
    - name: photos
      csi:
        driver: gcsfuse.csi.storage.gke.io
        volumeAttributes: {bucketName: acme-photos}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: https-only
  namespace: media
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 443}
