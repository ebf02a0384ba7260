# Adds the iamgate plugin to an Argo CD installation. List this folder under `components`, and point
# the image `iamgate-argocd` at your own build of the Dockerfile.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: iamgate-plugin
    files: [plugin.yaml, settings.yaml]
patches:
  - path: sidecar.yaml
  - path: key-health.yaml
