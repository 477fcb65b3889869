package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// MaxPodResults is the most pod results that one object lists.
const MaxPodResults = 500

// DrainPhase is where a NodeDrain stands.
// +kubebuilder:validation:Enum=Pending;Running;Succeeded;Failed
type DrainPhase string

const (
	DrainPending   DrainPhase = "Pending"
	DrainRunning   DrainPhase = "Running"
	DrainSucceeded DrainPhase = "Succeeded"
	DrainFailed    DrainPhase = "Failed"
)

// Finished reports whether the drain has nothing more to do. It may still hold nodes.
func (p DrainPhase) Finished() bool { return p == DrainSucceeded || p == DrainFailed }

// NodePhase is where one node stands.
// +kubebuilder:validation:Enum=Pending;Tainted;Cordoned;Evicting;Drained;Deleting;Deleted;Released;Failed
type NodePhase string

const (
	NodePhasePending  NodePhase = "Pending"
	NodePhaseTainted  NodePhase = "Tainted"
	NodePhaseCordoned NodePhase = "Cordoned"
	NodePhaseEvicting NodePhase = "Evicting"
	NodePhaseDrained  NodePhase = "Drained"
	NodePhaseDeleting NodePhase = "Deleting"
	NodePhaseDeleted  NodePhase = "Deleted"
	NodePhaseReleased NodePhase = "Released"
	NodePhaseFailed   NodePhase = "Failed"
)

// Ended reports whether the drain is through with the node. One that failed may still be held.
func (p NodePhase) Ended() bool {
	return p == NodePhaseDeleted || p == NodePhaseReleased || p == NodePhaseFailed
}

// NodeDrainStatus reports the fate of every node and pod.
type NodeDrainStatus struct {
	// ObservedGeneration is the generation of the spec that this status answers. It is -1 until a manager has seen
	// the object.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Phase is Failed once a node has failed and no other is in progress. A dry run stays Pending.
	// +kubebuilder:default=Pending
	// +optional
	Phase DrainPhase `json:"phase,omitempty"`

	// Conditions are Ready, Reconciling and Stalled. Ready's message is the one-line summary.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Progress is the nodes that are done over all members, such as 2/5.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	Progress string `json:"progress,omitempty"`

	// EvictedPods counts the pods that have left all members.
	// +optional
	EvictedPods int32 `json:"evictedPods"`

	// RemainingPods counts the pods that have yet to leave.
	// +optional
	RemainingPods int32 `json:"remainingPods"`

	// NextWindow is when nodes may next start, while every window is closed.
	// +optional
	NextWindow *metav1.Time `json:"nextWindow,omitempty"`

	// PausedSince is when the present pause began.
	// +optional
	PausedSince *metav1.Time `json:"pausedSince,omitempty"`

	// Nodes are the members, fixed once by name and UID.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	Nodes []NodeStatus `json:"nodes,omitempty"`
}

// Member returns the status of the node with this name. Its phase is empty if there is none.
func (s *NodeDrainStatus) Member(name string) NodeStatus {
	for i := range s.Nodes {
		if s.Nodes[i].Name == name {
			return s.Nodes[i]
		}
	}
	return NodeStatus{}
}

// NodeStatus is one member of a drain.
type NodeStatus struct {
	// Name is the Node's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// UID tells this Node from a later one with its name.
	UID types.UID `json:"uid"`

	// ProviderID names the machine, for Delete with a provider other than NodeObject.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	ProviderID string `json:"providerID,omitempty"`

	// Phase is where the node stands. Released means that it was given back without failing.
	Phase NodePhase `json:"phase"`

	// Entered has the time at which each phase was entered.
	// +kubebuilder:validation:MaxProperties=9
	// +optional
	Entered map[NodePhase]metav1.Time `json:"entered,omitempty"`

	// Reason is why the node waits, or why it ended as it did.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// Message names the object behind the reason, and what would end the wait.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`

	// Warning is what the drain went past: pods with no room elsewhere, or a hook or volume that timed out.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Warning string `json:"warning,omitempty"`

	// DetachedAt is when the wait for volumes ended, and that for deletion hooks began.
	// +optional
	DetachedAt *metav1.Time `json:"detachedAt,omitempty"`

	// DeletableAt is when the node began to wait for its batch.
	// +optional
	DeletableAt *metav1.Time `json:"deletableAt,omitempty"`

	// PausedSeconds is the time that pauses have added to nodeTimeout.
	// +optional
	PausedSeconds int64 `json:"pausedSeconds,omitempty"`

	// EvictedPods counts the pods that have left this node.
	// +optional
	EvictedPods int32 `json:"evictedPods,omitempty"`

	// RemainingPods counts the pods that have yet to leave it.
	// +optional
	RemainingPods int32 `json:"remainingPods,omitempty"`

	// DeleteResult is set when the node comes to rest, is deleted or fails. One that is given back first has none.
	// +optional
	DeleteResult *NodeDeleteResult `json:"deleteResult,omitempty"`

	// PodEvictionResults has the fate of each pod. The whole object lists 500 at most, problems first.
	// +kubebuilder:validation:MaxItems=500
	// +listType=atomic
	// +optional
	PodEvictionResults []PodEvictionResult `json:"podEvictionResults,omitempty"`

	// UnlistedPods counts the results that did not fit in the list.
	// +optional
	UnlistedPods int32 `json:"unlistedPods,omitempty"`

	// Returns are the pods that came to the node after it was cordoned, by owner.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Returns []Return `json:"returns,omitempty"`
}

