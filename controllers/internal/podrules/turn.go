package podrules

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// Turn says what to do now about a pod that has to leave, so that its budget holds and its workload keeps serving.
// Call Begin before acting on the answer, so that later answers allow for it.
func (j *Judge) Turn(pod *corev1.Pod) Verdict {
	b, w := j.budgetOf(pod), j.workloadOf(pod)
	if v, ok := j.Ledger.holds(pod, b, j.now); ok {
		return v
	}
	if cluster.Released(pod) {
		return j.releasedTurn(pod, b, w)
	}
	closed := b != nil && b.closed(w) && (cluster.Ready(pod) || !b.freesUnready())
	if closed && j.rules.ClosedBudgets == v1alpha1.Block {
		return closedVerdict(Block, b)
	}
	// A pod whose eviction went unanswered may well be there still, so it is judged like any other.
	protect := j.keepsOne() && w != nil && w.desired > 0 && cluster.Ready(pod) && !j.onDownNode(pod)
	last := protect && j.othersServing(w, pod) < 1
	lone := last && w.desired == 1
	if lone || protect && closed {
		if v, ok := j.makeWay(pod, b, w, lone); ok {
			return v
		}
	}
	if v, ok := j.budgetWait(pod, b, w); ok {
		return v
	}
	switch {
	case lone:
		v := verdict(Evict, v1alpha1.ReasonServiceInterrupted, "the only pod of %s, which is down until it is back: %s", w, j.noTwin(pod, b, w))
		v.Interrupts = true
		return v
	case last:
		return awaitSibling(w, v1alpha1.ReasonLastReadyPod, "the last ready pod of "+w.String())
	case protect:
		if v, ok := j.awaitScouts(w); ok {
			return v
		}
	}
	return Verdict{Action: Evict, Reason: v1alpha1.ReasonEvicting}
}

// makeWay handles a pod that waiting cannot help: a lone one, or one behind a closed budget. It returns false where
// only the budget has a say.
func (j *Judge) makeWay(pod *corev1.Pod, b *budget, w *workload, lone bool) (Verdict, bool) {
	if why := j.noTwin(pod, b, w); why != "" {
		switch {
		case !lone:
		case len(w.pods) > 1:
			return awaitSibling(w, v1alpha1.ReasonLastReadyPod, "the last ready pod of "+w.String()), true
		case j.rules.LonePods == v1alpha1.Block && !consents(pod):
			return verdict(Block, v1alpha1.ReasonLonePod, "the only pod of %s, and %s (add a replica, or annotate the pod %s=true)",
				w, why, v1alpha1.SafeToEvictAnnotation), true
		}
		return Verdict{}, false
	}
	if b != nil && (b.stale() || b.absolute() && b.Status.CurrentHealthy < b.Status.DesiredHealthy || !b.absolute() && j.allowance(b) < 1) {
		if v, ok := j.budgetWait(pod, b, w); ok {
			return v, true
		}
	}
	switch {
	case j.rules.Availability == v1alpha1.AvailabilityKeepOne && !lone:
		return Verdict{}, false
	case j.rules.Availability == v1alpha1.AvailabilityKeepOne:
		return verdict(Wait, v1alpha1.ReasonLastReadyPod,
			"the only pod of %s, so no other will become ready; add a replica, or set eviction.availability to Surge or BudgetsOnly", w), true
	case !j.roomToSurge(pod, w):
		return awaitSibling(w, v1alpha1.ReasonMaxSurge, w.String()+" is at its maxSurge"), true
	}
	return verdict(Release, v1alpha1.ReasonSurging, "starting its replacement first, so that %s keeps serving", w), true
}

func awaitSibling(w *workload, reason v1alpha1.Reason, state string) Verdict {
	cause, stuck := w.awaited()
	if stuck {
		return verdict(Wait, v1alpha1.ReasonReplacementStuck, "%s; set eviction.availability: BudgetsOnly to go on without it, or: %s", state, cause)
	}
	return verdict(Wait, reason, "%s; %s", state, cmp.Or(cause, "waiting for another pod to become ready"))
}

// Undo says whether to restore now a released pod that no drain is moving any more.
func (l *Ledger) Undo(pod *corev1.Pod, now time.Time) Verdict {
	if call := l.calls[pod.UID]; call != nil && (call.Action == Restore || call.answer.Effect != Refused) {
		if v, ok := l.holds(pod, nil, now); ok {
			return v
		}
	}
	return Verdict{Action: Restore}
}

// Begin records a call that Turn asked for.
func (j *Judge) Begin(call *Call) {
	b, w := j.budgetOf(call.Pod), j.workloadOf(call.Pod)
	switch {
	case w == nil:
	case call.Action == Release:
		w.releasing++
	case call.Action == Restore:
		// Its ReplicaSet will delete one pod too many.
		w.serving = max(w.serving-1, 0)
	case j.serves(call.Pod):
		w.serving--
	}
	if w != nil && call.Action == Evict {
		if len(w.sets) == 0 {
			j.Ledger.sizes[w.owner.UID] = size{w.desired, j.now}
		} else {
			j.noteScout(w, call.Pod)
		}
	}
	if b != nil && call.Action == Evict {
		call.budget, call.budgetVersion = b.UID, b.ResourceVersion
		call.unseen = cluster.Ready(call.Pod) || !b.freesUnready()
	}
	j.Ledger.Begin(call)
}
