package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Bounds on the lists of a ScaleDownPolicy's status. Together they keep the object well under etcd's limit.
const (
	MaxUnneededNodes     = 5000
	MaxScaledDownNodes   = 500
	MaxUnremovableNodes  = 100
	MaxBlockersPerNode   = 5
	MaxNodeDeleteResults = 100
	MaxOpenRounds        = 1000
	MaxBackoffs          = 500
)

// ScaleDownResult is what a policy did when it last looked.
// +kubebuilder:validation:Enum=Error;NoNodeDeleted;NodeDeleteStarted;NotTried;InCooldown;InProgress
type ScaleDownResult string

const (
	// ScaleDownError means that the spec cannot be followed, or that a NodeDrain could not be created.
	ScaleDownError ScaleDownResult = "Error"
	// ScaleDownNoNodeDeleted means that no node can go now, or that this is a dry run.
	ScaleDownNoNodeDeleted ScaleDownResult = "NoNodeDeleted"
	// ScaleDownNodeDeleteStarted means that a NodeDrain was created, and has not begun yet.
	ScaleDownNodeDeleteStarted ScaleDownResult = "NodeDeleteStarted"
	// ScaleDownNotTried means that the policy is off, paused, outside its windows, or has no healthy pool.
	ScaleDownNotTried ScaleDownResult = "NotTried"
	// ScaleDownInCooldown means that one of the cooldowns is running.
	ScaleDownInCooldown ScaleDownResult = "InCooldown"
	// ScaleDownInProgress means that a round is under way.
	ScaleDownInProgress ScaleDownResult = "InProgress"
)

// Reasons of a ScaleDownPolicy, in its conditions.
const (
	ReasonDisabled      Reason = "Disabled"
	ReasonPoolUnready   Reason = "PoolUnready"
	ReasonCooldown      Reason = "Cooldown"
	ReasonNothingToDo   Reason = "NothingToRemove"
	ReasonRoundUnderWay Reason = "RoundUnderWay"
	ReasonNodeStranded  Reason = "NodeStranded"
	ReasonDrainNotMade  Reason = "DrainNotCreated"
)

// Reasons for which a node stays. A node may also stay for ControlPlane, LocalVolume, TooManyPods, OtherDrain,
// AtomicGroup, NoRoom or CannotProve.
const (
	ReasonScaleDownDisabled     Reason = "ScaleDownDisabled"
	ReasonBeingRemoved          Reason = "BeingRemoved"
	ReasonNodeCordoned          Reason = "Cordoned"
	ReasonOtherPolicy           Reason = "OtherPolicy"
	ReasonBackoff               Reason = "Backoff"
	ReasonRecentlyMoved         Reason = "RecentlyMoved"
	ReasonNotUnderutilized      Reason = "NotUnderutilized"
	ReasonBlockedByPod          Reason = "BlockedByPod"
	ReasonMinNodes              Reason = "MinNodes"
	ReasonMinUntaintedNodes     Reason = "MinUntaintedNodes"
	ReasonMinNodesPerZone       Reason = "MinNodesPerZone"
	ReasonNotEnoughExcess       Reason = "NotEnoughExcess"
	ReasonRoomNeeded            Reason = "RoomNeeded"
	ReasonNotUnneededLongEnough Reason = "NotUnneededLongEnough"
	ReasonNotUnreadyLongEnough  Reason = "NotUnreadyLongEnough"
	ReasonRoundFull             Reason = "RoundFull"
)