// Return counts the pods that one owner has put back on a cordoned node.
type Return struct {
	// Owner is the UID of the pods' controller.
	Owner types.UID `json:"owner"`

	// Pods are the UIDs of those that were evicted again.
	// +kubebuilder:validation:MaxItems=3
	// +listType=atomic
	Pods []types.UID `json:"pods"`
}

// NodeDeleteResultType is how a node ended.
// +kubebuilder:validation:Enum=Ok;FailedToMarkToBeDeleted;FailedToEvictPods;FailedToDelete;Internal
type NodeDeleteResultType string

const (
	ResultOk                      NodeDeleteResultType = "Ok"
	ResultFailedToMarkToBeDeleted NodeDeleteResultType = "FailedToMarkToBeDeleted"
	ResultFailedToEvictPods       NodeDeleteResultType = "FailedToEvictPods"
	ResultFailedToDelete          NodeDeleteResultType = "FailedToDelete"
	ResultInternal                NodeDeleteResultType = "Internal"
)

// NodeDeleteResult is how a node ended.
type NodeDeleteResult struct {
	// Type is Ok, or the step that failed, or Internal where Sluice's own record of the node was lost.
	Type NodeDeleteResultType `json:"type"`

	// Error says what went wrong.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Error string `json:"error,omitempty"`
}

// Outcome is the fate of a pod.
// +kubebuilder:validation:Enum=Evicted;Waiting;Blocked;Skipped;Failed;Abandoned
type Outcome string

const (
	// OutcomeEvicted is a pod that has left.
	OutcomeEvicted Outcome = "Evicted"
	// OutcomeWaiting is a pod that will leave when something else has happened.
	OutcomeWaiting Outcome = "Waiting"
	// OutcomeBlocked is a pod that the rules refuse to move.
	OutcomeBlocked Outcome = "Blocked"
	// OutcomeSkipped is a pod that does not have to move.
	OutcomeSkipped Outcome = "Skipped"
	// OutcomeFailed is a pod that was still there when its node failed.
	OutcomeFailed Outcome = "Failed"
	// OutcomeAbandoned is a pod whose node cannot confirm that it stopped.
	OutcomeAbandoned Outcome = "Abandoned"
)

// PodEvictionResult is the fate of one pod. In a dry run it is what the real run would do.
type PodEvictionResult struct {
	// Namespace is the pod's namespace.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Name is the pod's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// UID tells this pod from a later one with its name.
	UID types.UID `json:"uid"`

	// Outcome is Evicted only once the pod is gone.
	Outcome Outcome `json:"outcome"`

	// Reason is why.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// Message names the object behind the reason, and what would end a wait or a block.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`

	// TimedOut is set when the pod outlasted its grace period and the headroom, or its node's timeout.
	// +optional
	TimedOut bool `json:"timedOut,omitempty"`

	// Surged is set when the pod's replacement was started first.
	// +optional
	Surged bool `json:"surged,omitempty"`

	// Interrupted is set when the pod was its workload's only one, so that service stopped until it came back.
	// +optional
	Interrupted bool `json:"interrupted,omitempty"`

	// GracePeriodSeconds is the time that the pod got to stop, where the spec gave it less than its own.
	// +optional
	GracePeriodSeconds int64 `json:"gracePeriodSeconds,omitempty"`
}
