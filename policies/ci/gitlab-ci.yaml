# Include this in .gitlab-ci.yml. Set IAMGATE_REPOSITORY to the URL that you cloned iamgate from, and
# IAMGATE_COMMIT to the commit to use. Each commit is built once, and then comes from the cache.
iamgate:
  image: rust:1
  cache:
    key: iamgate-$IAMGATE_COMMIT
    paths: [.iamgate-build/bin]
    when: always
  script:
    - test -x .iamgate-build/bin/iamgate ||
      cargo install --locked --no-track --root .iamgate-build --git "$IAMGATE_REPOSITORY" --rev "$IAMGATE_COMMIT" iamgate
    - .iamgate-build/bin/iamgate check --report gitlab=code-quality.json --report junit=junit.xml
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
      junit: junit.xml
