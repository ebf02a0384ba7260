# The server, with the API server calling it. It needs cert-manager.
resources:
  - ../server
  - webhook.yaml
