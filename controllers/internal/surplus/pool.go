package surplus

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

func (p *planner) findPool() error {
	selector, err := p.spec.NodeSelector.Compile()
	if err != nil {
		return fmt.Errorf("nodeSelector: %w", err)
	}
	for _, object := range cluster.Sorted(cluster.All[*corev1.Node](p.view)) {
		if !selector.Matches(labels.Set(object.Labels)) {
			continue
		}
		n := &node{object: object, member: !cluster.ControlPlane(object), down: cluster.Down(object)}
		n.Name, n.Group = object.Name, object.Labels[p.spec.Groups.Label]
		n.Requested, n.Allocatable = p.sim.Usage(n.Name)
		n.Before = utilization(n.Requested, n.Allocatable)
		n.After = n.Before
		p.nodes, p.byName[n.Name] = append(p.nodes, n), n
	}
	for _, unneeded := range p.status.UnneededNodes {
		// A node made since then only has the same name.
		if n := p.byName[unneeded.Name]; n != nil && !n.object.CreationTimestamp.After(unneeded.Since.Time) {
			n.since = unneeded.Since.Time
		}
	}
	p.markTainted()
	return nil
}

// inService reports whether a node is one of the pool's that nobody has taken out.
func (p *planner) inService(n *node) bool {
	_, taken := p.takers[n.Name]
	return n.member && !taken && !n.object.Spec.Unschedulable
}

func (p *planner) count(match func(*node) bool) (count int) {
	for _, n := range p.nodes {
		if match(n) {
			count++
		}
	}
	return count
}

// markTainted finds the nodes with a hard taint that the whole pool does not carry.
func (p *planner) markTainted() {
	hard := func(t corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule && t.Key != v1alpha1.DrainingTaint && t.Key != corev1.TaintNodeUnschedulable
	}
	carriers, members := map[string]int{}, 0
	for _, n := range p.nodes {
		if n.member {
			members++
			for _, t := range n.object.Spec.Taints {
				carriers[t.ToString()]++
			}
		}
	}
	for _, n := range p.nodes {
		n.tainted = slices.ContainsFunc(n.object.Spec.Taints, func(t corev1.Taint) bool { return hard(t) && carriers[t.ToString()] < members })
	}
}

func utilization(requested, allocatable placement.Resources) v1alpha1.Utilization {
	percent := func(part, whole int64) int32 {
		if whole <= 0 {
			return 0
		}
		return int32(min(float64(part)*100/float64(whole), math.MaxInt32))
	}
	u := v1alpha1.Utilization{CPU: percent(requested.CPU, allocatable.CPU), Memory: percent(requested.Memory, allocatable.Memory)}
	u.Percent = max(u.CPU, u.Memory)
	var gpusUsed, gpus int64
	for name, amount := range allocatable.Other {
		if strings.HasSuffix(string(name), "/gpu") {
			gpusUsed, gpus = gpusUsed+requested.Other[name], gpus+amount
		}
	}
	if gpus > 0 {
		u.Percent = percent(gpusUsed, gpus)
	}
	return u
}

// inNodes returns spare CPU or memory, whichever is less, in nodes of a size.
func inNodes(spare, size placement.Resources) float64 {
	return min(float64(spare.CPU)/float64(max(size.CPU, 1)), float64(spare.Memory)/float64(max(size.Memory, 1)))
}

// tenths rounds down, so that a figure shown beside a threshold is never on its wrong side.
func tenths(x float64) float64 { return max(math.Floor(x*10+1e-9)/10, 0) }

func (p *planner) excess() float64 {
	var spare, total placement.Resources
	count := 0
	for _, n := range p.nodes {
		if p.inService(n) && !n.down {
			count++
			total.Add(n.Allocatable)
			spare.Add(n.Allocatable)
			spare.Sub(n.Requested)
		}
	}
	return tenths(inNodes(spare, total) * float64(count))
}

// floors counts the nodes that would be left in service.
type floors struct {
	spec                  *v1alpha1.ScaleDownPolicySpec
	all, ready, untainted int
	byZone                map[string]int
}

func (p *planner) newFloors() *floors {
	f := &floors{spec: p.spec, byZone: map[string]int{}}
	for _, n := range p.nodes {
		if p.inService(n) {
			f.add(n, 1)
		}
	}
	return f
}

func (f *floors) add(n *node, delta int) {
	f.all += delta
	if n.down {
		return
	}
	f.ready += delta
	f.byZone[n.zone()] += delta
	if !n.tainted {
		f.untainted += delta
	}
}

