apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "sluice.dev/v1alpha1",
          "kind": "NodeDrain",
          "metadata": {
            "name": "kernel-upgrade"
          },
          "spec": {
            "nodeNames": [
              "worker-1"
            ],
            "reason": "Kernel upgrade"
          }
        },
        {
          "apiVersion": "sluice.dev/v1alpha1",
          "kind": "NodeDrain",
          "metadata": {
            "name": "retire-old-pool"
          },
          "spec": {
            "action": "Delete",
            "createdBefore": "2027-01-01T00:00:00Z",
            "deletion": {
              "provider": {
                "type": "AWS"
              }
            },
            "dryRun": true,
            "maxConcurrent": "20%",
            "nodeSelector": {
              "matchLabels": {
                "pool": "old"
              }
            },
            "windows": [
              {
                "days": [
                  "Fri",
                  "Sat"
                ],
                "end": "05:00",
                "start": "22:00",
                "timeZone": "Europe/Berlin"
              }
            ]
          }
        },
        {
          "apiVersion": "sluice.dev/v1alpha1",
          "kind": "RemedyPolicy",
          "metadata": {
            "name": "workers"
          },
          "spec": {
            "maxUnhealthy": "20%",
            "nodeSelector": {
              "matchLabels": {
                "pool": "workers"
              }
            },
            "provider": {
              "type": "Azure"
            },
            "replaceAfter": "15m"
          }
        },
        {
          "apiVersion": "sluice.dev/v1alpha1",
          "kind": "ScaleDownPolicy",
          "metadata": {
            "name": "workers"
          },
          "spec": {
            "dryRun": true,
            "excessNodesThreshold": 1.5,
            "minNodes": 3,
            "nodeSelector": {
              "matchLabels": {
                "kubernetes.io/os": "linux"
              }
            }
          }
        }
      ]
    capabilities: Basic Install
    categories: Cloud Provider
    containerImage: sluice:0.1.0
    description: Takes nodes out of a cluster without taking workloads down.
    operatorframework.io/suggested-namespace: sluice-system
    operators.operatorframework.io/internal-objects: '["machinerecords.sluice.dev"]'
    repository: https://github.com/sluice-operator/sluice
  name: sluice.v0.1.0
