apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: sluice
  name: sluice-viewer
rules:
- apiGroups:
  - sluice.dev
  resources:
  - nodedrains
  - scaledownpolicies
  - remedypolicies
  - machinerecords
  verbs:
  - get
  - list
  - watch
