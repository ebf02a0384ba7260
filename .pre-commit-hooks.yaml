- id: iamgate
  name: iamgate
  description: Check Config Connector manifests and Workload Identity
  language: rust
  entry: iamgate check
  # Most faults lie between files, so the whole repository is checked.
  pass_filenames: false
  files: (?i)(\.(ya?ml|json|tpl|tf|tofu|tfvars|tftpl|hcl)|(^|/)(Kustomization|Kptfile))$
