package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Queue lets pods leave closed nodes in whatever order their budgets allow, as long as that does not cost a harder
// pod its place.
//
// The scheduler fills nodes evenly, so small pods that go early leave no gap that a large one fits. For each class of
// pods, the queue works out its headroom: how much may land ahead of it before the last such gap closes. An easier
// pod spends the headroom of every harder class. With room to spare nothing ever waits, and without any the pods go
// strictly in order.
type Queue struct {
	sim     *Simulator
	slow    map[*corev1.Pod]bool
	classOf map[*corev1.Pod]int
	// classes reach only as far as the first with no headroom, since nothing behind that one may go.
	classes []class
}

// class is a run of pods that are equally hard to place.
type class struct {
	// headroom is in CPU, with memory converted, as is the peak of a pod.
	headroom int64
	// reserved is the sum of the peaks of the slow pods in easier classes. They have the first call on the headroom, since they
	// decide how long the drain takes. The others can all go at the end, and are wanted then to fill the gaps.
	reserved int64
}

// NewQueue sorts pods, hardest first, and queues them. slow tells those that can only go a few at a time.
func NewQueue(sim *Simulator, pods []*corev1.Pod, slow func(*corev1.Pod) bool) *Queue {
	sim.load()
	q := &Queue{sim: sim, slow: map[*corev1.Pod]bool{}, classOf: make(map[*corev1.Pod]int, len(pods))}
	ranks := sortByHardness(pods, sim.demands)
	var easier, easierSlow int64
	for _, r := range ranks {
		easier += r.peak
		if slow(r.pod) {
			q.slow[r.pod] = true
			easierSlow += r.peak
		}
	}
	sim.Try(func() bool {
		for start, end, open := 0, 0, true; start < len(ranks); start = end {
			for end = start; end < len(ranks) && ranks[end].hardness == ranks[start].hardness; end++ {
				q.classOf[ranks[end].pod] = len(q.classes)
				easier -= ranks[end].peak
				if q.slow[ranks[end].pod] {
					easierSlow -= ranks[end].peak
				}
			}
			if open && end < len(ranks) {
				c := class{headroom: q.headroom(pods[start:end], easier), reserved: easierSlow}
				q.classes, open = append(q.classes, c), c.headroom >= 0
			}
		}
		return false
	})
	return q
}

// headroom places the pods of a class, and returns the least headroom of any that has a place. It stops counting
// at enough, and is negative if the class does not fit whole.
func (q *Queue) headroom(pods []*corev1.Pod, enough int64) int64 {
	least, placed, refused := enough, false, false
	for i, pod := range pods {
		m := q.sim.member(pod)
		// The last of a run that asks the same has the least.
		measured := least
		if i == len(pods)-1 || !sameNeeds(q.sim, m, q.sim.member(pods[i+1])) {
			measured = q.sim.surplusFor(m, least)
		}
		q.sim.Remove(pod)
		switch q.sim.Place(pod).Verdict {
		case Fits:
			least, placed = min(least, measured), true
		case NoRoom:
			refused = true
			q.sim.Restore(pod)
		default:
			q.sim.Restore(pod)
		}
	}
	if placed && refused {
		return -1
	}
	return least
}

func sameNeeds(s *Simulator, a, b *member) bool {
	x, y := s.templateOf(a), s.templateOf(b)
	return (x == y || x.gate == y.gate && len(x.hard)+len(y.hard) == 0) && len(s.storageOf(a).reaches)+len(s.storageOf(b).reaches) == 0
}

// surplusFor sums, over the nodes that could hold a pod, what each can take before it no longer does. Topology spread
// may send a pod to any one zone, so for such a pod the sum is that of the zone with the least.
func (s *Simulator) surplusFor(m *member, enough int64) (sum int64) {
	t, st := s.templateOf(m), s.storageOf(m)
	zones := slices.IndexFunc(t.hard, func(c constraint) bool { return c.topology.key != corev1.LabelHostname })
	byZone := map[int32]int64{}
	for _, n := range s.nodes {
		if n.closed || n.down || m.demand.exceeds(n.requested, n.allocatable) != admitted || t.gate.refuses(n) != admitted ||
			s.storageRefuses(st, n) != admitted {
			continue
		}
		cpu := n.allocatable.CPU - n.requested.CPU - m.demand.CPU
		memory := (n.allocatable.Memory - n.requested.Memory - m.demand.Memory) / bytesPerMilliCPU
		if surplus := max(min(cpu, memory), 0); zones >= 0 {
			byZone[t.hard[zones].topology.domain[n.index]] += surplus
		} else if sum += surplus; sum >= enough {
			return enough
		}
	}
	if len(byZone) > 0 {
		return slices.Min(slices.Collect(maps.Values(byZone)))
	}
	return sum
}

// Admit says whether a queued pod may go now. If it may, its move is made in the simulator. If it may not, it either
// has no place, or must stay behind a harder pod.
func (q *Queue) Admit(pod *corev1.Pod) (result Result, behind bool) {
	harder, bulk := q.classes[:q.classOf[pod]], peakOf(q.sim.member(pod).demand)
	slow := q.slow[pod]
	for _, c := range harder {
		if !slow && c.headroom-c.reserved < bulk || c.headroom < bulk {
			return Result{}, true
		}
	}
	q.sim.Try(func() bool {
		q.sim.Remove(pod)
		result = q.sim.Place(pod)
		return result.Verdict == Fits
	})
	if result.Verdict == Fits {
		for i := range harder {
			if harder[i].headroom -= bulk; slow {
				harder[i].reserved -= bulk
			}
		}
	}
	return result, false
}
