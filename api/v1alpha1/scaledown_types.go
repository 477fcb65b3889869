package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Defaults of ScaleDownPolicySpec.
const (
	DefaultMinNodes             = 3
	DefaultMinUntaintedNodes    = 3
	DefaultMinNodesPerZone      = 1
	DefaultExcessNodesThreshold = 2.0
	DefaultUnneededFor          = 10 * time.Minute
	DefaultUnreadyFor           = 20 * time.Minute
	DefaultAfterNodeAdded       = time.Hour
	DefaultAfterScaleDown       = 10 * time.Minute
	DefaultAfterFailure         = 3 * time.Minute
	DefaultAfterPodMoved        = 30 * time.Minute
	DefaultMaxNodesPerRound     = "10%"
	DefaultMaxUnreadyNodes      = "33%"
	DefaultHistoryLimit         = 5
)

// ScaleDownPolicyLabel on a NodeDrain names the policy that made it.
const ScaleDownPolicyLabel = "sluice.dev/scale-down-policy"

// ScaleDownPolicySpec says which nodes may go when they are not needed, and how many must stay.
// +kubebuilder:validation:XValidation:rule="!self.?groups.?atomic.orValue(false) || has(self.groups.label)",message="groups.atomic needs groups.label, the node label whose value names a group"
type ScaleDownPolicySpec struct {
	// NodeSelector picks the pool. Control-plane nodes are never part of it.
	NodeSelector Selector `json:"nodeSelector"`

	// Enabled set to false starts no round, and gives back the nodes that are not empty yet. Absent means true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// DryRun keeps the plan in status, and takes no node.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// MinNodes is how many of the pool's nodes must be left in service after a removal. Absent means 3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	MinNodes *int32 `json:"minNodes,omitempty"`

	// MinUntaintedNodes is how many must be left that carry no NoSchedule or NoExecute taint. A taint that the
	// whole pool carries does not count. Absent means 3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	MinUntaintedNodes *int32 `json:"minUntaintedNodes,omitempty"`

	// MinNodesPerZone is how many must be left in each topology.kubernetes.io/zone. Absent means 1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	MinNodesPerZone *int32 `json:"minNodesPerZone,omitempty"`

	// ExcessNodesThreshold lets a node go only while the pool has this many nodes of its size to spare, in both
	// CPU and memory. With 2, one spare node is left. It may be a fraction, such as 1.5. Absent means 2.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	ExcessNodesThreshold *float64 `json:"excessNodesThreshold,omitempty"`

	// UtilizationThreshold lets only nodes go that are used less than this, such as 50%. Absent means any node
	// whose pods fit elsewhere.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 100 : self.matches('^(100|[1-9][0-9]?)%$')",message="write a percentage from 1% to 100%"
	// +optional
	UtilizationThreshold *intstr.IntOrString `json:"utilizationThreshold,omitempty"`

	// UnneededFor is how long a node must have been in the plan before it goes. Absent means 10m.
	// +optional
	UnneededFor Duration `json:"unneededFor,omitempty"`

	// UnreadyFor is how long a node that is not ready must have been so before it goes. Absent means 20m.
	// +optional
	UnreadyFor Duration `json:"unreadyFor,omitempty"`

	// Cooldown has the pauses that keep the pool from churning.
	// +optional
	Cooldown Cooldown `json:"cooldown,omitzero"`

	// MaxNodesPerRound is how many nodes one round takes: a number, or a percentage of the pool rounded down to at
	// least one. Absent means 10%.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000 : self.matches('^(100|[1-9][0-9]?)%$')",message="write a number from 1 to 1000, or a percentage from 1% to 100%"
	// +optional
	MaxNodesPerRound *intstr.IntOrString `json:"maxNodesPerRound,omitempty"`

	// MaxEmptyNodesPerRound gives nodes with no pod to move a limit of their own. Absent means that they count
	// toward maxNodesPerRound.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000 : self.matches('^(100|[1-9][0-9]?)%$')",message="write a number from 1 to 1000, or a percentage from 1% to 100%"
	// +optional
	MaxEmptyNodesPerRound *intstr.IntOrString `json:"maxEmptyNodesPerRound,omitempty"`

	// MaxUnreadyNodes stops the policy while more of the pool than this is not ready: a number, or a percentage
	// rounded down to at least one. Absent means 33%.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 100000 : self.matches('^(100|[1-9][0-9]?)%$')",message="write a number from 1 to 100000, or a percentage from 1% to 100%"
	// +optional
	MaxUnreadyNodes *intstr.IntOrString `json:"maxUnreadyNodes,omitempty"`

	// Groups says how the pool's nodes form groups.
	// +optional
	Groups NodeGroups `json:"groups,omitzero"`

	// Windows are the times at which a round may start, and the blackouts in which none does. Absent means always.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// Drain has the settings of the policy's NodeDrains.
	// +optional
	Drain ScaleDownDrain `json:"drain,omitzero"`

	// HistoryLimit is how many finished NodeDrains are kept, besides those that still hold a node. Absent means 5.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	HistoryLimit *int32 `json:"historyLimit,omitempty"`
}

// Cooldown has the pauses of a ScaleDownPolicy.
type Cooldown struct {
	// AfterNodeAdded is the pause after a node joins the pool. Absent means 60m.
	// +optional
	AfterNodeAdded Duration `json:"afterNodeAdded,omitempty"`

	// AfterScaleDown is the pause after a round ends, and after a node is given back. Absent means 10m.
	// +optional
	AfterScaleDown Duration `json:"afterScaleDown,omitempty"`

	// AfterFailure is the pause after a node fails. That node waits twice as long, and twice as long again after
	// each further failure, up to a day. Absent means 3m.
	// +optional
	AfterFailure Duration `json:"afterFailure,omitempty"`

	// AfterPodMoved is how long a node is left alone after a round has moved a pod onto it. Absent means 30m.
	// +optional
	AfterPodMoved Duration `json:"afterPodMoved,omitempty"`
}

