# What warning-policy.yaml lists.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kyverno-iamgate
  labels:
    rbac.kyverno.io/aggregate-to-admission-controller: "true"
    rbac.kyverno.io/aggregate-to-reports-controller: "true"
rules:
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
  - apiGroups: [iam.cnrm.cloud.google.com]
    resources: [iamserviceaccounts, iampolicies, iampartialpolicies, iampolicymembers]
    verbs: [get, list, watch]
