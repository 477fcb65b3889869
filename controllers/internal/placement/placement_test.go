package placement_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func TestPlacement(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "placement")
}

const (
	host = corev1.LabelHostname
	zone = corev1.LabelTopologyZone
)

type objects = []client.Object

func viewOf(objects ...client.Object) *cluster.View {
	all, pods := fleet.Expand(objects...)
	view := cluster.Of()
	for _, object := range all {
		view.Put(object)
	}
	for _, pod := range pods {
		view.Put(pod)
	}
	return view
}

func node(name, zone string) *sandbox.NodeBuilder {
	return sandbox.Node(name).Zone(zone).Size("4", "16Gi")
}

// subject is the pod on node a that each case moves.
func subject() *sandbox.Workload[*corev1.Pod] { return sandbox.Pod("subject").On("a") }

func requests(cpu string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}
}

func term(app, key string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{sandbox.AppLabel: app}}}
}

func near(terms ...corev1.PodAffinityTerm) func(*corev1.PodSpec) {
	return func(s *corev1.PodSpec) {
		s.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	}
}

func awayFrom(terms ...corev1.PodAffinityTerm) func(*corev1.PodSpec) {
	return func(s *corev1.PodSpec) {
		s.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	}
}

func honoringTaints(s *corev1.PodSpec) {
	s.TopologySpreadConstraints[0].NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
}

func sibling(name, node string) *corev1.Pod {
	return sandbox.Pod(name).Label(sandbox.AppLabel, "subject").On(node).Obj()
}

func attachLimit(node string, count int32) *storagev1.CSINode {
	return &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
		Name: sandbox.VolumeDriver, NodeID: node, Allocatable: &storagev1.VolumeNodeResources{Count: &count},
	}}}}
}

func ephemeralOf(class string) corev1.VolumeSource {
	return corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{
		Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: &class},
	}}}
}

func with(volume *sandbox.VolumeBuilder, more ...client.Object) objects {
	return append(objects{volume.PV(), volume.PVC()}, more...)
}

var (
	b      = func() client.Object { return node("b", "z2").Obj() }
	c      = func() client.Object { return node("c", "z3").Obj() }
	noRoom = func(why string) placement.Result { return placement.Result{Verdict: placement.NoRoom, Why: why} }
	unsure = func(why string) placement.Result { return placement.Result{Verdict: placement.CannotProve, Why: why} }
	on     = func(node string) placement.Result { return placement.Result{Node: node} }
)

