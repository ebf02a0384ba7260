# With no `discover`, the plugin runs only for Applications that name it.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: iamgate
spec:
  generate:
    # If argocd-cm has `kustomize.buildOptions`, add `--kustomize-build-options` and the same text.
    command: [iamgate, argocd, generate, --config, /etc/iamgate/settings.yaml]
  parameters:
    dynamic:
      command: [iamgate, argocd, parameters]
