# A patch for Argo CD's own ConfigMap. Do not `kubectl apply` it, which would drop the other settings:
#   kubectl -n argocd patch configmap argocd-cm --patch-file config/argocd/health.yaml
# The scripts use neither the string nor the math library, which Argo CD withholds.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  # Only Healthy lets the next sync wave start, and Degraded fails the sync.
  resource.customizations.health.sluice.dev_NodeDrain: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the Sluice manager"}
    end
    local is, ready = {}, {}
    for _, condition in ipairs(status.conditions or {}) do
      is[condition.type] = condition.status == "True"
      if condition.type == "Ready" then ready = condition end
    end
    if is.Stalled then return {status = "Degraded", message = ready.message} end
    if is.Ready then return {status = "Healthy", message = ready.message} end
    if ready.reason == "Paused" then return {status = "Suspended", message = ready.message} end
    return {status = "Progressing", message = ready.message}
  # A policy never finishes, so one that is at work is Healthy, and holds no wave.
  resource.customizations.health.sluice.dev_ScaleDownPolicy: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the Sluice manager"}
    end
    local health = {status = "Healthy"}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" then health.message = condition.message end
      if condition.type == "Stalled" and condition.status == "True" then health.status = "Degraded" end
    end
    return health
  resource.customizations.health.sluice.dev_RemedyPolicy: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the Sluice manager"}
    end
    local health = {status = "Healthy"}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" then health.message = condition.message end
      if condition.type == "Stalled" and condition.status == "True" then health.status = "Degraded" end
    end
    return health
  resource.customizations.health.sluice.dev_MachineRecord: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the Sluice manager"}
    end
    local byState = {Present = "Healthy", Changing = "Progressing", Deleting = "Progressing", Failed = "Degraded", Gone = "Degraded"}
    local health = {status = byState[status.state or ""] or "Unknown", message = status.message}
    if health.status == "Healthy" and obj.spec.notReadyOrUnreachable then
      return {status = "Degraded", message = "The node is not ready or is unreachable"}
    end
    return health
