package surplus_test

import (
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/surplus"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

type (
	objects = []client.Object
	spec    = v1alpha1.ScaleDownPolicySpec
)

func node(name string) *sandbox.NodeBuilder { return sandbox.Node(name).Size("4", "16Gi") }

// kept is a node that has opted out, so that a case is about the others.
func kept(name string) *sandbox.NodeBuilder {
	return node(name).Annotate(v1alpha1.ScaleDownDisabledAnnotation, "true")
}

func nodeOf(plan *surplus.Plan, name string) surplus.Node {
	return plan.Nodes[slices.IndexFunc(plan.Nodes, func(n surplus.Node) bool { return n.Name == name })]
}

func goes(plan *surplus.Plan) []string {
	names, _ := going(plan)
	return names
}

func jobPod(name, on string) *corev1.Pod {
	pod := sandbox.Pod(name).On(on).Obj()
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: name, UID: "job", Controller: new(true)}}
	return pod
}

func web(cpu string, on ...string) client.Object {
	return sandbox.Deployment("web").On(on...).Requests(cpu, "1Gi").Obj()
}

func claims(name string) func(*corev1.PodSpec) {
	return func(s *corev1.PodSpec) { s.ResourceClaims = []corev1.PodResourceClaim{{Name: name}} }
}

func trainers(on ...string) client.Object {
	d := sandbox.Deployment("train").On(on...).Requests("400m", "4Gi").Obj()
	d.Spec.Template.Spec.Containers[0].Resources.Requests[fleet.GPU] = resource.MustParse("1")
	return d
}

var _ = DescribeTable("A node's utilization", func(a *sandbox.NodeBuilder, workload client.Object, want v1alpha1.Utilization) {
	status := surplus.Decide(world(a.Obj(), workload), eager(), now, surplus.Options{}).Status
	Expect(status.UnremovableNodes).To(HaveExactElements(HaveField("Utilization", want)))
},
	Entry("is that of CPU, if it is the larger", node("a"), web("3", "a"), v1alpha1.Utilization{Percent: 75, CPU: 75, Memory: 6}),
	Entry("or that of memory", node("a"), sandbox.Pod("cache").On("a").Requests("1", "8Gi").Obj(), v1alpha1.Utilization{Percent: 50, CPU: 25, Memory: 50}),
	Entry("but that of the GPUs, if it has any", node("a").Resource(fleet.GPU, "8"), trainers("a"), v1alpha1.Utilization{Percent: 12, CPU: 10, Memory: 25}),
	Entry("and counts DaemonSets", node("a"), sandbox.DaemonSet("logs").Requests("1", "1Gi").Obj(), v1alpha1.Utilization{Percent: 25, CPU: 25, Memory: 6}),
)

