apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: a
    uid: node-a
    labels:
      kubernetes.io/hostname: a
  status:
    allocatable:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    conditions:
    - status: "True"
      type: Ready
- apiVersion: v1
  kind: Node
  metadata:
    name: b
    uid: node-b
    labels:
      kubernetes.io/hostname: b
  status:
    allocatable:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    conditions:
    - status: "True"
      type: Ready
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: web
    namespace: shop
    uid: set-web
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:00:00Z"
    name: web-0
    namespace: shop
    uid: pod-web-0
    labels:
      app: web
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: StatefulSet
      name: web
      uid: set-web
  spec:
    containers:
    - name: main
      resources:
        requests:
          cpu: 1200m
          memory: 2Gi
    nodeName: a
  status:
    conditions:
    - status: "True"
      type: Ready
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:00:00Z"
    name: web-1
    namespace: shop
    uid: pod-web-1
    labels:
      app: web
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: StatefulSet
      name: web
      uid: set-web
  spec:
    containers:
    - name: main
      resources:
        requests:
          cpu: 1200m
          memory: 2Gi
    nodeName: b
  status:
    conditions:
    - status: "True"
      type: Ready
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T10:00:00Z"
    name: debug
    namespace: shop
    uid: pod-debug
    annotations:
      notes: |
        ---
        items:
        - not an item
  spec:
    containers:
    - name: main
      resources:
        requests:
          cpu: 400m
          memory: 2Gi
    nodeName: b
  status:
    conditions:
    - status: "True"
      type: Ready
    phase: Running
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: web
    namespace: shop
    uid: budget-web
  spec:
    maxUnavailable: 1
    selector:
      matchLabels:
        app: web
  status:
    currentHealthy: 2
    desiredHealthy: 1
    disruptionsAllowed: 1
    expectedPods: 2
kind: List
metadata:
  resourceVersion: ""
