# The admission server. Point the image `iamgate` at your own build of the Dockerfile.
namespace: iamgate
resources:
  - server.yaml
  - certificate.yaml
configMapGenerator:
  - name: iamgate
    files: [settings.yaml]
