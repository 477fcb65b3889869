package surplus

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

// settlingTime is how long after a round its replacements may keep budgets shut without costing the nodes of later
// rounds their place in the plan.
const settlingTime = 2 * time.Minute

// unit is what goes or stays as one: a node, or an atomic group.
type unit struct {
	nodes []*node
	// group is set for an atomic group.
	group string
	// closed says that the unit is going in the present simulation, and refused that some simulation has kept it.
	closed, refused bool
}

func (u *unit) stay(reason v1alpha1.Reason, message string) {
	for _, n := range u.nodes {
		n.stay(reason, "%s", message)
	}
}

func size(units []*unit) (nodes int) {
	for _, u := range units {
		nodes += len(u.nodes)
	}
	return nodes
}

// candidates gives a reason to each node that cannot go even alone, and returns the others, the cheapest first.
func (p *planner) candidates() []*unit {
	moved := p.recentMoves()
	for _, n := range p.nodes {
		p.standing(n)
		if !p.inService(n) {
			continue
		}
		p.forecast(n)
		p.fitAlone(n)
		if len(n.Blockers) > 0 {
			first := n.Blockers[0]
			reason := first.Reason
			if first.Pod != nil && reason != v1alpha1.ReasonNoRoom && reason != v1alpha1.ReasonCannotProve {
				reason = v1alpha1.ReasonBlockedByPod
			}
			n.stay(reason, "%s", first)
		}
		p.restingAfterMove(n, moved)
	}
	units := slices.DeleteFunc(p.unitsOf(p.nodes), func(u *unit) bool { return !p.whole(u) })
	cheapestFirst(units)
	return units
}

// standing gives the reasons that lie in the node itself.
func (p *planner) standing(n *node) {
	if t, taken := p.takers[n.Name]; taken {
		n.stay(t.reason, "%s", t.message)
	}
	if !n.member {
		n.stay(v1alpha1.ReasonControlPlane, "it runs the control plane, which a policy never takes")
	}
	if key := optOut(n.object); key != "" {
		n.stay(v1alpha1.ReasonScaleDownDisabled, "it has the annotation %s; remove that to let it go", key)
	}
	if n.object.Spec.Unschedulable {
		n.stay(v1alpha1.ReasonNodeCordoned, "someone else has cordoned it; uncordon it, or remove it with a NodeDrain")
	}
	if until, failures := p.backoffOf(n.object); p.before(until) {
		n.stay(v1alpha1.ReasonBackoff, "its drain has failed (%d so far); it is left alone until %s", failures, v1alpha1.TimestampOf(until))
	}
	if n.down {
		since := cmp.Or(cluster.NodeCondition(n.object, corev1.NodeReady).LastTransitionTime, n.object.CreationTimestamp)
		if until := since.Add(p.spec.UnreadyFor.Or(v1alpha1.DefaultUnreadyFor)); p.before(until) {
			n.stay(v1alpha1.ReasonNotUnreadyLongEnough, "it is not ready; unreadyFor gives it until %s to recover", v1alpha1.TimestampOf(until))
		}
	} else if threshold := p.spec.UtilizationThreshold; threshold != nil {
		if limit := v1alpha1.ShareOf(threshold, 100, intstr.IntOrString{}); int(n.Before.Percent) >= limit {
			n.stay(v1alpha1.ReasonNotUnderutilized, "it is %d%% used; raise utilizationThreshold from %d%% to let it go", n.Before.Percent, limit)
		}
	}
}

func optOut(node *corev1.Node) string {
	for _, key := range []string{v1alpha1.ScaleDownDisabledAnnotation, v1alpha1.DoNotDisruptAnnotation} {
		if node.Annotations[key] == "true" {
			return key
		}
	}
	return ""
}

// forecast asks the pod rules what a drain would do. Nobody asked for this one, so a wait with no end in sight keeps
// the node in service, where a NodeDrain would cordon it and wait.
func (p *planner) forecast(n *node) {
	f := p.judge.Node(n.object)
	n.Blockers, n.moving = f.Blockers(), f.Moving()
	p.sim.HardestFirst(n.moving)
	for _, pod := range n.moving {
		n.load.Add(p.sim.Requests(pod))
	}
	for _, pod := range f.Pods {
		p.alarm.Set(pod.Until)
		n.busy = n.busy || pod.Action != podrules.Skip && !cluster.Daemon(pod.Pod)
		blocker := podrules.Blocker{Pod: pod.Pod, Reason: pod.Reason, Message: pod.Message}
		switch {
		case pod.Action != podrules.Wait || pod.Reason == v1alpha1.ReasonTerminating:
		case runsToEnd(pod):
			n.waits = true
		case lasting(pod) || n.since.IsZero() || !p.settling():
			n.Blockers = append(n.Blockers, blocker)
		case n.passing == nil:
			n.passing = &blocker
		}
	}
}