var _ = DescribeTable("Moving a pod off its node",
	func(pod *sandbox.Workload[*corev1.Pod], others objects, want placement.Result) {
		moved := pod.Obj()
		sim := placement.New(viewOf(append(others, node("a", "z1").Obj(), moved)...))
		sim.Close("a")
		sim.Remove(moved)
		Expect(sim.Place(moved)).To(Equal(want))
	},
	Entry("with no other node", subject(), nil, noRoom("no other node is open")),
	Entry("never returns there, whatever it tolerates", subject().Tolerate(""), nil, noRoom("no other node is open")),
	Entry("fits exactly", subject().Requests("1", "1Gi"), objects{b(), sandbox.Pod("x").On("b").Requests("3", "1Gi").Obj()}, on("b")),
	Entry("counts each node that refuses", subject().Requests("1", "17Gi"), objects{b(), c(), node("d", "z1").Cordoned().Obj()},
		noRoom("1 node: cordoned, 2 nodes: insufficient memory")),
	Entry("needs its largest init container", subject().Spec(func(s *corev1.PodSpec) {
		s.InitContainers = []corev1.Container{{Name: "init", Resources: requests("5")}}
	}), objects{b()}, noRoom("1 node: insufficient cpu")),
	Entry("needs its sidecars and overhead on top", subject().Requests("2", "1Gi").Spec(func(s *corev1.PodSpec) {
		s.InitContainers = []corev1.Container{{Name: "side", Resources: requests("1500m"), RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}}
		s.Overhead = requests("501m").Requests
	}), objects{b()}, noRoom("1 node: insufficient cpu")),
	Entry("needs a pod slot", subject(), objects{node("b", "z2").Resource(corev1.ResourcePods, "1").Obj(), sandbox.Pod("x").On("b").Obj()},
		noRoom("1 node: too many pods")),
	Entry("needs its extended resource", subject().Spec(func(s *corev1.PodSpec) { s.Containers[0].Resources.Requests[fleet.GPU] = resource.MustParse("1") }),
		objects{b()}, noRoom("1 node: insufficient example.com/gpu")),
	Entry("avoids a node that is down", subject(), objects{node("b", "z2").Ready(corev1.ConditionUnknown, metav1.Now().Time).Obj()}, noRoom("1 node: not ready")),
	Entry("follows its selector", subject().NodeSelector(zone, "z3"), objects{b(), c()}, on("c")),
	Entry("is kept out by a taint", subject(), objects{node("b", "z2").Taint("t", corev1.TaintEffectNoExecute).Obj()}, noRoom("1 node: untolerated taint")),
	Entry("passes a taint that it tolerates", subject().Tolerate("t"), objects{node("b", "z2").Taint("t", corev1.TaintEffectNoSchedule).Obj()}, on("b")),
	Entry("needs its host port", subject().HostPort(80), objects{b(), sandbox.Pod("x").On("b").HostPort(80).Obj()}, noRoom("1 node: host port in use")),
	Entry("needs a kubelet feature that its node declares", subject().Spec(func(s *corev1.PodSpec) { s.HostNetwork, s.HostUsers = true, new(false) }).On("old"),
		objects{b(), declaring(node("old", "z1").Cordoned().Obj(), "UserNamespacesHostNetworkSupport")}, noRoom("1 node: cordoned, 1 node: kubelet feature missing")),

	Entry("avoids a whole zone that holds a pod it shuns", subject().Spec(awayFrom(term("x", zone))),
		objects{b(), node("b2", "z2").Obj(), sandbox.Pod("x").On("b").Obj()}, noRoom("2 nodes: pod anti-affinity")),
	Entry("is shunned by a pod that is there", subject(), objects{b(), sandbox.Pod("x").On("b").Spec(awayFrom(term("subject", host))).Obj()},
		noRoom("1 node: anti-affinity of other pods")),
	Entry("is not shunned from another namespace", subject(), objects{b(), sandbox.Pod("x").In("other").On("b").Spec(awayFrom(term("subject", host))).Obj()}, on("b")),
	Entry("follows a pod that it needs", subject().Spec(near(term("x", host))), objects{b(), c(), sandbox.Pod("x").On("c").Obj()}, on("c")),
	Entry("may found a group that needs itself", subject().Spec(near(term("subject", zone))), objects{b()}, on("b")),
	Entry("cannot leave such a group", subject().Spec(near(term("subject", host))), objects{b(), sibling("x", "a")}, noRoom("1 node: pod affinity")),

	Entry("finds that its emptied node is still a domain", subject().Spread(host), objects{b(), c(), sibling("x", "b"), sibling("y", "c")},
		noRoom("2 nodes: topology spread")),
	Entry("is rid of that domain when it honours taints", subject().Spread(host).Spec(honoringTaints),
		objects{b(), c(), sibling("x", "b"), sibling("y", "c")}, on("b")),
	Entry("needs as many domains as minDomains", subject().Spread(host).Spec(honoringTaints).Spec(func(s *corev1.PodSpec) {
		s.TopologySpreadConstraints[0].MinDomains = new(int32(3))
	}), objects{b(), c(), sibling("x", "b"), sibling("y", "c")}, noRoom("2 nodes: topology spread")),

	Entry("stays in the zone of its volume", subject().Claim("v"), with(sandbox.Volume("v").Zone("z1"), b()), noRoom("1 node: volume out of reach")),
	Entry("finds a node in that zone", subject().Claim("v"), with(sandbox.Volume("v").Zone("z3"), b(), c()), on("c")),
	Entry("needs an attach slot, which a disk keeps until it is detached", subject().Claim("v"),
		with(sandbox.Volume("v"), with(sandbox.Volume("w"), b(), attachLimit("b", 1), sandbox.Volume("w").Attachment("b"))...), noRoom("1 node: volume attach limit")),
	Entry("gets a new ephemeral volume where its class allows", subject().Volume("tmp", ephemeralOf("fast")),
		with(sandbox.Volume("subject-tmp").LocalTo("a"), b(), c(), &storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: "fast"}, Provisioner: sandbox.VolumeDriver,
			AllowedTopologies: []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: zone, Values: []string{"z3"}}}}},
		}), on("c")),
	Entry("has lost its claim", subject().Claim("v"), objects{b()}, noRoom("claim default/v is deleted, so no new pod can use it")),

	Entry("cannot be proven with a shared single-node volume", subject().Claim("v"), with(sandbox.Volume("v"), b(), sandbox.Pod("x").On("a").Claim("v").Obj()),
		unsure("claim default/v attaches to one node, and another pod uses it too")),
	Entry("cannot be proven with a device claim", subject().Spec(func(s *corev1.PodSpec) { s.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}} }),
		objects{b()}, unsure("it needs devices through resource claim gpu")),
	Entry("cannot be proven with another scheduler", subject().Spec(func(s *corev1.PodSpec) { s.SchedulerName = "volcano" }),
		objects{b()}, unsure("it is placed by scheduler volcano")),

	Entry("prefers the emptier node", subject(), objects{b(), c(), sandbox.Pod("x").On("b").Requests("1", "4Gi").Obj()}, on("c")),
	Entry("prefers a full node to a soft taint", subject(), objects{
		node("b", "z2").Taint("t", corev1.TaintEffectPreferNoSchedule).Obj(), c(), sandbox.Pod("x").On("c").Requests("3", "12Gi").Obj(),
	}, on("c")),
	Entry("prefers a node away from the pods of its Service", subject(), objects{
		b(), c(), sandbox.Service("subject"), sibling("x", "b"), sandbox.Pod("y").On("c").Requests("1", "4Gi").Obj(),
	}, on("c")),
)

