package placement

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The weights of the scheduler's default profile. Both resource scores weigh 1. Image locality is left out: the
// images of nodes are not kept.
const (
	fullScore      = 100
	taintWeight    = 3
	affinityWeight = 2
	spreadWeight   = 2
)

// best returns the node with the highest score. Of equals it takes the first, where the scheduler takes any.
func (s *Simulator) best(q *question, nodes []*node) *node {
	if len(nodes) == 1 {
		return nodes[0]
	}
	var totals, raw [nodesScored]int64
	scores := totals[:len(nodes)]
	measure := func(value func(*node) int64) (values []int64, low, high int64) {
		values = raw[:len(nodes)]
		for i, n := range nodes {
			values[i] = value(n)
		}
		return values, slices.Min(values), slices.Max(values)
	}
	for i, n := range nodes {
		scores[i] = leastAllocated(q.demand, n) + balanceGain(q.demand, n)
	}
	if taints, low, high := measure(func(n *node) int64 { return int64(q.gate.of(n).softTaints) }); high > low {
		for i := range scores {
			scores[i] -= taintWeight * (fullScore * taints[i] / high)
		}
	}
	if q.gate.preferred != nil {
		preference, _, high := measure(func(n *node) int64 { return int64(q.gate.of(n).preference) })
		for i := range scores {
			scores[i] += affinityWeight * (fullScore * preference[i] / max(high, 1))
		}
	}
	if len(q.neighbours.liked) > 0 {
		liking, low, high := measure(q.neighbours.liking)
		for i := range scores {
			scores[i] += affinityWeight * (fullScore * (liking[i] - low) / max(high-low, 1))
		}
	}
	s.scoreSpread(q, nodes, scores)
	return nodes[slices.Index(scores, slices.Max(scores))]
}

func leastAllocated(d *demand, n *node) int64 {
	free := func(requested, allocatable int64) int64 {
		if requested >= allocatable {
			return 0
		}
		return int64(float64(allocatable-requested) * fullScore / float64(allocatable))
	}
	return (free(n.scoredCPU+d.scoredCPU, n.allocatable.CPU) + free(n.scoredMemory+d.scoredMemory, n.allocatable.Memory)) / 2
}

// balanceGain rewards a node whose use of CPU and of memory the pod brings closer together.
func balanceGain(d *demand, n *node) int64 {
	if n.allocatable.CPU == 0 || n.allocatable.Memory == 0 {
		return 0
	}
	if n.balance == 0 {
		n.balance = n.balanceWith(0, 0)
	}
	return (fullScore/2 + n.balanceWith(d.CPU, d.Memory) - n.balance) / 2
}

// balanceWith is from half to the whole of a full score.
func (n *node) balanceWith(cpu, memory int64) int64 {
	share := func(requested, allocatable int64) float64 {
		return float64(min(requested, allocatable)) / float64(allocatable)
	}
	gap := share(n.requested.CPU+cpu, n.allocatable.CPU) - share(n.requested.Memory+memory, n.allocatable.Memory)
	return int64((1 - math.Abs(gap)/2) * fullScore)
}

func (s *Simulator) scoreSpread(q *question, nodes []*node, scores []int64) {
	if !q.softKnown {
		q.soft, q.softKnown = s.constraintsOf(q.sample, corev1.ScheduleAnyway), true
		if len(q.sample.Spec.TopologySpreadConstraints) == 0 {
			q.soft = s.defaultConstraints(q.sample)
		}
	}
	if len(q.soft) == 0 {
		return
	}
	// A node that lacks one of the labels scores nothing, and is left out of the others' scale.
	var counted [nodesScored]bool
	for i, n := range nodes {
		counted[i] = q.soft[0].labelled(n)
	}
	var crowding [nodesScored]float64
	for i := range q.soft {
		c := &q.soft[i]
		counts, weight := s.censusOf(c, q.gate), math.Log(float64(c.topology.domainsAmong(nodes, counted[:])+2))
		for j, n := range nodes {
			if count, labelled := counts.at(n); labelled {
				crowding[j] += float64(count)*weight + float64(c.maxSkew-1)
			}
		}
	}
	low, high := math.Inf(1), 0.0
	for i := range nodes {
		if crowding[i] = math.Round(crowding[i]); counted[i] {
			low, high = min(low, crowding[i]), max(high, crowding[i])
		}
	}
	for i := range nodes {
		switch {
		case !counted[i]:
		case high == 0:
			scores[i] += spreadWeight * fullScore
		default:
			scores[i] += spreadWeight * int64(fullScore*(high+low-crowding[i])/high)
		}
	}
}

func (t *topology) domainsAmong(nodes []*node, counted []bool) int {
	domains := make([]int32, 0, nodesScored)
	for i, n := range nodes {
		if domain := t.domain[n.index]; counted[i] && (t.key == corev1.LabelHostname || !slices.Contains(domains, domain)) {
			domains = append(domains, domain)
		}
	}
	return len(domains)
}
