# What only a person can write of the ClusterServiceVersion. `make bundle` adds the rest from config/.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    capabilities: Basic Install
    categories: Cloud Provider
    description: Takes nodes out of a cluster without taking workloads down.
    repository: https://github.com/sluice-operator/sluice
    operatorframework.io/suggested-namespace: sluice-system
    operators.operatorframework.io/internal-objects: '["machinerecords.sluice.dev"]'
spec:
  displayName: Sluice
  description: |
    Sluice takes nodes out of a Kubernetes cluster without taking workloads down.

    - A **NodeDrain** cordons, drains or deletes nodes, and reports the fate of every pod.
    - A **ScaleDownPolicy** finds the nodes that a cluster can do without, and drains them.
    - A **RemedyPolicy** repairs failed machines, and replaces those that stay dead.

    Delete your NodeDrains before you uninstall, so that their nodes are given back. Afterwards,
    `sluice cleanup` removes any mark that is left.
  keywords: [drain, node, maintenance, scale-down, eviction]
  maturity: alpha
  minKubeVersion: 1.34.0
  provider:
    name: Sluice
  links:
  - name: Source and manual
    url: https://github.com/sluice-operator/sluice
  icon:
  - mediatype: image/svg+xml
    base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxMjQzNmQiLz48cGF0aCBkPSJNMTggMTJ2MjZNNDYgMTJ2MjZNMTggMThoMjhNMTggMjdoMjgiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSI1Ii8+PHBhdGggZD0iTTggNDhxNi03IDEyIDB0MTIgMHQxMiAwdDEyIDAiIGZpbGw9Im5vbmUiIHN0cm9rZT0iIzVjYzhmZiIgc3Ryb2tlLXdpZHRoPSI1Ii8+PC9zdmc+
  installModes:
  - {type: OwnNamespace, supported: false}
  - {type: SingleNamespace, supported: false}
  - {type: MultiNamespace, supported: false}
  - {type: AllNamespaces, supported: true}
