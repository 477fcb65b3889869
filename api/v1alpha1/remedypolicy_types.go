package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Defaults of RemedyPolicySpec.
const (
	DefaultSyncPeriod        = 4 * time.Hour
	DefaultRepairAttempts    = 5
	DefaultRepairBackoff     = time.Minute
	DefaultStartupGrace      = 20 * time.Minute
	DefaultReplaceRetryAfter = 10 * time.Minute
	DefaultMaxUnhealthy      = "20%"
)

const (
	// MaxUnhealthyNodesListed is the most nodes that a RemedyPolicy's status lists.
	MaxUnhealthyNodesListed = 100
	// RemedyPolicyLabel on a NodeDrain or a MachineRecord names the RemedyPolicy that made it.
	RemedyPolicyLabel = "sluice.dev/remedy-policy"
)

// Reasons of a RemedyPolicy and of the nodes that it lists.
const (
	ReasonHealthy          Reason = "Healthy"
	ReasonNodesDown        Reason = "NodesDown"
	ReasonTooManyUnhealthy Reason = "TooManyUnhealthy"
	ReasonInMaintenance    Reason = "InMaintenance"
	ReasonStillStarting    Reason = "StillStarting"
	ReasonNodeDeleting     Reason = "NodeDeleting"
	ReasonReplacementOff   Reason = "ReplacementOff"
	ReasonNotDownLong      Reason = "NotDownLongEnough"
	ReasonReplacing        Reason = "Replacing"
	ReasonReplaceFailed    Reason = "ReplacementFailed"
	ReasonRecentlyReplaced Reason = "RecentlyReplaced"
)

// RemedyPolicySpec says which machines to watch, and what to do about those that fail.
type RemedyPolicySpec struct {
	// NodeSelector picks the nodes. Where several policies pick a node, the oldest has it.
	NodeSelector Selector `json:"nodeSelector"`

	// Provider owns the machines.
	Provider Provider `json:"provider"`

	// SyncPeriod is how often the provider is asked about a machine whose node has not changed, at one second or
	// more. Absent means 4h.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0.hms]+$')",message="syncPeriod must be above zero"
	// +optional
	SyncPeriod Duration `json:"syncPeriod,omitempty"`

	// Repair bounds the attempts to mend a Failed machine, where the provider can: Azure reapplies the VM.
	// +optional
	Repair Repair `json:"repair,omitzero"`

	// ReplaceAfter is how long a node may be not ready or unreachable before its machine is deleted, for its group
	// to make a new one. Absent means never.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0.hms]+$')",message="replaceAfter must be above zero; remove it to replace nothing"
	// +optional
	ReplaceAfter Duration `json:"replaceAfter,omitempty"`

	// ReplaceRetryAfter is the wait before a replacement that failed is tried again. Absent means 10m.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0.hms]+$')",message="replaceRetryAfter must be above zero"
	// +optional
	ReplaceRetryAfter Duration `json:"replaceRetryAfter,omitempty"`

	// StartupGrace is how long after its creation a node that has never been seen Ready is left alone. Only then does
	// replaceAfter begin to count. Absent means 20m.
	// +optional
	StartupGrace Duration `json:"startupGrace,omitempty"`

	// MaxUnhealthy is the most nodes that may be down, being replaced, or replaced within the last hour. Above it
	// nothing is replaced. Write a number, or a percentage of the selected nodes, which is rounded down to at least
	// one. Absent means 20%.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 10000 : self.matches('^(100|[1-9][0-9]?)%$')",message="write a number from 1 to 10000, or a percentage from 1% to 100%"
	// +optional
	MaxUnhealthy *intstr.IntOrString `json:"maxUnhealthy,omitempty"`

	// Drain has the settings of the NodeDrains that replace nodes.
	// +optional
	Drain RemedyDrain `json:"drain,omitzero"`
}

