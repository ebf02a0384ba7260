# Set the substitution _IAMGATE_REPOSITORY to the URL that you cloned iamgate from.
steps:
  - id: iamgate
    name: rust:1
    env:
      - IAMGATE_REPOSITORY=${_IAMGATE_REPOSITORY}
    script: |
      #!/bin/sh -e
      cargo install --locked --git "$IAMGATE_REPOSITORY" iamgate
      iamgate check
