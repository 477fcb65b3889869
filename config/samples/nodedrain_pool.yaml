# Shows in its status what retiring a pool would do. With dryRun: false it deletes the machines, on weekend nights.
apiVersion: sluice.dev/v1alpha1
kind: NodeDrain
metadata:
  name: retire-old-pool
spec:
  dryRun: true
  action: Delete
  nodeSelector:
    matchLabels:
      pool: old
  createdBefore: "2027-01-01T00:00:00Z"
  maxConcurrent: 20%
  windows:
  - days: [Fri, Sat]
    start: "22:00"
    end: "05:00"
    timeZone: Europe/Berlin
  deletion:
    provider:
      type: AWS