// NodeGroups says how a pool's nodes form groups.
type NodeGroups struct {
	// Label is the node label whose value names a node's group. Absent means no groups.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
	// +optional
	Label string `json:"label,omitempty"`

	// Atomic removes a whole group or none of it. A round then takes one group, whatever its size.
	// +optional
	Atomic bool `json:"atomic,omitempty"`
}

// ScaleDownDrain is the part of a NodeDrain's spec that a ScaleDownPolicy lets its user set.
// +kubebuilder:validation:XValidation:rule="self.?action.orValue('Drain') != 'Cordon'",message="a policy cannot only cordon; write action Drain or Delete"
// +kubebuilder:validation:XValidation:rule="self.?action.orValue('Drain') != 'Delete' || has(self.deletion)",message="action Delete needs deletion.provider.type: NodeObject, ClusterAPI, AWS, Azure or GCE"
// +kubebuilder:validation:XValidation:rule="self.?action.orValue('Drain') == 'Delete' || !has(self.deletion)",message="deletion is only for action Delete; write action: Delete, or remove deletion"
// +kubebuilder:validation:XValidation:rule="!has(self.eviction) || !has(self.eviction.podSelector)",message="a policy refuses eviction.podSelector, since the other pods would go with their node, outside their budgets"
// +kubebuilder:validation:XValidation:rule="!has(self.eviction) || !('Leave' in [self.eviction.?barePods.orValue(\"\"), self.eviction.?localStorage.orValue(\"\"), self.eviction.?persistentVolumePods.orValue(\"\"), self.eviction.?systemCritical.orValue(\"\"), self.eviction.?returningPods.orValue(\"\")])",message="a policy refuses Leave for anything but daemonSetPods, since those pods would go with their node, outside their budgets; remove it"
type ScaleDownDrain struct {
	// Action is Drain to leave emptied nodes cordoned, for the cluster's own autoscaler to remove, or Delete to
	// remove their machines. Absent means Drain.
	// +optional
	Action Action `json:"action,omitempty"`

	// MaxConcurrent is how many of a round's nodes may be in progress at once. Absent means all of them.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000 : self.matches('^(100|[1-9][0-9]?)%$')",message="write a number from 1 to 1000, or a percentage from 1% to 100%"
	// +optional
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`

	// NodeTimeout is how long a node's pods may take to leave. Then the node is given back. Absent means 1h.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0.hms]+$')",message="nodeTimeout must be above zero"
	// +optional
	NodeTimeout Duration `json:"nodeTimeout,omitempty"`

	// Eviction says which pods move, and how. Its defaults here interrupt nothing: lonePods Block, jobPods Wait,
	// closedBudgets Block and systemCritical IfBudgeted. It takes no podSelector, and Leave only for daemonSetPods.
	// +optional
	Eviction Eviction `json:"eviction,omitzero"`

	// Deletion says how the machines are removed. Required for Delete.
	// +optional
	Deletion *ScaleDownDeletion `json:"deletion,omitempty"`
}

// ScaleDownDeletion is the part of a NodeDrain's deletion that applies to shrinking a pool of workers.
type ScaleDownDeletion struct {
	// Provider owns the machines.
	Provider Provider `json:"provider"`

	MachineDeletion `json:",inline"`

	// BatchInterval is how long an emptied node waits for others of its round, to go with them in one provider call.
	// Absent means no wait.
	// +optional
	BatchInterval Duration `json:"batchInterval,omitempty"`

	// VolumeDetachTimeout is how long an emptied node waits for its volumes to detach. Absent means 5m.
	// +optional
	VolumeDetachTimeout Duration `json:"volumeDetachTimeout,omitempty"`

	// AttachedVolumes is Block to give the node back when a volume is still attached at that timeout, or Proceed to
	// delete it anyway. Absent means Block.
	// +optional
	AttachedVolumes AttachedVolumes `json:"attachedVolumes,omitempty"`

	// LoadBalancerDelay is the wait between excluding a node from load balancers and evicting its pods. Absent
	// means no wait.
	// +optional
	LoadBalancerDelay Duration `json:"loadBalancerDelay,omitempty"`
}

// ScaleDownPolicy shrinks a pool to the nodes that its pods need, by creating NodeDrains.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=sdp,categories=sluice
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name goes into a label of the policy's NodeDrains, so it may have 63 characters at most"
// +kubebuilder:printcolumn:name="Result",type=string,JSONPath=`.status.result`
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.poolSize`
// +kubebuilder:printcolumn:name="Removable",type=integer,JSONPath=`.status.removableCount`
// +kubebuilder:printcolumn:name="Excess",type=number,JSONPath=`.status.excessNodes`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ScaleDownPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ScaleDownPolicySpec `json:"spec"`

	// +kubebuilder:default={}
	// +optional
	Status ScaleDownPolicyStatus `json:"status,omitzero"`
}

// ScaleDownPolicyList is a list of ScaleDownPolicies.
// +kubebuilder:object:root=true
type ScaleDownPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ScaleDownPolicy `json:"items"`
}

func init() { register(&ScaleDownPolicy{}, &ScaleDownPolicyList{}) }
