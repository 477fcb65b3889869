package drain

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// world returns a view of nodes a and b with these objects and their pods.
func world(objects ...client.Object) *cluster.View {
	all, pods := fleet.Expand(append(sandbox.Nodes("a", "b"), objects...)...)
	view := cluster.Of()
	for _, object := range all {
		view.Put(object)
	}
	for _, pod := range pods {
		view.Put(pod)
	}
	return view
}

func drainOf(nodes ...string) *v1alpha1.NodeDrain {
	d := fleet.Identify(sandbox.NodeDrain("d", v1alpha1.ActionDrain, nodes...))
	d.Generation = 1
	return d
}

// begun stores a drain's first status, and cordons node a for it.
func begun(g Gomega, d *v1alpha1.NodeDrain, view *cluster.View) {
	d.Status = decide(d, view).Status
	node, err := claim.Hold(view.Node("a"), claim.Holder{Kind: claim.NodeDrain, Name: d.Name, UID: d.UID, Stage: claim.Working, Since: metav1.Unix(1e9, 0)})
	g.Expect(err).NotTo(HaveOccurred())
	view.Put(node)
}

func TestPodsAreListedTogetherSoThatANodesTurnStoresNothing(t *testing.T) {
	g, d, view := NewWithT(t), drainOf("a", "b"), world(sandbox.Node("c").Obj(), sandbox.Deployment("web").On("a", "b", "c").Obj())
	g.Expect(decide(d, view).StoreFirst).To(BeTrue())
	begun(g, d, view)
	g.Expect(d.Status.Nodes).To(HaveEach(HaveField("PodEvictionResults", ConsistOf(HaveField("Reason", v1alpha1.ReasonQueued)))))
	g.Expect(decide(d, view)).To(And(HaveField("Calls", HaveLen(1)), HaveField("StoreFirst", false)))

	late := view.PodsOn("a")[0].DeepCopy()
	late.Name, late.UID = "late", "late"
	view.Put(late)
	g.Expect(decide(d, view).StoreFirst).To(BeTrue())
}

func TestEvictionsThatWereNeverStoredAreCountedWhateverEndsTheNode(t *testing.T) {
	g, d, view := NewWithT(t), drainOf("a"), world(sandbox.Deployment("web").On("a", "a", "b").Obj())
	begun(g, d, view)
	for _, pod := range view.PodsOn("a") {
		view.Remove(pod)
	}
	view.Node("a").Spec.Unschedulable = false
	g.Expect(decide(d, view).Status).To(And(HaveField("EvictedPods", BeEquivalentTo(2)), HaveField("Nodes", ConsistOf(HaveField("Reason", v1alpha1.ReasonUncordoned)))))
}

func TestADryRunLeavesNothingInTheRealRun(t *testing.T) {
	g, d, view := NewWithT(t), drainOf("a"), world(sandbox.Deployment("web").On("a", "a", "b").Obj())
	d.Spec.DryRun = true
	d.Status = decide(d, view).Status
	g.Expect(d.Status.Nodes[0].PodEvictionResults).To(HaveLen(2))
	d.Spec.DryRun, d.Generation = false, 2
	g.Expect(decide(d, view).StoreFirst).To(BeTrue())
	d.Spec.ReleaseNodes = d.Spec.NodeNames
	for _, d.Spec.DryRun = range []bool{true, false} {
		g.Expect(decide(d, view).Status.Nodes).To(ConsistOf(And(HaveField("Reason", v1alpha1.ReasonReleased), HaveField("PodEvictionResults", BeEmpty()))))
	}
}

func TestAnInterruptionIsListedHoweverManyPodsWait(t *testing.T) {
	g, d := NewWithT(t), drainOf("a")
	view := world(sandbox.Deployment("many").On("a").Replicas(600).Obj(), sandbox.Budget("many").MaxUnavailable(1).Obj(), sandbox.StatefulSet("only").On("a").Obj())
	begun(g, d, view)
	g.Expect(decide(d, view).Status.Nodes[0].PodEvictionResults).To(And(HaveLen(v1alpha1.MaxPodResults), ContainElement(HaveField("Interrupted", true))))
}
