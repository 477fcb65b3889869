---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodedrains.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: NodeDrain
    listKind: NodeDrainList
    plural: nodedrains
    shortNames:
    - nd
    singular: nodedrain
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress
      name: Nodes
      type: string
    - jsonPath: .status.evictedPods
      name: Evicted
      type: integer
    - jsonPath: .status.remainingPods
      name: Left
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .spec.reason
      name: Reason
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeDrain takes nodes out of the cluster without taking workloads
          down, and reports every pod's fate.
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
            description: NodeDrainSpec says which nodes to take out, how far, and
              how.
            properties:
              action:
                default: Drain
                description: |-
                  Action is how far to go: Cordon keeps new pods off, Drain also moves the pods away, and Delete also removes
                  the machine. Cordon and Drain hold the nodes until the NodeDrain is deleted. Immutable.
                enum:
                - Cordon
                - Drain
                - Delete
                type: string
                x-kubernetes-validations:
                - message: action is immutable; create another NodeDrain
                  rule: self == oldSelf
              createdBefore:
                description: |-
                  CreatedBefore lets only older nodes match. Required for nodeSelector with Delete. Nodes that are newer than
                  the NodeDrain itself never match. Immutable.
                format: date-time
                maxLength: 40
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
                x-kubernetes-validations:
                - message: createdBefore is immutable; create another NodeDrain
                  rule: self == oldSelf
              deletion:
                description: Deletion says how the machines are removed. Required
                  for Delete.
                properties:
                  allowControlPlane:
                    description: AllowControlPlane permits deleting control-plane
                      nodes.
                    type: boolean
                  atomic:
                    description: Atomic deletes no machine until all may go, and gives
                      every node back if one fails first.
                    type: boolean
                  attachedVolumes:
                    description: |-
                      AttachedVolumes is Block to fail the node when a volume is still attached at that timeout, or Proceed to
                      delete it anyway. Absent means Block.
                    enum:
                    - Block
                    - Proceed
                    type: string
                  batchInterval:
                    description: |-
                      BatchInterval is how long a drained node waits for others of its group, to go with them in one provider
                      call. Absent means no wait.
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
                  onlyIfDown:
                    description: OnlyIfDown gives a node back if it is Ready and reachable
                      at any time before its deletion begins.
                    type: boolean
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
                  replace:
                    description: |-
                      Replace keeps the group at its size, so that it makes a new machine. Absent means that the group shrinks. It
                      changes nothing for NodeObject, which has no groups.
                    type: boolean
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
                    description: VolumeDetachTimeout is how long a drained node waits
                      for its volumes to detach. Absent means 5m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration with a unit (h, m, s or ms) after
                        at most five digits, such as 90s or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                required:
                - provider
                type: object
                x-kubernetes-validations:
                - message: deletion.provider.type and deletion.replace are immutable;
                    create another NodeDrain
                  rule: self.provider.type == oldSelf.provider.type && self.?replace.orValue(false)
                    == oldSelf.?replace.orValue(false)
              dryRun:
                description: |-
                  DryRun writes to status what the real run would do, and touches nothing. Set it to false to run on the same
                  members. It cannot be turned on again.
                type: boolean
              eviction:
                description: Eviction says which pods move, and how.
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
                    description: BarePods have no controller, so nothing brings them
                      back. Absent means Block.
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
                        description: MatchLabels are labels that an object must carry,
                          with these values.
                        maxProperties: 32
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: an empty selector would match everything; write matchLabels
                        or matchExpressions
                      rule: (has(self.matchLabels) && size(self.matchLabels) > 0)
                        || (has(self.matchExpressions) && size(self.matchExpressions)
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
                    description: JobPods belong to a running Job. Absent means Evict,
                      and Wait in a ScaleDownPolicy.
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
                    description: MaxGracePeriod caps the time that a pod gets to stop,
                      at one second or more. Absent means the pod's own.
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
                    description: PodSelector evicts only the pods that match, and
                      leaves the others. Absent means all.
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
                      rule: (has(self.matchLabels) && size(self.matchLabels) > 0)
                        || (has(self.matchExpressions) && size(self.matchExpressions)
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
                          - message: write a duration with a unit (h, m, s or ms)
                              after at most five digits, such as 90s or 1h30m
                            rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                        priority:
                          description: Priority is the lowest pod priority in the
                            band.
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
                    description: PriorityThreshold makes pods at or above this priority
                      block. Absent means no threshold.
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
                    description: WaitFor lets the pods that match finish on the cordoned
                      node. Absent means none.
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
                      rule: (has(self.matchLabels) && size(self.matchLabels) > 0)
                        || (has(self.matchExpressions) && size(self.matchExpressions)
                        > 0)
                type: object
              holdAutoscalers:
                description: |-
                  HoldAutoscalers keeps Cluster Autoscaler and Karpenter from removing a node that Cordon or Drain holds.
                  Absent means true. Delete holds no node, and refuses true.
                type: boolean
              keepCordoned:
                description: KeepCordoned leaves the cordon in place when a node is
                  given back.
                type: boolean
              maxConcurrent:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxConcurrent is how many nodes may be in progress at once: a number, or a percentage of the members rounded
                  down to at least one. A Drained node is not in progress. Absent means 1.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: write a number from 1 to 1000, or a percentage from 1%
                    to 100%
                  rule: 'type(self) == int ? self >= 1 && self <= 1000 : self.matches(''^(100|[1-9][0-9]?)%$'')'
              nodeNames:
                description: NodeNames are the nodes to take out, in this order. Write
                  this or nodeSelector. Immutable.
                items:
                  description: NodeName is the name of a Node.
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 1000
                minItems: 1
                type: array
                x-kubernetes-list-type: set
                x-kubernetes-validations:
                - message: nodeNames is immutable; create another NodeDrain
                  rule: self == oldSelf
              nodeSelector:
                description: NodeSelector picks the nodes by label, once. It may match
                  1,000 at most. Immutable.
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
                - message: nodeSelector is immutable; create another NodeDrain
                  rule: self == oldSelf
                - message: an empty selector would match everything; write matchLabels
                    or matchExpressions
                  rule: (has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions)
                    && size(self.matchExpressions) > 0)
              nodeTimeout:
                description: |-
                  NodeTimeout is how long a node's pods may take to leave, from the node's turn. It never cuts a pod's grace
                  period short. Absent means 1h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: nodeTimeout must be above zero
                  rule: '!self.matches(''^[0.hms]+$'')'
                - message: write a duration with a unit (h, m, s or ms) after at most
                    five digits, such as 90s or 1h30m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
              onFailure:
                description: |-
                  OnFailure is what becomes of a node that fails: Hold keeps it cordoned, and Release gives it back. Either way
                  no further node starts. A node that fails in Deleting is always held, since its machine may yet go. Absent
                  means Hold, and Release with deletion.atomic.
                enum:
                - Hold
                - Release
                type: string
              paused:
                description: |-
                  Paused stops the drain where it is: no node starts, no pod is evicted, and no deletion begins. Time spent
                  paused does not count toward nodeTimeout.
                type: boolean
              placement:
                description: |-
                  Placement is Require to move pods only while they are proven to fit elsewhere, or Warn to move them anyway.
                  Absent means Require for Delete, and Warn otherwise.
                enum:
                - Warn
                - Require
                type: string
              reason:
                description: Reason says why, for whoever finds the node cordoned.
                maxLength: 256
                type: string
              releaseNodes:
                description: |-
                  ReleaseNodes are members to give back now, while the others go on. A node that is Deleting cannot be given
                  back, and one that was given back is not taken again.
                items:
                  description: NodeName is the name of a Node.
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 1000
                type: array
                x-kubernetes-list-type: set
              windows:
                description: Windows are the times at which nodes may start. Absent
                  means always.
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
            type: object
            x-kubernetes-validations:
            - message: write exactly one of nodeNames and nodeSelector
              rule: has(self.nodeNames) != has(self.nodeSelector)
            - message: nodeNames, nodeSelector and createdBefore are immutable; create
                another NodeDrain
              rule: has(self.nodeNames) == has(oldSelf.nodeNames) && has(self.createdBefore)
                == has(oldSelf.createdBefore)
            - message: dryRun cannot be turned on again; set paused, or delete the
                NodeDrain
              rule: '!self.?dryRun.orValue(false) || oldSelf.?dryRun.orValue(false)'
            - message: 'action Delete needs deletion.provider.type: NodeObject, ClusterAPI,
                AWS, Azure or GCE'
              rule: self.action != 'Delete' || has(self.deletion)
            - message: 'deletion is only for action Delete; write action: Delete,
                or remove deletion'
              rule: self.action == 'Delete' || !has(self.deletion)
            - message: action Delete with nodeSelector needs createdBefore, so that
                applying it again never takes replacement nodes; write the present
                time, such as 2027-01-02T15:04:05Z
              rule: self.action != 'Delete' || !has(self.nodeSelector) || has(self.createdBefore)
            - message: action Delete refuses eviction.podSelector, since the other
                pods would die outside their budgets; use action Drain
              rule: self.action != 'Delete' || !has(self.eviction) || !has(self.eviction.podSelector)
            - message: action Delete refuses Leave for anything but daemonSetPods,
                since those pods would die outside their budgets; remove it, or use
                action Drain
              rule: self.action != 'Delete' || !has(self.eviction) || !('Leave' in
                [self.eviction.?barePods.orValue(""), self.eviction.?localStorage.orValue(""),
                self.eviction.?persistentVolumePods.orValue(""), self.eviction.?systemCritical.orValue(""),
                self.eviction.?returningPods.orValue("")])
            - message: holdAutoscalers is for nodes that Cordon or Drain holds; remove
                it from action Delete
              rule: self.action != 'Delete' || !self.?holdAutoscalers.orValue(false)
            - message: 'deletion.atomic gives every node back when one fails; remove
                onFailure: Hold'
              rule: self.?onFailure.orValue("") != 'Hold' || !self.?deletion.?atomic.orValue(false)
          status:
            default: {}
            description: NodeDrainStatus reports the fate of every node and pod.
            properties:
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
              evictedPods:
                description: EvictedPods counts the pods that have left all members.
                format: int32
                type: integer
              nextWindow:
                description: NextWindow is when nodes may next start, while every
                  window is closed.
                format: date-time
                type: string
              nodes:
                description: Nodes are the members, fixed once by name and UID.
                items:
                  description: NodeStatus is one member of a drain.
                  properties:
                    deletableAt:
                      description: DeletableAt is when the node began to wait for
                        its batch.
                      format: date-time
                      type: string
                    deleteResult:
                      description: DeleteResult is set when the node comes to rest,
                        is deleted or fails. One that is given back first has none.
                      properties:
                        error:
                          description: Error says what went wrong.
                          maxLength: 1024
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
                      - type
                      type: object
                    detachedAt:
                      description: DetachedAt is when the wait for volumes ended,
                        and that for deletion hooks began.
                      format: date-time
                      type: string
                    entered:
                      additionalProperties:
                        format: date-time
                        type: string
                      description: Entered has the time at which each phase was entered.
                      maxProperties: 9
                      type: object
                    evictedPods:
                      description: EvictedPods counts the pods that have left this
                        node.
                      format: int32
                      type: integer
                    message:
                      description: Message names the object behind the reason, and
                        what would end the wait.
                      maxLength: 1024
                      type: string
                    name:
                      description: Name is the Node's name.
                      maxLength: 253
                      type: string
                    pausedSeconds:
                      description: PausedSeconds is the time that pauses have added
                        to nodeTimeout.
                      format: int64
                      type: integer
                    phase:
                      description: Phase is where the node stands. Released means
                        that it was given back without failing.
                      enum:
                      - Pending
                      - Tainted
                      - Cordoned
                      - Evicting
                      - Drained
                      - Deleting
                      - Deleted
                      - Released
                      - Failed
                      type: string
                    podEvictionResults:
                      description: PodEvictionResults has the fate of each pod. The
                        whole object lists 500 at most, problems first.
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
                      maxItems: 500
                      type: array
                      x-kubernetes-list-type: atomic
                    providerID:
                      description: ProviderID names the machine, for Delete with a
                        provider other than NodeObject.
                      maxLength: 1024
                      type: string
                    reason:
                      description: Reason is why the node waits, or why it ended as
                        it did.
                      maxLength: 64
                      type: string
                    remainingPods:
                      description: RemainingPods counts the pods that have yet to
                        leave it.
                      format: int32
                      type: integer
                    returns:
                      description: Returns are the pods that came to the node after
                        it was cordoned, by owner.
                      items:
                        description: Return counts the pods that one owner has put
                          back on a cordoned node.
                        properties:
                          owner:
                            description: Owner is the UID of the pods' controller.
                            type: string
                          pods:
                            description: Pods are the UIDs of those that were evicted
                              again.
                            items:
                              description: |-
                                UID is a type that holds unique ID values, including UUIDs.  Because we
                                don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                                intent and helps make sure that UIDs and names do not get conflated.
                              type: string
                            maxItems: 3
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - owner
                        - pods
                        type: object
                      maxItems: 20
                      type: array
                      x-kubernetes-list-type: atomic
                    uid:
                      description: UID tells this Node from a later one with its name.
                      type: string
                    unlistedPods:
                      description: UnlistedPods counts the results that did not fit
                        in the list.
                      format: int32
                      type: integer
                    warning:
                      description: 'Warning is what the drain went past: pods with
                        no room elsewhere, or a hook or volume that timed out.'
                      maxLength: 1024
                      type: string
                  required:
                  - name
                  - phase
                  - uid
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: |-
                  ObservedGeneration is the generation of the spec that this status answers. It is -1 until a manager has seen
                  the object.
                format: int64
                type: integer
              pausedSince:
                description: PausedSince is when the present pause began.
                format: date-time
                type: string
              phase:
                default: Pending
                description: Phase is Failed once a node has failed and no other is
                  in progress. A dry run stays Pending.
                enum:
                - Pending
                - Running
                - Succeeded
                - Failed
                type: string
              progress:
                description: Progress is the nodes that are done over all members,
                  such as 2/5.
                maxLength: 16
                type: string
              remainingPods:
                description: RemainingPods counts the pods that have yet to leave.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
