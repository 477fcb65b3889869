package v1alpha1

import "time"

// Defaults of Deletion.
const (
	DefaultDeletionTimeout     = 5 * time.Minute
	DefaultHookTimeout         = 2 * time.Minute
	DefaultVolumeDetachTimeout = 5 * time.Minute
)

// ProviderType is a kind of machine.
// +kubebuilder:validation:Enum=NodeObject;ClusterAPI;AWS;Azure;GCE
type ProviderType string

const (
	ProviderNodeObject ProviderType = "NodeObject"
	ProviderClusterAPI ProviderType = "ClusterAPI"
	ProviderAWS        ProviderType = "AWS"
	ProviderAzure      ProviderType = "Azure"
	ProviderGCE        ProviderType = "GCE"
)

// Provider says who owns the machines, and how to reach them.
// +kubebuilder:validation:XValidation:rule="self.type != 'NodeObject' || !has(self.secretName)",message="NodeObject takes no credentials; remove secretName"
type Provider struct {
	// Type is NodeObject to delete only the Node, which suits bare metal and Karpenter. The others remove the
	// machine from its group.
	Type ProviderType `json:"type"`

	// SecretName is a Secret in the manager's namespace that holds the credentials. Absent means the manager's own
	// workload identity, or for ClusterAPI its own cluster.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	SecretName string `json:"secretName,omitempty"`
}

// AttachedVolumes is what to do about a volume that does not detach.
// +kubebuilder:validation:Enum=Block;Proceed
type AttachedVolumes string

const (
	AttachedVolumesBlock   AttachedVolumes = "Block"
	AttachedVolumesProceed AttachedVolumes = "Proceed"
)

// LocalVolumes is what to do about data that lives on the machine.
// +kubebuilder:validation:Enum=Block;Destroy
type LocalVolumes string

const (
	LocalVolumesBlock   LocalVolumes = "Block"
	LocalVolumesDestroy LocalVolumes = "Destroy"
)

// Deletion says how machines are removed.
type Deletion struct {
	// Provider owns the machines.
	Provider Provider `json:"provider"`

	// Replace keeps the group at its size, so that it makes a new machine. Absent means that the group shrinks. It
	// changes nothing for NodeObject, which has no groups.
	// +optional
	Replace bool `json:"replace,omitempty"`

	// Atomic deletes no machine until all may go, and gives every node back if one fails first.
	// +optional
	Atomic bool `json:"atomic,omitempty"`

	// OnlyIfDown gives a node back if it is Ready and reachable at any time before its deletion begins.
	// +optional
	OnlyIfDown bool `json:"onlyIfDown,omitempty"`

	// MachineDeletion has the settings that a RemedyPolicy also takes.
	MachineDeletion `json:",inline"`

	// BatchInterval is how long a drained node waits for others of its group, to go with them in one provider
	// call. Absent means no wait.
	// +optional
	BatchInterval Duration `json:"batchInterval,omitempty"`

	// VolumeDetachTimeout is how long a drained node waits for its volumes to detach. Absent means 5m.
	// +optional
	VolumeDetachTimeout Duration `json:"volumeDetachTimeout,omitempty"`

	// AttachedVolumes is Block to fail the node when a volume is still attached at that timeout, or Proceed to
	// delete it anyway. Absent means Block.
	// +optional
	AttachedVolumes AttachedVolumes `json:"attachedVolumes,omitempty"`

	// LoadBalancerDelay is the wait between excluding a node from load balancers and evicting its pods. Absent
	// means no wait.
	// +optional
	LoadBalancerDelay Duration `json:"loadBalancerDelay,omitempty"`

	// AllowControlPlane permits deleting control-plane nodes.
	// +optional
	AllowControlPlane bool `json:"allowControlPlane,omitempty"`
}

// MachineDeletion is the part of a deletion that also applies to a single dead node.
type MachineDeletion struct {
	// Timeout is how long the provider may take to remove the machine, and also how long a drained node waits for it
	// to agree. Past it the node fails. Absent means 5m.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0.hms]+$')",message="timeout must be above zero"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// HookTimeout is how long delay-deletion.cluster-autoscaler.kubernetes.io/ annotations can hold a drained node.
	// Then deletion goes ahead, as their owners expect. Absent means 2m.
	// +optional
	HookTimeout Duration `json:"hookTimeout,omitempty"`

	// LocalVolumes is Block to refuse a node that a bound PersistentVolume is pinned to, used or not, or Destroy to
	// delete the data with the machine. Absent means Block.
	// +optional
	LocalVolumes LocalVolumes `json:"localVolumes,omitempty"`
}
