/registry/deployments/default/web:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2027-01-02T12:32:30Z"
    generation: 1
    name: web
    namespace: default
    uid: d93ed754-cdb6-4719-a0c8-226ead93255b
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        annotations:
          sandbox.sluice.dev/first-nodes: surging
        labels:
          app: web
          sandbox.sluice.dev/placed: x2n269m68x
      spec:
        containers:
        - image: app
          imagePullPolicy: Always
          name: main
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          runs: web
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T12:32:30Z"
      lastUpdateTime: "2027-01-02T12:32:31Z"
      message: ReplicaSet "web-8b5bc9676" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    - lastTransitionTime: "2027-01-02T12:32:32Z"
      lastUpdateTime: "2027-01-02T12:32:32Z"
      message: Deployment does not have minimum availability.
      reason: MinimumReplicasUnavailable
      status: "False"
      type: Available
    observedGeneration: 1
    replicas: 1
    unavailableReplicas: 1
    updatedReplicas: 1
/registry/minions/deleting:
  apiVersion: v1
  kind: Node
  metadata:
    annotations:
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"NodeDrain","name":"deleting","uid":"870871ca-8feb-4530-bbc7-333be400f2f7","stage":"Working","since":"2027-01-02T12:32:31Z","leaveLoadBalancers":true}],"cordoned":true,"borrowed":{"node.kubernetes.io/exclude-from-external-load-balancers":null}}'
    creationTimestamp: "2027-01-02T12:32:30Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2027-01-02T12:32:31Z"
    finalizers:
    - karpenter.sh/termination
    labels:
      kubernetes.io/hostname: deleting
      kubernetes.io/os: linux
      node.kubernetes.io/exclude-from-external-load-balancers: "true"
    name: deleting
    uid: 1d8b90e0-3a59-486b-8328-f2563f030f25
  spec:
    taints:
    - effect: NoSchedule
      key: sluice.dev/draining
    unschedulable: true
  status:
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T12:32:30Z"
      lastTransitionTime: "2027-01-02T12:32:30Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
/registry/minions/held:
  apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
      karpenter.sh/do-not-disrupt: "true"
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"NodeDrain","name":"held","uid":"b3faf6d6-437d-497b-8c61-49a3ec8f08fc","stage":"Resting","since":"2027-01-02T12:32:31Z","drained":true,"holdAutoscalers":true}],"cordoned":true,"borrowed":{"cluster-autoscaler.kubernetes.io/scale-down-disabled":"false","karpenter.sh/do-not-disrupt":null}}'
    creationTimestamp: "2027-01-02T12:32:30Z"
    labels:
      kubernetes.io/hostname: held
      kubernetes.io/os: linux
    name: held
    uid: 39916fa3-7cc8-4914-9e63-72cca611180d
  spec:
    unschedulable: true
  status:
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T12:32:31Z"
      lastTransitionTime: "2027-01-02T12:32:31Z"
      message: NodeDrain held
      reason: SluiceNodeDrain
      status: "False"
      type: DrainInProgress
    - lastHeartbeatTime: "2027-01-02T12:32:31Z"
      lastTransitionTime: "2027-01-02T12:32:31Z"
      message: NodeDrain held
      reason: SluiceNodeDrain
      status: "True"
      type: Drained
    - lastHeartbeatTime: "2027-01-02T12:32:30Z"
      lastTransitionTime: "2027-01-02T12:32:30Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
/registry/minions/other:
  apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2027-01-02T12:32:30Z"
    labels:
      kubernetes.io/hostname: other
      kubernetes.io/os: linux
      runs: web
    name: other
    uid: 710c1f35-6747-4c09-9271-5ee0d2be2d08
  spec: {}
  status:
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T12:32:30Z"
      lastTransitionTime: "2027-01-02T12:32:30Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
/registry/minions/queued:
  apiVersion: v1
  kind: Node
  metadata:
    annotations:
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"NodeDrain","name":"surging","uid":"13070777-e253-4f32-bf9c-7f0c6d11899e","stage":"Queued"}]}'
    creationTimestamp: "2027-01-02T12:32:30Z"
    labels:
      kubernetes.io/hostname: queued
      kubernetes.io/os: linux
    name: queued
    uid: 1b7925d1-dfdf-4d53-a232-004466aaa2d9
  spec:
    taints:
    - effect: PreferNoSchedule
      key: sluice.dev/unneeded
  status:
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T12:32:30Z"
      lastTransitionTime: "2027-01-02T12:32:30Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
