package health_test

import (
	"cmp"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/health"
)

var _ = Describe("Replacement", func() {
	var view *cluster.View
	var policies health.Policies
	var records map[string]*v1alpha1.MachineRecord
	// recorded gives each node that has no record one from before it went down.
	recorded := func(view *cluster.View) map[string]*v1alpha1.MachineRecord {
		all := map[string]*v1alpha1.MachineRecord{}
		for _, n := range cluster.All[*corev1.Node](view) {
			all[n.Name] = cmp.Or(records[n.Name], &v1alpha1.MachineRecord{Spec: v1alpha1.MachineRecordSpec{PolicyUID: policies[0].UID, NodeUID: n.UID}})
		}
		return all
	}
	decide := func() health.Plan {
		return health.Decide(view, policies, policies.Named("web"), recorded(view), watching(now))
	}
	state := func(plan health.Plan, kind string) string {
		if c := meta.FindStatusCondition(plan.Status.Conditions, kind); c.Status == metav1.ConditionTrue {
			return c.Reason + ": " + c.Message
		}
		return ""
	}
	// drained kills a node, and gives it a drain that went through these phases this long ago.
	drained := func(name string, when time.Duration, phases ...v1alpha1.NodePhase) *v1alpha1.NodeDrain {
		dead := node(name, down(2*time.Hour))
		drain := health.Decide(cluster.Of(dead), policies, policies[0], recorded(cluster.Of(dead)), watching(now)).Create[0]
		member := v1alpha1.NodeStatus{Name: name, Message: "what went wrong", Entered: map[v1alpha1.NodePhase]metav1.Time{}}
		for _, phase := range phases {
			member.Phase, member.Entered[phase] = phase, ago(when)
		}
		drain.Status.Nodes = []v1alpha1.NodeStatus{member}
		view.Put(dead, drain)
		return drain
	}
	BeforeEach(func() {
		view, policies, records = cluster.Of(), health.Policies{policy()}, map[string]*v1alpha1.MachineRecord{}
		for i := range 7 {
			view.Put(node(fmt.Sprint("well-", i)))
		}
	})

	It("asks for a drain that keeps the group's size and stops if the node recovers", func() {
		policies[0].Spec.Drain.Deletion.LocalVolumes = v1alpha1.LocalVolumesDestroy
		view.Put(node("a", down(10*time.Minute)))
		plan := decide()
		Expect(plan.Create).To(HaveLen(1))
		Expect(plan.Create[0].Spec.NodeNames).To(ConsistOf(v1alpha1.NodeName("a")))
		Expect(plan.Create[0].Spec.Deletion).To(Equal(&v1alpha1.Deletion{
			Provider: policies[0].Spec.Provider, Replace: true, OnlyIfDown: true, MachineDeletion: v1alpha1.MachineDeletion{LocalVolumes: v1alpha1.LocalVolumesDestroy},
		}))
		Expect(state(plan, "Reconciling")).To(Equal("Replacing: replacing a"))
		view.Put(plan.Create[0])
		Expect(decide()).To(And(HaveField("Create", BeEmpty()), HaveField("Delete", BeEmpty())))
	})

	DescribeTable("waits", func(edits []edit, reason v1alpha1.Reason, unhealthy int, again time.Duration) {
		view.Put(node("a", edits...))
		plan := decide()
		Expect(plan.Create).To(BeEmpty())
		Expect(plan.Status.Nodes).To(ConsistOf(HaveField("Reason", reason)))
		Expect(plan.Status.Unhealthy).To(BeEquivalentTo(unhealthy))
		Expect(plan.Again).To(Equal(now.Add(again)))
	},
		Entry("until replaceAfter has passed", []edit{down(4 * time.Minute)}, v1alpha1.ReasonNotDownLong, 1, 6*time.Minute),
		Entry("for a node that is starting", []edit{aged(15 * time.Minute), down(15 * time.Minute)}, v1alpha1.ReasonStillStarting, 0, 5*time.Minute),
		Entry("20 minutes more for one that never started", []edit{aged(25 * time.Minute), down(25 * time.Minute)}, v1alpha1.ReasonNotDownLong, 1, 5*time.Minute),
		Entry("on the control plane", []edit{down(time.Hour), controlPlane}, v1alpha1.ReasonControlPlane, 0, 4*time.Hour),
		Entry("on a cordon", []edit{down(time.Hour), cordoned}, v1alpha1.ReasonInMaintenance, 0, 4*time.Hour),
		Entry("on another drain", []edit{down(time.Hour), heldBy("kernel", claim.Tainted)}, v1alpha1.ReasonInMaintenance, 0, 4*time.Hour),
		Entry("on a claim that cannot be read", []edit{down(time.Hour), func(n *corev1.Node) {
			n.Annotations = map[string]string{v1alpha1.ClaimAnnotation: "{"}
		}}, v1alpha1.ReasonInMaintenance, 0, 4*time.Hour),
		Entry("on a Node that is being deleted", []edit{down(time.Hour), func(n *corev1.Node) { n.DeletionTimestamp = new(ago(0)) }},
			v1alpha1.ReasonNodeDeleting, 0, 4*time.Hour),
	)

	It("gives no grace to a young node that has been Ready, nor to one that only waits in a queue", func() {
		records["a"] = &v1alpha1.MachineRecord{Spec: health.Mirror(node("a"), policies[0], v1alpha1.MachineRecordSpec{}, watching(now))}
		view.Put(node("a", aged(15*time.Minute), down(11*time.Minute), heldBy("later", claim.Queued)))
		Expect(decide().Create).To(HaveLen(1))
	})

	DescribeTable("follows startupGrace for a node that is 15 minutes old and never started", func(grace v1alpha1.Duration, reason v1alpha1.Reason, again time.Duration) {
		policies[0].Spec.StartupGrace = grace
		view.Put(node("a", aged(15*time.Minute), down(15*time.Minute)))
		Expect(decide()).To(And(HaveField("Status.Nodes", ConsistOf(HaveField("Reason", reason))), HaveField("Again", now.Add(again))))
	},
		Entry("a longer one", v1alpha1.Duration("1h"), v1alpha1.ReasonStillStarting, 45*time.Minute),
		Entry("a shorter one, after which replaceAfter counts", v1alpha1.Duration("8m"), v1alpha1.ReasonNotDownLong, 3*time.Minute),
		Entry("none", v1alpha1.Duration("0s"), v1alpha1.ReasonReplacing, 4*time.Hour),
	)

	It("replaces no node whose record is lost", func() {
		view.Put(node("a", down(time.Hour)))
		Expect(health.Decide(view, policies, policies[0], nil, watching(now)).Create).To(BeEmpty())
	})

	It("never happens without replaceAfter", func() {
		policies[0].Spec.ReplaceAfter = ""
		view.Put(node("a", down(time.Hour)), node("b", down(time.Hour)))
		Expect(decide().Create).To(BeEmpty())
		Expect(state(decide(), "Ready")).To(Equal("NodesDown: 2 of 9 nodes down"))
	})

	It("stops above maxUnhealthy, and calls off the drains that it still can", func() {
		early := drained("a", 0, v1alpha1.NodePhaseEvicting)
		drained("b", 0, v1alpha1.NodePhaseDeleting)
		view.Put(node("c", down(time.Hour)))
		plan := decide()
		Expect(plan.Create).To(BeEmpty())
		Expect(plan.Delete).To(ConsistOf(early))
		Expect(state(plan, "Stalled")).To(HavePrefix("TooManyUnhealthy: nothing is replaced: 3 of 10 nodes"))
	})

	DescribeTable("counts a replaced node for an hour", func(end v1alpha1.NodePhase) {
		drained("a", 59*time.Minute, v1alpha1.NodePhaseDeleting, end)
		view.Remove(node("a"))
		view.Put(node("b", down(time.Hour)))
		Expect(decide()).To(And(HaveField("Create", BeEmpty()), HaveField("Delete", BeEmpty()), HaveField("Again", now.Add(time.Minute))))

		old := drained("a", time.Hour, v1alpha1.NodePhaseDeleting, end)
		view.Remove(node("a"))
		Expect(decide()).To(And(HaveField("Create", HaveLen(1)), HaveField("Delete", ConsistOf(old))))
	}, Entry(nil, v1alpha1.NodePhaseDeleted), Entry("also if the provider was slow", v1alpha1.NodePhaseFailed))

	It("still counts a node whose slow deletion ends while the pool is above maxUnhealthy", func() {
		drained("a", 15*time.Minute, v1alpha1.NodePhaseDeleting, v1alpha1.NodePhaseFailed)
		view.Put(node("b", down(time.Hour)))
		Expect(decide()).To(And(HaveField("Create", BeEmpty()), HaveField("Delete", BeEmpty())))
		view.Remove(node("a"))
		Expect(decide()).To(And(HaveField("Create", BeEmpty()), HaveField("Status.Unhealthy", int32(2))))
	})

	DescribeTable("withdraws a drain", func(change func()) {
		drain := drained("a", 0, v1alpha1.NodePhaseDrained)
		Expect(decide().Delete).To(BeEmpty())
		change()
		Expect(decide().Delete).To(ConsistOf(drain))
		drain.Status.Nodes[0].Phase = v1alpha1.NodePhaseDeleting
		Expect(decide().Delete).To(BeEmpty(), "but not past its point of no return")
	},
		Entry("when the node recovers", func() { view.Put(node("a")) }),
		Entry("when the node goes", func() { view.Remove(node("a")) }),
		Entry("when the node leaves the pool", func() { view.Put(node("a", down(time.Hour), func(n *corev1.Node) { n.Labels = nil })) }),
		Entry("when someone takes the node for maintenance", func() { view.Put(node("a", down(time.Hour), heldBy("kernel", claim.Resting))) }),
		Entry("when the policy changes, to start again with its settings", func() { policies[0].Generation++ }),
	)

	It("shows a failure, and tries again later", func() {
		drained("a", 9*time.Minute, v1alpha1.NodePhaseFailed)
		plan := decide()
		Expect(plan).To(And(HaveField("Delete", BeEmpty()), HaveField("Again", now.Add(time.Minute))))
		Expect(plan.Status.Nodes).To(ConsistOf(HaveField("Message", HaveSuffix("what went wrong"))))
		Expect(state(plan, "Stalled")).To(HavePrefix("ReplacementFailed"))
		failed := drained("a", 10*time.Minute, v1alpha1.NodePhaseFailed)
		Expect(decide().Delete).To(ConsistOf(failed))
	})

	It("never deletes a drain that is not its own", func() {
		drained("a", 2*time.Hour, v1alpha1.NodePhaseDeleted).OwnerReferences = nil
		view.Remove(node("a"))
		Expect(decide().Delete).To(BeEmpty())
	})

	It("leaves a node to the oldest policy, and says so", func() {
		older, newer := remedy("z"), remedy("web")
		older.CreationTimestamp, newer.CreationTimestamp = ago(time.Hour), ago(0)
		policies = health.Compile([]v1alpha1.RemedyPolicy{newer, older})
		view.Put(node("a", down(time.Hour)))
		Expect(decide().Create).To(BeEmpty())
		Expect(state(decide(), "Ready")).To(ContainSubstring("an older policy has 8 nodes"))
	})

	It("stalls on a selector that does not compile", func() {
		bad := remedy("web")
		bad.Spec.NodeSelector.MatchLabels["not a key"] = "x"
		policies = health.Compile([]v1alpha1.RemedyPolicy{bad})
		Expect(state(decide(), "Stalled")).To(HavePrefix("InvalidSpec: nodeSelector"))
	})

	It("lists a hundred nodes at most", func() {
		for i := range 130 {
			view.Put(node(fmt.Sprint("dead-", i), down(time.Hour)))
		}
		Expect(decide().Status).To(And(HaveField("Nodes", HaveLen(100)), HaveField("UnlistedNodes", int32(30))))
	})
})
