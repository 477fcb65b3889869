package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Labels of a MachineRecord.
const (
	// RecordClusterLabel is the UID of the kube-system namespace of the node's cluster.
	RecordClusterLabel = "sluice.dev/cluster"
	// RecordNodeLabel is the node's name, shortened if it does not fit in a label.
	RecordNodeLabel = "sluice.dev/node"
)

// MachineState is where a machine stands at its provider.
// +kubebuilder:validation:Enum=Present;Failed;Changing;Deleting;Gone;Unknown
type MachineState string

const (
	MachinePresent  MachineState = "Present"
	MachineFailed   MachineState = "Failed"
	MachineChanging MachineState = "Changing"
	MachineDeleting MachineState = "Deleting"
	MachineGone     MachineState = "Gone"
	MachineUnknown  MachineState = "Unknown"
)

// OperationType is something that Sluice asks of a provider.
// +kubebuilder:validation:Enum=Inspect;Repair
type OperationType string

const (
	OperationInspect OperationType = "Inspect"
	OperationRepair  OperationType = "Repair"
)

// MachineRecordSpec mirrors a Node. Sluice writes it, and undoes changes to it.
type MachineRecordSpec struct {
	// NodeName is the Node's name.
	NodeName NodeName `json:"nodeName"`

	// NodeUID tells this Node from a later one with its name.
	NodeUID types.UID `json:"nodeUID"`

	// PolicyUID is the RemedyPolicy that has the node. A label has its name.
	PolicyUID types.UID `json:"policyUID"`

	// Hostname is the Node's kubernetes.io/hostname label.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Hostname string `json:"hostname,omitempty"`

	// ProviderID is the Node's spec.providerID.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	ProviderID string `json:"providerID,omitempty"`

	// NotReadyOrUnreachable is set while the Node's Ready condition is not True or it has the unreachable taint.
	// +optional
	NotReadyOrUnreachable bool `json:"notReadyOrUnreachable"`

	// Outage is set while the node is down.
	// +optional
	Outage *Outage `json:"outage,omitempty"`

	// SeenReady is set once the node has been seen Ready. Until then it counts as starting.
	// +optional
	SeenReady bool `json:"seenReady,omitempty"`

	// InMaintenance is set while the node is cordoned or claimed by anything but its own replacement.
	// +optional
	InMaintenance bool `json:"inMaintenance,omitempty"`

	// ControlPlane is set while the Node has a control-plane label.
	// +optional
	ControlPlane bool `json:"controlPlane,omitempty"`

	// NodeDeleting is set once the Node has a deletion timestamp.
	// +optional
	NodeDeleting bool `json:"nodeDeleting,omitempty"`
}

// Outage is an unbroken time in which a node is not ready or is unreachable.
type Outage struct {
	// CountsFrom is when replaceAfter began to count: the latest of when the node went down, when its maintenance
	// ended, and when this record was made.
	CountsFrom metav1.Time `json:"countsFrom"`

	// Ready is the status of the Node's Ready condition. It is absent if the Node has none.
	// +optional
	Ready corev1.ConditionStatus `json:"ready,omitempty"`

	// LastTransitionTime is when the Node last changed the way in which it is down. It is absent if the Node does not say.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
}

// MachineRecordStatus is what the provider last said about the machine.
type MachineRecordStatus struct {
	// ObservedGeneration is the generation of the spec at the last check. It is -1 until the first.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// PolicyGeneration is the generation of the RemedyPolicy at the last check.
	// +optional
	PolicyGeneration int64 `json:"policyGeneration,omitempty"`

	// State is Unknown while the provider cannot be asked, or does not own the machine.
	// +optional
	State MachineState `json:"state,omitempty"`

	// Group is the machine's group at the provider.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Group string `json:"group,omitempty"`

	// Message says what is wrong with the machine, and what happens next.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`

	// CheckedAt is when the provider was last asked.
	// +optional
	CheckedAt *metav1.Time `json:"checkedAt,omitempty"`

	// NextCheckAt is when it will be asked again, unless the node changes first.
	// +optional
	NextCheckAt *metav1.Time `json:"nextCheckAt,omitempty"`

	// FailedOperations have not yet had their effect. Success removes an entry.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=type
	// +optional
	FailedOperations []FailedOperation `json:"failedOperations,omitempty"`
}

// FailedOperation counts the attempts at one operation.
type FailedOperation struct {
	// Type is the operation.
	Type OperationType `json:"type"`

	// Attempts counts the tries since the last success. A repair is counted before it is asked for, and taken off
	// again if the provider is throttling.
	Attempts int32 `json:"attempts"`

	// Error is the provider's answer to the last attempt. It is empty for a repair that the provider accepted.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Error string `json:"error,omitempty"`

	// LastAttemptAt is when the last attempt was made.
	LastAttemptAt metav1.Time `json:"lastAttemptAt"`
}

// MachineRecord is the state of the machine behind one node that a RemedyPolicy selects. Sluice makes and removes it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=mr,categories=sluice
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.spec.nodeName`
// +kubebuilder:printcolumn:name="Down",type=boolean,JSONPath=`.spec.notReadyOrUnreachable`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Checked",type=date,JSONPath=`.status.checkedAt`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="ProviderID",type=string,JSONPath=`.spec.providerID`,priority=1
type MachineRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MachineRecordSpec `json:"spec"`

	// +kubebuilder:default={}
	// +optional
	Status MachineRecordStatus `json:"status,omitzero"`
}

// MachineRecordList is a list of MachineRecords.
// +kubebuilder:object:root=true
type MachineRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MachineRecord `json:"items"`
}

func init() { register(&MachineRecord{}, &MachineRecordList{}) }
