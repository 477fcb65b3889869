package fleet

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestBoundsAgreeWithTryingEverySetOfNodes(t *testing.T) {
	g := NewWithT(t)
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := Generate(random, Shape{Nodes: 20, Load: 0.2, Mixed: true})
		nodes := f.Nodes[9:] // Two of these have GPUs.
		_, pods := Expand(f.Objects()...)
		var requested amount
		counts, sizes := make([]int, len(nodes)), make([]amount, len(nodes))
		for _, pod := range pods {
			requests := amountOf(pod.Spec.Containers[0].Resources.Requests)
			if !OfDaemonSet(pod) {
				i := random.IntN(len(nodes))
				pod.Spec.NodeName, counts[i], requested = nodes[i].Name, counts[i]+1, requested.plus(requests, 1)
			} else if i := slices.IndexFunc(nodes, func(n *corev1.Node) bool { return n.Name == pod.Spec.NodeName }); i >= 0 {
				sizes[i] = sizes[i].plus(requests, -1)
			}
		}

		fewest := map[int]int{}
		for staying := range uint(1) << len(nodes) {
			short, moves := requested, 0
			for i, node := range nodes {
				if staying>>i&1 == 1 {
					short = short.plus(amountOf(node.Status.Allocatable).plus(sizes[i], 1), -1)
				} else {
					moves += counts[i]
				}
			}
			if best, known := fewest[bits.OnesCount(staying)]; slices.Max(short[:]) <= 0 && (!known || moves < best) {
				fewest[bits.OnesCount(staying)] = moves
			}
		}

		bounds := BoundsOf(nodes, pods)
		g.Expect(fewest).To(And(HaveKey(bounds.Nodes()), Not(HaveKey(bounds.Nodes()-1))), "seed %d", seed)
		for left, moves := range fewest {
			g.Expect(bounds.Moves(left)).To(Equal(moves), "seed %d, %d nodes", seed, left)
		}
	}
}
