package drain

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

type result = v1alpha1.PodEvictionResult

var outcomes = map[podrules.Action]v1alpha1.Outcome{
	podrules.Block: v1alpha1.OutcomeBlocked, podrules.Skip: v1alpha1.OutcomeSkipped, podrules.Abandon: v1alpha1.OutcomeAbandoned,
}

func resultOf(pod *corev1.Pod, v podrules.Verdict) result {
	return result{
		Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID,
		Outcome: cmp.Or(outcomes[v.Action], v1alpha1.OutcomeWaiting), Reason: v.Reason, Message: report.Line(v.Message),
		TimedOut: v.Reason == v1alpha1.ReasonStuckTerminating, Interrupted: v.Interrupts, Surged: cluster.Released(pod),
	}
}

// open reports whether a result is that of a pod that has yet to leave.
func open(r result) bool {
	return r.Outcome == v1alpha1.OutcomeWaiting || r.Outcome == v1alpha1.OutcomeBlocked
}

// queued reports whether a result is that of a pod whose node has not had its turn.
func queued(r result) bool {
	return r.Outcome == v1alpha1.OutcomeWaiting && r.Reason == v1alpha1.ReasonQueued
}

// forgetPods drops what an earlier look found on a member that has not started.
func (m *member) forgetPods() {
	m.PodEvictionResults, m.UnlistedPods, m.RemainingPods, m.Warning = nil, 0, 0, ""
}

// listQueued lists the pods of a member that nothing blocks, ahead of its turn. They are then stored together, and
// not once for each node.
func (m *member) listQueued(forecast podrules.Forecast) {
	for _, pod := range forecast.Pods {
		if mustLeave(pod.Verdict) {
			m.PodEvictionResults = append(m.PodEvictionResults, resultOf(pod.Pod, wait(v1alpha1.ReasonQueued, "")))
		}
	}
}

