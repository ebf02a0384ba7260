# The operator's settings. They win over each repository's and each Application's.
version: 1
# kccVersion: "1.155.1"
# argocdVersion: "3.5"
