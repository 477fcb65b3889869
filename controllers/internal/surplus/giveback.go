package surplus

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/members"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// GiveBack is a node that a policy takes out of one of its drains.
type GiveBack struct {
	Drain   *v1alpha1.NodeDrain
	Node    string
	Reason  v1alpha1.Reason
	Message string
}

// giveBack returns the nodes that the policy would no longer take, among those that its drains have.
func (p *planner) giveBack() []GiveBack {
	var nodes []*node
	drainOf := map[string]*v1alpha1.NodeDrain{}
	for _, drain := range p.drains {
		for _, name := range members.Of(p.view, drain) {
			if phase := members.Phase(drain, name); drain.DeletionTimestamp == nil && phase != v1alpha1.NodePhaseDeleting && !phase.Ended() {
				nodes, drainOf[name] = append(nodes, p.reconsider(drain, name, phase)), drain
			}
		}
	}
	nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
	if len(nodes) == 0 {
		return nil
	}
	units := slices.DeleteFunc(p.unitsOf(nodes), func(u *unit) bool { return !p.whole(u) })
	cheapestFirst(units)
	p.makeRoom(p.keepFloors(units, nodes), nodes)

	var back []GiveBack
	for _, n := range nodes {
		if n.Reason != "" {
			back = append(back, GiveBack{drainOf[n.Name], n.Name, n.Reason, n.Message})
		}
	}
	return back
}

// reconsider returns a member as a candidate afresh, with a reason if it should be given back for its own sake. It
// returns nil for one that is better left as it is.
func (p *planner) reconsider(drain *v1alpha1.NodeDrain, name string, phase v1alpha1.NodePhase) *node {
	object, t := p.view.Node(name), p.takers[name]
	if object == nil {
		return nil
	}
	n := &node{Node: Node{Name: name, Group: object.Labels[p.spec.Groups.Label]}, object: object, down: cluster.Down(object)}
	n.Requested, n.Allocatable = p.sim.Usage(name)
	pooled := p.byName[name]
	if pooled != nil {
		n.member, n.tainted = pooled.member, pooled.tainted
	}
	if p.spec.Groups.Atomic && n.Group != "" && slices.ContainsFunc(drain.Status.Nodes, lost) {
		n.stay(v1alpha1.ReasonAtomicGroup, "group %s goes whole or not at all, and one of its nodes has been given back", n.Group)
	}
	if phase == v1alpha1.NodePhaseDrained && drain.Spec.Action == v1alpha1.ActionDrain {
		if p.spec.Drain.Action == v1alpha1.ActionDelete && !p.hold.stops() {
			n.stay(v1alpha1.ReasonReleased, "drain.action is now Delete, so a later round takes it again")
		}
		if n.Reason == "" && (!t.own || n.down) {
			return nil // Giving it back would bring no room.
		}
		return n
	}
	if p.hold.stops() {
		n.stay(p.hold.Reason, "%s", p.hold.Message)
	}
	if !n.member {
		n.stay(v1alpha1.ReasonNotSelected, "it is no longer in the pool")
	}
	if key := optOut(object); key != "" {
		n.stay(v1alpha1.ReasonScaleDownDisabled, "it now has the annotation %s", key)
	}
	if object.Spec.Unschedulable && !comingBack(object) {
		n.stay(v1alpha1.ReasonNodeCordoned, "someone else has cordoned it")
	}
	if !t.own && phase == v1alpha1.NodePhasePending {
		n.stay(v1alpha1.ReasonOtherDrain, "someone else has taken it")
	}
	if m := drain.Status.Member(name); m.Phase == v1alpha1.NodePhasePending && meta.IsStatusConditionTrue(drain.Status.Conditions, v1alpha1.ConditionStalled) {
		// The drain sees what a plan does not, such as a provider's refusal, and would wait for a person.
		n.stay(cmp.Or(m.Reason, v1alpha1.ReasonReleased), "%s", m.Message)
		p.backOff(&m, roundOf(drain), report.Stamp(p.now))
	}
	f := p.judge.Node(object)
	n.moving, n.busy = f.Moving(), true
	for _, blocker := range f.Blockers() {
		n.stay(blocker.Reason, "%s", blocker)
	}
	for _, pod := range f.Pods {
		if lasting(pod) && pod.Reason == v1alpha1.ReasonProtected {
			n.stay(pod.Reason, "%s", podrules.Blocker{Pod: pod.Pod, Message: pod.Message})
		}
	}
	return n
}