spec:
  apiservicedefinitions: {}
  cleanup:
    enabled: false
  customresourcedefinitions:
    owned:
    - description: MachineRecord is the state of the machine behind one node that
        a RemedyPolicy selects. Sluice makes and removes it.
      displayName: Machine Record
      kind: MachineRecord
      name: machinerecords.sluice.dev
      specDescriptors:
      - description: ControlPlane is set while the Node has a control-plane label.
        displayName: Control Plane
        path: controlPlane
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Hostname is the Node's kubernetes.io/hostname label.
        displayName: Hostname
        path: hostname
      - description: InMaintenance is set while the node is cordoned or claimed by
          anything but its own replacement.
        displayName: In Maintenance
        path: inMaintenance
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: NodeDeleting is set once the Node has a deletion timestamp.
        displayName: Node Deleting
        path: nodeDeleting
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: NodeName is the Node's name.
        displayName: Node Name
        path: nodeName
      - description: NodeUID tells this Node from a later one with its name.
        displayName: Node UID
        path: nodeUID
      - description: NotReadyOrUnreachable is set while the Node's Ready condition
          is not True or it has the unreachable taint.
        displayName: Not Ready Or Unreachable
        path: notReadyOrUnreachable
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Outage is set while the node is down.
        displayName: Outage
        path: outage
      - description: PolicyUID is the RemedyPolicy that has the node. A label has
          its name.
        displayName: Policy UID
        path: policyUID
      - description: ProviderID is the Node's spec.providerID.
        displayName: Provider ID
        path: providerID
      - description: SeenReady is set once the node has been seen Ready. Until then
          it counts as starting.
        displayName: Seen Ready
        path: seenReady
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      statusDescriptors:
      - description: CheckedAt is when the provider was last asked.
        displayName: Checked At
        path: checkedAt
      - description: FailedOperations have not yet had their effect. Success removes
          an entry.
        displayName: Failed Operations
        path: failedOperations
      - description: Group is the machine's group at the provider.
        displayName: Group
        path: group
      - description: Message says what is wrong with the machine, and what happens
          next.
        displayName: Message
        path: message
      - description: NextCheckAt is when it will be asked again, unless the node changes
          first.
        displayName: Next Check At
        path: nextCheckAt
      - description: ObservedGeneration is the generation of the spec at the last
          check. It is -1 until the first.
        displayName: Observed Generation
        path: observedGeneration
      - description: PolicyGeneration is the generation of the RemedyPolicy at the
          last check.
        displayName: Policy Generation
        path: policyGeneration
      - description: State is Unknown while the provider cannot be asked, or does
          not own the machine.
        displayName: State
        path: state
      version: v1alpha1
    - description: NodeDrain takes nodes out of the cluster without taking workloads
        down, and reports every pod's fate.
      displayName: Node Drain
      kind: NodeDrain
      name: nodedrains.sluice.dev
      specDescriptors:
      - description: 'Action is how far to go: Cordon keeps new pods off, Drain also
          moves the pods away, and Delete also removes the machine. Cordon and Drain
          hold the nodes until the NodeDrain is deleted. Immutable.'
        displayName: Action
        path: action
      - description: CreatedBefore lets only older nodes match. Required for nodeSelector
          with Delete. Nodes that are newer than the NodeDrain itself never match.
          Immutable.
        displayName: Created Before
        path: createdBefore
      - description: Deletion says how the machines are removed. Required for Delete.
        displayName: Deletion
        path: deletion
      - description: DryRun writes to status what the real run would do, and touches
          nothing. Set it to false to run on the same members. It cannot be turned
          on again.
        displayName: Dry Run
        path: dryRun
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Eviction says which pods move, and how.
        displayName: Eviction
        path: eviction
      - description: HoldAutoscalers keeps Cluster Autoscaler and Karpenter from removing
          a node that Cordon or Drain holds. Absent means true. Delete holds no node,
          and refuses true.
        displayName: Hold Autoscalers
        path: holdAutoscalers
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: KeepCordoned leaves the cordon in place when a node is given
          back.
        displayName: Keep Cordoned
        path: keepCordoned
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: 'MaxConcurrent is how many nodes may be in progress at once:
          a number, or a percentage of the members rounded down to at least one. A
          Drained node is not in progress. Absent means 1.'
        displayName: Max Concurrent
        path: maxConcurrent
      - description: NodeNames are the nodes to take out, in this order. Write this
          or nodeSelector. Immutable.
        displayName: Node Names
        path: nodeNames
      - description: NodeSelector picks the nodes by label, once. It may match 1,000
          at most. Immutable.
        displayName: Node Selector
        path: nodeSelector
      - description: NodeTimeout is how long a node's pods may take to leave, from
          the node's turn. It never cuts a pod's grace period short. Absent means
          1h.
        displayName: Node Timeout
        path: nodeTimeout
      - description: 'OnFailure is what becomes of a node that fails: Hold keeps it
          cordoned, and Release gives it back. Either way no further node starts.
          A node that fails in Deleting is always held, since its machine may yet
          go. Absent means Hold, and Release with deletion.atomic.'
        displayName: On Failure
        path: onFailure
      - description: 'Paused stops the drain where it is: no node starts, no pod is
          evicted, and no deletion begins. Time spent paused does not count toward
          nodeTimeout.'
        displayName: Paused
        path: paused
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Placement is Require to move pods only while they are proven
          to fit elsewhere, or Warn to move them anyway. Absent means Require for
          Delete, and Warn otherwise.
        displayName: Placement
        path: placement
      - description: Reason says why, for whoever finds the node cordoned.
        displayName: Reason
        path: reason
      - description: ReleaseNodes are members to give back now, while the others go
          on. A node that is Deleting cannot be given back, and one that was given
          back is not taken again.
        displayName: Release Nodes
        path: releaseNodes
      - description: Windows are the times at which nodes may start. Absent means
          always.
        displayName: Windows
        path: windows
      statusDescriptors:
      - description: Conditions are Ready, Reconciling and Stalled. Ready's message
          is the one-line summary.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: EvictedPods counts the pods that have left all members.
        displayName: Evicted Pods
        path: evictedPods
      - description: NextWindow is when nodes may next start, while every window is
          closed.
        displayName: Next Window
        path: nextWindow
      - description: Nodes are the members, fixed once by name and UID.
        displayName: Nodes
        path: nodes
      - description: ObservedGeneration is the generation of the spec that this status
          answers. It is -1 until a manager has seen the object.
        displayName: Observed Generation
        path: observedGeneration
      - description: PausedSince is when the present pause began.
        displayName: Paused Since
        path: pausedSince
      - description: Phase is Failed once a node has failed and no other is in progress.
          A dry run stays Pending.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: Progress is the nodes that are done over all members, such as
          2/5.
        displayName: Progress
        path: progress
      - description: RemainingPods counts the pods that have yet to leave.
        displayName: Remaining Pods
        path: remainingPods
      version: v1alpha1
    - description: RemedyPolicy repairs failed machines, and replaces those whose
        nodes stay down.
      displayName: Remedy Policy
      kind: RemedyPolicy
      name: remedypolicies.sluice.dev
      specDescriptors:
      - description: Drain has the settings of the NodeDrains that replace nodes.
        displayName: Drain
        path: drain
      - description: MaxUnhealthy is the most nodes that may be down, being replaced,
          or replaced within the last hour. Above it nothing is replaced. Write a
          number, or a percentage of the selected nodes, which is rounded down to
          at least one. Absent means 20%.
        displayName: Max Unhealthy
        path: maxUnhealthy
      - description: NodeSelector picks the nodes. Where several policies pick a node,
          the oldest has it.
        displayName: Node Selector
        path: nodeSelector
      - description: Provider owns the machines.
        displayName: Provider
        path: provider
      - description: 'Repair bounds the attempts to mend a Failed machine, where the
          provider can: Azure reapplies the VM.'
        displayName: Repair
        path: repair
      - description: ReplaceAfter is how long a node may be not ready or unreachable
          before its machine is deleted, for its group to make a new one. Absent means
          never.
        displayName: Replace After
        path: replaceAfter
      - description: ReplaceRetryAfter is the wait before a replacement that failed
          is tried again. Absent means 10m.
        displayName: Replace Retry After
        path: replaceRetryAfter
      - description: StartupGrace is how long after its creation a node that has never
          been seen Ready is left alone. Only then does replaceAfter begin to count.
          Absent means 20m.
        displayName: Startup Grace
        path: startupGrace
      - description: SyncPeriod is how often the provider is asked about a machine
          whose node has not changed, at one second or more. Absent means 4h.
        displayName: Sync Period
        path: syncPeriod
      statusDescriptors:
      - description: Conditions are Ready, Reconciling and Stalled. Ready's message
          is the one-line summary.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: MaxUnhealthy is spec.maxUnhealthy as a number.
        displayName: Max Unhealthy
        path: maxUnhealthy
      - description: 'Nodes are those that are down, being replaced, or were replaced
          within the last hour: 100 at most. Nodes that are left alone are listed
          too, although they do not count as unhealthy.'
        displayName: Nodes
        path: nodes
      - description: ObservedGeneration is the generation of the spec that this status
          answers. It is -1 until a manager has seen the object.
        displayName: Observed Generation
        path: observedGeneration
      - description: SelectedNodes counts the nodes that this policy has.
        displayName: Selected Nodes
        path: selectedNodes
      - description: Unhealthy counts the nodes that count toward maxUnhealthy.
        displayName: Unhealthy
        path: unhealthy
      - description: UnlistedNodes counts the nodes that did not fit in the list.
        displayName: Unlisted Nodes
        path: unlistedNodes
      version: v1alpha1
    - description: ScaleDownPolicy shrinks a pool to the nodes that its pods need,
        by creating NodeDrains.
      displayName: Scale Down Policy
      kind: ScaleDownPolicy
      name: scaledownpolicies.sluice.dev
      specDescriptors:
      - description: Cooldown has the pauses that keep the pool from churning.
        displayName: Cooldown
        path: cooldown
      - description: Drain has the settings of the policy's NodeDrains.
        displayName: Drain
        path: drain
      - description: DryRun keeps the plan in status, and takes no node.
        displayName: Dry Run
        path: dryRun
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Enabled set to false starts no round, and gives back the nodes
          that are not empty yet. Absent means true.
        displayName: Enabled
        path: enabled
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: ExcessNodesThreshold lets a node go only while the pool has this
          many nodes of its size to spare, in both CPU and memory. With 2, one spare
          node is left. It may be a fraction, such as 1.5. Absent means 2.
        displayName: Excess Nodes Threshold
        path: excessNodesThreshold
      - description: Groups says how the pool's nodes form groups.
        displayName: Groups
        path: groups
      - description: HistoryLimit is how many finished NodeDrains are kept, besides
          those that still hold a node. Absent means 5.
        displayName: History Limit
        path: historyLimit
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: MaxEmptyNodesPerRound gives nodes with no pod to move a limit
          of their own. Absent means that they count toward maxNodesPerRound.
        displayName: Max Empty Nodes Per Round
        path: maxEmptyNodesPerRound
      - description: 'MaxNodesPerRound is how many nodes one round takes: a number,
          or a percentage of the pool rounded down to at least one. Absent means 10%.'
        displayName: Max Nodes Per Round
        path: maxNodesPerRound
      - description: 'MaxUnreadyNodes stops the policy while more of the pool than
          this is not ready: a number, or a percentage rounded down to at least one.
          Absent means 33%.'
        displayName: Max Unready Nodes
        path: maxUnreadyNodes
      - description: MinNodes is how many of the pool's nodes must be left in service
          after a removal. Absent means 3.
        displayName: Min Nodes
        path: minNodes
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: MinNodesPerZone is how many must be left in each topology.kubernetes.io/zone.
          Absent means 1.
        displayName: Min Nodes Per Zone
        path: minNodesPerZone
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: MinUntaintedNodes is how many must be left that carry no NoSchedule
          or NoExecute taint. A taint that the whole pool carries does not count.
          Absent means 3.
        displayName: Min Untainted Nodes
        path: minUntaintedNodes
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: NodeSelector picks the pool. Control-plane nodes are never part
          of it.
        displayName: Node Selector
        path: nodeSelector
      - description: UnneededFor is how long a node must have been in the plan before
          it goes. Absent means 10m.
        displayName: Unneeded For
        path: unneededFor
      - description: UnreadyFor is how long a node that is not ready must have been
          so before it goes. Absent means 20m.
        displayName: Unready For
        path: unreadyFor
      - description: UtilizationThreshold lets only nodes go that are used less than
          this, such as 50%. Absent means any node whose pods fit elsewhere.
        displayName: Utilization Threshold
        path: utilizationThreshold
      - description: Windows are the times at which a round may start, and the blackouts
          in which none does. Absent means always.
        displayName: Windows
        path: windows
      statusDescriptors:
      - description: Backoffs are the nodes that have failed, and are left alone for
          a time.
        displayName: Backoffs
        path: backoffs
      - description: Conditions are Ready, Reconciling and Stalled. Ready's message
          is the one-line summary.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: ExcessNodes is the pool's spare CPU or memory, whichever is less,
          in nodes of its average size.
        displayName: Excess Nodes
        path: excessNodes
      - description: LastFailure is when a node last failed.
        displayName: Last Failure
        path: lastFailure
      - description: LastScaleDown is when a node was last emptied, deleted or given
          back.
        displayName: Last Scale Down
        path: lastScaleDown
      - description: 'NodeDeleteResults are how the policy''s nodes have ended within
          the last hour: 100 at most, failures first.'
        displayName: Node Delete Results
        path: nodeDeleteResults
      - description: NodeDeleteResultsAsOf is when nodeDeleteResults last changed.
        displayName: Node Delete Results As Of
        path: nodeDeleteResultsAsOf
      - description: ObservedGeneration is the generation of the spec that this status
          answers. It is -1 until a manager has seen the object.
        displayName: Observed Generation
        path: observedGeneration
      - description: OpenRounds are those that are under way or still hold a node.
          Deleting the NodeDrain of one starts a cooldown.
        displayName: Open Rounds
        path: openRounds
      - description: PoolSize counts the nodes that the selector matches, without
          the control plane.
        displayName: Pool Size
        path: poolSize
      - description: RemovableCount counts the nodes that the plan would take, in
          this round and later ones.
        displayName: Removable Count
        path: removableCount
      - description: RemovedNodeGroups are the groups of which the last round has
          left no node in service.
        displayName: Removed Node Groups
        path: removedNodeGroups
      - description: Result is what the policy did when it last looked.
        displayName: Result
        path: result
      - description: Round counts the NodeDrains that the policy has made. The last
          is named after the policy and this number.
        displayName: Round
        path: round
      - description: ScaledDownNodes are the nodes of the last round. In a dry run
          they are the whole plan.
        displayName: Scaled Down Nodes
        path: scaledDownNodes
      - description: UnneededNodes are in the plan and wait for their round. They
          carry the taint sluice.dev/unneeded.
        displayName: Unneeded Nodes
        path: unneededNodes
      - description: 'UnremovableNodes says why the nodes outside the plan stay: 100
          at most, those that a pod blocks first. `sluice why` has them all.'
        displayName: Unremovable Nodes
        path: unremovableNodes
      - description: UnremovableReasons counts all the nodes outside the plan, by
          reason.
        displayName: Unremovable Reasons
        path: unremovableReasons
      version: v1alpha1
  description: |
    Sluice takes nodes out of a Kubernetes cluster without taking workloads down.

    - A **NodeDrain** cordons, drains or deletes nodes, and reports the fate of every pod.
    - A **ScaleDownPolicy** finds the nodes that a cluster can do without, and drains them.
    - A **RemedyPolicy** repairs failed machines, and replaces those that stay dead.

    Delete your NodeDrains before you uninstall, so that their nodes are given back. Afterwards,
    `sluice cleanup` removes any mark that is left.
  displayName: Sluice
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxMjQzNmQiLz48cGF0aCBkPSJNMTggMTJ2MjZNNDYgMTJ2MjZNMTggMThoMjhNMTggMjdoMjgiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSI1Ii8+PHBhdGggZD0iTTggNDhxNi03IDEyIDB0MTIgMHQxMiAwdDEyIDAiIGZpbGw9Im5vbmUiIHN0cm9rZT0iIzVjYzhmZiIgc3Ryb2tlLXdpZHRoPSI1Ii8+PC9zdmc+
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - namespaces
          - persistentvolumeclaims
          - persistentvolumes
          - services
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - nodes
          verbs:
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - ""
          resources:
          - nodes/status
          verbs:
          - patch
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - delete
          - list
          - patch
          - watch
        - apiGroups:
          - ""
          resources:
          - pods/eviction
          verbs:
          - create
        - apiGroups:
          - apps
          resources:
          - deployments
          - replicasets
          - statefulsets
          verbs:
          - list
          - watch
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        - apiGroups:
          - cluster.x-k8s.io
          resources:
          - clusters
          verbs:
          - get
        - apiGroups:
          - cluster.x-k8s.io
          resources:
          - machinedeployments
          - machinesets
          verbs:
          - get
          - patch
        - apiGroups:
          - cluster.x-k8s.io
          resources:
          - machines
          verbs:
          - delete
          - list
          - patch
        - apiGroups:
          - events.k8s.io
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - list
          - watch
        - apiGroups:
          - sluice.dev
          resources:
          - nodedrains
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - sluice.dev
          resources:
          - nodedrains/status
          verbs:
          - patch
        - apiGroups:
          - sluice.dev
          resources:
          - remedypolicies
          verbs:
          - list
          - watch
        - apiGroups:
          - sluice.dev
          resources:
          - remedypolicies/status
          - scaledownpolicies/status
          verbs:
          - update
        - apiGroups:
          - sluice.dev
          resources:
          - scaledownpolicies
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - storage.k8s.io
          resources:
          - csinodes
          - storageclasses
          - volumeattachments
          verbs:
          - list
          - watch
        serviceAccountName: sluice-manager
      deployments:
      - label:
          app.kubernetes.io/name: sluice
        name: sluice-manager
        spec:
          replicas: 2
          selector:
            matchLabels:
              app.kubernetes.io/component: manager
              app.kubernetes.io/name: sluice
          strategy: {}
          template:
            metadata:
              labels:
                app.kubernetes.io/component: manager
                app.kubernetes.io/name: sluice
            spec:
              affinity:
                podAntiAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                  - podAffinityTerm:
                      labelSelector:
                        matchLabels:
                          app.kubernetes.io/component: manager
                          app.kubernetes.io/name: sluice
                      topologyKey: kubernetes.io/hostname
                    weight: 100
              containers:
              - args:
                - manager
                - --leader-elect
                - --metrics-bind-address=:8443
                - --health-probe-bind-address=:8081
                env:
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                - name: GOMEMLIMIT
                  valueFrom:
                    resourceFieldRef:
                      divisor: "1"
                      resource: limits.memory
                image: sluice:0.1.0
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: probes
                  periodSeconds: 20
                  timeoutSeconds: 5
                name: manager
                ports:
                - containerPort: 8443
                  name: metrics
                - containerPort: 8081
                  name: probes
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: probes
                  periodSeconds: 5
                  timeoutSeconds: 5
                resources:
                  limits:
                    memory: 2Gi
                  requests:
                    cpu: 100m
                    memory: 256Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
              nodeSelector:
                kubernetes.io/os: linux
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: sluice-manager
              terminationGracePeriodSeconds: 45
      permissions:
      - rules:
        - apiGroups:
          - ""
          resourceNames:
          - sluice-config
          resources:
          - configmaps
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - ""
          resources:
          - secrets
          verbs:
          - get
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
          - get
          - update
        - apiGroups:
          - sluice.dev
          resources:
          - machinerecords
          verbs:
          - create
          - delete
          - get
          - list
          - update
          - watch
        - apiGroups:
          - sluice.dev
          resources:
          - machinerecords/status
          verbs:
          - patch
          - update
        serviceAccountName: sluice-manager
    strategy: deployment
  installModes:
  - supported: false
    type: OwnNamespace
  - supported: false
    type: SingleNamespace
  - supported: false
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - drain
  - node
  - maintenance
  - scale-down
  - eviction
  links:
  - name: Source and manual
    url: https://github.com/sluice-operator/sluice
  maturity: alpha
  minKubeVersion: 1.34.0
  provider:
    name: Sluice
  relatedImages:
  - image: sluice:0.1.0
    name: manager
  version: 0.1.0