/registry/minions/spare-1:
  apiVersion: v1
  kind: Node
  metadata:
    annotations:
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"ScaleDownPolicy","name":"shrink","uid":"7c111458-5e2f-4d48-b3d9-a34559d0c6eb","stage":"Queued"}]}'
    creationTimestamp: "2027-01-02T12:32:30Z"
    labels:
      kubernetes.io/hostname: spare-1
      kubernetes.io/os: linux
      pool: spare
    name: spare-1
    uid: 7d083c20-d569-41ba-83d4-15a2ee701041
  spec:
    taints:
    - effect: PreferNoSchedule
      key: sluice.dev/unneeded
  status:
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T12:32:30Z"
      lastTransitionTime: "2027-01-02T12:32:30Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
/registry/minions/spare-2:
  apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2027-01-02T12:32:30Z"
    labels:
      kubernetes.io/hostname: spare-2
      kubernetes.io/os: linux
      pool: spare
    name: spare-2
    uid: 289f1aaf-0508-4290-9eec-6aa9ebf3ebdc
  spec: {}
  status:
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T12:32:30Z"
      lastTransitionTime: "2027-01-02T12:32:30Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
/registry/minions/surging:
  apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
      karpenter.sh/do-not-disrupt: "true"
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"NodeDrain","name":"surging","uid":"13070777-e253-4f32-bf9c-7f0c6d11899e","stage":"Working","since":"2027-01-02T12:32:31Z","holdAutoscalers":true}],"cordoned":true,"borrowed":{"cluster-autoscaler.kubernetes.io/scale-down-disabled":null,"karpenter.sh/do-not-disrupt":null}}'
    creationTimestamp: "2027-01-02T12:32:30Z"
    labels:
      kubernetes.io/hostname: surging
      kubernetes.io/os: linux
    name: surging
    uid: e78f9de9-9710-4a3c-bad4-b70812f23f71
  spec:
    taints:
    - effect: NoSchedule
      key: sluice.dev/draining
    unschedulable: true
  status:
    allocatable:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2027-01-02T12:32:32Z"
      lastTransitionTime: "2027-01-02T12:32:32Z"
      message: NodeDrain surging
      reason: SluiceNodeDrain
      status: "True"
      type: DrainInProgress
    - lastHeartbeatTime: "2027-01-02T12:32:32Z"
      lastTransitionTime: "2027-01-02T12:32:32Z"
      message: NodeDrain surging
      reason: SluiceNodeDrain
      status: "False"
      type: Drained
    - lastHeartbeatTime: "2027-01-02T12:32:30Z"
      lastTransitionTime: "2027-01-02T12:32:30Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
/registry/pods/default/web-8b5bc9676-8hh9k:
  apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      sandbox.sluice.dev/first-nodes: surging
    creationTimestamp: "2027-01-02T12:32:32Z"
    generateName: web-8b5bc9676-
    generation: 1
    labels:
      app: web
      pod-template-hash: 8b5bc9676
      sandbox.sluice.dev/placed: x2n269m68x
    name: web-8b5bc9676-8hh9k
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-8b5bc9676
      uid: 2ada704b-2dc0-4cc4-a63a-131df7d17310
    uid: bec1d772-f1a3-4c72-b410-5a11950c3506
  spec:
    containers:
    - image: app
      imagePullPolicy: Always
      name: main
      resources:
        requests:
          cpu: 100m
          memory: 128Mi
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: other
    nodeSelector:
      runs: web
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T12:32:32Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T12:32:32Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T12:32:32Z"
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T12:32:32Z"
      status: "False"
      type: Ready
    containerStatuses:
    - image: app
      imageID: ""
      lastState: {}
      name: main
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: "2027-01-02T12:32:32Z"
    phase: Running
    podIP: 10.128.0.3
    podIPs:
    - ip: 10.128.0.3
    qosClass: Burstable
    startTime: "2027-01-02T12:32:32Z"
