apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: sluice
  name: sluice-editor
rules:
- apiGroups:
  - sluice.dev
  resources:
  - nodedrains
  - scaledownpolicies
  - remedypolicies
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - sluice.dev
  resources:
  - machinerecords
  verbs:
  - get
  - list
  - watch
