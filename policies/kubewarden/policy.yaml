apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: iamgate
spec:
  # Where you have pushed the module that `cargo xtask policy` builds.
  module: registry://registry.example.com/iamgate-policy:0.1.0
  mutating: false
  failurePolicy: Fail
  settings:
    auditOnly: false
    # kccVersion: "1.155.1"
    # profile: keyless
  # A rule cannot match groups by their ending, so the conditions do.
  rules:
    - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE], scope: Namespaced}
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values: [kube-system, kube-public, kube-node-lease, cnrm-system, configconnector-operator-system, cert-manager, kubewarden]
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
  contextAwareResources:
    - {apiVersion: v1, kind: Namespace}
    - {apiVersion: v1, kind: ServiceAccount}
    - {apiVersion: iam.cnrm.cloud.google.com/v1beta1, kind: IAMServiceAccount}
    - {apiVersion: iam.cnrm.cloud.google.com/v1beta1, kind: IAMPolicy}
    - {apiVersion: iam.cnrm.cloud.google.com/v1beta1, kind: IAMPartialPolicy}
    - {apiVersion: iam.cnrm.cloud.google.com/v1beta1, kind: IAMPolicyMember}
