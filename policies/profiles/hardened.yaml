# The usual limits on access, and the checks of the CIS Google Cloud Foundation Benchmark that files can show.
version: 1
guardrails:
  # CIS 1.4
  noKeys: true
  forbiddenAccess:
    - who: [allUsers]
      permissions:
        - bigquery.tables.getData
        - cloudkms.cryptoKeyVersions.use*
        - iam.serviceAccounts.getAccessToken
        - secretmanager.versions.access
        - storage.objects.*
        - "*.setIamPolicy"
      reason: nothing is public (CIS 1.9, 5.1 and 7.1)
    - who: ["serviceAccount:*.id.goog[*"]
      permissions: [resourcemanager.*.setIamPolicy]
      except: ["cnrm-system/*", "crossplane-system/*"]
      reason: no pod administers a project, but for the controllers that apply IAM
    - who: ["tokens of * with no condition"]
      permissions: [resourcemanager.*.setIamPolicy, secretmanager.versions.access]
      reason: a federated provider says whom it admits
rules:
  # CIS 1.5
  basic-role: error
  # CIS 1.6
  project-wide-impersonation: error
  # CIS 1.7
  key-rotated-late: error
