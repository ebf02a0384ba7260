clusters:
  - {name: dev, paths: [dev/], project: acme-dev}
  - {name: prod, paths: [prod/], project: acme-prod}
