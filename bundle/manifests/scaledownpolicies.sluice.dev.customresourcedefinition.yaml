apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: sluice
  name: scaledownpolicies.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: ScaleDownPolicy
    listKind: ScaleDownPolicyList
    plural: scaledownpolicies
    shortNames:
    - sdp
    singular: scaledownpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.result
      name: Result
      type: string
    - jsonPath: .status.poolSize
      name: Nodes
      type: integer
    - jsonPath: .status.removableCount
      name: Removable
      type: integer
    - jsonPath: .status.excessNodes
      name: Excess
      type: number
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ScaleDownPolicy shrinks a pool to the nodes that its pods need,
          by creating NodeDrains.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ScaleDownPolicySpec says which nodes may go when they are
              not needed, and how many must stay.
            properties:
              cooldown:
                description: Cooldown has the pauses that keep the pool from churning.
                properties:
                  afterFailure:
                    description: |-
                      AfterFailure is the pause after a node fails. That node waits twice as long, and twice as long again after
                      each further failure, up to a day. Absent means 3m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit (h, m, s or ms) after
                        at most five digits, such as 90s or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                  afterNodeAdded:
                    description: AfterNodeAdded is the pause after a node joins the
                      pool. Absent means 60m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit (h, m, s or ms) after
                        at most five digits, such as 90s or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                  afterPodMoved:
                    description: AfterPodMoved is how long a node is left alone after
                      a round has moved a pod onto it. Absent means 30m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit (h, m, s or ms) after
                        at most five digits, such as 90s or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                  afterScaleDown:
                    description: AfterScaleDown is the pause after a round ends, and
                      after a node is given back. Absent means 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit (h, m, s or ms) after
                        at most five digits, such as 90s or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                type: object
              drain:
                description: Drain has the settings of the policy's NodeDrains.
                properties:
                  action:
                    description: |-
                      Action is Drain to leave emptied nodes cordoned, for the cluster's own autoscaler to remove, or Delete to
                      remove their machines. Absent means Drain.
                    enum:
                    - Cordon
                    - Drain
                    - Delete
                    type: string
                  deletion:
                    description: Deletion says how the machines are removed. Required
                      for Delete.
                    properties:
                      attachedVolumes:
                        description: |-
                          AttachedVolumes is Block to give the node back when a volume is still attached at that timeout, or Proceed to
                          delete it anyway. Absent means Block.
                        enum:
                        - Block
                        - Proceed
                        type: string
                      batchInterval:
                        description: |-
                          BatchInterval is how long an emptied node waits for others of its round, to go with them in one provider call.
                          Absent means no wait.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration with a unit (h, m, s or ms) after
                            at most five digits, such as 90s or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                      hookTimeout:
                        description: |-
                          HookTimeout is how long delay-deletion.cluster-autoscaler.kubernetes.io/ annotations can hold a drained node.
                          Then deletion goes ahead, as their owners expect. Absent means 2m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration with a unit (h, m, s or ms) after
                            at most five digits, such as 90s or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                      loadBalancerDelay:
                        description: |-
                          LoadBalancerDelay is the wait between excluding a node from load balancers and evicting its pods. Absent
                          means no wait.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration with a unit (h, m, s or ms) after
                            at most five digits, such as 90s or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                      localVolumes:
                        description: |-
                          LocalVolumes is Block to refuse a node that a bound PersistentVolume is pinned to, used or not, or Destroy to
                          delete the data with the machine. Absent means Block.
                        enum:
                        - Block
                        - Destroy
                        type: string
                      provider:
                        description: Provider owns the machines.
                        properties:
                          secretName:
                            description: |-
                              SecretName is a Secret in the manager's namespace that holds the credentials. Absent means the manager's own
                              workload identity, or for ClusterAPI its own cluster.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          type:
                            description: |-
                              Type is NodeObject to delete only the Node, which suits bare metal and Karpenter. The others remove the
                              machine from its group.
                            enum:
                            - NodeObject
                            - ClusterAPI
                            - AWS
                            - Azure
                            - GCE
                            type: string
                        required:
                        - type
                        type: object
                        x-kubernetes-validations:
                        - message: NodeObject takes no credentials; remove secretName
                          rule: self.type != 'NodeObject' || !has(self.secretName)
                      timeout:
                        description: |-
                          Timeout is how long the provider may take to remove the machine, and also how long a drained node waits for it
                          to agree. Past it the node fails. Absent means 5m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: timeout must be above zero
                          rule: '!self.matches(''^[0.hms]+$'')'
                        - message: write a duration with a unit (h, m, s or ms) after
                            at most five digits, such as 90s or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                      volumeDetachTimeout:
                        description: VolumeDetachTimeout is how long an emptied node
                          waits for its volumes to detach. Absent means 5m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration with a unit (h, m, s or ms) after
                            at most five digits, such as 90s or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                    required:
                    - provider
                    type: object
                  eviction:
                    description: |-
                      Eviction says which pods move, and how. Its defaults here interrupt nothing: lonePods Block, jobPods Wait,
                      closedBudgets Block and systemCritical IfBudgeted. It takes no podSelector, and Leave only for daemonSetPods.
                    properties:
                      availability:
                        description: |-
                          Availability is BudgetsOnly to respect disruption budgets alone, as kubectl drain does. KeepOne also keeps a
                          workload's last ready pod until another is ready. Surge also starts the replacement first where waiting
                          cannot help. Absent means Surge.
                        enum:
                        - Surge
                        - KeepOne
                        - BudgetsOnly
                        type: string
                      barePods:
                        description: BarePods have no controller, so nothing brings
                          them back. Absent means Block.
                        enum:
                        - Block
                        - Evict
                        - Leave
                        type: string
                      closedBudgets:
                        description: |-
                          ClosedBudgets allow no disruption even when all their pods are ready. Wait cordons the node and waits for
                          the budget's owner, or surges where that is allowed. Block does not start the node. Absent means Wait, and
                          Block in a ScaleDownPolicy.
                        enum:
                        - Block
                        - Wait
                        type: string
                      daemonSetPods:
                        description: DaemonSetPods are left, or evicted after everything
                          else. Absent means Leave.
                        enum:
                        - Leave
                        - Evict
                        type: string
                      evictLast:
                        description: |-
                          EvictLast keeps the pods that match until the others of their wave are gone, such as a proxy or a log agent
                          that those need while they stop. It takes precedence over priorityBands. Absent means none.
                        properties:
                          matchExpressions:
                            description: MatchExpressions must all hold.
                            items:
                              description: Requirement is one condition on a label.
                              properties:
                                key:
                                  description: Key is the label's key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  type: string
                                operator:
                                  description: Operator relates the label to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: Values are for In and NotIn.
                                  items:
                                    description: LabelValue is the value of a label.
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                    type: string
                                  maxItems: 1000
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist
                                  take none
                                rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                  && size(self.values) > 0)
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              description: LabelValue is the value of a label.
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                              type: string
                            description: MatchLabels are labels that an object must
                              carry, with these values.
                            maxProperties: 32
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: an empty selector would match everything; write
                            matchLabels or matchExpressions
                          rule: (has(self.matchLabels) && size(self.matchLabels) >
                            0) || (has(self.matchExpressions) && size(self.matchExpressions)
                            > 0)
                      headroom:
                        description: Headroom is the wait past its grace period before
                          a pod counts as timed out. Absent means 30s.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration with a unit (h, m, s or ms) after
                            at most five digits, such as 90s or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                      jobPods:
                        description: JobPods belong to a running Job. Absent means
                          Evict, and Wait in a ScaleDownPolicy.
                        enum:
                        - Evict
                        - Wait
                        type: string
                      localStorage:
                        description: |-
                          LocalStorage covers pods with a disk-backed emptyDir, and with a hostPath where the machine is deleted.
                          Absent means Block.
                        enum:
                        - Block
                        - Evict
                        - Leave
                        type: string
                      lonePods:
                        description: |-
                          LonePods are the only pod of their workload and cannot have a twin, so evicting one interrupts its service.
                          Absent means Evict, and Block in a ScaleDownPolicy.
                        enum:
                        - Block
                        - Evict
                        type: string
                      maxConcurrentVolumePods:
                        description: |-
                          MaxConcurrentVolumePods is how many of a node's pods with persistent volumes may move at once. A pod moves
                          until its volumes are detached. Absent means no cap.
                        format: int32
                        maximum: 1000
                        minimum: 1
                        type: integer
                      maxGracePeriod:
                        description: MaxGracePeriod caps the time that a pod gets
                          to stop, at one second or more. Absent means the pod's own.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration with a unit (h, m, s or ms) after
                            at most five digits, such as 90s or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                      maxPodsPerNode:
                        description: MaxPodsPerNode keeps a node that needs more evictions
                          than this from starting. Absent means no cap.
                        format: int32
                        maximum: 100000
                        minimum: 0
                        type: integer
                      persistentVolumePods:
                        description: PersistentVolumePods use a PersistentVolumeClaim.
                          Absent means Evict.
                        enum:
                        - Block
                        - Evict
                        - Leave
                        type: string
                      podSelector:
                        description: PodSelector evicts only the pods that match,
                          and leaves the others. Absent means all.
                        properties:
                          matchExpressions:
                            description: MatchExpressions must all hold.
                            items:
                              description: Requirement is one condition on a label.
                              properties:
                                key:
                                  description: Key is the label's key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  type: string
                                operator:
                                  description: Operator relates the label to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: Values are for In and NotIn.
                                  items:
                                    description: LabelValue is the value of a label.
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                    type: string
                                  maxItems: 1000
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist
                                  take none
                                rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                  && size(self.values) > 0)
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              description: LabelValue is the value of a label.
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                              type: string
                            description: MatchLabels are labels that an object must
                              carry, with these values.
                            maxProperties: 32
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: an empty selector would match everything; write
                            matchLabels or matchExpressions
                          rule: (has(self.matchLabels) && size(self.matchLabels) >
                            0) || (has(self.matchExpressions) && size(self.matchExpressions)
                            > 0)
                      priorityBands:
                        description: |-
                          PriorityBands evict a node's pods in waves: the lowest band first, each gone before the next. A pod joins the
                          highest band that is not above its priority, or else the lowest. Absent means one wave.
                        items:
                          description: PriorityBand is one wave of evictions.
                          properties:
                            gracePeriod:
                              description: |-
                                GracePeriod caps the time that the band's pods get to stop, at one second or more. With maxGracePeriod,
                                the lower of the two holds. Absent means no cap.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: write a duration with a unit (h, m, s or
                                  ms) after at most five digits, such as 90s or 1h30m
                                rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                            priority:
                              description: Priority is the lowest pod priority in
                                the band.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                          required:
                          - priority
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - priority
                        x-kubernetes-list-type: map
                      priorityThreshold:
                        description: PriorityThreshold makes pods at or above this
                          priority block. Absent means no threshold.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      retryInterval:
                        description: |-
                          RetryInterval is the pause, of 100ms or more, after a refusal that no watch will end, such as a webhook's.
                          Absent means 10s.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration with a unit (h, m, s or ms) after
                            at most five digits, such as 90s or 1h30m
                          rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                      returningPods:
                        description: |-
                          ReturningPods come back to the cordoned node each time they are evicted. After three returns, Fail fails
                          the node and Leave goes on without them. Absent means Fail.
                        enum:
                        - Fail
                        - Leave
                        type: string
                      systemCritical:
                        description: |-
                          SystemCritical pods have a system priority class, and go after the others. IfBudgeted evicts only those that
                          a disruption budget covers. Absent means Evict, and IfBudgeted in a ScaleDownPolicy.
                        enum:
                        - Block
                        - Evict
                        - Leave
                        - IfBudgeted
                        type: string
                      waitFor:
                        description: WaitFor lets the pods that match finish on the
                          cordoned node. Absent means none.
                        properties:
                          matchExpressions:
                            description: MatchExpressions must all hold.
                            items:
                              description: Requirement is one condition on a label.
                              properties:
                                key:
                                  description: Key is the label's key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  type: string
                                operator:
                                  description: Operator relates the label to the values.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: Values are for In and NotIn.
                                  items:
                                    description: LabelValue is the value of a label.
                                    maxLength: 63
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                    type: string
                                  maxItems: 1000
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                              x-kubernetes-validations:
                              - message: In and NotIn need values; Exists and DoesNotExist
                                  take none
                                rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                  && size(self.values) > 0)
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              description: LabelValue is the value of a label.
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                              type: string
                            description: MatchLabels are labels that an object must
                              carry, with these values.
                            maxProperties: 32
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: an empty selector would match everything; write
                            matchLabels or matchExpressions
                          rule: (has(self.matchLabels) && size(self.matchLabels) >
                            0) || (has(self.matchExpressions) && size(self.matchExpressions)
                            > 0)
                    type: object
                  maxConcurrent:
                    anyOf:
                    - type: integer
                    - type: string
                    description: MaxConcurrent is how many of a round's nodes may
                      be in progress at once. Absent means all of them.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: write a number from 1 to 1000, or a percentage from
                        1% to 100%
                      rule: 'type(self) == int ? self >= 1 && self <= 1000 : self.matches(''^(100|[1-9][0-9]?)%$'')'
                  nodeTimeout:
                    description: NodeTimeout is how long a node's pods may take to
                      leave. Then the node is given back. Absent means 1h.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: nodeTimeout must be above zero
                      rule: '!self.matches(''^[0.hms]+$'')'
                    - message: write a duration with a unit (h, m, s or ms) after
                        at most five digits, such as 90s or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                type: object
                x-kubernetes-validations:
                - message: a policy cannot only cordon; write action Drain or Delete
                  rule: self.?action.orValue('Drain') != 'Cordon'
                - message: 'action Delete needs deletion.provider.type: NodeObject,
                    ClusterAPI, AWS, Azure or GCE'
                  rule: self.?action.orValue('Drain') != 'Delete' || has(self.deletion)
                - message: 'deletion is only for action Delete; write action: Delete,
                    or remove deletion'
                  rule: self.?action.orValue('Drain') == 'Delete' || !has(self.deletion)
                - message: a policy refuses eviction.podSelector, since the other
                    pods would go with their node, outside their budgets
                  rule: '!has(self.eviction) || !has(self.eviction.podSelector)'
                - message: a policy refuses Leave for anything but daemonSetPods,
                    since those pods would go with their node, outside their budgets;
                    remove it
                  rule: '!has(self.eviction) || !(''Leave'' in [self.eviction.?barePods.orValue(""),
                    self.eviction.?localStorage.orValue(""), self.eviction.?persistentVolumePods.orValue(""),
                    self.eviction.?systemCritical.orValue(""), self.eviction.?returningPods.orValue("")])'
              dryRun:
                description: DryRun keeps the plan in status, and takes no node.
                type: boolean
              enabled:
                description: Enabled set to false starts no round, and gives back
                  the nodes that are not empty yet. Absent means true.
                type: boolean
              excessNodesThreshold:
                description: |-
                  ExcessNodesThreshold lets a node go only while the pool has this many nodes of its size to spare, in both
                  CPU and memory. With 2, one spare node is left. It may be a fraction, such as 1.5. Absent means 2.
                maximum: 100000
                minimum: 0
                type: number
              groups:
                description: Groups says how the pool's nodes form groups.
                properties:
                  atomic:
                    description: Atomic removes a whole group or none of it. A round
                      then takes one group, whatever its size.
                    type: boolean
                  label:
                    description: Label is the node label whose value names a node's
                      group. Absent means no groups.
                    maxLength: 317
                    pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                    type: string
                type: object
              historyLimit:
                description: HistoryLimit is how many finished NodeDrains are kept,
                  besides those that still hold a node. Absent means 5.
                format: int32
                maximum: 100
                minimum: 1
                type: integer
              maxEmptyNodesPerRound:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxEmptyNodesPerRound gives nodes with no pod to move a limit of their own. Absent means that they count
                  toward maxNodesPerRound.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: write a number from 1 to 1000, or a percentage from 1%
                    to 100%
                  rule: 'type(self) == int ? self >= 1 && self <= 1000 : self.matches(''^(100|[1-9][0-9]?)%$'')'
              maxNodesPerRound:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxNodesPerRound is how many nodes one round takes: a number, or a percentage of the pool rounded down to at
                  least one. Absent means 10%.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: write a number from 1 to 1000, or a percentage from 1%
                    to 100%
                  rule: 'type(self) == int ? self >= 1 && self <= 1000 : self.matches(''^(100|[1-9][0-9]?)%$'')'
              maxUnreadyNodes:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxUnreadyNodes stops the policy while more of the pool than this is not ready: a number, or a percentage
                  rounded down to at least one. Absent means 33%.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: write a number from 1 to 100000, or a percentage from 1%
                    to 100%
                  rule: 'type(self) == int ? self >= 1 && self <= 100000 : self.matches(''^(100|[1-9][0-9]?)%$'')'
              minNodes:
                description: MinNodes is how many of the pool's nodes must be left
                  in service after a removal. Absent means 3.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              minNodesPerZone:
                description: MinNodesPerZone is how many must be left in each topology.kubernetes.io/zone.
                  Absent means 1.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              minUntaintedNodes:
                description: |-
                  MinUntaintedNodes is how many must be left that carry no NoSchedule or NoExecute taint. A taint that the
                  whole pool carries does not count. Absent means 3.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              nodeSelector:
                description: NodeSelector picks the pool. Control-plane nodes are
                  never part of it.
                properties:
                  matchExpressions:
                    description: MatchExpressions must all hold.
                    items:
                      description: Requirement is one condition on a label.
                      properties:
                        key:
                          description: Key is the label's key.
                          maxLength: 317
                          pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: Operator relates the label to the values.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: Values are for In and NotIn.
                          items:
                            description: LabelValue is the value of a label.
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          maxItems: 1000
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: In and NotIn need values; Exists and DoesNotExist
                          take none
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                          && size(self.values) > 0)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      description: LabelValue is the value of a label.
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: MatchLabels are labels that an object must carry,
                      with these values.
                    maxProperties: 32
                    type: object
                type: object
                x-kubernetes-validations:
                - message: an empty selector would match everything; write matchLabels
                    or matchExpressions
                  rule: (has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions)
                    && size(self.matchExpressions) > 0)
              unneededFor:
                description: UnneededFor is how long a node must have been in the
                  plan before it goes. Absent means 10m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: write a duration with a unit (h, m, s or ms) after at most
                    five digits, such as 90s or 1h30m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
              unreadyFor:
                description: UnreadyFor is how long a node that is not ready must
                  have been so before it goes. Absent means 20m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: write a duration with a unit (h, m, s or ms) after at most
                    five digits, such as 90s or 1h30m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
              utilizationThreshold:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  UtilizationThreshold lets only nodes go that are used less than this, such as 50%. Absent means any node
                  whose pods fit elsewhere.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: write a percentage from 1% to 100%
                  rule: 'type(self) == int ? self >= 1 && self <= 100 : self.matches(''^(100|[1-9][0-9]?)%$'')'
              windows:
                description: Windows are the times at which a round may start, and
                  the blackouts in which none does. Absent means always.
                items:
                  description: Window is a time of the week in which nodes may start,
                    or in which none may. A node that has started goes on.
                  properties:
                    blackout:
                      description: |-
                        Blackout makes this a time in which no node starts, whatever other windows allow. If every window is a
                        blackout, all other times are open.
                      type: boolean
                    days:
                      description: Days on which the window begins. Absent means every
                        day.
                      items:
                        description: Weekday is a day of the week.
                        enum:
                        - Mon
                        - Tue
                        - Wed
                        - Thu
                        - Fri
                        - Sat
                        - Sun
                        type: string
                      maxItems: 7
                      type: array
                      x-kubernetes-list-type: set
                    end:
                      description: End is when it ends. An end that is not after the
                        start lies in the next day.
                      maxLength: 5
                      type: string
                      x-kubernetes-validations:
                      - message: write a time of day as HH:MM from 00:00 to 23:59,
                          in quotes
                        rule: self.matches('^([01][0-9]|2[0-3]):[0-5][0-9]$')
                    start:
                      description: Start is when the window begins.
                      maxLength: 5
                      type: string
                      x-kubernetes-validations:
                      - message: write a time of day as HH:MM from 00:00 to 23:59,
                          in quotes
                        rule: self.matches('^([01][0-9]|2[0-3]):[0-5][0-9]$')
                    timeZone:
                      description: TimeZone is an IANA name, such as Europe/Berlin.
                        Absent means UTC.
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: write an IANA time zone, such as Europe/Berlin
                        rule: self.matches('^[A-Za-z][-+_/A-Za-z0-9]*$') && self !=
                          'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self)
                          >= 0
                  required:
                  - end
                  - start
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
            required:
            - nodeSelector
            type: object
            x-kubernetes-validations:
            - message: groups.atomic needs groups.label, the node label whose value
                names a group
              rule: '!self.?groups.?atomic.orValue(false) || has(self.groups.label)'
          status:
            default: {}
            description: ScaleDownPolicyStatus is the plan, why every other node stays,
              and the timers that must outlast a restart.
            properties:
              backoffs:
                description: Backoffs are the nodes that have failed, and are left
                  alone for a time.
                items:
                  description: NodeBackoff is a node that has failed.
                  properties:
                    failures:
                      description: Failures counts the rounds in which it failed.
                      format: int32
                      type: integer
                    name:
                      description: Name is the Node's name.
                      maxLength: 253
                      type: string
                    round:
                      description: Round is the last of them.
                      format: int32
                      type: integer
                    time:
                      description: Time is when it last failed.
                      format: date-time
                      type: string
                    uid:
                      description: UID tells this Node from a later one with its name.
                      type: string
                  required:
                  - failures
                  - name
                  - round
                  - time
                  - uid
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: Conditions are Ready, Reconciling and Stalled. Ready's
                  message is the one-line summary.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              excessNodes:
                description: ExcessNodes is the pool's spare CPU or memory, whichever
                  is less, in nodes of its average size.
                type: number
              lastFailure:
                description: LastFailure is when a node last failed.
                format: date-time
                type: string
              lastScaleDown:
                description: LastScaleDown is when a node was last emptied, deleted
                  or given back.
                format: date-time
                type: string
              nodeDeleteResults:
                description: 'NodeDeleteResults are how the policy''s nodes have ended
                  within the last hour: 100 at most, failures first.'
                items:
                  description: ScaleDownNodeResult is how one of a policy's nodes
                    ended.
                  properties:
                    drain:
                      description: Drain is the NodeDrain that took it.
                      maxLength: 253
                      type: string
                    error:
                      description: Error says what went wrong.
                      maxLength: 1024
                      type: string
                    name:
                      description: Name is the Node's name.
                      maxLength: 253
                      type: string
                    podEvictionResults:
                      description: PodEvictionResults are the first pods that explain
                        a failure. The NodeDrain has the others.
                      items:
                        description: PodEvictionResult is the fate of one pod. In
                          a dry run it is what the real run would do.
                        properties:
                          gracePeriodSeconds:
                            description: GracePeriodSeconds is the time that the pod
                              got to stop, where the spec gave it less than its own.
                            format: int64
                            type: integer
                          interrupted:
                            description: Interrupted is set when the pod was its workload's
                              only one, so that service stopped until it came back.
                            type: boolean
                          message:
                            description: Message names the object behind the reason,
                              and what would end a wait or a block.
                            maxLength: 1024
                            type: string
                          name:
                            description: Name is the pod's name.
                            maxLength: 253
                            type: string
                          namespace:
                            description: Namespace is the pod's namespace.
                            maxLength: 63
                            type: string
                          outcome:
                            description: Outcome is Evicted only once the pod is gone.
                            enum:
                            - Evicted
                            - Waiting
                            - Blocked
                            - Skipped
                            - Failed
                            - Abandoned
                            type: string
                          reason:
                            description: Reason is why.
                            maxLength: 64
                            type: string
                          surged:
                            description: Surged is set when the pod's replacement
                              was started first.
                            type: boolean
                          timedOut:
                            description: TimedOut is set when the pod outlasted its
                              grace period and the headroom, or its node's timeout.
                            type: boolean
                          uid:
                            description: UID tells this pod from a later one with
                              its name.
                            type: string
                        required:
                        - name
                        - namespace
                        - outcome
                        - uid
                        type: object
                      maxItems: 3
                      type: array
                      x-kubernetes-list-type: atomic
                    time:
                      description: Time is when it ended.
                      format: date-time
                      type: string
                    type:
                      description: Type is Ok, or the step that failed, or Internal
                        where Sluice's own record of the node was lost.
                      enum:
                      - Ok
                      - FailedToMarkToBeDeleted
                      - FailedToEvictPods
                      - FailedToDelete
                      - Internal
                      type: string
                  required:
                  - drain
                  - name
                  - time
                  - type
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              nodeDeleteResultsAsOf:
                description: NodeDeleteResultsAsOf is when nodeDeleteResults last
                  changed.
                format: date-time
                type: string
              observedGeneration:
                default: -1
                description: |-
                  ObservedGeneration is the generation of the spec that this status answers. It is -1 until a manager has seen
                  the object.
                format: int64
                type: integer
              openRounds:
                description: OpenRounds are those that are under way or still hold
                  a node. Deleting the NodeDrain of one starts a cooldown.
                items:
                  format: int32
                  type: integer
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              poolSize:
                description: PoolSize counts the nodes that the selector matches,
                  without the control plane.
                format: int32
                type: integer
              removableCount:
                description: RemovableCount counts the nodes that the plan would take,
                  in this round and later ones.
                format: int32
                type: integer
              removedNodeGroups:
                description: RemovedNodeGroups are the groups of which the last round
                  has left no node in service.
                items:
                  description: LabelValue is the value of a label.
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                  type: string
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              result:
                default: NotTried
                description: Result is what the policy did when it last looked.
                enum:
                - Error
                - NoNodeDeleted
                - NodeDeleteStarted
                - NotTried
                - InCooldown
                - InProgress
                type: string
              round:
                description: Round counts the NodeDrains that the policy has made.
                  The last is named after the policy and this number.
                format: int32
                type: integer
              scaledDownNodes:
                description: ScaledDownNodes are the nodes of the last round. In a
                  dry run they are the whole plan.
                items:
                  description: ScaleDownNode is a node that goes.
                  properties:
                    group:
                      description: Group is the value of the node's groups.label.
                      maxLength: 63
                      type: string
                    name:
                      description: Name is the Node's name.
                      maxLength: 253
                      type: string
                    podNames:
                      description: PodNames names them as namespace/name. The whole
                        object lists 500 at most.
                      items:
                        maxLength: 317
                        type: string
                      maxItems: 500
                      type: array
                      x-kubernetes-list-type: atomic
                    podsToMove:
                      description: PodsToMove counts the pods that had to move when
                        the plan was made. The NodeDrain shows how many have.
                      format: int32
                      type: integer
                    utilization:
                      description: Utilization is as it was when the plan was made.
                      properties:
                        cpu:
                          description: CPU is the percentage of CPU that is requested.
                          format: int32
                          type: integer
                        memory:
                          description: Memory is the percentage of memory that is
                            requested.
                          format: int32
                          type: integer
                        percent:
                          description: Percent is the larger of CPU and memory. On
                            a node with GPUs it is that of the GPUs.
                          format: int32
                          type: integer
                      required:
                      - cpu
                      - memory
                      - percent
                      type: object
                  required:
                  - name
                  - podsToMove
                  - utilization
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-type: atomic
              unneededNodes:
                description: UnneededNodes are in the plan and wait for their round.
                  They carry the taint sluice.dev/unneeded.
                items:
                  description: UnneededNode is a node that waits for its round.
                  properties:
                    name:
                      description: Name is the Node's name.
                      maxLength: 253
                      type: string
                    reason:
                      description: Reason is what it waits for.
                      maxLength: 64
                      type: string
                    since:
                      description: Since is when it came into the plan.
                      format: date-time
                      type: string
                  required:
                  - name
                  - reason
                  - since
                  type: object
                maxItems: 5000
                type: array
                x-kubernetes-list-type: atomic
              unremovableNodes:
                description: |-
                  UnremovableNodes says why the nodes outside the plan stay: 100 at most, those that a pod blocks first.
                  `sluice why` has them all.
                items:
                  description: UnremovableNode is a node that stays.
                  properties:
                    blockingPod:
                      description: BlockingPod is the first pod that keeps the node.
                      properties:
                        message:
                          description: Message names the object behind the reason,
                            and what would let the pod move.
                          maxLength: 1024
                          type: string
                        name:
                          description: Name is the pod's name.
                          maxLength: 253
                          type: string
                        namespace:
                          description: Namespace is the pod's namespace.
                          maxLength: 63
                          type: string
                        reason:
                          description: Reason is why it cannot move.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - name
                      - namespace
                      - reason
                      type: object
                    group:
                      description: Group is the value of the node's groups.label.
                      maxLength: 63
                      type: string
                    message:
                      description: Message names the object behind the reason, and
                        what would let the node go.
                      maxLength: 1024
                      type: string
                    name:
                      description: Name is the Node's name.
                      maxLength: 253
                      type: string
                    otherBlockingPods:
                      description: OtherBlockingPods would keep it too.
                      items:
                        description: BlockingPod is a pod that keeps its node.
                        properties:
                          message:
                            description: Message names the object behind the reason,
                              and what would let the pod move.
                            maxLength: 1024
                            type: string
                          name:
                            description: Name is the pod's name.
                            maxLength: 253
                            type: string
                          namespace:
                            description: Namespace is the pod's namespace.
                            maxLength: 63
                            type: string
                          reason:
                            description: Reason is why it cannot move.
                            maxLength: 64
                            type: string
                        required:
                        - message
                        - name
                        - namespace
                        - reason
                        type: object
                      maxItems: 4
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: Reason is why it stays.
                      maxLength: 64
                      type: string
                    utilization:
                      description: Utilization is as it was when the plan was made.
                      properties:
                        cpu:
                          description: CPU is the percentage of CPU that is requested.
                          format: int32
                          type: integer
                        memory:
                          description: Memory is the percentage of memory that is
                            requested.
                          format: int32
                          type: integer
                        percent:
                          description: Percent is the larger of CPU and memory. On
                            a node with GPUs it is that of the GPUs.
                          format: int32
                          type: integer
                      required:
                      - cpu
                      - memory
                      - percent
                      type: object
                  required:
                  - message
                  - name
                  - reason
                  - utilization
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              unremovableReasons:
                additionalProperties:
                  format: int32
                  type: integer
                description: UnremovableReasons counts all the nodes outside the plan,
                  by reason.
                maxProperties: 64
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name goes into a label of the policy's NodeDrains, so it may
            have 63 characters at most
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