func runsToEnd(pod podrules.PodForecast) bool {
	owner := cluster.Owner(pod.Pod)
	return pod.Reason == v1alpha1.ReasonRunningToEnd || pod.Reason == v1alpha1.ReasonProtected && owner != nil && owner.Kind == "Job"
}

// lasting reports whether a pod waits for something that other pods becoming ready will not bring about.
func lasting(pod podrules.PodForecast) bool {
	return pod.Action == podrules.Wait && !runsToEnd(pod) &&
		(pod.Reason == v1alpha1.ReasonProtected || pod.Reason == v1alpha1.ReasonStuckTerminating)
}

func (p *planner) settling() bool {
	return p.status.LastScaleDown != nil && p.before(p.status.LastScaleDown.Add(settlingTime))
}

// fitAlone adds the pods that would have nowhere to go even if no other node went.
func (p *planner) fitAlone(n *node) {
	p.sim.Try(func() bool {
		p.sim.Close(n.Name)
		homeless := p.homeless(n, p.sim.PlaceAnywhere)
		if len(homeless) > 0 {
			// The first node that will do is a worse choice than the scheduler's, so it proves nothing.
			homeless = p.homeless(n, p.sim.Place)
		}
		n.Blockers = append(n.Blockers, homeless...)
		return false
	})
}

// homeless stops at the first pod with no room. The next would most likely only say the same.
func (p *planner) homeless(n *node, place func(*corev1.Pod) placement.Result) (found []podrules.Blocker) {
	p.sim.Try(func() bool {
		for _, pod := range n.moving {
			p.sim.Remove(pod)
			if r := place(pod); r.Verdict != placement.Fits {
				if found = append(found, noPlace(pod, r)); r.Verdict == placement.NoRoom {
					break
				}
			}
		}
		return false
	})
	return found
}

func noPlace(pod *corev1.Pod, r placement.Result) podrules.Blocker {
	message := "it fits on no other node (" + r.Why + "); make room, or loosen what it asks for"
	if r.Verdict == placement.CannotProve {
		message = "Sluice cannot prove that it fits elsewhere: " + r.Why + "; move it with a NodeDrain that has placement Warn"
	}
	return podrules.Blocker{Pod: pod, Reason: r.Verdict.Reason(), Message: message}
}

func (p *planner) unitsOf(nodes []*node) []*unit {
	var units []*unit
	groups := map[string]*unit{}
	for _, n := range nodes {
		u := groups[n.Group]
		if u == nil {
			u = &unit{}
			units = append(units, u)
			if p.spec.Groups.Atomic && n.Group != "" {
				u.group, groups[n.Group] = n.Group, u
			}
		}
		u.nodes = append(u.nodes, n)
	}
	for _, object := range cluster.Sorted(cluster.All[*corev1.Node](p.view)) {
		if u := groups[object.Labels[p.spec.Groups.Label]]; u != nil && p.byName[object.Name] == nil {
			u.stay(v1alpha1.ReasonAtomicGroup, "group "+u.group+" goes whole or not at all, and nodeSelector leaves out its node "+object.Name)
		}
	}
	return units
}

// whole reports whether every node of a unit may go. If one may not, it tells the others.
func (p *planner) whole(u *unit) bool {
	if len(u.nodes) > v1alpha1.MaxNodesPerDrain {
		u.stay(v1alpha1.ReasonTooManyNodes, "group "+u.group+" has more than the 1,000 nodes that one NodeDrain takes")
	}
	i := slices.IndexFunc(u.nodes, func(n *node) bool { return n.Reason != "" })
	if i >= 0 {
		stayer := u.nodes[i]
		u.stay(v1alpha1.ReasonAtomicGroup, "group "+u.group+" goes whole or not at all, and "+stayer.Name+" stays: "+stayer.Message)
	}
	return i < 0
}

// cheapestFirst puts first what is down or empty. Then comes what is in the plan already, so that the plan holds
// still while its timers run. Among the rest, fewer moves come first, and nodes that must wait for a pod come last.
// Moves weigh more on a larger node: keeping the large ones leaves fewer nodes, and fewer gaps.
func cheapestFirst(units []*unit) {
	type cost struct {
		class       int
		moves, used float64
	}
	costs := make(map[*unit]cost, len(units))
	for _, u := range units {
		var c cost
		for _, n := range u.nodes {
			class := 3
			switch {
			case n.down:
				class = 0
			case n.empty():
				class = 1
			case !n.since.IsZero():
				class = 2
			case n.waits:
				class = 4
			}
			share := 1 / float64(len(u.nodes))
			c = cost{max(c.class, class), c.moves + float64(len(n.moving))*float64(n.Allocatable.CPU)*share, c.used + float64(n.Before.CPU+n.Before.Memory)*share}
		}
		costs[u] = c
	}
	slices.SortStableFunc(units, func(a, b *unit) int {
		x, y := costs[a], costs[b]
		return cmp.Or(x.class-y.class, cmp.Compare(x.moves, y.moves), b.nodes[0].since.Compare(a.nodes[0].since), cmp.Compare(x.used, y.used))
	})
}
