apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: sluice
  name: sluice-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