/registry/pods/default/web-8b5bc9676-dnvjl:
  apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      sandbox.sluice.dev/first-nodes: surging
      sluice.dev/released: '{"version":1,"drain":"surging","drainUID":"13070777-e253-4f32-bf9c-7f0c6d11899e","replicaSet":"2ada704b-2dc0-4cc4-a63a-131df7d17310","hash":"8b5bc9676"}'
    creationTimestamp: "2027-01-02T12:32:31Z"
    generateName: web-8b5bc9676-
    generation: 1
    labels:
      app: web
      sandbox.sluice.dev/placed: x2n269m68x
    name: web-8b5bc9676-dnvjl
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: false
      kind: ReplicaSet
      name: web-8b5bc9676
      uid: 2ada704b-2dc0-4cc4-a63a-131df7d17310
    uid: ebd8cedb-95a6-4340-9724-477f5722e307
  spec:
    containers:
    - image: app
      imagePullPolicy: Always
      name: main
      resources:
        requests:
          cpu: 100m
          memory: 128Mi
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: surging
    nodeSelector:
      runs: web
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T12:32:31Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T12:32:31Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T12:32:31Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T12:32:31Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app
      imageID: ""
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2027-01-02T12:32:31Z"
    phase: Running
    podIP: 10.128.0.2
    podIPs:
    - ip: 10.128.0.2
    qosClass: Burstable
    startTime: "2027-01-02T12:32:31Z"
/registry/replicasets/default/web-8b5bc9676:
  apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2027-01-02T12:32:30Z"
    generation: 1
    labels:
      app: web
      pod-template-hash: 8b5bc9676
      sandbox.sluice.dev/placed: x2n269m68x
    name: web-8b5bc9676
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: d93ed754-cdb6-4719-a0c8-226ead93255b
    uid: 2ada704b-2dc0-4cc4-a63a-131df7d17310
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: web
        pod-template-hash: 8b5bc9676
    template:
      metadata:
        annotations:
          sandbox.sluice.dev/first-nodes: surging
        labels:
          app: web
          pod-template-hash: 8b5bc9676
          sandbox.sluice.dev/placed: x2n269m68x
      spec:
        containers:
        - image: app
          imagePullPolicy: Always
          name: main
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          runs: web
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    fullyLabeledReplicas: 1
    observedGeneration: 1
    replicas: 1
/registry/sluice.dev/machinerecords/sluice-system/spare-1:
  apiVersion: sluice.dev/v1alpha1
  kind: MachineRecord
  metadata:
    creationTimestamp: "2027-01-02T12:32:32Z"
    generation: 1
    labels:
      sluice.dev/cluster: dd685224-9127-4a29-9354-d62643d61b9a
      sluice.dev/node: spare-1
      sluice.dev/remedy-policy: mend
    name: spare-1
    namespace: sluice-system
    ownerReferences:
    - apiVersion: v1
      kind: Node
      name: spare-1
      uid: 7d083c20-d569-41ba-83d4-15a2ee701041
    uid: be53dbc7-dcd5-4183-9f95-9b98480c0ec9
  spec:
    hostname: spare-1
    nodeName: spare-1
    nodeUID: 7d083c20-d569-41ba-83d4-15a2ee701041
    notReadyOrUnreachable: false
    policyUID: 4e27de65-c4b7-4728-b460-c06e33a6f2e5
    seenReady: true
  status:
    checkedAt: "2027-01-02T12:32:32Z"
    group: Node objects
    nextCheckAt: "2027-01-02T16:32:33Z"
    observedGeneration: 1
    policyGeneration: 1
    state: Present
/registry/sluice.dev/machinerecords/sluice-system/spare-2:
  apiVersion: sluice.dev/v1alpha1
  kind: MachineRecord
  metadata:
    creationTimestamp: "2027-01-02T12:32:32Z"
    generation: 1
    labels:
      sluice.dev/cluster: dd685224-9127-4a29-9354-d62643d61b9a
      sluice.dev/node: spare-2
      sluice.dev/remedy-policy: mend
    name: spare-2
    namespace: sluice-system
    ownerReferences:
    - apiVersion: v1
      kind: Node
      name: spare-2
      uid: 289f1aaf-0508-4290-9eec-6aa9ebf3ebdc
    uid: 42dec452-0acf-4599-9c32-23b1d79dc75b
  spec:
    hostname: spare-2
    nodeName: spare-2
    nodeUID: 289f1aaf-0508-4290-9eec-6aa9ebf3ebdc
    notReadyOrUnreachable: false
    policyUID: 4e27de65-c4b7-4728-b460-c06e33a6f2e5
    seenReady: true
  status:
    checkedAt: "2027-01-02T12:32:32Z"
    group: Node objects
    nextCheckAt: "2027-01-02T16:32:33Z"
    observedGeneration: 1
    policyGeneration: 1
    state: Present
