/registry/deployments/default/web:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2027-01-02T16:40:47Z"
    generation: 1
    name: web
    namespace: default
    uid: 92cf4df8-9901-4ccf-bdf6-818c130b5dee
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
          sandbox.sluice.dev/placed: t2tjgpp5l7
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
    - lastTransitionTime: "2027-01-02T16:40:47Z"
      lastUpdateTime: "2027-01-02T16:40:47Z"
      message: ReplicaSet "web-857d5f5445" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    - lastTransitionTime: "2027-01-02T16:40:48Z"
      lastUpdateTime: "2027-01-02T16:40:48Z"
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
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"NodeDrain","name":"deleting","uid":"cbf9cc91-13e9-44c7-8a65-33fbd2469dc4","stage":"Working","since":"2027-01-02T16:40:47Z","leaveLoadBalancers":true}],"cordoned":true,"borrowed":{"node.kubernetes.io/exclude-from-external-load-balancers":null}}'
    creationTimestamp: "2027-01-02T16:40:47Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2027-01-02T16:40:47Z"
    finalizers:
    - karpenter.sh/termination
    labels:
      kubernetes.io/hostname: deleting
      kubernetes.io/os: linux
      node.kubernetes.io/exclude-from-external-load-balancers: "true"
    name: deleting
    uid: 27dee295-8657-4442-a73b-fc027f6d34f5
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
    - lastHeartbeatTime: "2027-01-02T16:40:47Z"
      lastTransitionTime: "2027-01-02T16:40:47Z"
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
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"NodeDrain","name":"held","uid":"9751a794-b0d2-4a59-83f2-ff7a0bd2a6d7","stage":"Resting","since":"2027-01-02T16:40:47Z","drained":true,"holdAutoscalers":true}],"cordoned":true,"borrowed":{"cluster-autoscaler.kubernetes.io/scale-down-disabled":"false","karpenter.sh/do-not-disrupt":null}}'
    creationTimestamp: "2027-01-02T16:40:47Z"
    labels:
      kubernetes.io/hostname: held
      kubernetes.io/os: linux
    name: held
    uid: ab9f2457-a4be-469e-be28-cf48f867dbca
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
    - lastHeartbeatTime: "2027-01-02T16:40:47Z"
      lastTransitionTime: "2027-01-02T16:40:47Z"
      message: NodeDrain held
      reason: SluiceNodeDrain
      status: "False"
      type: DrainInProgress
    - lastHeartbeatTime: "2027-01-02T16:40:47Z"
      lastTransitionTime: "2027-01-02T16:40:47Z"
      message: NodeDrain held
      reason: SluiceNodeDrain
      status: "True"
      type: Drained
    - lastHeartbeatTime: "2027-01-02T16:40:47Z"
      lastTransitionTime: "2027-01-02T16:40:47Z"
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
    creationTimestamp: "2027-01-02T16:40:47Z"
    labels:
      kubernetes.io/hostname: other
      kubernetes.io/os: linux
      runs: web
    name: other
    uid: 25224d1b-0ceb-46bf-ba56-9618a9ec1a9d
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
    - lastHeartbeatTime: "2027-01-02T16:40:47Z"
      lastTransitionTime: "2027-01-02T16:40:47Z"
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
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"NodeDrain","name":"surging","uid":"fe2d120c-13d6-4cf4-b158-60231117e872","stage":"Queued"}]}'
    creationTimestamp: "2027-01-02T16:40:47Z"
    labels:
      kubernetes.io/hostname: queued
      kubernetes.io/os: linux
    name: queued
    uid: 67a032de-b058-4576-864c-23fbfc908d62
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
    - lastHeartbeatTime: "2027-01-02T16:40:47Z"
      lastTransitionTime: "2027-01-02T16:40:47Z"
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
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"ScaleDownPolicy","name":"shrink","uid":"ba6b8b62-dd21-496c-871e-3b79afa6658e","stage":"Queued"}]}'
    creationTimestamp: "2027-01-02T16:40:47Z"
    labels:
      kubernetes.io/hostname: spare-1
      kubernetes.io/os: linux
      pool: spare
    name: spare-1
    uid: 993a7ff7-dae4-4f9b-a079-e3ed5cf728f1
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
    - lastHeartbeatTime: "2027-01-02T16:40:47Z"
      lastTransitionTime: "2027-01-02T16:40:47Z"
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
    creationTimestamp: "2027-01-02T16:40:47Z"
    labels:
      kubernetes.io/hostname: spare-2
      kubernetes.io/os: linux
      pool: spare
    name: spare-2
    uid: 0cf292ba-ffff-4c10-b426-fe15fd88b3b3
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
    - lastHeartbeatTime: "2027-01-02T16:40:47Z"
      lastTransitionTime: "2027-01-02T16:40:47Z"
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
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"NodeDrain","name":"surging","uid":"fe2d120c-13d6-4cf4-b158-60231117e872","stage":"Working","since":"2027-01-02T16:40:48Z","holdAutoscalers":true}],"cordoned":true,"borrowed":{"cluster-autoscaler.kubernetes.io/scale-down-disabled":null,"karpenter.sh/do-not-disrupt":null}}'
    creationTimestamp: "2027-01-02T16:40:47Z"
    labels:
      kubernetes.io/hostname: surging
      kubernetes.io/os: linux
    name: surging
    uid: 6b6aa306-2ea9-41f5-9f99-da5f778bea35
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
    - lastHeartbeatTime: "2027-01-02T16:40:48Z"
      lastTransitionTime: "2027-01-02T16:40:48Z"
      message: NodeDrain surging
      reason: SluiceNodeDrain
      status: "True"
      type: DrainInProgress
    - lastHeartbeatTime: "2027-01-02T16:40:48Z"
      lastTransitionTime: "2027-01-02T16:40:48Z"
      message: NodeDrain surging
      reason: SluiceNodeDrain
      status: "False"
      type: Drained
    - lastHeartbeatTime: "2027-01-02T16:40:47Z"
      lastTransitionTime: "2027-01-02T16:40:47Z"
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
/registry/pods/default/web-857d5f5445-g9g5b:
  apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      sandbox.sluice.dev/first-nodes: surging
    creationTimestamp: "2027-01-02T16:40:48Z"
    generateName: web-857d5f5445-
    generation: 1
    labels:
      app: web
      pod-template-hash: 857d5f5445
      sandbox.sluice.dev/placed: t2tjgpp5l7
    name: web-857d5f5445-g9g5b
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-857d5f5445
      uid: a8f89b59-dc73-4f27-ae8e-a1b1739b23e4
    uid: 31a32936-11cc-4c2f-8428-67127c9b4ee3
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
      lastTransitionTime: "2027-01-02T16:40:48Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T16:40:48Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T16:40:48Z"
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T16:40:48Z"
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
          startedAt: "2027-01-02T16:40:48Z"
    phase: Running
    podIP: 10.128.0.3
    podIPs:
    - ip: 10.128.0.3
    qosClass: Burstable
    startTime: "2027-01-02T16:40:48Z"
