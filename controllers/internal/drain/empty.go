package drain

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

const (
	maxReturns         = 3
	maxReturningOwners = 20
	// lateBinding is how long after the taint a pod may have been made and still have been bound by mischance.
	lateBinding = 2 * time.Second
)

// resident is a pod on a member that is being emptied.
type resident struct {
	podrules.Verdict
	pod    *corev1.Pod
	member *member
	wave   podrules.Wave
	// moves says that its replacement has yet to find room.
	moves bool
	// held is why the pod may not be touched, though it could go.
	held v1alpha1.Reason
	// call is what this plan does to it, if anything.
	call *podrules.Call
}

func mustLeave(v podrules.Verdict) bool {
	return v.Action != podrules.Skip && v.Action != podrules.Abandon
}

// empty moves the pods off the cordoned members, and finds those that are drained.
func (p *pass) empty() {
	if p.judge == nil {
		return
	}
	active := p.filter(func(m *member) bool {
		return m.holder.Stage == claim.Working && in(v1alpha1.NodePhaseCordoned, v1alpha1.NodePhaseEvicting, v1alpha1.NodePhaseDrained)(m)
	})
	var due []*resident
	for _, m := range active {
		p.classify(m)
	}
	for _, m := range active {
		m.Reason, m.Message = "", ""
		if p.mayEvict(m) {
			due = append(due, p.nextWave(m)...)
		}
	}
	p.evict(due)
	for _, m := range active {
		if !m.ended() {
			p.record(m)
			p.enforceLimits(m)
		}
	}
	p.abortAtomic()
}

func (p *pass) classify(m *member) {
	known := map[types.UID]bool{}
	for _, r := range m.PodEvictionResults {
		known[r.UID] = open(r) && r.Reason != v1alpha1.ReasonKeepsReturning
	}
	for _, pod := range p.podsOn(m) {
		r := &resident{pod: pod, member: m, Verdict: p.judge.Classify(pod), wave: p.judge.Wave(pod)}
		arrived := m.entered(v1alpha1.NodePhaseEvicting) && !known[pod.UID] && !pod.CreationTimestamp.Time.Before(m.holder.Since.Time)
		if arrived && r.Action == podrules.Evict {
			p.returned(r)
		}
		r.moves = podrules.Moves(pod, r.Verdict)
		m.pods = append(m.pods, r)
	}
}

// returned bounds the evictions of pods that come to the node in spite of its cordon.
func (p *pass) returned(r *resident) {
	m, owner := r.member, cluster.Owner(r.pod)
	if cluster.Daemon(r.pod) {
		r.Verdict = podrules.Verdict{Action: podrules.Skip, Reason: v1alpha1.ReasonDaemonSetPod, Message: "it tolerates the taint and came back"}
		return
	}
	if owner == nil || !podrules.ToleratesEverything(r.pod) && r.pod.CreationTimestamp.Sub(m.holder.Since.Time) <= lateBinding {
		return
	}
	i := slices.IndexFunc(m.Returns, func(ret v1alpha1.Return) bool { return ret.Owner == owner.UID })
	switch {
	case i < 0 && len(m.Returns) < maxReturningOwners:
		m.Returns = append(m.Returns, v1alpha1.Return{Owner: owner.UID, Pods: []types.UID{r.pod.UID}})
	case i < 0 || slices.Contains(m.Returns[i].Pods, r.pod.UID):
	case len(m.Returns[i].Pods) < maxReturns:
		m.Returns[i].Pods = append(m.Returns[i].Pods, r.pod.UID)
	default:
		r.Verdict = podrules.Verdict{Action: podrules.Block, Reason: v1alpha1.ReasonKeepsReturning,
			Message: owner.Kind + " " + owner.Name + " keeps putting its pod back on the cordoned node; narrow its tolerations, or set eviction.returningPods: Leave"}
		if p.spec.Eviction.ReturningPods == v1alpha1.Leave {
			r.Action, r.Message = podrules.Skip, owner.Kind+" "+owner.Name+" keeps putting its pod back, and eviction.returningPods is Leave"
		}
	}
}

