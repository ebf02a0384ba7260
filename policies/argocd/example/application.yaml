apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: checkout
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/shop/deploy.git
    targetRevision: main
    path: apps/checkout
    plugin:
      name: iamgate
      parameters:
        - {name: recurse, string: "true"}
        - {name: annotateWarnings, string: "true"}
  destination:
    name: in-cluster
    namespace: shop
  syncPolicy:
    syncOptions:
      # A sync then waits only for what it changes, so a Degraded account does not stop a new image.
      - ApplyOutOfSyncOnly=true
