apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sluice-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sluice-manager
subjects:
- kind: ServiceAccount
  name: sluice-manager
  namespace: sluice-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sluice-manager
  namespace: sluice-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: sluice-manager
subjects:
- kind: ServiceAccount
  name: sluice-manager
  namespace: sluice-system
