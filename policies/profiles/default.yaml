# What iamgate does with no settings: every rule at its own severity, and only errors fail.
version: 1
failOn: error