func declaring(node *corev1.Node, feature string) *corev1.Node {
	node.Status.DeclaredFeatures = []string{feature}
	return node
}

var _ = DescribeTable("Starting a twin beside a pod",
	func(pod *sandbox.Workload[*corev1.Pod], others objects, want string) {
		old := pod.Obj()
		sim := placement.New(viewOf(append(others, node("a", "z1").Obj(), old)...))
		Expect(sim.TwinConflict(old)).To(Equal(want))
		Expect(sim.Requests(old).Pods).To(BeEquivalentTo(1))
		used, _ := sim.Usage("a")
		Expect(used.Pods).To(BeEquivalentTo(1))
	},
	Entry("is fine with hostname anti-affinity", subject().AntiAffinity(host), objects{b()}, ""),
	Entry("is fine with a host port", subject().HostPort(80), objects{b()}, ""),
	Entry("is fine without room", subject().AntiAffinity(host).Requests("9", "1Gi"), objects{b()}, ""),
	Entry("is fine with zone anti-affinity and another zone", subject().AntiAffinity(zone), objects{b(), node("a2", "z1").Obj()}, ""),
	Entry("fails with zone anti-affinity and one zone", subject().AntiAffinity(zone), objects{node("a2", "z1").Obj()}, "its anti-affinity keeps a twin out"),
	Entry("is fine with spread and no sibling", subject().Spread(zone), objects{b(), c()}, ""),
	Entry("fails where the old pod's leaving would break the spread", subject().Spread(zone),
		objects{b(), node("a2", "z1").Obj(), sibling("x", "b")}, "its topology spread could be broken once the old pod is gone"),
)

