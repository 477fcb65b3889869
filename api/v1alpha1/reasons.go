package v1alpha1

// Reason says in one word why a drain, a node or a pod stands where it does. docs/reasons.md has the remedies.
// +kubebuilder:validation:MaxLength=64
type Reason string

// Reasons of a whole drain, in its conditions.
const (
	ReasonProgressing       Reason = "Progressing"
	ReasonSucceeded         Reason = "Succeeded"
	ReasonDryRun            Reason = "DryRun"
	ReasonPaused            Reason = "Paused"
	ReasonCancelling        Reason = "Cancelling"
	ReasonInvalidSpec       Reason = "InvalidSpec"
	ReasonInvalidConfig     Reason = "InvalidConfig"
	ReasonNoMatchingNodes   Reason = "NoMatchingNodes"
	ReasonTooManyNodes      Reason = "TooManyNodes"
	ReasonNoSchedulableLeft Reason = "NoSchedulableNodeLeft"
	ReasonCapTooSmall       Reason = "CapTooSmall"
)

// Reasons of a node.
const (
	ReasonQueued            Reason = "Queued"
	ReasonOutsideWindow     Reason = "OutsideWindow"
	ReasonClusterCap        Reason = "MaxUnavailableNodes"
	ReasonOtherDrain        Reason = "OtherDrain"
	ReasonUnreadableClaim   Reason = "UnreadableClaim"
	ReasonControlPlane      Reason = "ControlPlane"
	ReasonLocalVolume       Reason = "LocalVolume"
	ReasonTooManyPods       Reason = "TooManyPods"
	ReasonMachineMayRun     Reason = "MachineMayStillRun"
	ReasonProviderError     Reason = "ProviderError"
	ReasonGroupAtMinimum    Reason = "GroupAtMinimum"
	ReasonMarkRefused       Reason = "MarkRefused"
	ReasonLoadBalancerDelay Reason = "LoadBalancerDelay"
	ReasonVolumeAttached    Reason = "VolumeAttached"
	ReasonDeletionHook      Reason = "DeletionHook"
	ReasonBatching          Reason = "Batching"
	ReasonAtomicGroup       Reason = "AtomicGroup"
	ReasonMachineDeleting   Reason = "MachineDeleting"
	ReasonNodeTimeout       Reason = "NodeTimeout"
	ReasonProviderTimeout   Reason = "ProviderTimeout"
	ReasonUncordoned        Reason = "Uncordoned"
	ReasonClaimLost         Reason = "ClaimLost"
	ReasonNodeGone          Reason = "NodeGone"
	ReasonEarlierFailure    Reason = "EarlierFailure"
	ReasonReleased          Reason = "Released"
	ReasonRecovered         Reason = "Recovered"
)

// Reasons of a pod, from the rules.
const (
	ReasonMirrorPod          Reason = "MirrorPod"
	ReasonDaemonSetPod       Reason = "DaemonSetPod"
	ReasonFinished           Reason = "Finished"
	ReasonNotSelected        Reason = "NotSelected"
	ReasonBarePod            Reason = "BarePod"
	ReasonLocalStorage       Reason = "LocalStorage"
	ReasonPersistentVolume   Reason = "PersistentVolume"
	ReasonSystemCritical     Reason = "SystemCritical"
	ReasonPriorityThreshold  Reason = "PriorityThreshold"
	ReasonProtected          Reason = "Protected"
	ReasonRunningToEnd       Reason = "WaitingForCompletion"
	ReasonMultipleBudgets    Reason = "MultipleBudgets"
	ReasonDisruptionBudget   Reason = "DisruptionBudget"
	ReasonBudgetClosed       Reason = "BudgetClosed"
	ReasonBudgetStale        Reason = "BudgetStale"
	ReasonLastReadyPod       Reason = "LastReadyPod"
	ReasonLonePod            Reason = "LonePod"
	ReasonSurging            Reason = "Surging"
	ReasonMaxSurge           Reason = "MaxSurge"
	ReasonReplacementStuck   Reason = "ReplacementStuck"
	ReasonNoRoom             Reason = "NoRoom"
	ReasonCannotProve        Reason = "CannotProve"
	ReasonEarlierWave        Reason = "EarlierWave"
	ReasonVolumeLimit        Reason = "VolumeLimit"
	ReasonEvicting           Reason = "Evicting"
	ReasonTerminating        Reason = "Terminating"
	ReasonStuckTerminating   Reason = "StuckTerminating"
	ReasonKeepsReturning     Reason = "KeepsReturning"
	ReasonNodeDown           Reason = "NodeDown"
	ReasonEvicted            Reason = "Evicted"
	ReasonReplaced           Reason = "Replaced"
	ReasonServiceInterrupted Reason = "ServiceInterrupted"
)

// Reasons of a pod, from the API server's answer to its eviction.
const (
	ReasonPodGone              Reason = "PodGone"
	ReasonPodChanged           Reason = "PodChanged"
	ReasonBudgetConflict       Reason = "BudgetConflict"
	ReasonBudgetOverloaded     Reason = "BudgetOverloaded"
	ReasonThrottled            Reason = "Throttled"
	ReasonWebhookDenied        Reason = "WebhookDenied"
	ReasonNamespaceTerminating Reason = "NamespaceTerminating"
	ReasonForbidden            Reason = "Forbidden"
	ReasonInvalidRequest       Reason = "InvalidRequest"
	ReasonAPIError             Reason = "APIError"
)

// NeedsAttention reports whether a wait for this reason is unlikely to end unless someone acts.
func (r Reason) NeedsAttention() bool {
	switch r {
	case ReasonBudgetClosed, ReasonMultipleBudgets, ReasonReplacementStuck, ReasonStuckTerminating, ReasonNoRoom, ReasonCannotProve,
		ReasonWebhookDenied, ReasonForbidden, ReasonInvalidRequest, ReasonProviderError, ReasonMarkRefused,
		ReasonControlPlane, ReasonLocalVolume, ReasonTooManyPods, ReasonMachineMayRun, ReasonGroupAtMinimum, ReasonUnreadableClaim:
		return true
	}
	return false
}
