package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	// MaxNodesPerDrain is the most members that one NodeDrain may have.
	MaxNodesPerDrain = 1000
	// DefaultNodeTimeout is the default of nodeTimeout.
	DefaultNodeTimeout = time.Hour
)

// Action is how far a drain takes its nodes.
// +kubebuilder:validation:Enum=Cordon;Drain;Delete
type Action string

const (
	ActionCordon Action = "Cordon"
	ActionDrain  Action = "Drain"
	ActionDelete Action = "Delete"
)

// FailurePolicy is what becomes of a node that fails.
// +kubebuilder:validation:Enum=Hold;Release
type FailurePolicy string

const (
	OnFailureHold    FailurePolicy = "Hold"
	OnFailureRelease FailurePolicy = "Release"
)

// Placement says whether pods must fit elsewhere before they move.
// +kubebuilder:validation:Enum=Warn;Require
type Placement string

const (
	PlacementWarn    Placement = "Warn"
	PlacementRequire Placement = "Require"
)

// NodeName is the name of a Node.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
type NodeName string

// NodeDrainSpec says which nodes to take out, how far, and how.
// +kubebuilder:validation:XValidation:rule="has(self.nodeNames) != has(self.nodeSelector)",message="write exactly one of nodeNames and nodeSelector"
// +kubebuilder:validation:XValidation:rule="has(self.nodeNames) == has(oldSelf.nodeNames) && has(self.createdBefore) == has(oldSelf.createdBefore)",message="nodeNames, nodeSelector and createdBefore are immutable; create another NodeDrain"
// +kubebuilder:validation:XValidation:rule="!self.?dryRun.orValue(false) || oldSelf.?dryRun.orValue(false)",message="dryRun cannot be turned on again; set paused, or delete the NodeDrain"
// +kubebuilder:validation:XValidation:rule="self.action != 'Delete' || has(self.deletion)",message="action Delete needs deletion.provider.type: NodeObject, ClusterAPI, AWS, Azure or GCE"
// +kubebuilder:validation:XValidation:rule="self.action == 'Delete' || !has(self.deletion)",message="deletion is only for action Delete; write action: Delete, or remove deletion"
// +kubebuilder:validation:XValidation:rule="self.action != 'Delete' || !has(self.nodeSelector) || has(self.createdBefore)",message="action Delete with nodeSelector needs createdBefore, so that applying it again never takes replacement nodes; write the present time, such as 2027-01-02T15:04:05Z"
// +kubebuilder:validation:XValidation:rule="self.action != 'Delete' || !has(self.eviction) || !has(self.eviction.podSelector)",message="action Delete refuses eviction.podSelector, since the other pods would die outside their budgets; use action Drain"
// +kubebuilder:validation:XValidation:rule="self.action != 'Delete' || !has(self.eviction) || !('Leave' in [self.eviction.?barePods.orValue(\"\"), self.eviction.?localStorage.orValue(\"\"), self.eviction.?persistentVolumePods.orValue(\"\"), self.eviction.?systemCritical.orValue(\"\"), self.eviction.?returningPods.orValue(\"\")])",message="action Delete refuses Leave for anything but daemonSetPods, since those pods would die outside their budgets; remove it, or use action Drain"
// +kubebuilder:validation:XValidation:rule="self.action != 'Delete' || !self.?holdAutoscalers.orValue(false)",message="holdAutoscalers is for nodes that Cordon or Drain holds; remove it from action Delete"
// +kubebuilder:validation:XValidation:rule="self.?onFailure.orValue(\"\") != 'Hold' || !self.?deletion.?atomic.orValue(false)",message="deletion.atomic gives every node back when one fails; remove onFailure: Hold"
type NodeDrainSpec struct {
	// NodeNames are the nodes to take out, in this order. Write this or nodeSelector. Immutable.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="nodeNames is immutable; create another NodeDrain"
	// +listType=set
	// +optional
	NodeNames []NodeName `json:"nodeNames,omitempty"`

	// NodeSelector picks the nodes by label, once. It may match 1,000 at most. Immutable.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="nodeSelector is immutable; create another NodeDrain"
	// +optional
	NodeSelector *Selector `json:"nodeSelector,omitempty"`

	// CreatedBefore lets only older nodes match. Required for nodeSelector with Delete. Nodes that are newer than
	// the NodeDrain itself never match. Immutable.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="createdBefore is immutable; create another NodeDrain"
	// +optional
	CreatedBefore Timestamp `json:"createdBefore,omitempty"`

	// Action is how far to go: Cordon keeps new pods off, Drain also moves the pods away, and Delete also removes
	// the machine. Cordon and Drain hold the nodes until the NodeDrain is deleted. Immutable.
	// +kubebuilder:default=Drain
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="action is immutable; create another NodeDrain"
	// +optional
	Action Action `json:"action,omitempty"`

	// Reason says why, for whoever finds the node cordoned.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Reason string `json:"reason,omitempty"`

	// MaxConcurrent is how many nodes may be in progress at once: a number, or a percentage of the members rounded
	// down to at least one. A Drained node is not in progress. Absent means 1.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000 : self.matches('^(100|[1-9][0-9]?)%$')",message="write a number from 1 to 1000, or a percentage from 1% to 100%"
	// +optional
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`

	// Paused stops the drain where it is: no node starts, no pod is evicted, and no deletion begins. Time spent
	// paused does not count toward nodeTimeout.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// DryRun writes to status what the real run would do, and touches nothing. Set it to false to run on the same
	// members. It cannot be turned on again.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// NodeTimeout is how long a node's pods may take to leave, from the node's turn. It never cuts a pod's grace
	// period short. Absent means 1h.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0.hms]+$')",message="nodeTimeout must be above zero"
	// +optional
	NodeTimeout Duration `json:"nodeTimeout,omitempty"`

	// OnFailure is what becomes of a node that fails: Hold keeps it cordoned, and Release gives it back. Either way
	// no further node starts. A node that fails in Deleting is always held, since its machine may yet go. Absent
	// means Hold, and Release with deletion.atomic.
	// +optional
	OnFailure FailurePolicy `json:"onFailure,omitempty"`

	// Placement is Require to move pods only while they are proven to fit elsewhere, or Warn to move them anyway.
	// Absent means Require for Delete, and Warn otherwise.
	// +optional
	Placement Placement `json:"placement,omitempty"`

	// HoldAutoscalers keeps Cluster Autoscaler and Karpenter from removing a node that Cordon or Drain holds.
	// Absent means true. Delete holds no node, and refuses true.
	// +optional
	HoldAutoscalers *bool `json:"holdAutoscalers,omitempty"`

	// ReleaseNodes are members to give back now, while the others go on. A node that is Deleting cannot be given
	// back, and one that was given back is not taken again.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=set
	// +optional
	ReleaseNodes []NodeName `json:"releaseNodes,omitempty"`

	// KeepCordoned leaves the cordon in place when a node is given back.
	// +optional
	KeepCordoned bool `json:"keepCordoned,omitempty"`

	// Windows are the times at which nodes may start. Absent means always.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// Eviction says which pods move, and how.
	// +optional
	Eviction Eviction `json:"eviction,omitzero"`

	// Deletion says how the machines are removed. Required for Delete.
	// +kubebuilder:validation:XValidation:rule="self.provider.type == oldSelf.provider.type && self.?replace.orValue(false) == oldSelf.?replace.orValue(false)",message="deletion.provider.type and deletion.replace are immutable; create another NodeDrain"
	// +optional
	Deletion *Deletion `json:"deletion,omitempty"`
}

// NodeDrain takes nodes out of the cluster without taking workloads down, and reports every pod's fate.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=nd,categories=sluice
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Nodes",type=string,JSONPath=`.status.progress`
// +kubebuilder:printcolumn:name="Evicted",type=integer,JSONPath=`.status.evictedPods`
// +kubebuilder:printcolumn:name="Left",type=integer,JSONPath=`.status.remainingPods`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`,priority=1
type NodeDrain struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeDrainSpec `json:"spec"`

	// +kubebuilder:default={}
	// +optional
	Status NodeDrainStatus `json:"status,omitzero"`
}

// NodeDrainList is a list of NodeDrains.
// +kubebuilder:object:root=true
type NodeDrainList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeDrain `json:"items"`
}

func init() { register(&NodeDrain{}, &NodeDrainList{}) }
