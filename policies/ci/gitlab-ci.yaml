# Include this in .gitlab-ci.yml, and set IAMGATE_REPOSITORY to the URL that you cloned iamgate from.
iamgate:
  image: rust:1
  script:
    - cargo install --locked --git "$IAMGATE_REPOSITORY" iamgate
    - iamgate check --format gitlab > code-quality.json || [ $? = 1 ]
    - iamgate check --format junit > junit.xml || [ $? = 1 ]
    - iamgate check
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
      junit: junit.xml
