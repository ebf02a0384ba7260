apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: iamgate
  annotations:
    cert-manager.io/inject-ca-from: iamgate/iamgate
webhooks:
  - name: validate.iamgate.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: iamgate, name: iamgate, path: /validate}
    # A rule cannot match groups by their ending, so the conditions do. What they leave out never
    # depends on iamgate being up.
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE], scope: Namespaced}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [kube-system, kube-public, kube-node-lease, cnrm-system, configconnector-operator-system, cert-manager, iamgate]
    matchConditions:
      - name: config-connector-or-identity
        expression: >-
          request.resource.group.endsWith(".cnrm.cloud.google.com")
          || (request.resource.group == "" && request.resource.resource == "serviceaccounts"
          && has(object.metadata.annotations)
          && object.metadata.annotations.exists(key, key.contains("gke") || key.contains("gcp")))
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: not-config-connector-itself
        expression: >-
          !request.userInfo.username.startsWith("system:serviceaccount:cnrm-system:")
