apiVersion: v1
kind: ConfigMap
metadata:
  name: node-refiner-cm
  namespace: node-refiner
data:
  drainer_enabled: "true"
  time_gap: "15"
  time_since_last_addition: "90"
  excess_nodes_threshold: "1.5"
  minimum_nodes: "5"
  minimum_non_tainted_nodes: "4"
