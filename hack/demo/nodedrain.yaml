apiVersion: sluice.dev/v1alpha1
kind: NodeDrain
metadata:
  name: retire
spec:
  nodeNames: [old-1, old-2]
  action: Delete
  deletion:
    provider: {type: NodeObject}
