resources:
  - ../base
namespace: mail
commonAnnotations:
  cnrm.cloud.google.com/project-id: acme-prod