/registry/pods/default/web-857d5f5445-rbbh4:
  apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      sandbox.sluice.dev/first-nodes: surging
      sluice.dev/released: '{"version":1,"drain":"surging","drainUID":"fe2d120c-13d6-4cf4-b158-60231117e872","replicaSet":"a8f89b59-dc73-4f27-ae8e-a1b1739b23e4","hash":"857d5f5445"}'
    creationTimestamp: "2027-01-02T16:40:47Z"
    generateName: web-857d5f5445-
    generation: 1
    labels:
      app: web
      sandbox.sluice.dev/placed: t2tjgpp5l7
    name: web-857d5f5445-rbbh4
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: false
      kind: ReplicaSet
      name: web-857d5f5445
      uid: a8f89b59-dc73-4f27-ae8e-a1b1739b23e4
    uid: 6d13587e-4100-4d50-a24a-f5bbd3d39092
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
      lastTransitionTime: "2027-01-02T16:40:47Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T16:40:47Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T16:40:47Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T16:40:47Z"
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
          startedAt: "2027-01-02T16:40:47Z"
    phase: Running
    podIP: 10.128.0.2
    podIPs:
    - ip: 10.128.0.2
    qosClass: Burstable
    startTime: "2027-01-02T16:40:47Z"
/registry/replicasets/default/web-857d5f5445:
  apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2027-01-02T16:40:47Z"
    generation: 1
    labels:
      app: web
      pod-template-hash: 857d5f5445
      sandbox.sluice.dev/placed: t2tjgpp5l7
    name: web-857d5f5445
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 92cf4df8-9901-4ccf-bdf6-818c130b5dee
    uid: a8f89b59-dc73-4f27-ae8e-a1b1739b23e4
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: web
        pod-template-hash: 857d5f5445
    template:
      metadata:
        annotations:
          sandbox.sluice.dev/first-nodes: surging
        labels:
          app: web
          pod-template-hash: 857d5f5445
          sandbox.sluice.dev/placed: t2tjgpp5l7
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
    creationTimestamp: "2027-01-02T16:40:49Z"
    generation: 1
    labels:
      sluice.dev/cluster: 150b9b6a-f546-4fcd-b9f7-6dac49739e44
      sluice.dev/node: spare-1
      sluice.dev/remedy-policy: mend
    name: spare-1
    namespace: sluice-system
    ownerReferences:
    - apiVersion: v1
      kind: Node
      name: spare-1
      uid: 993a7ff7-dae4-4f9b-a079-e3ed5cf728f1
    uid: 0cd43a48-22d4-450e-b47e-b74f1ae02e3f
  spec:
    hostname: spare-1
    nodeName: spare-1
    nodeUID: 993a7ff7-dae4-4f9b-a079-e3ed5cf728f1
    notReadyOrUnreachable: false
    policyUID: 76482a8b-07b1-4645-8b7b-8747d1e18836
    seenReady: true
  status:
    checkedAt: "2027-01-02T16:40:49Z"
    group: Node objects
    nextCheckAt: "2027-01-02T20:40:50Z"
    observedGeneration: 1
    policyGeneration: 1
    state: Present
