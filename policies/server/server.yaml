apiVersion: v1
kind: Namespace
metadata:
  name: iamgate
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: iamgate
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: iamgate}
  template:
    metadata:
      labels: {app.kubernetes.io/name: iamgate}
    spec:
      # It never calls the API server.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: iamgate}
      containers:
        - name: iamgate
          image: iamgate
          args:
            - serve
            - --listen=0.0.0.0:8443
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            - --config=/etc/iamgate/settings.yaml
            - --shutdown-delay=5
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: settings, mountPath: /etc/iamgate, readOnly: true}
      volumes:
        - {name: tls, secret: {secretName: iamgate-tls}}
        - {name: settings, configMap: {name: iamgate}}
---
apiVersion: v1
kind: Service
metadata:
  name: iamgate
spec:
  selector: {app.kubernetes.io/name: iamgate}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: iamgate
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: iamgate}