// broken names the floor, if any, that is not kept now that a node is no longer counted. A node that is down props
// up no floor for the others.
func (f *floors) broken(n *node) (v1alpha1.Reason, string) {
	least := int(ptr.Deref(f.spec.MinNodes, v1alpha1.DefaultMinNodes))
	untainted := int(ptr.Deref(f.spec.MinUntaintedNodes, v1alpha1.DefaultMinUntaintedNodes))
	perZone := int(ptr.Deref(f.spec.MinNodesPerZone, v1alpha1.DefaultMinNodesPerZone))
	switch {
	case f.all < least || !n.down && f.ready < least:
		return v1alpha1.ReasonMinNodes, fmt.Sprintf("the pool must keep %s in service; lower minNodes to let it go", report.Count(least, "node"))
	case n.down:
	case !n.tainted && f.untainted < untainted:
		return v1alpha1.ReasonMinUntaintedNodes, fmt.Sprintf("the pool must keep %s; lower minUntaintedNodes to let it go",
			report.Count(untainted, "untainted node"))
	case n.zone() != "" && f.byZone[n.zone()] < perZone:
		return v1alpha1.ReasonMinNodesPerZone, fmt.Sprintf("zone %s must keep %s; lower minNodesPerZone to let it go",
			n.zone(), report.Count(perZone, "node"))
	}
	return "", ""
}

// allowance is the arithmetic of a plan: the floors, the pool's excess, and the room in the whole cluster.
type allowance struct {
	*floors
	// spare is that of the pool's ready nodes, untainted that of those without a taint, and room that of every
	// open node in the cluster.
	spare, spareUntainted, room placement.Resources
}

func (p *planner) newAllowance(owed []arrival) *allowance {
	a := &allowance{floors: p.newFloors()}
	for _, object := range cluster.All[*corev1.Node](p.view) {
		if _, taken := p.takers[object.Name]; !taken && !object.Spec.Unschedulable && !cluster.Down(object) {
			requested, allocatable := p.sim.Usage(object.Name)
			a.room.Add(free(requested, allocatable))
		}
	}
	for _, n := range p.nodes {
		if p.inService(n) && !n.down {
			a.addSpare(n, free(n.Requested, n.Allocatable))
		}
	}
	for _, o := range owed {
		var taken placement.Resources
		taken.Sub(p.sim.Requests(o.pod))
		a.room.Add(taken)
		if n := p.byName[o.node]; n != nil && p.inService(n) {
			a.addSpare(n, taken)
		}
	}
	return a
}

// free is never below zero: a node that is overfull takes no room from the others.
func free(requested, allocatable placement.Resources) placement.Resources {
	left := placement.Resources{
		CPU: max(allocatable.CPU-requested.CPU, 0), Memory: max(allocatable.Memory-requested.Memory, 0),
		Pods: max(allocatable.Pods-requested.Pods, 0), Other: maps.Clone(allocatable.Other),
	}
	for name, amount := range left.Other {
		left.Other[name] = max(amount-requested.Other[name], 0)
	}
	return left
}

func (a *allowance) addSpare(n *node, amount placement.Resources) {
	a.spare.Add(amount)
	if !n.tainted {
		a.spareUntainted.Add(amount)
	}
}

// move takes a node out of the sums, or with a delta of 1 puts it back. Its DaemonSets go with it, so the loss is
// its free room and what its other pods need.
func (a *allowance) move(n *node, delta int) {
	a.add(n, delta)
	var loss placement.Resources
	loss.Add(n.load)
	if !n.down {
		loss.Add(free(n.Requested, n.Allocatable))
	}
	var change placement.Resources
	if delta > 0 {
		change.Add(loss)
	} else {
		change.Sub(loss)
	}
	a.room.Add(change)
	a.addSpare(n, change)
}

func (a *allowance) take(u *unit) {
	for _, n := range u.nodes {
		a.move(n, -1)
	}
}

// refuses says why a unit cannot go on top of those taken so far.
func (a *allowance) refuses(u *unit) (reason v1alpha1.Reason, message string) {
	threshold := ptr.Deref(a.spec.ExcessNodesThreshold, v1alpha1.DefaultExcessNodesThreshold)
	for _, n := range u.nodes {
		spare := a.spareUntainted
		if n.tainted {
			spare = a.spare
		}
		excess := inNodes(spare, n.Allocatable)
		a.move(n, -1)
		defer a.move(n, 1)
		if reason, message = a.broken(n); reason != "" {
			return reason, message
		}
		if threshold > 0 && !n.down && excess < threshold {
			return v1alpha1.ReasonNotEnoughExcess, fmt.Sprintf(
				"the pool has only %v nodes of its size to spare once the plan is done; lower excessNodesThreshold from %v to let it go",
				tenths(excess), threshold)
		}
		if a.room.CPU < 0 || a.room.Memory < 0 || a.room.Pods < 0 {
			return v1alpha1.ReasonRoomNeeded, "the other nodes could not hold its pods as well as those that are already to move"
		}
		for _, name := range slices.Sorted(maps.Keys(n.Allocatable.Other)) {
			if a.room.Other[name] < 0 {
				return v1alpha1.ReasonRoomNeeded, fmt.Sprintf("the other nodes have too little %s for the pods that need it", name)
			}
		}
	}
	return "", ""
}

// afford returns, in order, the units that the arithmetic lets go together.
func (p *planner) afford(units []*unit, owed []arrival) []*unit {
	left := p.newAllowance(owed)
	var chosen []*unit
	for _, u := range units {
		if reason, _ := left.refuses(u); reason == "" {
			left.take(u)
			chosen = append(chosen, u)
		}
	}
	return chosen
}
