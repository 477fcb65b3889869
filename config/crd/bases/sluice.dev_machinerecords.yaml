---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: machinerecords.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: MachineRecord
    listKind: MachineRecordList
    plural: machinerecords
    shortNames:
    - mr
    singular: machinerecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodeName
      name: Node
      type: string
    - jsonPath: .spec.notReadyOrUnreachable
      name: Down
      type: boolean
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.checkedAt
      name: Checked
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .spec.providerID
      name: ProviderID
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: MachineRecord is the state of the machine behind one node that
          a RemedyPolicy selects. Sluice makes and removes it.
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
            description: MachineRecordSpec mirrors a Node. Sluice writes it, and undoes
              changes to it.
            properties:
              controlPlane:
                description: ControlPlane is set while the Node has a control-plane
                  label.
                type: boolean
              hostname:
                description: Hostname is the Node's kubernetes.io/hostname label.
                maxLength: 63
                type: string
              inMaintenance:
                description: InMaintenance is set while the node is cordoned or claimed
                  by anything but its own replacement.
                type: boolean
              nodeDeleting:
                description: NodeDeleting is set once the Node has a deletion timestamp.
                type: boolean
              nodeName:
                description: NodeName is the Node's name.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              nodeUID:
                description: NodeUID tells this Node from a later one with its name.
                type: string
              notReadyOrUnreachable:
                description: NotReadyOrUnreachable is set while the Node's Ready condition
                  is not True or it has the unreachable taint.
                type: boolean
              outage:
                description: Outage is set while the node is down.
                properties:
                  countsFrom:
                    description: |-
                      CountsFrom is when replaceAfter began to count: the latest of when the node went down, when its maintenance
                      ended, and when this record was made.
                    format: date-time
                    type: string
                  lastTransitionTime:
                    description: LastTransitionTime is when the Node last changed
                      the way in which it is down. It is absent if the Node does not
                      say.
                    format: date-time
                    type: string
                  ready:
                    description: Ready is the status of the Node's Ready condition.
                      It is absent if the Node has none.
                    type: string
                required:
                - countsFrom
                type: object
              policyUID:
                description: PolicyUID is the RemedyPolicy that has the node. A label
                  has its name.
                type: string
              providerID:
                description: ProviderID is the Node's spec.providerID.
                maxLength: 1024
                type: string
              seenReady:
                description: SeenReady is set once the node has been seen Ready. Until
                  then it counts as starting.
                type: boolean
            required:
            - nodeName
            - nodeUID
            - policyUID
            type: object
          status:
            default: {}
            description: MachineRecordStatus is what the provider last said about
              the machine.
            properties:
              checkedAt:
                description: CheckedAt is when the provider was last asked.
                format: date-time
                type: string
              failedOperations:
                description: FailedOperations have not yet had their effect. Success
                  removes an entry.
                items:
                  description: FailedOperation counts the attempts at one operation.
                  properties:
                    attempts:
                      description: |-
                        Attempts counts the tries since the last success. A repair is counted before it is asked for, and taken off
                        again if the provider is throttling.
                      format: int32
                      type: integer
                    error:
                      description: Error is the provider's answer to the last attempt.
                        It is empty for a repair that the provider accepted.
                      maxLength: 1024
                      type: string
                    lastAttemptAt:
                      description: LastAttemptAt is when the last attempt was made.
                      format: date-time
                      type: string
                    type:
                      description: Type is the operation.
                      enum:
                      - Inspect
                      - Repair
                      type: string
                  required:
                  - attempts
                  - lastAttemptAt
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              group:
                description: Group is the machine's group at the provider.
                maxLength: 1024
                type: string
              message:
                description: Message says what is wrong with the machine, and what
                  happens next.
                maxLength: 1024
                type: string
              nextCheckAt:
                description: NextCheckAt is when it will be asked again, unless the
                  node changes first.
                format: date-time
                type: string
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation of the spec at the
                  last check. It is -1 until the first.
                format: int64
                type: integer
              policyGeneration:
                description: PolicyGeneration is the generation of the RemedyPolicy
                  at the last check.
                format: int64
                type: integer
              state:
                description: State is Unknown while the provider cannot be asked,
                  or does not own the machine.
                enum:
                - Present
                - Failed
                - Changing
                - Deleting
                - Gone
                - Unknown
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