func lost(m v1alpha1.NodeStatus) bool {
	return (m.Phase == v1alpha1.NodePhaseFailed || m.Phase == v1alpha1.NodePhaseReleased) && m.Reason != v1alpha1.ReasonNodeGone
}

// keepFloors gives back what the floors no longer allow, because they were raised or other nodes were lost.
func (p *planner) keepFloors(units []*unit, nodes []*node) []*unit {
	f := p.newFloors()
	for _, n := range p.nodes {
		// A node that has been given back counts although its cordon is not lifted yet.
		if _, taken := p.takers[n.Name]; n.member && !taken && !p.inService(n) && comingBack(n.object) {
			f.add(n, 1)
		}
	}
	for _, n := range nodes {
		if n.member {
			f.add(n, 1)
		}
	}
	return slices.DeleteFunc(units, func(u *unit) bool {
		pooled := slices.DeleteFunc(slices.Clone(u.nodes), func(n *node) bool { return !n.member })
		for _, n := range pooled {
			f.add(n, -1)
			if reason, message := f.broken(n); reason != "" {
				u.stay(reason, message)
			}
		}
		if u.nodes[0].Reason == "" {
			return false
		}
		for _, n := range pooled {
			f.add(n, 1)
		}
		return true
	})
}

// makeRoom gives back as few units as it takes for every pod to have a place. It acts only once some pod is known to
// have none: near a full cluster the simulation alone would give up on packings that the scheduler goes on to find.
func (p *planner) makeRoom(units []*unit, nodes []*node) {
	waiting := slices.DeleteFunc(p.view.PodsOn(""), func(pod *corev1.Pod) bool { return !cluster.Unschedulable(pod) || cluster.Daemon(pod) })
	for _, u := range units {
		for _, n := range u.nodes {
			waiting = append(waiting, n.moving...)
		}
	}
	if len(waiting) == 0 {
		return
	}
	p.sim.Try(func() bool {
		p.closeTaken()
		for _, n := range nodes {
			if n.Reason != "" {
				p.sim.Reopen(n.Name)
			}
		}
		if !p.anyHomeless(waiting) {
			return false
		}
		for _, n := range nodes {
			p.sim.Reopen(n.Name)
		}
		p.settle(units, p.owed(nodes), 0)
		return false
	})
}

// anyHomeless reports whether one of the pods has no place, and will have none once those on their way have landed.
// Until they do, topology spread may refuse a pod only because its siblings are missing.
func (p *planner) anyHomeless(pods []*corev1.Pod) (found bool) {
	fits := func(pod *corev1.Pod) (ok bool) {
		if pod.Spec.NodeName != "" {
			return p.sim.Alone(pod).Verdict == placement.Fits
		}
		p.sim.Try(func() bool {
			ok = p.sim.Reserve(pod).Verdict != placement.NoRoom
			return false
		})
		return ok
	}
	if pods = slices.DeleteFunc(pods, fits); len(pods) == 0 {
		return false
	}
	p.sim.Try(func() bool {
		for _, pod := range placement.Arriving(p.view, func(*corev1.Pod) bool { return false }) {
			if !slices.Contains(pods, pod) {
				p.sim.Remove(pod)
				p.sim.Reserve(pod)
			}
		}
		found = slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !fits(pod) })
		return false
	})
	return found
}
