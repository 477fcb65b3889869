# Reapplies failed Azure VMs, and replaces a worker that has been down for 15 minutes.
apiVersion: sluice.dev/v1alpha1
kind: RemedyPolicy
metadata:
  name: workers
spec:
  nodeSelector:
    matchLabels:
      pool: workers
  provider:
    type: Azure
  replaceAfter: 15m
  maxUnhealthy: 20%