/registry/sluice.dev/machinerecords/sluice-system/spare-2:
  apiVersion: sluice.dev/v1alpha1
  kind: MachineRecord
  metadata:
    creationTimestamp: "2027-01-02T16:40:49Z"
    generation: 1
    labels:
      sluice.dev/cluster: 150b9b6a-f546-4fcd-b9f7-6dac49739e44
      sluice.dev/node: spare-2
      sluice.dev/remedy-policy: mend
    name: spare-2
    namespace: sluice-system
    ownerReferences:
    - apiVersion: v1
      kind: Node
      name: spare-2
      uid: 0cf292ba-ffff-4c10-b426-fe15fd88b3b3
    uid: c13daddf-9997-4be4-b161-de490dab185e
  spec:
    hostname: spare-2
    nodeName: spare-2
    nodeUID: 0cf292ba-ffff-4c10-b426-fe15fd88b3b3
    notReadyOrUnreachable: false
    policyUID: 76482a8b-07b1-4645-8b7b-8747d1e18836
    seenReady: true
  status:
    checkedAt: "2027-01-02T16:40:49Z"
    group: Node objects
    nextCheckAt: "2027-01-02T20:40:50Z"
    observedGeneration: 1
    policyGeneration: 1
    state: Present
/registry/sluice.dev/nodedrains/deleting:
  apiVersion: sluice.dev/v1alpha1
  kind: NodeDrain
  metadata:
    creationTimestamp: "2027-01-02T16:40:47Z"
    finalizers:
    - sluice.dev/release-nodes
    generation: 1
    name: deleting
    uid: cbf9cc91-13e9-44c7-8a65-33fbd2469dc4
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
    - lastTransitionTime: "2027-01-02T16:40:47Z"
      message: 'node deleting: waiting for the owner of finalizer karpenter.sh/termination
        to let the Node go'
      observedGeneration: 1
      reason: MachineDeleting
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-01-02T16:40:47Z"
      message: 'node deleting: waiting for the owner of finalizer karpenter.sh/termination
        to let the Node go'
      observedGeneration: 1
      reason: MachineDeleting
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T16:40:47Z"
      message: ""
      observedGeneration: 1
      reason: MachineDeleting
      status: "False"
      type: Stalled
    evictedPods: 0
    nodes:
    - deletableAt: "2027-01-02T16:40:47Z"
      detachedAt: "2027-01-02T16:40:47Z"
      entered:
        Cordoned: "2027-01-02T16:40:47Z"
        Deleting: "2027-01-02T16:40:47Z"
        Drained: "2027-01-02T16:40:47Z"
        Evicting: "2027-01-02T16:40:47Z"
        Pending: "2027-01-02T16:40:47Z"
        Tainted: "2027-01-02T16:40:47Z"
      message: waiting for the owner of finalizer karpenter.sh/termination to let
        the Node go
      name: deleting
      phase: Deleting
      reason: MachineDeleting
      uid: 27dee295-8657-4442-a73b-fc027f6d34f5
    observedGeneration: 1
    phase: Running
    progress: 0/1
    remainingPods: 0