/registry/sluice.dev/nodedrains/deleting:
  apiVersion: sluice.dev/v1alpha1
  kind: NodeDrain
  metadata:
    creationTimestamp: "2027-01-02T12:32:31Z"
    finalizers:
    - sluice.dev/release-nodes
    generation: 1
    name: deleting
    uid: 870871ca-8feb-4530-bbc7-333be400f2f7
  spec:
    action: Delete
    deletion:
      provider:
        type: NodeObject
      timeout: 99999h
    nodeNames:
    - deleting
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T12:32:31Z"
      message: 'node deleting: waiting for the owner of finalizer karpenter.sh/termination
        to let the Node go'
      observedGeneration: 1
      reason: MachineDeleting
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-01-02T12:32:31Z"
      message: 'node deleting: waiting for the owner of finalizer karpenter.sh/termination
        to let the Node go'
      observedGeneration: 1
      reason: MachineDeleting
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T12:32:31Z"
      message: ""
      observedGeneration: 1
      reason: MachineDeleting
      status: "False"
      type: Stalled
    evictedPods: 0
    nodes:
    - deletableAt: "2027-01-02T12:32:31Z"
      detachedAt: "2027-01-02T12:32:31Z"
      entered:
        Cordoned: "2027-01-02T12:32:31Z"
        Deleting: "2027-01-02T12:32:31Z"
        Drained: "2027-01-02T12:32:31Z"
        Evicting: "2027-01-02T12:32:31Z"
        Pending: "2027-01-02T12:32:31Z"
        Tainted: "2027-01-02T12:32:31Z"
      message: waiting for the owner of finalizer karpenter.sh/termination to let
        the Node go
      name: deleting
      phase: Deleting
      reason: MachineDeleting
      uid: 1d8b90e0-3a59-486b-8328-f2563f030f25
    observedGeneration: 1
    phase: Running
    progress: 0/1
    remainingPods: 0
/registry/sluice.dev/nodedrains/held:
  apiVersion: sluice.dev/v1alpha1
  kind: NodeDrain
  metadata:
    creationTimestamp: "2027-01-02T12:32:31Z"
    finalizers:
    - sluice.dev/release-nodes
    generation: 1
    name: held
    uid: b3faf6d6-437d-497b-8c61-49a3ec8f08fc
  spec:
    action: Drain
    nodeNames:
    - held
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T12:32:31Z"
      message: 1 node drained, 0 pods evicted
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-02T12:32:31Z"
      message: ""
      observedGeneration: 1
      reason: Succeeded
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T12:32:31Z"
      message: ""
      observedGeneration: 1
      reason: Succeeded
      status: "False"
      type: Stalled
    evictedPods: 0
    nodes:
    - deleteResult:
        type: Ok
      entered:
        Cordoned: "2027-01-02T12:32:31Z"
        Drained: "2027-01-02T12:32:31Z"
        Evicting: "2027-01-02T12:32:31Z"
        Pending: "2027-01-02T12:32:31Z"
        Tainted: "2027-01-02T12:32:31Z"
      name: held
      phase: Drained
      uid: 39916fa3-7cc8-4914-9e63-72cca611180d
    observedGeneration: 1
    phase: Succeeded
    progress: 1/1
    remainingPods: 0
