# Prometheus scrapes with the token of an account that may do nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sluice-metrics-reader
  namespace: sluice-system
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: sluice-metrics-reader
  namespace: sluice-system
  annotations:
    kubernetes.io/service-account.name: sluice-metrics-reader
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sluice-metrics-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sluice-metrics-reader
subjects:
- kind: ServiceAccount
  name: sluice-metrics-reader
  namespace: sluice-system
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: sluice
  namespace: sluice-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
      app.kubernetes.io/component: manager
  endpoints:
  - port: metrics
    scheme: https
    authorization:
      credentials:
        name: sluice-metrics-reader
        key: token
    tlsConfig:
      # The certificate is self-signed unless the manager is given --metrics-cert-path.
      insecureSkipVerify: true
