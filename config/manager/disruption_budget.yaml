apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sluice-manager
  namespace: sluice-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
      app.kubernetes.io/component: manager
