package surplus

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

const (
	roomNeeded = "its room is needed for the pods of the nodes that go"
	// nodesPerMargin makes the margin a quarter of a percent of the nodes that stay.
	nodesPerMargin = 400
)

// trial is a set of units whose pods have all found a place.
type trial struct {
	units  []*unit
	places map[*corev1.Pod]string
	after  map[string]v1alpha1.Utilization
}

// settle returns the most of these units that it can prove to go together. Where a pod finds no place, a unit is
// kept and the simulation goes on. That spoils the proof, so it is run again until it keeps none. In a large pool
// each spoilt run also keeps a few units more, or the runs would creep up on the answer one unit at a time.
// It gives up, and returns none, once fewer nodes are left than are wanted.
func (p *planner) settle(units []*unit, owed []arrival, wanted int) trial {
	from := map[string]*unit{}
	var pods []*corev1.Pod
	for _, u := range units {
		for _, n := range u.nodes {
			from[n.Name], pods = u, append(pods, n.moving...)
		}
	}
	p.sim.HardestFirst(pods)
	t := trial{units: slices.Clone(units)}
	for proven, margin := false, (len(p.nodes)-size(units))/nodesPerMargin; !proven; margin *= 2 {
		if size(t.units) < wanted {
			return trial{}
		}
		p.sim.Try(func() bool {
			t.places = p.simulate(t.units, owed, pods, from)
			before := len(t.units)
			t.units = slices.DeleteFunc(t.units, func(u *unit) bool { return !u.closed })
			if proven = len(t.units) == before; proven {
				t.after = make(map[string]v1alpha1.Utilization, len(p.nodes))
				for _, n := range p.nodes {
					t.after[n.Name] = utilization(p.sim.Usage(n.Name))
				}
			}
			return false
		})
		if cut := max(len(t.units)-margin, 0); !proven && p.hold.Reason != v1alpha1.ReasonRoundUnderWay {
			for _, u := range t.units[cut:] {
				u.keep(podrules.Blocker{Reason: v1alpha1.ReasonRoomNeeded, Message: roomNeeded})
			}
			t.units = t.units[:cut]
		}
	}
	return t
}

// simulate moves the pods one at a time, as a drain does: each still counts where it is until its turn.
func (p *planner) simulate(units []*unit, owed []arrival, pods []*corev1.Pod, from map[string]*unit) map[*corev1.Pod]string {
	for _, u := range units {
		u.closed = true
		for _, n := range u.nodes {
			p.sim.Close(n.Name)
		}
	}
	for _, o := range owed {
		p.sim.Remove(o.pod)
		if r := p.sim.Reserve(o.pod); r.Verdict != placement.Fits && p.keepFor(o.pod, r, units, p.sim.Reserve) == "" {
			p.keepFor(o.pod, r, []*unit{from[o.node]}, p.sim.Reserve)
		}
	}
	places := make(map[*corev1.Pod]string, len(pods))
	for _, pod := range pods {
		home := from[pod.Spec.NodeName]
		if !home.closed {
			continue
		}
		p.sim.Remove(pod)
		r := p.sim.Place(pod)
		if r.Verdict == placement.NoRoom {
			// Only a unit that costs more than the pod's own is worth keeping in its stead.
			r.Node = p.keepFor(pod, r, units[slices.Index(units, home)+1:], p.sim.Place)
		}
		if places[pod] = r.Node; r.Node == "" {
			p.reopen(home)
			home.keep(noPlace(pod, r))
		}
	}
	return places
}

// keepTries bounds the search for a unit whose room would take a pod.
const keepTries = 16

// keepFor keeps the costliest unit that gives a pod a place, and returns that place.
func (p *planner) keepFor(pod *corev1.Pod, refused placement.Result, units []*unit, place func(*corev1.Pod) placement.Result) (node string) {
	tries := 0
	for _, u := range slices.Backward(units) {
		if u == nil || !u.closed || !u.admits(p.sim, pod) {
			continue
		}
		p.sim.Try(func() bool {
			p.reopen(u)
			node = place(pod).Node
			return node != ""
		})
		if node != "" {
			u.keep(podrules.Blocker{Reason: v1alpha1.ReasonRoomNeeded,
				Message: "pod " + cluster.Name(pod) + " needs its room, and fits on no other node that stays (" + refused.Why + ")"})
			break
		}
		if tries++; tries == keepTries {
			break
		}
	}
	return node
}

func (u *unit) admits(sim *placement.Simulator, pod *corev1.Pod) bool {
	return slices.ContainsFunc(u.nodes, func(n *node) bool { return sim.Admits(n.Name, pod) })
}

func (p *planner) reopen(u *unit) {
	for _, n := range u.nodes {
		p.sim.Reopen(n.Name)
		for _, pod := range n.moving {
			p.sim.Restore(pod)
		}
	}
}

func (u *unit) keep(why podrules.Blocker) {
	u.closed, u.refused = false, true
	u.stay(why.Reason, why.String())
	for _, n := range u.nodes {
		if why.Pod != nil && why.Pod.Spec.NodeName == n.Name {
			n.Blockers = append(n.Blockers, why)
		}
	}
}
