package v1alpha1

import "time"

// Defaults of Eviction.
const (
	DefaultHeadroom      = 30 * time.Second
	DefaultRetryInterval = 10 * time.Second
)

// Availability is how far a drain goes to keep workloads serving.
// +kubebuilder:validation:Enum=Surge;KeepOne;BudgetsOnly
type Availability string

const (
	AvailabilitySurge       Availability = "Surge"
	AvailabilityKeepOne     Availability = "KeepOne"
	AvailabilityBudgetsOnly Availability = "BudgetsOnly"
)

// Treatment is what a drain does with a kind of pod. Each field lists the ones it takes.
type Treatment string

const (
	// Block keeps the node from starting, or from finishing if it has started.
	Block Treatment = "Block"
	// Evict moves the pod.
	Evict Treatment = "Evict"
	// Leave lets the pod stay on a node that counts as drained.
	Leave Treatment = "Leave"
	// Wait lets the pod finish on the cordoned node.
	Wait Treatment = "Wait"
	// Fail fails the node.
	Fail Treatment = "Fail"
	// IfBudgeted evicts a pod that a disruption budget covers, and blocks on any other.
	IfBudgeted Treatment = "IfBudgeted"
)

// Eviction says which pods move, and how. Drains made by a ScaleDownPolicy have stricter defaults, as noted.
type Eviction struct {
	// Availability is BudgetsOnly to respect disruption budgets alone, as kubectl drain does. KeepOne also keeps a
	// workload's last ready pod until another is ready. Surge also starts the replacement first where waiting
	// cannot help. Absent means Surge.
	// +optional
	Availability Availability `json:"availability,omitempty"`

	// MaxGracePeriod caps the time that a pod gets to stop, at one second or more. Absent means the pod's own.
	// +optional
	MaxGracePeriod Duration `json:"maxGracePeriod,omitempty"`

	// Headroom is the wait past its grace period before a pod counts as timed out. Absent means 30s.
	// +optional
	Headroom Duration `json:"headroom,omitempty"`

	// RetryInterval is the pause, of 100ms or more, after a refusal that no watch will end, such as a webhook's.
	// Absent means 10s.
	// +optional
	RetryInterval Duration `json:"retryInterval,omitempty"`

	// PriorityBands evict a node's pods in waves: the lowest band first, each gone before the next. A pod joins the
	// highest band that is not above its priority, or else the lowest. Absent means one wave.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=priority
	// +optional
	PriorityBands []PriorityBand `json:"priorityBands,omitempty"`

	// EvictLast keeps the pods that match until the others of their wave are gone, such as a proxy or a log agent
	// that those need while they stop. It takes precedence over priorityBands. Absent means none.
	// +optional
	EvictLast *Selector `json:"evictLast,omitempty"`

	// BarePods have no controller, so nothing brings them back. Absent means Block.
	// +kubebuilder:validation:Enum=Block;Evict;Leave
	// +optional
	BarePods Treatment `json:"barePods,omitempty"`

	// LocalStorage covers pods with a disk-backed emptyDir, and with a hostPath where the machine is deleted.
	// Absent means Block.
	// +kubebuilder:validation:Enum=Block;Evict;Leave
	// +optional
	LocalStorage Treatment `json:"localStorage,omitempty"`

	// PersistentVolumePods use a PersistentVolumeClaim. Absent means Evict.
	// +kubebuilder:validation:Enum=Block;Evict;Leave
	// +optional
	PersistentVolumePods Treatment `json:"persistentVolumePods,omitempty"`

	// SystemCritical pods have a system priority class, and go after the others. IfBudgeted evicts only those that
	// a disruption budget covers. Absent means Evict, and IfBudgeted in a ScaleDownPolicy.
	// +kubebuilder:validation:Enum=Block;Evict;Leave;IfBudgeted
	// +optional
	SystemCritical Treatment `json:"systemCritical,omitempty"`

	// DaemonSetPods are left, or evicted after everything else. Absent means Leave.
	// +kubebuilder:validation:Enum=Leave;Evict
	// +optional
	DaemonSetPods Treatment `json:"daemonSetPods,omitempty"`

	// LonePods are the only pod of their workload and cannot have a twin, so evicting one interrupts its service.
	// Absent means Evict, and Block in a ScaleDownPolicy.
	// +kubebuilder:validation:Enum=Block;Evict
	// +optional
	LonePods Treatment `json:"lonePods,omitempty"`

	// JobPods belong to a running Job. Absent means Evict, and Wait in a ScaleDownPolicy.
	// +kubebuilder:validation:Enum=Evict;Wait
	// +optional
	JobPods Treatment `json:"jobPods,omitempty"`

	// ClosedBudgets allow no disruption even when all their pods are ready. Wait cordons the node and waits for
	// the budget's owner, or surges where that is allowed. Block does not start the node. Absent means Wait, and
	// Block in a ScaleDownPolicy.
	// +kubebuilder:validation:Enum=Block;Wait
	// +optional
	ClosedBudgets Treatment `json:"closedBudgets,omitempty"`

	// ReturningPods come back to the cordoned node each time they are evicted. After three returns, Fail fails
	// the node and Leave goes on without them. Absent means Fail.
	// +kubebuilder:validation:Enum=Fail;Leave
	// +optional
	ReturningPods Treatment `json:"returningPods,omitempty"`

	// PriorityThreshold makes pods at or above this priority block. Absent means no threshold.
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	PriorityThreshold *int32 `json:"priorityThreshold,omitempty"`

	// PodSelector evicts only the pods that match, and leaves the others. Absent means all.
	// +optional
	PodSelector *Selector `json:"podSelector,omitempty"`

	// WaitFor lets the pods that match finish on the cordoned node. Absent means none.
	// +optional
	WaitFor *Selector `json:"waitFor,omitempty"`

	// MaxPodsPerNode keeps a node that needs more evictions than this from starting. Absent means no cap.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	MaxPodsPerNode *int32 `json:"maxPodsPerNode,omitempty"`

	// MaxConcurrentVolumePods is how many of a node's pods with persistent volumes may move at once. A pod moves
	// until its volumes are detached. Absent means no cap.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	MaxConcurrentVolumePods *int32 `json:"maxConcurrentVolumePods,omitempty"`
}

// PriorityBand is one wave of evictions.
type PriorityBand struct {
	// Priority is the lowest pod priority in the band.
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	Priority int32 `json:"priority"`

	// GracePeriod caps the time that the band's pods get to stop, at one second or more. With maxGracePeriod,
	// the lower of the two holds. Absent means no cap.
	// +optional
	GracePeriod Duration `json:"gracePeriod,omitempty"`
}