// remaining reports whether a pod of a wave before this one has yet to leave the member.
func (m *member) remaining(before podrules.Wave) bool {
	return slices.ContainsFunc(m.pods, func(r *resident) bool { return mustLeave(r.Verdict) && r.wave < before })
}

// mayEvict takes a member as far as it can go without an eviction, and reports whether its pods may be touched.
func (p *pass) mayEvict(m *member) bool {
	if p.paused() {
		m.say(v1alpha1.ReasonPaused, "%s", p.pauseMessage())
		m.holdPods(v1alpha1.ReasonPaused)
		return false
	}
	if m.Phase == v1alpha1.NodePhaseCordoned {
		if !p.leftLoadBalancers(m) {
			m.holdPods(v1alpha1.ReasonLoadBalancerDelay)
			return false
		}
		m.enter(v1alpha1.NodePhaseEvicting, p.now)
	}
	// A Delete keeps the node's agents until the volumes and hooks that may need them are done.
	last := podrules.AfterAllWaves
	if p.deletes() {
		last = podrules.DaemonWave
	}
	switch {
	case m.remaining(last):
		if m.Phase == v1alpha1.NodePhaseDrained {
			m.enter(v1alpha1.NodePhaseEvicting, p.now)
			delete(m.Entered, v1alpha1.NodePhaseDrained)
			m.DetachedAt, m.DeletableAt = nil, nil
		}
		m.daemonsDue = !p.deletes() && !m.remaining(podrules.DaemonWave) && p.detached(m)
	case m.Phase == v1alpha1.NodePhaseEvicting && (!p.settled(m) || !p.confirm([]*member{m}, p.deletes())):
		return false
	case p.deletes():
		m.enter(v1alpha1.NodePhaseDrained, p.now)
		p.exit(m)
	default:
		m.want = claim.Resting
		return false
	}
	if m.ended() || m.deletable {
		return false
	}
	if m.overdue = m.remaining(podrules.AfterAllWaves) && p.overdue(m); m.overdue {
		m.holdPods(v1alpha1.ReasonNodeTimeout)
	}
	return true
}

// holdPods makes the pods that could go wait for what holds their node.
func (m *member) holdPods(reason v1alpha1.Reason) {
	for _, r := range m.pods {
		if r.Action == podrules.Evict {
			r.held = reason
		}
	}
}

// overdue reports whether the member has used up nodeTimeout. The wait for a drained node's agents has its own.
func (p *pass) overdue(m *member) bool {
	since, wait := m.holder.Since.Time, p.spec.NodeTimeout.Or(v1alpha1.DefaultNodeTimeout)+time.Duration(m.PausedSeconds)*time.Second
	switch {
	case m.Phase == v1alpha1.NodePhaseDrained && !m.daemonsDue:
		return false
	case m.Phase == v1alpha1.NodePhaseDrained:
		since, wait = m.DetachedAt.Time, wait+p.spec.Deletion.HookTimeout.Or(v1alpha1.DefaultHookTimeout)
	case p.deletes():
		wait += p.spec.Deletion.LoadBalancerDelay.Or(0)
	}
	return p.elapsed(since, wait)
}

// enforceLimits fails a member that is out of time or whose pods keep returning, unless a pod is still stopping
// within its grace period.
func (p *pass) enforceLimits(m *member) {
	if slices.ContainsFunc(m.pods, func(r *resident) bool { return r.Reason == v1alpha1.ReasonTerminating || r.call != nil }) {
		return
	}
	returning := slices.IndexFunc(m.pods, func(r *resident) bool {
		return r.Action == podrules.Block && r.Reason == v1alpha1.ReasonKeepsReturning
	})
	switch {
	case returning >= 0:
		r := m.pods[returning]
		p.fail(m, v1alpha1.ResultFailedToEvictPods, r.Reason, "pod %s: %s", cluster.Name(r.pod), r.Message)
	case m.overdue && p.Ledger.Settled(p.Drain.UID, m.Name, p.View):
		p.fail(m, v1alpha1.ResultFailedToEvictPods, v1alpha1.ReasonNodeTimeout, "%s still there after nodeTimeout; %s",
			report.Count(m.RemainingPods, "pod"), m.Message)
	}
}
