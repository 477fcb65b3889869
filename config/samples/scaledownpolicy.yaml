# Shows which workers could go, and why the others stay. Remove dryRun to let it act.
apiVersion: sluice.dev/v1alpha1
kind: ScaleDownPolicy
metadata:
  name: workers
spec:
  nodeSelector:
    matchLabels:
      kubernetes.io/os: linux
  dryRun: true
  minNodes: 3
  excessNodesThreshold: 1.5