/registry/sluice.dev/nodedrains/surging:
  apiVersion: sluice.dev/v1alpha1
  kind: NodeDrain
  metadata:
    creationTimestamp: "2027-01-02T12:32:31Z"
    finalizers:
    - sluice.dev/release-nodes
    generation: 1
    name: surging
    uid: 13070777-e253-4f32-bf9c-7f0c6d11899e
  spec:
    action: Drain
    nodeNames:
    - surging
    - queued
    nodeTimeout: 99999h
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T12:32:31Z"
      message: 'node surging: pod default/web-8b5bc9676-dnvjl: serving until its replacement
        is available; waiting for web-8b5bc9676-8hh9k to become ready'
      observedGeneration: 1
      reason: Surging
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-01-02T12:32:31Z"
      message: 'node surging: pod default/web-8b5bc9676-dnvjl: serving until its replacement
        is available; waiting for web-8b5bc9676-8hh9k to become ready'
      observedGeneration: 1
      reason: Surging
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T12:32:31Z"
      message: ""
      observedGeneration: 1
      reason: Surging
      status: "False"
      type: Stalled
    evictedPods: 0
    nodes:
    - entered:
        Cordoned: "2027-01-02T12:32:32Z"
        Evicting: "2027-01-02T12:32:32Z"
        Pending: "2027-01-02T12:32:31Z"
        Tainted: "2027-01-02T12:32:31Z"
      message: 'pod default/web-8b5bc9676-dnvjl: serving until its replacement is
        available; waiting for web-8b5bc9676-8hh9k to become ready'
      name: surging
      phase: Evicting
      podEvictionResults:
      - message: serving until its replacement is available; waiting for web-8b5bc9676-8hh9k
          to become ready
        name: web-8b5bc9676-dnvjl
        namespace: default
        outcome: Waiting
        reason: Surging
        surged: true
        uid: ebd8cedb-95a6-4340-9724-477f5722e307
      reason: Surging
      remainingPods: 1
      uid: e78f9de9-9710-4a3c-bad4-b70812f23f71
    - entered:
        Pending: "2027-01-02T12:32:31Z"
      name: queued
      phase: Pending
      reason: Queued
      uid: 1b7925d1-dfdf-4d53-a232-004466aaa2d9
    observedGeneration: 1
    phase: Running
    progress: 0/2
    remainingPods: 1
/registry/sluice.dev/remedypolicies/mend:
  apiVersion: sluice.dev/v1alpha1
  kind: RemedyPolicy
  metadata:
    creationTimestamp: "2027-01-02T12:32:32Z"
    generation: 1
    name: mend
    uid: 4e27de65-c4b7-4728-b460-c06e33a6f2e5
  spec:
    nodeSelector:
      matchLabels:
        pool: spare
    provider:
      type: NodeObject
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T12:32:32Z"
      message: 0 of 2 nodes down
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-02T12:32:32Z"
      message: ""
      observedGeneration: 1
      reason: Healthy
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T12:32:32Z"
      message: ""
      observedGeneration: 1
      reason: Healthy
      status: "False"
      type: Stalled
    maxUnhealthy: 1
    observedGeneration: 1
    selectedNodes: 2
    unhealthy: 0
/registry/sluice.dev/scaledownpolicies/shrink:
  apiVersion: sluice.dev/v1alpha1
  kind: ScaleDownPolicy
  metadata:
    creationTimestamp: "2027-01-02T12:32:32Z"
    generation: 1
    name: shrink
    uid: 7c111458-5e2f-4d48-b3d9-a34559d0c6eb
  spec:
    cooldown:
      afterFailure: 0s
      afterNodeAdded: 0s
      afterScaleDown: 0s
    drain:
      action: Drain
    excessNodesThreshold: 0
    maxNodesPerRound: 100%
    minNodes: 1
    minNodesPerZone: 0
    minUntaintedNodes: 0
    nodeSelector:
      matchLabels:
        pool: spare
    unneededFor: 99999h
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T12:32:32Z"
      message: '1 node could go; spare-1: it is unneeded; unneededFor lasts until
        2038-05-31T03:32:32Z'
      observedGeneration: 1
      reason: NotUnneededLongEnough
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-02T12:32:32Z"
      message: ""
      observedGeneration: 1
      reason: NotUnneededLongEnough
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T12:32:32Z"
      message: ""
      observedGeneration: 1
      reason: NotUnneededLongEnough
      status: "False"
      type: Stalled
    excessNodes: 2
    observedGeneration: 1
    poolSize: 2
    removableCount: 1
    result: NoNodeDeleted
    unneededNodes:
    - name: spare-1
      reason: NotUnneededLongEnough
      since: "2027-01-02T12:32:32Z"
    unremovableNodes:
    - message: the pool must keep 1 node in service; lower minNodes to let it go
      name: spare-2
      reason: MinNodes
      utilization:
        cpu: 0
        memory: 0
        percent: 0
    unremovableReasons:
      MinNodes: 1
