package podrules

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// A workload that is wholly on nodes in progress must keep its last pod until its first replacement is ready. That
// replacement would queue in the controllers and the scheduler behind all the others, so it gets a head start: no
// workload loses a second pod until the first replacements have nodes.

// scoutFor bounds the head start.
const scoutFor = 2 * time.Second

// scout is the first recent eviction from a workload that replaces a pod at once.
type scout struct {
	pod *corev1.Pod
	at  time.Time
}

func (j *Judge) noteScout(w *workload, pod *corev1.Pod) {
	if _, sent := j.Ledger.scouts[w.owner.UID]; !sent {
		j.Ledger.scouts[w.owner.UID] = scout{pod, j.now}
		if j.scoutsOut != nil && j.unplaced(w) {
			*j.scoutsOut = true
		}
	}
}

// awaitScouts returns the wait of a workload that has lost its first pod.
func (j *Judge) awaitScouts(w *workload) (Verdict, bool) {
	own, sent := j.Ledger.scouts[w.owner.UID]
	if !sent || j.now.Sub(own.at) >= scoutFor {
		return Verdict{}, false
	}
	if j.scoutsOut == nil {
		j.scoutsOut = new(false)
		for _, s := range j.Ledger.scouts {
			if j.now.Sub(s.at) < scoutFor && j.unplaced(j.workloadOf(s.pod)) {
				*j.scoutsOut = true
				break
			}
		}
	}
	return verdict(Wait, v1alpha1.ReasonEvicting, "letting first replacements be placed").until(own.at.Add(scoutFor)), *j.scoutsOut
}

// unplaced reports whether a workload has no pod off the nodes in progress, and none that the scheduler has given up on.
func (j *Judge) unplaced(w *workload) bool {
	return !slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool {
		node := j.view.Node(pod.Spec.NodeName)
		return cluster.Unschedulable(pod) || node != nil && !cluster.HasTaint(node, v1alpha1.DrainingTaint)
	})
}