// Repair bounds the attempts to mend a machine.
type Repair struct {
	// MaxAttempts is how often one failure is repaired before Sluice gives up. Zero turns repair off. Absent
	// means 5.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=20
	// +optional
	MaxAttempts *int32 `json:"maxAttempts,omitempty"`

	// Backoff is the wait after the first attempt, or after a provider error. It doubles each time, up to
	// syncPeriod. Absent means 1m.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0.hms]+$')",message="backoff must be above zero"
	// +optional
	Backoff Duration `json:"backoff,omitempty"`
}

// RemedyDrain is the part of a NodeDrain's spec that a RemedyPolicy sets.
// +kubebuilder:validation:XValidation:rule="!has(self.eviction) || !has(self.eviction.podSelector)",message="a replacement refuses eviction.podSelector, since the other pods would die outside their budgets"
// +kubebuilder:validation:XValidation:rule="!has(self.eviction) || !('Leave' in [self.eviction.?barePods.orValue(\"\"), self.eviction.?localStorage.orValue(\"\"), self.eviction.?persistentVolumePods.orValue(\"\"), self.eviction.?systemCritical.orValue(\"\"), self.eviction.?returningPods.orValue(\"\")])",message="a replacement refuses Leave for anything but daemonSetPods, since those pods would die outside their budgets; remove it"
type RemedyDrain struct {
	// NodeTimeout is how long a node's pods may take to leave. Absent means 1h.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0.hms]+$')",message="nodeTimeout must be above zero"
	// +optional
	NodeTimeout Duration `json:"nodeTimeout,omitempty"`

	// Eviction says which pods move, and how.
	// +optional
	Eviction Eviction `json:"eviction,omitzero"`

	// Deletion says how the machine is deleted.
	// +optional
	Deletion MachineDeletion `json:"deletion,omitzero"`
}

// RemedyPolicyStatus says which nodes are unhealthy, and what is being done about each.
type RemedyPolicyStatus struct {
	// ObservedGeneration is the generation of the spec that this status answers. It is -1 until a manager has seen
	// the object.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling and Stalled. Ready's message is the one-line summary.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// SelectedNodes counts the nodes that this policy has.
	// +optional
	SelectedNodes int32 `json:"selectedNodes"`

	// Unhealthy counts the nodes that count toward maxUnhealthy.
	// +optional
	Unhealthy int32 `json:"unhealthy"`

	// MaxUnhealthy is spec.maxUnhealthy as a number.
	// +optional
	MaxUnhealthy int32 `json:"maxUnhealthy"`

	// Nodes are those that are down, being replaced, or were replaced within the last hour: 100 at most. Nodes that
	// are left alone are listed too, although they do not count as unhealthy.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Nodes []RemedyNodeStatus `json:"nodes,omitempty"`

	// UnlistedNodes counts the nodes that did not fit in the list.
	// +optional
	UnlistedNodes int32 `json:"unlistedNodes,omitempty"`
}

// RemedyNodeStatus is what a RemedyPolicy does about one node.
type RemedyNodeStatus struct {
	// Name is the Node's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Reason is what is being done, or why nothing is.
	Reason Reason `json:"reason"`

	// Message names the object behind the reason, and what would end a wait.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`

	// NodeDrain is the drain that replaces the node.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	NodeDrain string `json:"nodeDrain,omitempty"`
}

// RemedyPolicy repairs failed machines, and replaces those whose nodes stay down.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=rp,categories=sluice
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name may have 63 characters at most, since it is used as a label value"
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.provider.type`
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.selectedNodes`
// +kubebuilder:printcolumn:name="Unhealthy",type=integer,JSONPath=`.status.unhealthy`
// +kubebuilder:printcolumn:name="Max",type=integer,JSONPath=`.status.maxUnhealthy`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type RemedyPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RemedyPolicySpec `json:"spec"`

	// +kubebuilder:default={}
	// +optional
	Status RemedyPolicyStatus `json:"status,omitzero"`
}

// RemedyPolicyList is a list of RemedyPolicies.
// +kubebuilder:object:root=true
type RemedyPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RemedyPolicy `json:"items"`
}

func init() { register(&RemedyPolicy{}, &RemedyPolicyList{}) }
