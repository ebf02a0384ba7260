# For the look-ups. Without it they fail, and each object is checked alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: iamgate-policy
rules:
  - {apiGroups: [""], resources: [namespaces, serviceaccounts], verbs: [list, watch]}
  - apiGroups: [iam.cnrm.cloud.google.com]
    resources: [iamserviceaccounts, iampolicies, iampartialpolicies, iampolicymembers]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: iamgate-policy
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: iamgate-policy}
subjects:
  - {kind: ServiceAccount, namespace: kubewarden, name: policy-server}
