# List this file under `transformers` of a root kustomization, and build it with
# `kustomize build --enable-alpha-plugins --enable-exec`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: iamgate
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: iamgate
data:
  orderer: argocd
