# Build the image of policies/server/Dockerfile once, push it, and set the substitution _IAMGATE_IMAGE to its name.
steps:
  - id: iamgate
    name: ${_IAMGATE_IMAGE}
    args: [check]
