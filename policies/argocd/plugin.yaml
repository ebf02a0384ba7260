# With no `discover`, the plugin runs only for Applications that name it.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: iamgate
spec:
  generate:
    command: [iamgate, argocd, generate, --config, /etc/iamgate/settings.yaml]
  parameters:
    dynamic:
      command: [iamgate, argocd, parameters]
