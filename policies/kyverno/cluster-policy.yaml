# For Kyverno before 1.17. It needs ../server, and the ConfigMap iamgate-ca with the server's ca.crt.
# A ClusterPolicy cannot match groups by their ending, so list any other kinds that you use.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: iamgate
spec:
  background: false
  validationFailureAction: Enforce
  rules:
    - name: check
      match:
        any:
          - resources:
              kinds: [IAMServiceAccount, IAMServiceAccountKey, IAMPolicy, IAMPartialPolicy, IAMPolicyMember, IAMCustomRole]
              operations: [CREATE, UPDATE]
          - resources:
              kinds: [ServiceAccount]
              annotations: {iam.gke.io/gcp-service-account: "*"}
              operations: [CREATE, UPDATE]
      exclude:
        any:
          - resources:
              namespaces: [kube-system, kube-public, kube-node-lease, cnrm-system, configconnector-operator-system, cert-manager, iamgate, kyverno]
      context:
        - name: authority
          configMap: {namespace: iamgate, name: iamgate-ca}
        - name: verdict
          apiCall:
            method: POST
            data:
              - {key: operation, value: "{{ request.operation }}"}
              - {key: userInfo, value: "{{ request.userInfo || `{}` }}"}
              - {key: object, value: "{{ request.object }}"}
              - {key: oldObject, value: "{{ request.oldObject || `{}` }}"}
            service:
              url: https://iamgate.iamgate.svc/check
              caBundle: '{{ authority.data."ca.crt" }}'
      validate:
        message: "{{ verdict.message }}"
        deny:
          conditions:
            any:
              - {key: "{{ verdict.allowed }}", operator: NotEquals, value: true}
