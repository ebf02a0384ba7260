# A long-lived authority signs the server's certificate, so that callers need no change when that rotates.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: self-signed
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: iamgate-ca
spec:
  isCA: true
  commonName: iamgate-ca
  secretName: iamgate-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: iamgate-ca
spec:
  ca: {secretName: iamgate-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: iamgate
spec:
  dnsNames: [iamgate.iamgate.svc]
  secretName: iamgate-tls
  privateKey: {algorithm: ECDSA}
  issuerRef: {kind: Issuer, name: iamgate-ca}
