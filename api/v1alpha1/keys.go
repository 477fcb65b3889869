package v1alpha1

// What Sluice writes.
const (
	// ClaimAnnotation on a Node records who holds it and which of its marks are Sluice's.
	ClaimAnnotation = "sluice.dev/claim"
	// DrainingTaint keeps new pods, DaemonSet pods too, off a node in progress.
	DrainingTaint = "sluice.dev/draining"
	// UnneededTaint steers pods away from a node that will be drained, so that they move once.
	UnneededTaint = "sluice.dev/unneeded"
	// ReleasedAnnotation on a Pod records how it was taken from its ReplicaSet for a surge.
	ReleasedAnnotation = "sluice.dev/released"
	// PolicyGenerationAnnotation on a NodeDrain is the generation of the RemedyPolicy whose settings it has.
	PolicyGenerationAnnotation = "sluice.dev/policy-generation"
	// DrainFinalizer keeps a NodeDrain until its nodes have been given back.
	DrainFinalizer = "sluice.dev/release-nodes"

	// NodeDrainInProgress is the Node condition that is True while pods are leaving.
	NodeDrainInProgress = "DrainInProgress"
	// NodeDrained is the Node condition that is True while a drained node is held.
	NodeDrained = "Drained"
)

// What people write for Sluice.
const (
	// SurgeAnnotation set to "false" on a pod, also as a label, says that it must never run beside a twin.
	SurgeAnnotation = "sluice.dev/surge"
	// ConfigMapName is the ConfigMap, in the manager's namespace, with the settings that span all drains.
	ConfigMapName = "sluice-config"
	// DefaultNamespace is where the manager runs unless it is installed elsewhere.
	DefaultNamespace = "sluice-system"
)

// Keys of other tools that Sluice honours.
const (
	SafeToEvictAnnotation       = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	SafeLocalVolumesAnnotation  = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	DaemonSetEvictionAnnotation = "cluster-autoscaler.kubernetes.io/enable-ds-eviction"
	DaemonSetPodAnnotation      = "cluster-autoscaler.kubernetes.io/daemonset-pod"
	ScaleDownDisabledAnnotation = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	DelayDeletionPrefix         = "delay-deletion.cluster-autoscaler.kubernetes.io/"
	DoNotDisruptAnnotation      = "karpenter.sh/do-not-disrupt"
	DeschedulerEvictAnnotation  = "descheduler.alpha.kubernetes.io/evict"
)

// Conditions of every Sluice kind, as kstatus reads them.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)