var _ = Describe("Try", func() {
	It("undoes what it does not keep, also what an inner call kept", func() {
		pod := subject().Requests("3", "1Gi").HostPort(80).Obj()
		sim := placement.New(viewOf(node("a", "z1").Obj(), b(), pod))
		sim.Try(func() bool {
			sim.Close("a")
			sim.Try(func() bool {
				sim.Remove(pod)
				return sim.Place(pod) == on("b")
			})
			Expect(sim.Place(pod).Verdict).To(Equal(placement.NoRoom))
			return false
		})
		Expect(sim.Place(pod)).To(Equal(on("b")))
		sim.Remove(pod)
		Expect(sim.Place(pod)).To(Equal(on("a")))
	})
})

var _ = Describe("HardestFirst", func() {
	It("puts pods with few places before large ones, and followers last", func() {
		pods := []*corev1.Pod{
			sandbox.Pod("follower").Requests("4", "1Gi").Spec(near(term("small", host))).Obj(), sandbox.Pod("small").Obj(),
			sandbox.Pod("cpu").Requests("2", "1Gi").Obj(), sandbox.Pod("memory").Requests("1", "12Gi").Obj(), sandbox.Pod("pinned").Claim("v").Obj(),
		}
		placement.HardestFirst(pods)
		Expect(pods).To(HaveExactElements(named("pinned"), named("memory"), named("cpu"), named("small"), named("follower")))
	})
})

func named(name string) OmegaMatcher { return HaveField("ObjectMeta.Name", name) }

var _ = Describe("A queue", func() {
	// The large pod needs 3 CPUs on one of the two open nodes.
	admitted := func(openCPUs string, slow string) (names []string) {
		pods := []*corev1.Pod{sandbox.Pod("large").On("a").Requests("3", "1Gi").Obj()}
		for i := range 4 {
			pods = append(pods, sandbox.Pod(fmt.Sprint("small-", i)).On("a").Requests("1", "1Gi").Obj())
		}
		all := objects{node("a", "z1").Obj(), node("b", "z1").Size(openCPUs, "64Gi").Obj(), node("c", "z1").Size(openCPUs, "64Gi").Obj()}
		for _, pod := range pods {
			all = append(all, pod)
		}
		sim := placement.New(viewOf(all...))
		sim.Close("a")
		queue := placement.NewQueue(sim, pods, func(pod *corev1.Pod) bool { return pod.Name == slow })
		for _, pod := range pods[1:] {
			if result, behind := queue.Admit(pod); !behind && result.Verdict == placement.Fits {
				names = append(names, pod.Name)
			}
		}
		Expect(sim.Alone(pods[0]).Verdict).To(Equal(placement.Fits))
		return names
	}
	It("holds nothing back where there is room to spare", func() { Expect(admitted("8", "")).To(HaveLen(4)) })
	It("lets only as many small pods go first as leave the large one a gap", func() { Expect(admitted("4", "")).To(HaveLen(2)) })
	It("keeps the headroom for a pod that can only go slowly", func() { Expect(admitted("4", "small-3")).To(ConsistOf("small-0", "small-3")) })
})

var _ = Describe("Arriving", func() {
	It("has the pods that wait for a node, and the replacements that are yet to be made", func() {
		held := node("a", "z1").Annotate("sluice.dev/claim", "{}").Obj()
		view := viewOf(held, sandbox.Pod("waiting").Obj(), sandbox.Deployment("web").On("a", "a").Obj(), sandbox.StatefulSet("db").On("a").Obj(),
			sandbox.Pod("gated").Spec(func(s *corev1.PodSpec) { s.SchedulingGates = []corev1.PodSchedulingGate{{Name: "quota"}} }).Obj())
		Expect(placement.Arriving(view, func(*corev1.Pod) bool { return false })).To(ConsistOf(named("waiting")))
		Expect(placement.Arriving(view, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "a" })).To(ConsistOf(
			named("waiting"), named("db-0"), HaveField("ObjectMeta.Name", HavePrefix("web-")), HaveField("ObjectMeta.Name", HavePrefix("web-"))))
	})
})
