# Likely faults fail too, and so does access that is wider than a workload needs.
version: 1
failOn: warning
rules:
  authoritative-policy: error
  basic-role: warning
  public-member: warning
  service-account-key: warning
