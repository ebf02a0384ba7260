kccVersion: "1.105.0"
