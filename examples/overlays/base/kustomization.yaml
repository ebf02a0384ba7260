resources:
  - identity.yaml
