# For Kyverno 1.17 and later. It needs ../server, whose authority Kyverno must trust.
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: iamgate
spec:
  validationActions: [Deny]
  failurePolicy: Fail
  matchConstraints:
    # A rule cannot match groups by their ending, so the conditions do.
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE], scope: Namespaced}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [kube-system, kube-public, kube-node-lease, cnrm-system, configconnector-operator-system, cert-manager, iamgate, kyverno]
  matchConditions:
    - name: config-connector-or-identity
      expression: >-
        request.resource.group.endsWith(".cnrm.cloud.google.com")
        || (request.resource.group == "" && request.resource.resource == "serviceaccounts"
        && has(object.metadata.annotations)
        && object.metadata.annotations.exists(key, key.contains("gke") || key.contains("gcp")))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
  variables:
    - name: verdict
      expression: >-
        http.Post("https://iamgate.iamgate.svc/check", {
          "operation": dyn(request.operation),
          "userInfo": dyn({"username": request.userInfo.?username.orValue("")}),
          "object": dyn(object),
          "oldObject": dyn(oldObject)
        })
  validations:
    - expression: variables.verdict.allowed == true
      messageExpression: string(variables.verdict.message)
      reason: Forbidden