// ScaleDownPolicyStatus is the plan, why every other node stays, and the timers that must outlast a restart.
type ScaleDownPolicyStatus struct {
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

	// Result is what the policy did when it last looked.
	// +kubebuilder:default=NotTried
	// +optional
	Result ScaleDownResult `json:"result,omitempty"`

	// PoolSize counts the nodes that the selector matches, without the control plane.
	// +optional
	PoolSize int32 `json:"poolSize"`

	// RemovableCount counts the nodes that the plan would take, in this round and later ones.
	// +optional
	RemovableCount int32 `json:"removableCount"`

	// ExcessNodes is the pool's spare CPU or memory, whichever is less, in nodes of its average size.
	// +optional
	ExcessNodes float64 `json:"excessNodes"`

	// Round counts the NodeDrains that the policy has made. The last is named after the policy and this number.
	// +optional
	Round int32 `json:"round,omitempty"`

	// OpenRounds are those that are under way or still hold a node. Deleting the NodeDrain of one starts a cooldown.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	OpenRounds []int32 `json:"openRounds,omitempty"`

	// LastScaleDown is when a node was last emptied, deleted or given back.
	// +optional
	LastScaleDown *metav1.Time `json:"lastScaleDown,omitempty"`

	// LastFailure is when a node last failed.
	// +optional
	LastFailure *metav1.Time `json:"lastFailure,omitempty"`

	// ScaledDownNodes are the nodes of the last round. In a dry run they are the whole plan.
	// +kubebuilder:validation:MaxItems=500
	// +listType=atomic
	// +optional
	ScaledDownNodes []ScaleDownNode `json:"scaledDownNodes,omitempty"`

	// UnneededNodes are in the plan and wait for their round. They carry the taint sluice.dev/unneeded.
	// +kubebuilder:validation:MaxItems=5000
	// +listType=atomic
	// +optional
	UnneededNodes []UnneededNode `json:"unneededNodes,omitempty"`

	// UnremovableNodes says why the nodes outside the plan stay: 100 at most, those that a pod blocks first.
	// `sluice why` has them all.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	UnremovableNodes []UnremovableNode `json:"unremovableNodes,omitempty"`

	// UnremovableReasons counts all the nodes outside the plan, by reason.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	UnremovableReasons map[Reason]int32 `json:"unremovableReasons,omitempty"`

	// RemovedNodeGroups are the groups of which the last round has left no node in service.
	// +kubebuilder:validation:MaxItems=500
	// +listType=atomic
	// +optional
	RemovedNodeGroups []LabelValue `json:"removedNodeGroups,omitempty"`

	// NodeDeleteResults are how the policy's nodes have ended within the last hour: 100 at most, failures first.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	NodeDeleteResults []ScaleDownNodeResult `json:"nodeDeleteResults,omitempty"`

	// NodeDeleteResultsAsOf is when nodeDeleteResults last changed.
	// +optional
	NodeDeleteResultsAsOf *metav1.Time `json:"nodeDeleteResultsAsOf,omitempty"`

	// Backoffs are the nodes that have failed, and are left alone for a time.
	// +kubebuilder:validation:MaxItems=500
	// +listType=atomic
	// +optional
	Backoffs []NodeBackoff `json:"backoffs,omitempty"`
}

// Utilization is a node's requests as percentages of what it has to give.
type Utilization struct {
	// Percent is the larger of CPU and memory. On a node with GPUs it is that of the GPUs.
	Percent int32 `json:"percent"`

	// CPU is the percentage of CPU that is requested.
	CPU int32 `json:"cpu"`

	// Memory is the percentage of memory that is requested.
	Memory int32 `json:"memory"`
}

// PoolNode is a node of a policy's pool.
type PoolNode struct {
	// Name is the Node's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Group is the value of the node's groups.label.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Group string `json:"group,omitempty"`

	// Utilization is as it was when the plan was made.
	Utilization Utilization `json:"utilization"`
}

// ScaleDownNode is a node that goes.
type ScaleDownNode struct {
	PoolNode `json:",inline"`

	// PodsToMove counts the pods that had to move when the plan was made. The NodeDrain shows how many have.
	PodsToMove int32 `json:"podsToMove"`

	// PodNames names them as namespace/name. The whole object lists 500 at most.
	// +kubebuilder:validation:MaxItems=500
	// +kubebuilder:validation:items:MaxLength=317
	// +listType=atomic
	// +optional
	PodNames []string `json:"podNames,omitempty"`
}

// UnneededNode is a node that waits for its round.
type UnneededNode struct {
	// Name is the Node's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Since is when it came into the plan.
	Since metav1.Time `json:"since"`

	// Reason is what it waits for.
	Reason Reason `json:"reason"`
}

// UnremovableNode is a node that stays.
type UnremovableNode struct {
	PoolNode `json:",inline"`

	// Reason is why it stays.
	Reason Reason `json:"reason"`

	// Message names the object behind the reason, and what would let the node go.
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`

	// BlockingPod is the first pod that keeps the node.
	// +optional
	BlockingPod *BlockingPod `json:"blockingPod,omitempty"`

	// OtherBlockingPods would keep it too.
	// +kubebuilder:validation:MaxItems=4
	// +listType=atomic
	// +optional
	OtherBlockingPods []BlockingPod `json:"otherBlockingPods,omitempty"`
}

// BlockingPod is a pod that keeps its node.
type BlockingPod struct {
	// Namespace is the pod's namespace.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Name is the pod's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Reason is why it cannot move.
	Reason Reason `json:"reason"`

	// Message names the object behind the reason, and what would let the pod move.
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`
}

// ScaleDownNodeResult is how one of a policy's nodes ended.
type ScaleDownNodeResult struct {
	// Name is the Node's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Drain is the NodeDrain that took it.
	// +kubebuilder:validation:MaxLength=253
	Drain string `json:"drain"`

	// Time is when it ended.
	Time metav1.Time `json:"time"`

	NodeDeleteResult `json:",inline"`

	// PodEvictionResults are the first pods that explain a failure. The NodeDrain has the others.
	// +kubebuilder:validation:MaxItems=3
	// +listType=atomic
	// +optional
	PodEvictionResults []PodEvictionResult `json:"podEvictionResults,omitempty"`
}

// NodeBackoff is a node that has failed.
type NodeBackoff struct {
	// Name is the Node's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// UID tells this Node from a later one with its name.
	UID types.UID `json:"uid"`

	// Failures counts the rounds in which it failed.
	Failures int32 `json:"failures"`

	// Round is the last of them.
	Round int32 `json:"round"`

	// Time is when it last failed.
	Time metav1.Time `json:"time"`
}
