# Workload Identity only: any service account key is an error.
version: 1
guardrails:
  noKeys: true
