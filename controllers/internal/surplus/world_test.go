package surplus_test

import (
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/surplus"
	"github.com/sluice-operator/sluice/test/fleet"
)

func TestSurplus(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "surplus")
}

var now = time.Date(2027, time.March, 3, 12, 0, 0, 0, time.UTC)

// world returns a view of objects and of the pods that they lead to. Pods with no node are scheduled.
func world(objects ...client.Object) *cluster.View {
	all, pods := fleet.Expand(objects...)
	var sharer cluster.Sharer
	view := cluster.Of()
	for _, object := range all {
		view.Put(object)
	}
	sim := placement.New(view)
	for _, pod := range pods {
		if pod.Spec.NodeName != "" {
			view.Put(pod)
		}
	}
	for _, pod := range pods {
		if pod.Spec.NodeName == "" {
			pod.Spec.NodeName = sim.Place(pod.DeepCopy()).Node
			view.Put(pod)
		}
		sharer.Trim(pod)
	}
	return view
}

func generated(seed uint64, shape fleet.Shape) *cluster.View {
	return world(fleet.Generate(rand.New(rand.NewPCG(seed, 0)), shape).Objects()...)
}

func eager() *v1alpha1.ScaleDownPolicy {
	return fleet.Identify(fleet.Policy("p", v1alpha1.ActionDrain))
}

func planOf(view *cluster.View, policy *v1alpha1.ScaleDownPolicy) *surplus.Plan {
	GinkgoHelper()
	plan, err := surplus.Make(view, policy, now, surplus.Options{})
	Expect(err).NotTo(HaveOccurred())
	return plan
}

func going(plan *surplus.Plan) (names []string, moves []*corev1.Pod) {
	for _, n := range plan.Nodes {
		if n.Goes {
			names = append(names, n.Name)
			for _, move := range n.Moves {
				moves = append(moves, move.Pod)
			}
		}
	}
	return names, moves
}
