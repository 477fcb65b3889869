---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: remedypolicies.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: RemedyPolicy
    listKind: RemedyPolicyList
    plural: remedypolicies
    shortNames:
    - rp
    singular: remedypolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.provider.type
      name: Provider
      type: string
    - jsonPath: .status.selectedNodes
      name: Nodes
      type: integer
    - jsonPath: .status.unhealthy
      name: Unhealthy
      type: integer
    - jsonPath: .status.maxUnhealthy
      name: Max
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RemedyPolicy repairs failed machines, and replaces those whose
          nodes stay down.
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
            description: RemedyPolicySpec says which machines to watch, and what to
              do about those that fail.
            properties:
              drain:
                description: Drain has the settings of the NodeDrains that replace
                  nodes.
                properties:
                  deletion:
                    description: Deletion says how the machine is deleted.
                    properties:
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
                      localVolumes:
                        description: |-
                          LocalVolumes is Block to refuse a node that a bound PersistentVolume is pinned to, used or not, or Destroy to
                          delete the data with the machine. Absent means Block.
                        enum:
                        - Block
                        - Destroy
                        type: string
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
                    type: object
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
                  nodeTimeout:
                    description: NodeTimeout is how long a node's pods may take to
                      leave. Absent means 1h.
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
                - message: a replacement refuses eviction.podSelector, since the other
                    pods would die outside their budgets
                  rule: '!has(self.eviction) || !has(self.eviction.podSelector)'
                - message: a replacement refuses Leave for anything but daemonSetPods,
                    since those pods would die outside their budgets; remove it
                  rule: '!has(self.eviction) || !(''Leave'' in [self.eviction.?barePods.orValue(""),
                    self.eviction.?localStorage.orValue(""), self.eviction.?persistentVolumePods.orValue(""),
                    self.eviction.?systemCritical.orValue(""), self.eviction.?returningPods.orValue("")])'
              maxUnhealthy:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxUnhealthy is the most nodes that may be down, being replaced, or replaced within the last hour. Above it
                  nothing is replaced. Write a number, or a percentage of the selected nodes, which is rounded down to at least
                  one. Absent means 20%.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: write a number from 1 to 10000, or a percentage from 1%
                    to 100%
                  rule: 'type(self) == int ? self >= 1 && self <= 10000 : self.matches(''^(100|[1-9][0-9]?)%$'')'
              nodeSelector:
                description: NodeSelector picks the nodes. Where several policies
                  pick a node, the oldest has it.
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
              repair:
                description: 'Repair bounds the attempts to mend a Failed machine,
                  where the provider can: Azure reapplies the VM.'
                properties:
                  backoff:
                    description: |-
                      Backoff is the wait after the first attempt, or after a provider error. It doubles each time, up to
                      syncPeriod. Absent means 1m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: backoff must be above zero
                      rule: '!self.matches(''^[0.hms]+$'')'
                    - message: write a duration with a unit (h, m, s or ms) after
                        at most five digits, such as 90s or 1h30m
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
                  maxAttempts:
                    description: |-
                      MaxAttempts is how often one failure is repaired before Sluice gives up. Zero turns repair off. Absent
                      means 5.
                    format: int32
                    maximum: 20
                    minimum: 0
                    type: integer
                type: object
              replaceAfter:
                description: |-
                  ReplaceAfter is how long a node may be not ready or unreachable before its machine is deleted, for its group
                  to make a new one. Absent means never.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: replaceAfter must be above zero; remove it to replace nothing
                  rule: '!self.matches(''^[0.hms]+$'')'
                - message: write a duration with a unit (h, m, s or ms) after at most
                    five digits, such as 90s or 1h30m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
              replaceRetryAfter:
                description: ReplaceRetryAfter is the wait before a replacement that
                  failed is tried again. Absent means 10m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: replaceRetryAfter must be above zero
                  rule: '!self.matches(''^[0.hms]+$'')'
                - message: write a duration with a unit (h, m, s or ms) after at most
                    five digits, such as 90s or 1h30m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
              startupGrace:
                description: |-
                  StartupGrace is how long after its creation a node that has never been seen Ready is left alone. Only then does
                  replaceAfter begin to count. Absent means 20m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: write a duration with a unit (h, m, s or ms) after at most
                    five digits, such as 90s or 1h30m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
              syncPeriod:
                description: |-
                  SyncPeriod is how often the provider is asked about a machine whose node has not changed, at one second or
                  more. Absent means 4h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: syncPeriod must be above zero
                  rule: '!self.matches(''^[0.hms]+$'')'
                - message: write a duration with a unit (h, m, s or ms) after at most
                    five digits, such as 90s or 1h30m
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){1,4}$')
            required:
            - nodeSelector
            - provider
            type: object
          status:
            default: {}
            description: RemedyPolicyStatus says which nodes are unhealthy, and what
              is being done about each.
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
              maxUnhealthy:
                description: MaxUnhealthy is spec.maxUnhealthy as a number.
                format: int32
                type: integer
              nodes:
                description: |-
                  Nodes are those that are down, being replaced, or were replaced within the last hour: 100 at most. Nodes that
                  are left alone are listed too, although they do not count as unhealthy.
                items:
                  description: RemedyNodeStatus is what a RemedyPolicy does about
                    one node.
                  properties:
                    message:
                      description: Message names the object behind the reason, and
                        what would end a wait.
                      maxLength: 1024
                      type: string
                    name:
                      description: Name is the Node's name.
                      maxLength: 253
                      type: string
                    nodeDrain:
                      description: NodeDrain is the drain that replaces the node.
                      maxLength: 253
                      type: string
                    reason:
                      description: Reason is what is being done, or why nothing is.
                      maxLength: 64
                      type: string
                  required:
                  - name
                  - reason
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: |-
                  ObservedGeneration is the generation of the spec that this status answers. It is -1 until a manager has seen
                  the object.
                format: int64
                type: integer
              selectedNodes:
                description: SelectedNodes counts the nodes that this policy has.
                format: int32
                type: integer
              unhealthy:
                description: Unhealthy counts the nodes that count toward maxUnhealthy.
                format: int32
                type: integer
              unlistedNodes:
                description: UnlistedNodes counts the nodes that did not fit in the
                  list.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have 63 characters at most, since it is used as a
            label value
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
