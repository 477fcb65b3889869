# Empties one node and holds it for maintenance. Deleting the NodeDrain gives the node back.
apiVersion: sluice.dev/v1alpha1
kind: NodeDrain
metadata:
  name: kernel-upgrade
spec:
  nodeNames: [worker-1]
  reason: Kernel upgrade