// record rewrites a member's results from its pods and its earlier results. It reaches the same counts from any
// earlier status, so a status that was never stored is not missed.
func (p *pass) record(m *member) {
	earlier := make(map[types.UID]result, len(m.PodEvictionResults))
	unlistedBefore := m.RemainingPods
	for _, r := range m.PodEvictionResults {
		earlier[r.UID] = r
		if open(r) {
			unlistedBefore--
		}
	}
	results := make([]result, 0, len(m.pods))
	m.RemainingPods = 0
	for _, r := range m.pods {
		before, listed := earlier[r.pod.UID]
		delete(earlier, r.pod.UID)
		now := p.resultNow(r, before)
		if open(now) {
			m.RemainingPods++
			p.plan.Watch.Namespaces.Insert(r.pod.Namespace)
			p.lookAgainAt(r.Until)
		}
		if !listed && now.Outcome != v1alpha1.OutcomeSkipped {
			unlistedBefore--
		}
		results = append(results, now)
	}
	m.EvictedPods += max(unlistedBefore, 0)
	for _, r := range earlier {
		results = append(results, m.left(r))
	}
	slices.SortFunc(results, func(a, b result) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	m.PodEvictionResults, m.UnlistedPods = results, m.EvictedPods
	for _, r := range results {
		if r.Outcome == v1alpha1.OutcomeEvicted {
			m.UnlistedPods--
		}
	}
	if m.Reason == "" {
		m.explain()
	}
}

func (p *pass) resultNow(r *resident, before result) result {
	if r.Action == podrules.Evict && r.call == nil {
		r.Verdict = wait(cmp.Or(r.held, v1alpha1.ReasonEarlierWave), "")
	}
	now := resultOf(r.pod, r.Verdict)
	if r.call != nil && r.Action == podrules.Evict {
		now.GracePeriodSeconds = r.call.GraceCap
	} else if _, refused := p.Ledger.Refusal(r.pod.UID); refused && r.call == nil {
		now.GracePeriodSeconds, now.Interrupted = before.GracePeriodSeconds, before.Interrupted
	} else if r.pod.DeletionTimestamp != nil || p.Ledger.Leaving(r.pod.UID) {
		now.GracePeriodSeconds, now.Interrupted = before.GracePeriodSeconds, before.Interrupted
		if now.Interrupted && now.Reason != v1alpha1.ReasonStuckTerminating {
			now.Message = before.Message
		}
	}
	// A retry looks like the refusal before it until it is answered, so that a blocked drain writes nothing.
	if refusal, ok := p.Ledger.Refusal(r.pod.UID); ok && r.pod.DeletionTimestamp == nil && (r.call != nil || r.Reason == v1alpha1.ReasonEvicting) {
		now.Reason, now.Message = refusal.Reason, report.Line(refusal.Message)
	}
	return now
}

// left closes the result of a pod that is no longer on the node, and counts it.
func (m *member) left(r result) result {
	if open(r) {
		if r = gone(r); r.Outcome == v1alpha1.OutcomeEvicted {
			m.EvictedPods++
		}
	}
	return r
}

// gone returns what an open result becomes once its pod is gone.
func gone(r result) result {
	switch {
	case r.Reason == v1alpha1.ReasonRunningToEnd || r.Reason == v1alpha1.ReasonProtected:
		r.Outcome, r.Reason, r.Message = v1alpha1.OutcomeSkipped, v1alpha1.ReasonFinished, ""
		return r
	case r.Interrupted:
		if r.Reason.NeedsAttention() {
			r.Message = "" // It is that of a refusal.
		}
		r.Reason = v1alpha1.ReasonServiceInterrupted
	case r.Surged:
		r.Reason, r.Message = v1alpha1.ReasonReplaced, ""
	default:
		r.Reason, r.Message = v1alpha1.ReasonEvicted, ""
	}
	r.Outcome = v1alpha1.OutcomeEvicted
	return r
}

// closeResults settles the open results of a member that has ended or come to rest.
func (p *pass) closeResults(m *member) {
	for i, r := range m.PodEvictionResults {
		pod := cluster.Get[*corev1.Pod](p.View, r.Namespace, r.Name)
		switch {
		case !open(r):
			continue
		case !m.entered(v1alpha1.NodePhaseCordoned):
			if queued(r) {
				r.Reason = m.Reason
			}
			r.Outcome = v1alpha1.OutcomeSkipped
		case m.node == nil && r.Reason != v1alpha1.ReasonTerminating:
			r.Outcome, r.Reason, r.Message = v1alpha1.OutcomeAbandoned, v1alpha1.ReasonNodeGone, "its Node was deleted"
		case pod == nil || pod.UID != r.UID || pod.DeletionTimestamp != nil && !r.TimedOut:
			r = m.left(r)
			m.RemainingPods--
		case m.failed():
			r.Outcome, r.TimedOut = v1alpha1.OutcomeFailed, r.TimedOut || m.Reason == v1alpha1.ReasonNodeTimeout
			r.Surged, r.Interrupted, r.GracePeriodSeconds = false, false, 0
		default:
			r = result{Namespace: r.Namespace, Name: r.Name, UID: r.UID, Outcome: v1alpha1.OutcomeSkipped, Reason: v1alpha1.ReasonReleased}
		}
		m.PodEvictionResults[i] = r
	}
	if !m.ended() {
		m.EvictedPods += max(m.RemainingPods, 0) // It is at rest, so the unlisted ones have left too.
	}
	if !m.failed() {
		m.RemainingPods = 0
	}
}

// urgency orders results for a reader, most urgent first.
func urgency(r result) int {
	switch {
	case r.Outcome == v1alpha1.OutcomeFailed || r.Outcome == v1alpha1.OutcomeBlocked:
		return 0
	case queued(r):
		return 7
	case r.Outcome == v1alpha1.OutcomeWaiting:
		return 1 + patience(r.Reason)
	case r.Outcome == v1alpha1.OutcomeAbandoned:
		return 5
	case r.Outcome == v1alpha1.OutcomeEvicted:
		return 6
	}
	return 8
}

// patience ranks waits by how surely they end by themselves.
func patience(reason v1alpha1.Reason) int {
	switch reason {
	case v1alpha1.ReasonEarlierWave, v1alpha1.ReasonQueued, v1alpha1.ReasonBatching, v1alpha1.ReasonAtomicGroup, "":
		return 3
	case v1alpha1.ReasonEvicting, v1alpha1.ReasonTerminating, v1alpha1.ReasonServiceInterrupted:
		return 2
	case v1alpha1.ReasonDisruptionBudget, v1alpha1.ReasonBudgetStale, v1alpha1.ReasonLastReadyPod, v1alpha1.ReasonSurging,
		v1alpha1.ReasonMaxSurge, v1alpha1.ReasonVolumeLimit, v1alpha1.ReasonLoadBalancerDelay, v1alpha1.ReasonPaused:
		return 1
	}
	return 0
}

// explain gives a member the reason of its most urgent pod.
func (m *member) explain() {
	waiting := slices.DeleteFunc(slices.Clone(m.PodEvictionResults), func(r result) bool { return !open(r) })
	if len(waiting) == 0 {
		return
	}
	r := slices.MinFunc(waiting, func(a, b result) int { return cmp.Compare(urgency(a), urgency(b)) })
	m.say(r.Reason, "pod %s/%s: %s", r.Namespace, r.Name, cmp.Or(r.Message, "being evicted"))
}

// maxNodeMessages keeps a drain of 1,000 troubled nodes far below the size limit of an object.
const maxNodeMessages = 100

// truncate keeps the most urgent results, and counts the rest.
func (p *pass) truncate() {
	var room [9]int
	rank := func(r result) int {
		if r.Interrupted {
			return min(urgency(r), 1) // No later pass could work it out again.
		}
		return urgency(r)
	}
	for _, m := range p.members {
		for _, r := range m.PodEvictionResults {
			room[rank(r)]++
		}
	}
	left := v1alpha1.MaxPodResults
	for i := range room {
		room[i] = min(room[i], left)
		left -= room[i]
	}
	talkative := 0
	for _, m := range p.members {
		m.PodEvictionResults = slices.DeleteFunc(m.PodEvictionResults, func(r result) bool {
			if room[rank(r)]--; room[rank(r)] >= 0 {
				return false
			}
			m.UnlistedPods++
			return true
		})
		if m.Message == "" && m.Warning == "" {
			continue
		}
		if talkative++; talkative > maxNodeMessages {
			m.Warning = ""
			if !m.failed() || talkative > 2*maxNodeMessages {
				m.Message = ""
			}
			if m.DeleteResult != nil {
				m.DeleteResult.Error = m.Message
			}
		}
	}
}
