---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-manager
rules:
- {apiGroups: [""], resources: [namespaces, persistentvolumeclaims, persistentvolumes, services], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [nodes], verbs: [delete, get, list, patch, watch]}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, patch, watch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
- {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch]}
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get, list, watch]}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch]}
- {apiGroups: [sluice.dev], resources: [nodedrains], verbs: [get, list, patch, watch]}
- {apiGroups: [sluice.dev], resources: [nodedrains/status], verbs: [patch, update]}
- {apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses, volumeattachments], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sluice-manager
  namespace: sluice-system
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
