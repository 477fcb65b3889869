package drain

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

// Calls are never queued: each is made on the verdict of the moment, and a cancel stops them at once.
const (
	maxCallsPerDrain = 64
	maxCalls         = 512
)

func wait(reason v1alpha1.Reason, message string) podrules.Verdict {
	return podrules.Verdict{Action: podrules.Wait, Reason: reason, Message: message}
}

// nextWave returns the member's pods whose wave has come, and tells the others what they wait for.
func (p *pass) nextWave(m *member) []*resident {
	var first *resident
	for _, r := range m.pods {
		if mustLeave(r.Verdict) && (first == nil || r.wave < first.wave) {
			first = r
		}
	}
	var due []*resident
	for _, r := range m.pods {
		switch {
		case r.Action != podrules.Evict:
		case r.wave > first.wave:
			r.Verdict = wait(v1alpha1.ReasonEarlierWave, "waiting for the pods that go before it, such as "+cluster.Name(first.pod))
		case r.wave >= podrules.DaemonWave && !m.daemonsDue:
			r.Verdict = wait(v1alpha1.ReasonEarlierWave, "waiting for the node's volumes and deletion hooks")
		case r.wave == podrules.ManagerWave && p.any(func(other *member) bool { return other.remaining(podrules.ManagerWave) }):
			r.Verdict = wait(v1alpha1.ReasonEarlierWave, "it is Sluice's manager; waiting for the pods on the drain's other nodes")
		default:
			due = append(due, r)
		}
	}
	return due
}

// interleave takes one pod of each owner in turn, those that are not ready first. Every workload then has a
// replacement on its way early, which is what its last pod will wait for.
func interleave(due []*resident) {
	turn := make(map[*resident]int, len(due))
	seen := map[types.UID]int{}
	for _, r := range due {
		if owner := cluster.Owner(r.pod); owner != nil && cluster.Ready(r.pod) {
			seen[owner.UID]++
			turn[r] = seen[owner.UID]
		}
	}
	slices.SortStableFunc(due, func(a, b *resident) int { return cmp.Compare(turn[a], turn[b]) })
}

// evict makes a call for each pod whose turn it is.
func (p *pass) evict(due []*resident) {
	if len(due) == 0 {
		return
	}
	own, all := p.Ledger.InFlight(p.Drain.UID)
	spare := min(maxCallsPerDrain-own, maxCalls-all)
	p.rank(due)
	for _, r := range due {
		if spare <= 0 {
			r.Verdict = wait(v1alpha1.ReasonEvicting, "")
			p.lookAgainAt(p.now.Add(time.Second))
			continue
		}
		if r.Verdict = p.turn(r); r.Action == podrules.Wait || r.Action == podrules.Block {
			if answer, ok := p.Ledger.Refusal(r.pod.UID); ok && answer.Effect == podrules.Unknown {
				p.lookAgainAt(p.now.Add(v1alpha1.DefaultRetryInterval)) // The doubt runs out with no event to say so.
			}
			continue
		}
		spare--
		r.call = &podrules.Call{Action: r.Action, Pod: r.pod, Drain: p.Drain.UID, GraceCap: p.judge.GraceCap(r.pod)}
		p.judge.Begin(r.call)
		p.plan.Calls = append(p.plan.Calls, r.call)
		// An interruption is the one thing about an eviction that cannot be worked out afterwards.
		p.plan.StoreFirst = p.plan.StoreFirst || r.Interrupts
	}
}

func (p *pass) turn(r *resident) podrules.Verdict {
	v := p.judge.Turn(r.pod)
	if v.Action != podrules.Evict && v.Action != podrules.Release {
		return v
	}
	if r.held != "" {
		if refusal, ok := p.Ledger.Refusal(r.pod.UID); ok {
			return wait(refusal.Reason, refusal.Message)
		}
		return wait(r.held, "")
	}
	if !p.alarm.Reached(p.HoldCallsUntil) {
		return wait(v1alpha1.ReasonThrottled, "the API server asked for fewer requests; waiting as long as it said")
	}
	if p.tooManyVolumesMove(r) {
		return wait(v1alpha1.ReasonVolumeLimit, "eviction.maxConcurrentVolumePods is reached; waiting for other pods' volumes to detach")
	}
	if noRoom, ok := p.awaitRoom(r); ok {
		return noRoom
	}
	return v
}

func (p *pass) tooManyVolumesMove(r *resident) bool {
	limit := p.spec.Eviction.MaxConcurrentVolumePods
	if limit == nil || len(cluster.ClaimNames(r.pod)) == 0 || p.Ledger.Leaving(r.pod.UID) {
		return false
	}
	// The pods that are gone can no longer be counted, but the attachments that they left behind can.
	moving := len(p.strayAttachments(r.member, func(*resident) bool { return true }))
	for _, other := range r.member.pods {
		if len(cluster.ClaimNames(other.pod)) > 0 && (other.pod.DeletionTimestamp != nil || p.Ledger.Leaving(other.pod.UID)) {
			moving++
		}
	}
	return moving >= int(*limit)
}

// restorePods gives back to their ReplicaSets the pods that this drain released and will not evict after all.
func (p *pass) restorePods() {
	for _, pod := range cluster.Sorted(p.View.ReleasedPods()) {
		if surge, err := claim.ReadSurge(pod); err != nil || surge.DrainUID != p.Drain.UID || pod.DeletionTimestamp != nil || p.stillMoving(pod) {
			continue
		}
		p.plan.Watch.Namespaces.Insert(pod.Namespace)
		v := p.Ledger.Undo(pod, p.now)
		p.lookAgainAt(v.Until)
		p.undoing = &cause{v1alpha1.ReasonSurging, "giving pod " + cluster.Name(pod) + " back to its ReplicaSet"}
		if refusal, ok := p.Ledger.Refusal(pod.UID); ok {
			p.undoing.message += ": " + refusal.Message
		}
		if v.Action == podrules.Restore {
			call := &podrules.Call{Action: podrules.Restore, Pod: pod, Drain: p.Drain.UID}
			p.Ledger.Begin(call)
			p.plan.Calls = append(p.plan.Calls, call)
		}
	}
}

func (p *pass) stillMoving(pod *corev1.Pod) bool {
	return p.any(func(m *member) bool {
		return m.Name == pod.Spec.NodeName && (m.unsure || m.Phase == v1alpha1.NodePhaseEvicting && m.want == claim.Working)
	})
}
