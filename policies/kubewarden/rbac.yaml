# For the policy's look-ups. The policy server lists and watches each kind, and waits for that without
# limit: until this is applied, writes that the policy covers time out and are refused.
# The ServiceAccounts are those of Kubewarden's charts, installed in the namespace kubewarden.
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
---
# What the audit scanner lists. Keys are left out, since their status holds the private key.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: iamgate-audit
rules:
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [list]}
  - apiGroups: [iam.cnrm.cloud.google.com]
    resources:
      - iamauditconfigs
      - iamcustomroles
      - iampartialpolicies
      - iampolicies
      - iampolicymembers
      - iamserviceaccounts
      - iamworkloadidentitypoolproviders
      - iamworkloadidentitypools
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: iamgate-audit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: iamgate-audit}
subjects:
  - {kind: ServiceAccount, namespace: kubewarden, name: audit-scanner}
