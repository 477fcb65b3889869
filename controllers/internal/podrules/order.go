package podrules

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// Wave orders the pods of a node: each wave is gone before the next begins.
type Wave int

// Waves leave room between them for the priority bands, and for those again of the pods that evictLast names.
const (
	ordinaryWave Wave = iota * 100
	tolerantWave      // pods that may come straight back, so that they do it as seldom as possible
	criticalWave
	// ManagerWave is the manager's own pod.
	ManagerWave
	// DaemonWave is the node's agents, which the other pods need in order to stop cleanly.
	DaemonWave
	// AfterAllWaves is later than any pod's wave.
	AfterAllWaves
)

const lastOfWave Wave = 50

// Wave returns the wave in which a pod leaves.
func (j *Judge) Wave(pod *corev1.Pod) Wave {
	wave := ordinaryWave
	switch {
	case cluster.Daemon(pod):
		wave = DaemonWave
	case j.Self == types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}:
		return ManagerWave
	case schedulinghelpers.PodPriority(pod) >= systemPriority:
		wave = criticalWave
	case ToleratesEverything(pod):
		wave = tolerantWave
	}
	if j.last.Matches(labels.Set(pod.Labels)) {
		wave += lastOfWave
	}
	return wave + Wave(j.band(pod))
}

// ToleratesEverything reports whether neither the taint nor the cordon keeps a pod off a node.
func ToleratesEverything(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return t.Key == "" && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
}

func (j *Judge) band(pod *corev1.Pod) int {
	band := 0
	for i, b := range j.rules.PriorityBands {
		if b.Priority <= schedulinghelpers.PodPriority(pod) {
			band = i
		}
	}
	return band
}

// GraceCap returns the seconds that a pod gets to stop where the spec gives it less than its own, and otherwise 0.
// It never grants less than one second, since none would remove the pod without waiting for its kubelet.
func (j *Judge) GraceCap(pod *corev1.Pod) int64 {
	limit := j.rules.MaxGracePeriod.Or(math.MaxInt64)
	if len(j.rules.PriorityBands) > 0 {
		limit = min(limit, j.rules.PriorityBands[j.band(pod)].GracePeriod.Or(limit))
	}
	seconds := max(int64(limit/time.Second), 1)
	if seconds < ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds) {
		return seconds
	}
	return 0
}

func (j *Judge) keepsOne() bool { return j.rules.Availability != v1alpha1.AvailabilityBudgetsOnly }
