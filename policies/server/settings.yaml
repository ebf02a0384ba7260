# The keys of .iamgate.yaml.
version: 1
# kccVersion: "1.155.1"
# profile: keyless
