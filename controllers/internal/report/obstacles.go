package report

import (
	"slices"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// routine are the reasons of a node or a pod that is on its way, or only waits for its turn.
var routine = []v1alpha1.Reason{
	"", v1alpha1.ReasonProgressing, v1alpha1.ReasonDryRun, v1alpha1.ReasonQueued, v1alpha1.ReasonEarlierWave,
	v1alpha1.ReasonEvicting, v1alpha1.ReasonTerminating, v1alpha1.ReasonServiceInterrupted, v1alpha1.ReasonMachineDeleting,
}

// Obstacle reports whether a node or a pod that waits for this reason is held up by something.
func Obstacle(reason v1alpha1.Reason) bool { return !slices.Contains(routine, reason) }

// InTheWay reports whether a pod keeps its node from being drained, or kept it.
func InTheWay(pod v1alpha1.PodEvictionResult) bool {
	return pod.Outcome == v1alpha1.OutcomeBlocked || pod.Outcome == v1alpha1.OutcomeFailed ||
		pod.Outcome == v1alpha1.OutcomeWaiting && Obstacle(pod.Reason)
}
