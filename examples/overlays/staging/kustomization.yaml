resources:
  - ../base
namespace: mail
namePrefix: staging-
commonAnnotations:
  cnrm.cloud.google.com/project-id: acme-staging
