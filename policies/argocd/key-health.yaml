# A key object can be Ready and have no key, when Config Connector has lost the id of the one it made.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.iam.cnrm.cloud.google.com_IAMServiceAccountKey: |
    local status = obj.status or {}
    local ready = {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" then ready = condition end
    end
    local stale = status.observedGeneration ~= nil and status.observedGeneration ~= obj.metadata.generation
    if not stale and (ready.reason == "UpdateFailed" or ready.reason == "DependencyNotFound") then
      return {status = "Degraded", message = ready.message or ready.reason}
    end
    if stale or ready.status ~= "True" then
      return {status = "Progressing", message = ready.message or "Waiting for Config Connector"}
    end
    if status.name == nil or status.name == "" then
      return {status = "Progressing", message = "Ready, but status.name is not set: a key may have leaked"}
    end
    return {status = "Healthy", message = status.name}
