# Optional. Shows the warnings about identities, for which it lists the related objects on each write.
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: iamgate-warnings
spec:
  validationActions: [Warn]
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [iam.cnrm.cloud.google.com], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: has-an-identity
      expression: object.kind != "ServiceAccount" || has(object.metadata.annotations)
  variables:
    - name: related
      expression: >-
        [dyn(resource.List("v1", "serviceaccounts", ""))]
        + ["iamserviceaccounts", "iampolicies", "iampartialpolicies", "iampolicymembers"]
        .map(plural, dyn(resource.List("iam.cnrm.cloud.google.com/v1beta1", plural, "")))
    - name: verdict
      expression: >-
        http.Post("https://iamgate.iamgate.svc/check", {
          "operation": dyn(request.operation),
          "userInfo": dyn({"username": request.userInfo.?username.orValue("")}),
          "object": dyn(object),
          "oldObject": dyn(oldObject),
          "related": dyn(variables.related)
        })
  validations:
    - expression: size(variables.verdict.warnings) == 0
      messageExpression: variables.verdict.warnings.join("; ")
