# Whoever may create a NodeDrain may evict any pod and delete any machine, with the manager's rights. So these roles
# are not aggregated into view, edit or admin: bind them on purpose.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-viewer
rules:
- apiGroups: [sluice.dev]
  resources: [nodedrains, scaledownpolicies, remedypolicies, machinerecords]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-editor
rules:
- apiGroups: [sluice.dev]
  resources: [nodedrains, scaledownpolicies, remedypolicies]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [sluice.dev]
  resources: [machinerecords]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
