apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        # Named first so that it stays the pod's first container.
        - name: argocd-repo-server
        - name: iamgate
          image: iamgate-argocd
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - {name: HOME, value: /tmp}
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            - {name: iamgate-plugin, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: plugin.yaml}
            - {name: iamgate-plugin, mountPath: /etc/iamgate/settings.yaml, subPath: settings.yaml}
            - {name: iamgate-tmp, mountPath: /tmp}
      volumes:
        - {name: iamgate-plugin, configMap: {name: iamgate-plugin}}
        - {name: iamgate-tmp, emptyDir: {}}
