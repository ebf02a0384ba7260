- id: iamgate
  name: iamgate
  description: Check the files that give GKE workloads their Google Cloud identity
  language: rust
  entry: iamgate check
  # Most faults lie between files, so the whole repository is checked.
  pass_filenames: false
  files: (?i)(\.(ya?ml|json|tpl|env|tf|tofu|tfvars|tftpl|hcl)|(^|/)(Kustomization|Kptfile|\.iamgateignore))$