/registry/sluice.dev/nodedrains/held:
  apiVersion: sluice.dev/v1alpha1
  kind: NodeDrain
  metadata:
    creationTimestamp: "2027-01-02T16:40:47Z"
    finalizers:
    - sluice.dev/release-nodes
    generation: 1
    name: held
    uid: 9751a794-b0d2-4a59-83f2-ff7a0bd2a6d7
  spec:
    action: Drain
    nodeNames:
    - held
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T16:40:47Z"
      message: 1 node drained, 0 pods evicted
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-02T16:40:47Z"
      message: ""
      observedGeneration: 1
      reason: Succeeded
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T16:40:47Z"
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
        Cordoned: "2027-01-02T16:40:47Z"
        Drained: "2027-01-02T16:40:47Z"
        Evicting: "2027-01-02T16:40:47Z"
        Pending: "2027-01-02T16:40:47Z"
        Tainted: "2027-01-02T16:40:47Z"
      name: held
      phase: Drained
      uid: ab9f2457-a4be-469e-be28-cf48f867dbca
    observedGeneration: 1
    phase: Succeeded
    progress: 1/1
    remainingPods: 0
/registry/sluice.dev/nodedrains/surging:
  apiVersion: sluice.dev/v1alpha1
  kind: NodeDrain
  metadata:
    creationTimestamp: "2027-01-02T16:40:48Z"
    finalizers:
    - sluice.dev/release-nodes
    generation: 1
    name: surging
    uid: fe2d120c-13d6-4cf4-b158-60231117e872
  spec:
    action: Drain
    nodeNames:
    - surging
    - queued
    nodeTimeout: 99999h
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T16:40:48Z"
      message: 'node surging: pod default/web-857d5f5445-rbbh4: serving until its
        replacement is available; waiting for web-857d5f5445-g9g5b to become ready'
      observedGeneration: 1
      reason: Surging
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-01-02T16:40:48Z"
      message: 'node surging: pod default/web-857d5f5445-rbbh4: serving until its
        replacement is available; waiting for web-857d5f5445-g9g5b to become ready'
      observedGeneration: 1
      reason: Surging
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T16:40:48Z"
      message: ""
      observedGeneration: 1
      reason: Surging
      status: "False"
      type: Stalled
    evictedPods: 0
    nodes:
    - entered:
        Cordoned: "2027-01-02T16:40:48Z"
        Evicting: "2027-01-02T16:40:48Z"
        Pending: "2027-01-02T16:40:48Z"
        Tainted: "2027-01-02T16:40:48Z"
      message: 'pod default/web-857d5f5445-rbbh4: serving until its replacement is
        available; waiting for web-857d5f5445-g9g5b to become ready'
      name: surging
      phase: Evicting
      podEvictionResults:
      - message: serving until its replacement is available; waiting for web-857d5f5445-g9g5b
          to become ready
        name: web-857d5f5445-rbbh4
        namespace: default
        outcome: Waiting
        reason: Surging
        surged: true
        uid: 6d13587e-4100-4d50-a24a-f5bbd3d39092
      reason: Surging
      remainingPods: 1
      uid: 6b6aa306-2ea9-41f5-9f99-da5f778bea35
    - entered:
        Pending: "2027-01-02T16:40:48Z"
      name: queued
      phase: Pending
      reason: Queued
      uid: 67a032de-b058-4576-864c-23fbfc908d62
    observedGeneration: 1
    phase: Running
    progress: 0/2
    remainingPods: 1
/registry/sluice.dev/remedypolicies/mend:
  apiVersion: sluice.dev/v1alpha1
  kind: RemedyPolicy
  metadata:
    creationTimestamp: "2027-01-02T16:40:49Z"
    generation: 1
    name: mend
    uid: 76482a8b-07b1-4645-8b7b-8747d1e18836
  spec:
    nodeSelector:
      matchLabels:
        pool: spare
    provider:
      type: NodeObject
  status:
    conditions:
    - lastTransitionTime: "2027-01-02T16:40:49Z"
      message: 0 of 2 nodes down
      observedGeneration: 1
      reason: Healthy
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-02T16:40:49Z"
      message: ""
      observedGeneration: 1
      reason: Healthy
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T16:40:49Z"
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
    creationTimestamp: "2027-01-02T16:40:49Z"
    generation: 1
    name: shrink
    uid: ba6b8b62-dd21-496c-871e-3b79afa6658e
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
    - lastTransitionTime: "2027-01-02T16:40:49Z"
      message: '1 node could go; spare-1: it is unneeded; unneededFor lasts until
        2038-05-31T07:40:49Z'
      observedGeneration: 1
      reason: NotUnneededLongEnough
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-02T16:40:49Z"
      message: ""
      observedGeneration: 1
      reason: NotUnneededLongEnough
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-01-02T16:40:49Z"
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
      since: "2027-01-02T16:40:49Z"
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
