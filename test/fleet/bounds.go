package fleet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// amount is CPU, memory and GPUs.
type amount [3]int64

func amountOf(list corev1.ResourceList) amount {
	gpus := list[GPU]
	return amount{list.Cpu().MilliValue(), list.Memory().Value(), gpus.Value()}
}

func (a amount) plus(b amount, times int) amount {
	for i := range a {
		a[i] += b[i] * int64(times)
	}
	return a
}

// kind is the nodes of one size, less their DaemonSet pods. pods has how many others each holds, the most first.
type kind struct {
	size amount
	pods []int
}

// Bounds says what no plan for a cluster can beat. It asks only that the nodes that stay add up to the CPU, memory
// and GPUs that the pods request, and leaves out packing and every constraint.
type Bounds struct {
	kinds       []*kind
	requested   amount
	nodes, pods int
}

// BoundsOf takes a cluster whose nodes come in a few sizes.
func BoundsOf(nodes []*corev1.Node, pods []*corev1.Pod) *Bounds {
	b := &Bounds{nodes: len(nodes)}
	daemons, counts := map[string]amount{}, map[string]int{}
	for _, pod := range pods {
		requests, on := amountOf(pod.Spec.Containers[0].Resources.Requests), pod.Spec.NodeName
		if OfDaemonSet(pod) {
			daemons[on] = daemons[on].plus(requests, 1)
		} else {
			b.requested = b.requested.plus(requests, 1)
			counts[on]++
		}
	}
	for _, node := range nodes {
		size := amountOf(node.Status.Allocatable).plus(daemons[node.Name], -1)
		i := slices.IndexFunc(b.kinds, func(k *kind) bool { return k.size == size })
		if i < 0 {
			i, b.kinds = len(b.kinds), append(b.kinds, &kind{size: size})
		}
		b.kinds[i].pods = append(b.kinds[i].pods, counts[node.Name])
		b.pods += counts[node.Name]
	}
	for _, k := range b.kinds {
		slices.SortFunc(k.pods, func(x, y int) int { return y - x })
	}
	return b
}

// Nodes returns the fewest nodes that could stay.
func (b *Bounds) Nodes() (left int) {
	for left < b.nodes && mostStaying(b.kinds, left, b.requested) < 0 {
		left++
	}
	return left
}

// Moves returns the fewest pods that must move for this many nodes to be left. Fewer nodes than could hold the pods
// count as that many.
func (b *Bounds) Moves(left int) int {
	return b.pods - mostStaying(b.kinds, max(left, b.Nodes()), b.requested)
}

// mostStaying tries every mix of kinds that makes up a number of nodes, with the fullest of each kind. It returns the
// most pods on a mix that has room for what is wanted, or -1 if none has.
func mostStaying(kinds []*kind, nodes int, wanted amount) int {
	if len(kinds) == 0 {
		if nodes > 0 || slices.Max(wanted[:]) > 0 {
			return -1
		}
		return 0
	}
	k, most, staying := kinds[0], -1, 0
	for n := range min(nodes, len(k.pods)) + 1 {
		if n > 0 {
			staying += k.pods[n-1]
		}
		if others := mostStaying(kinds[1:], nodes-n, wanted.plus(k.size, -n)); others >= 0 {
			most = max(most, staying+others)
		}
	}
	return most
}