var _ = DescribeTable("Why node a stays, beside an empty node b",
	func(a *sandbox.NodeBuilder, others objects, edit func(*spec), reason v1alpha1.Reason, message string) {
		policy := eager()
		if edit != nil {
			edit(&policy.Spec)
		}
		got := nodeOf(planOf(world(append(objects{a.Obj(), kept("b").Obj()}, others...)...), policy), "a")
		Expect(got.Reason).To(Equal(reason), got.Message)
		Expect(got.Message).To(ContainSubstring(message))
		Expect(got.Goes).To(Equal(reason == ""))
	},
	Entry("it does not", node("a"), objects{web("1", "a")}, nil, v1alpha1.Reason(""), ""),
	Entry("control plane", node("a").Label("node-role.kubernetes.io/control-plane", ""), nil, nil, v1alpha1.ReasonControlPlane, "never"),
	Entry("Cluster Autoscaler's opt-out", kept("a"), nil, nil, v1alpha1.ReasonScaleDownDisabled, v1alpha1.ScaleDownDisabledAnnotation),
	Entry("Karpenter's opt-out", node("a").Annotate(v1alpha1.DoNotDisruptAnnotation, "true"), nil, nil, v1alpha1.ReasonScaleDownDisabled, "karpenter.sh"),
	Entry("Cluster Autoscaler has it", node("a").Taint("ToBeDeletedByClusterAutoscaler", corev1.TaintEffectNoSchedule), nil, nil,
		v1alpha1.ReasonBeingRemoved, "Cluster Autoscaler"),
	Entry("Karpenter has it", node("a").Taint("karpenter.sh/disrupted", corev1.TaintEffectNoSchedule), nil, nil, v1alpha1.ReasonBeingRemoved, "Karpenter"),
	Entry("a drain that no manager has seen yet", node("a"), objects{sandbox.NodeDrain("kernel", v1alpha1.ActionDrain, "a")}, nil, v1alpha1.ReasonOtherDrain, "kernel"),
	Entry("someone's cordon", node("a").Cordoned(), nil, nil, v1alpha1.ReasonNodeCordoned, "uncordon"),
	Entry("a claim that cannot be read", node("a").Annotate(v1alpha1.ClaimAnnotation, "?"), nil, nil, v1alpha1.ReasonUnreadableClaim, "cannot be read"),
	Entry("unready for a short time", node("a").Ready(corev1.ConditionFalse, now.Add(-19*time.Minute)), nil, nil, v1alpha1.ReasonNotUnreadyLongEnough, "12:01:00"),
	Entry("not once it has been unready for long", node("a").Ready(corev1.ConditionFalse, now.Add(-20*time.Minute)), nil,
		func(s *spec) { s.UnneededFor = "1h" }, v1alpha1.Reason(""), ""),
	Entry("utilization", node("a"), objects{web("2", "a")}, func(s *spec) { s.UtilizationThreshold = new(intstr.FromString("50%")) },
		v1alpha1.ReasonNotUnderutilized, "50% used"),
	Entry("not the CPU of a node with idle GPUs", node("a").Resource(fleet.GPU, "1"), objects{web("3", "a")},
		func(s *spec) { s.UtilizationThreshold = new(intstr.FromInt32(50)) }, v1alpha1.Reason(""), ""),
	Entry("minNodes, counted after the removal", node("a"), nil, func(s *spec) { s.MinNodes = new(int32(2)) }, v1alpha1.ReasonMinNodes, "2 nodes"),
	Entry("minNodes, which a node that is down does not help to keep", node("a"), objects{node("c").Ready(corev1.ConditionFalse, now).Obj()},
		func(s *spec) { s.MinNodes = new(int32(2)) }, v1alpha1.ReasonMinNodes, "2 nodes"),
	Entry("minUntaintedNodes", node("a"), objects{kept("c").Taint("gpu", corev1.TaintEffectNoSchedule).Obj()},
		func(s *spec) { s.MinUntaintedNodes = new(int32(2)) }, v1alpha1.ReasonMinUntaintedNodes, "2 untainted nodes"),
	Entry("minNodesPerZone, by default", node("a").Zone("z1"), nil, func(s *spec) { s.MinNodesPerZone = nil }, v1alpha1.ReasonMinNodesPerZone, "zone z1"),
	Entry("too little excess", node("a"), objects{web("2100m", "a")}, func(s *spec) { s.ExcessNodesThreshold = new(1.5) }, v1alpha1.ReasonNotEnoughExcess, "only 1.4 nodes"),
	Entry("not with just enough excess", node("a"), objects{web("2", "a")}, func(s *spec) { s.ExcessNodesThreshold = new(1.5) }, v1alpha1.Reason(""), ""),
	Entry("no room", node("a"), objects{web("3", "a", "b")}, nil, v1alpha1.ReasonNoRoom, "1 node: insufficient cpu"),
	Entry("hostname spread, for which its emptied node would still count", node("a"),
		objects{sandbox.Deployment("web").On("a", "b").Spread(corev1.LabelHostname).Obj()}, nil, v1alpha1.ReasonNoRoom, "topology spread"),
	Entry("a device claim", node("a"), objects{sandbox.Deployment("ml").On("a", "b").Spec(claims("gpu")).Obj()},
		nil, v1alpha1.ReasonCannotProve, "resource claim gpu"),
	Entry("not a DaemonSet's device claim, such as one for monitoring", node("a"),
		objects{sandbox.DaemonSet("monitor").Spec(claims("admin-access")).Obj(), web("400m", "a")}, nil, v1alpha1.Reason(""), ""),
	Entry("a bare pod", node("a"), objects{sandbox.Pod("bare").On("a").Obj()}, nil, v1alpha1.ReasonBlockedByPod, "default/bare"),
	Entry("a lone pod that cannot have a twin", node("a"), objects{sandbox.StatefulSet("db").On("a").Obj()}, nil, v1alpha1.ReasonBlockedByPod, "add a replica"),
	Entry("not if that pod says it may be evicted", node("a"),
		objects{sandbox.StatefulSet("db").On("a").Annotate(v1alpha1.SafeToEvictAnnotation, "true").Obj()}, nil, v1alpha1.Reason(""), ""),
	Entry("a closed budget", node("a"), objects{web("1", "a"), sandbox.Budget("web").MinAvailable(1).Obj()}, nil, v1alpha1.ReasonBlockedByPod, "budget default/web"),
	Entry("a protected pod that never ends", node("a"), objects{sandbox.Deployment("web").On("a", "b").Annotate(v1alpha1.SafeToEvictAnnotation, "false").Obj()},
		nil, v1alpha1.ReasonBlockedByPod, "protects it"),
	Entry("not a running Job, which is waited for", node("a"), objects{jobPod("batch", "a")}, nil, v1alpha1.Reason(""), ""),
	Entry("a local volume, where the machine would go", node("a"), objects{sandbox.Volume("v").LocalTo("a").PV()},
		func(s *spec) { s.Drain = fleet.Policy("", v1alpha1.ActionDelete).Spec.Drain }, v1alpha1.ReasonLocalVolume, "PersistentVolume"),
	Entry("an atomic group with a node that stays", node("a").Label("g", "1"), objects{kept("c").Label("g", "1").Obj()},
		func(s *spec) { s.Groups = v1alpha1.NodeGroups{Label: "g", Atomic: true} }, v1alpha1.ReasonAtomicGroup, "c stays"),
	Entry("an atomic group with a node outside the pool", node("a").Label("g", "1"), objects{node("c").Label("g", "1").Obj()}, func(s *spec) {
		s.Groups, s.MinNodes = v1alpha1.NodeGroups{Label: "g", Atomic: true}, new(int32(0))
		s.NodeSelector.MatchLabels = map[string]v1alpha1.LabelValue{corev1.LabelHostname: "a"}
	}, v1alpha1.ReasonAtomicGroup, "leaves out its node c"),
)

