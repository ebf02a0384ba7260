# Apply rbac.yaml first.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: iamgate
spec:
  # Where you have pushed the module that `cargo xtask policy` builds.
  module: registry://registry.example.com/iamgate-policy:0.1.0
  # rbac.yaml names this server's ServiceAccount.
  policyServer: default
  mutating: false
  backgroundAudit: true
  failurePolicy: Fail
  settings:
    auditOnly: false
    # kccVersion: "1.155.1"
    # profile: keyless
  rules:
    # The audit scanner reads only rules without a wildcard, and drops the whole policy if the cluster
    # lacks a resource that one of them names. Every release of Config Connector has these. To audit
    # another kind, add it here and in rbac.yaml.
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [serviceaccounts]
      operations: [CREATE, UPDATE]
    - apiGroups: [iam.cnrm.cloud.google.com]
      apiVersions: [v1beta1]
      resources:
        - iamauditconfigs
        - iamcustomroles
        - iampartialpolicies
        - iampolicies
        - iampolicymembers
        - iamserviceaccounts
        - iamworkloadidentitypoolproviders
        - iamworkloadidentitypools
      operations: [CREATE, UPDATE]
    # For admission alone: the kinds of any release. A rule cannot match groups by their ending, so the
    # conditions do.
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