var _ = Describe("A plan", func() {
	It("does not count a taint that the whole pool carries", func() {
		policy := eager()
		policy.Spec.MinUntaintedNodes = new(int32(2))
		var nodes objects
		for _, name := range []string{"a", "b", "c"} {
			nodes = append(nodes, node(name).Taint("pool", corev1.TaintEffectNoSchedule).Obj())
		}
		Expect(goes(planOf(world(nodes...), policy))).To(HaveLen(1))
	})

	It("promises room once, and takes the node with the fewest pods", func() {
		plan := planOf(world(node("a").Obj(), node("b").Obj(), kept("c").Obj(), web("1", "a", "a", "a", "b", "b", "c", "c")), eager())
		Expect(goes(plan)).To(ConsistOf("b"))
		Expect(nodeOf(plan, "a").Reason).To(Equal(v1alpha1.ReasonRoomNeeded))
		Expect(nodeOf(plan, "c").Before.CPU + nodeOf(plan, "a").Before.CPU).To(BeEquivalentTo(125))
		Expect(nodeOf(plan, "c").After.CPU + nodeOf(plan, "a").After.CPU).To(BeEquivalentTo(175))
	})

	It("keeps as many GPUs as are in use, and says so", func() {
		gpus := func(name string) client.Object { return node(name).Resource(fleet.GPU, "2").Obj() }
		plan := planOf(world(gpus("a"), gpus("b"), gpus("c"), kept("d").Obj(), trainers("a", "b", "c")), eager())
		Expect(goes(plan)).To(ConsistOf("a"))
		Expect(nodeOf(plan, "b").Message).To(ContainSubstring("too little example.com/gpu"))
	})

	It("keeps a node for a pending pod that only it would take", func() {
		view := world(node("a").Label("disk", "ssd").Obj(), node("b").Obj(), kept("c").Obj())
		view.Put(sandbox.Pod("pending").NodeSelector("disk", "ssd").Obj())
		plan := planOf(view, eager())
		Expect(goes(plan)).To(ConsistOf("b"))
		Expect(nodeOf(plan, "a").Message).To(ContainSubstring("pod default/pending needs its room"))
	})

	It("keeps no node for a pending pod that fits nowhere", func() {
		view := world(node("a").Obj(), kept("b").Obj())
		view.Put(sandbox.Pod("huge").Requests("5", "1Gi").Obj())
		Expect(goes(planOf(view, eager()))).To(ConsistOf("a"))
	})

	It("leaves room for the pods of another drain", func() {
		view := world(node("a").Obj(), node("b").Obj(), node("c").Obj(), web("3", "a", "b"), sandbox.NodeDrain("kernel", v1alpha1.ActionDrain, "a"))
		Expect(goes(planOf(view, eager()))).To(BeEmpty())
	})

	It("yields nodes and room to an older policy, and not to a younger one", func() {
		other := fleet.Identify(fleet.Policy("other", v1alpha1.ActionDrain))
		other.Status.UnneededNodes = []v1alpha1.UnneededNode{{Name: "a", Since: metav1.NewTime(now)}}
		view := world(node("a").Obj(), node("b").Obj(), node("c").Obj(), web("3", "a", "b"), other)
		policy := eager()
		policy.CreationTimestamp = metav1.NewTime(now)
		plan := planOf(view, policy)
		Expect(goes(plan)).To(BeEmpty())
		Expect(nodeOf(plan, "a").Reason).To(Equal(v1alpha1.ReasonOtherPolicy))
		other.CreationTimestamp = metav1.NewTime(now.Add(time.Second))
		Expect(goes(planOf(view, policy))).To(ConsistOf("c"))
	})

	It("lists every blocker of a node", func() {
		plan := planOf(world(node("a").Obj(), kept("b").Obj(), web("100m", "a", "b"), sandbox.Budget("web").MaxUnavailable(0).Obj(),
			sandbox.Deployment("spread").On("a", "b").Spread(corev1.LabelHostname).Obj()), eager())
		Expect(nodeOf(plan, "a").Blockers).To(HaveExactElements(HaveField("Reason", v1alpha1.ReasonBudgetClosed), HaveField("Reason", v1alpha1.ReasonNoRoom)))
	})

	It("holds on to the nodes whose timers are running", func() {
		policy := eager()
		policy.Status.UnneededNodes = []v1alpha1.UnneededNode{{Name: "a", Since: metav1.NewTime(now)}}
		Expect(goes(planOf(world(node("a").Obj(), node("b").Obj(), kept("c").Obj(), web("1", "a", "a", "a", "b", "b", "c")), policy))).To(ConsistOf("a"))
	})

	It("takes an atomic group whole, or not at all", func() {
		policy := eager()
		policy.Spec.Groups, policy.Spec.MinNodes = v1alpha1.NodeGroups{Label: "g", Atomic: true}, new(int32(1))
		view := world(node("a").Label("g", "1").Obj(), node("b").Label("g", "1").Obj(), node("c").Label("g", "2").Obj(), node("d").Label("g", "2").Obj(), web("1", "c"))
		Expect(goes(planOf(view, policy))).To(ConsistOf("a", "b"))
	})

	DescribeTable("of a seeded cluster is sound, and near the best there is", func(shape fleet.Shape) {
		for seed := range uint64(6) {
			view := generated(seed, shape)
			nodes, pods := cluster.All[*corev1.Node](view), cluster.All[*corev1.Pod](view)
			plan := planOf(view, eager())
			names, moves := going(plan)
			bounds, left := fleet.BoundsOf(nodes, pods), len(nodes)-len(names)
			Expect(left).To(BeNumerically("<=", bounds.Nodes()+1), "seed %d", seed)
			Expect(len(moves)).To(BeNumerically("<=", bounds.Moves(left)*115/100), "seed %d", seed)
			expectSound(view, plan)
			Expect(planOf(view, eager())).To(Equal(plan), "the same cluster must give the same plan")
		}
	},
		Entry("with nodes of one size", fleet.Shape{Nodes: 60, Load: 0.4}),
		Entry("with mixed nodes, GPUs, volumes and DaemonSets", fleet.Shape{Nodes: 60, Load: 0.4, Mixed: true}),
	)

	It("can be carried out in any order that the queue allows, with no pod left pending", func() {
		for seed := range uint64(4) {
			view := generated(seed, fleet.Shape{Nodes: 40, Load: 0.4})
			names, pods := going(planOf(view, eager()))
			sim, random := placement.New(view), rand.New(rand.NewPCG(seed, 1))
			for _, name := range names {
				sim.Close(name)
			}
			for idle := 0; len(pods) > 0 && idle < 30; idle++ {
				queue := placement.NewQueue(sim, pods, func(*corev1.Pod) bool { return false })
				before := len(pods)
				pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
					if random.IntN(3) > 0 { // Its budget is shut.
						return false
					}
					result, behind := queue.Admit(pod)
					return !behind && result.Verdict == placement.Fits
				})
				if len(pods) < before {
					idle = 0
				}
			}
			Expect(pods).To(BeEmpty(), "seed %d", seed)
		}
	})
})

// expectSound checks a plan's destinations by arithmetic of its own.
func expectSound(view *cluster.View, plan *surplus.Plan) {
	GinkgoHelper()
	landed := map[string][]*corev1.Pod{}
	for _, n := range plan.Nodes {
		Expect(n.Goes).To(Equal(n.Reason == ""), n.Name)
		for _, move := range n.Moves {
			Expect(nodeOf(plan, move.To).Goes).To(BeFalse())
			landed[move.To] = append(landed[move.To], move.Pod)
		}
	}
	for name, pods := range landed {
		left, apart := view.Node(name).Status.Allocatable.DeepCopy(), map[string]bool{}
		for _, pod := range append(pods, view.PodsOn(name)...) {
			for kind, amount := range pod.Spec.Containers[0].Resources.Requests {
				rest := left[kind]
				rest.Sub(amount)
				left[kind] = rest
				Expect(rest.Sign()).NotTo(Equal(-1), "%s of %s", kind, name)
			}
			if app := pod.Labels[sandbox.AppLabel]; pod.Spec.Affinity != nil {
				Expect(apart).NotTo(HaveKey(app), name)
				apart[app] = true
			}
		}
	}
}
