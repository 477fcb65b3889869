package e2e

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

type shrinkSpec = v1alpha1.ScaleDownPolicySpec

// shrinking is a ScaleDownPolicy that a spec has created.
type shrinking struct{ name string }

// shrink creates a policy over all nodes that waits for nothing, unless edits say otherwise.
func shrink(name string, action v1alpha1.Action, edits ...func(*shrinkSpec)) shrinking {
	GinkgoHelper()
	policy := fleet.Policy(name, action)
	for _, edit := range edits {
		edit(&policy.Spec)
	}
	create(policy)
	return shrinking{name}
}

func oneEachRound(s *shrinkSpec) { s.MaxNodesPerRound = new(intstr.FromInt32(1)) }

func (s shrinking) object() *v1alpha1.ScaleDownPolicy {
	GinkgoHelper()
	var policy v1alpha1.ScaleDownPolicy
	Expect(sb.Client.Get(ctx, client.ObjectKey{Name: s.name}, &policy)).To(Succeed())
	return &policy
}

func (s shrinking) status() v1alpha1.ScaleDownPolicyStatus { return s.object().Status }

func (s shrinking) change(edit func(*shrinkSpec)) {
	GinkgoHelper()
	edited(s.object(), func(policy *v1alpha1.ScaleDownPolicy) { edit(&policy.Spec) })
}

func (s shrinking) says(result v1alpha1.ScaleDownResult, reason v1alpha1.Reason) {
	GinkgoHelper()
	Eventually(s.status).Should(And(HaveField("Result", result),
		HaveField("Conditions", ContainElement(And(HaveField("Type", v1alpha1.ConditionReady), HaveField("Reason", string(reason)))))))
}

// rests waits until the policy has made this many drains and can remove nothing more.
func (s shrinking) rests(rounds int32) {
	GinkgoHelper()
	Eventually(s.status).Should(And(HaveField("Round", rounds), HaveField("Result", v1alpha1.ScaleDownNoNodeDeleted), HaveField("RemovableCount", BeZero())))
}

func (s shrinking) stays(node string) v1alpha1.UnremovableNode {
	for _, n := range s.status().UnremovableNodes {
		if n.Name == node {
			return n
		}
	}
	return v1alpha1.UnremovableNode{}
}

// round waits for one of the policy's drains.
func (s shrinking) round(number string) ask {
	GinkgoHelper()
	name := s.name + "-" + number
	Eventually(exists).WithArguments(sandbox.NodeDrain(name, "")).Should(BeTrue())
	return ask{name}
}

func smallNode(name string) *sandbox.NodeBuilder { return sandbox.Node(name).Size("4", "16Gi") }

// keeperNode has opted out, so that a spec is about the others.
func keeperNode(name string) *corev1.Node {
	return smallNode(name).Annotate(v1alpha1.ScaleDownDisabledAnnotation, "true").Obj()
}

func nodesWhere(match func(corev1.Node) bool) (names []string) {
	GinkgoHelper()
	var nodes corev1.NodeList
	Expect(sb.Client.List(ctx, &nodes)).To(Succeed())
	for _, node := range nodes.Items {
		if match(node) {
			names = append(names, node.Name)
		}
	}
	return names
}

func nodesLeft() []string { return nodesWhere(func(corev1.Node) bool { return true }) }
func nodesCordoned() []string {
	return nodesWhere(func(n corev1.Node) bool { return n.Spec.Unschedulable })
}

func nodesUnneeded() []string {
	return nodesWhere(func(n corev1.Node) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == v1alpha1.UnneededTaint })
	})
}

func allPodsServe() {
	GinkgoHelper()
	Eventually(func() []*corev1.Pod { return slices.DeleteFunc(pods(), sandbox.Serving) }).Should(BeEmpty())
}

func managerFallsSilent() {
	GinkgoHelper()
	writes := func() int { return len(managerRequests().Writes()) }
	Eventually(func(g Gomega) { g.Consistently(writes, 1500*time.Millisecond).Should(Equal(writes())) }, 15*time.Second).Should(Succeed())
}

var _ = Describe("A ScaleDownPolicy", func() {
	It("shrinks a seeded cluster to its lower bound, moves each pod once, and then writes nothing", func() {
		f := fleet.Generate(rand.New(rand.NewPCG(3, 0)), fleet.Shape{Nodes: 9, Load: 0.35})
		run(f.Objects()...)
		before, seen := pods(), watch()
		policy := shrink("pool", v1alpha1.ActionDelete)
		policy.rests(1)

		bound := fleet.BoundsOf(f.Nodes, before).Nodes()
		_, fewest := fleet.Emptiest(f.Nodes, before, len(f.Nodes)-bound)
		Expect(nodesLeft()).To(HaveLen(bound))
		allPodsServe()
		Expect(seen().Dark).To(BeEmpty())
		Expect(seen().RepeatMoves()).To(BeZero())
		Expect(len(seen().Moves)).To(BeNumerically("~", fewest, fewest*15/100))
		Expect(policy.status().NodeDeleteResults).To(And(HaveLen(len(f.Nodes)-bound), HaveEach(HaveField("Type", v1alpha1.ResultOk))))
		Expect(meta.IsStatusConditionTrue(policy.status().Conditions, v1alpha1.ConditionReady)).To(BeTrue())
		managerFallsSilent()
	})

	It("moves each pod once when it takes one node a round, and keeps a bounded history", func() {
		run(smallNode("a").Obj(), smallNode("b").Obj(), smallNode("c").Obj(), keeperNode("keep"),
			sandbox.Deployment("web").On("a", "b", "c", "keep", "keep").Requests("500m", "1Gi").Obj())
		seen := watch()
		shrink("pool", v1alpha1.ActionDelete, oneEachRound, func(s *shrinkSpec) { s.HistoryLimit = new(int32(1)) }).rests(3)
		Expect(nodesLeft()).To(ConsistOf("keep"))
		Expect(seen().Moves).To(HaveLen(3))
		Eventually(func() (*v1alpha1.NodeDrainList, error) {
			drains := &v1alpha1.NodeDrainList{}
			return drains, sb.Client.List(ctx, drains)
		}).
			Should(HaveField("Items", ConsistOf(HaveField("ObjectMeta.Name", "pool-3"))))
	})

	It("keeps a dry run's plan current, names every blocker, and then does what the plan said", func() {
		run(smallNode("a").Obj(), smallNode("b").Obj(), keeperNode("keep"), sandbox.Deployment("web").On("b").Obj(),
			sandbox.Deployment("guarded").On("a", "keep").Obj(), sandbox.Budget("guarded").MaxUnavailable(0).Obj(),
			sandbox.Deployment("spread").On("a", "keep").AntiAffinity(corev1.LabelOSStable).Obj())
		policy := shrink("pool", v1alpha1.ActionDrain, func(s *shrinkSpec) { s.DryRun = true })
		policy.says(v1alpha1.ScaleDownNoNodeDeleted, v1alpha1.ReasonDryRun)
		Eventually(policy.status).Should(HaveField("ScaledDownNodes", ConsistOf(And(HaveField("Name", "b"), HaveField("PodNames", ConsistOf(HavePrefix("default/web-")))))))
		Eventually(policy.stays).WithArguments("a").Should(And(
			HaveField("Reason", v1alpha1.ReasonBlockedByPod), HaveField("BlockingPod.Message", ContainSubstring("budget default/guarded")),
			HaveField("OtherBlockingPods", ConsistOf(HaveField("Message", ContainSubstring("anti-affinity"))))))

		create(smallNode("c").Obj())
		Eventually(policy.status).Should(HaveField("ScaledDownNodes", HaveLen(2)))
		Expect(managerRequests().Writes()).To(HaveEach(HaveField("Resource", "scaledownpolicies/status")))

		seen := watch()
		policy.change(func(s *shrinkSpec) { s.DryRun = false })
		policy.rests(1)
		Expect(nodesCordoned()).To(ConsistOf("b", "c"))
		Expect(seen().Dark).To(BeEmpty(), "the lone replica is surged")
		Expect(liveNode("b").Annotations).NotTo(HaveKey(v1alpha1.ScaleDownDisabledAnnotation), "the autoscaler is meant to remove it")
	})

	It("gives back one emptied node for a pod that is unschedulable, and all when it is deleted", func() {
		run(smallNode("a").Obj(), smallNode("b").Obj(), keeperNode("keep"), sandbox.Deployment("web").On("keep").Requests("3", "1Gi").Obj())
		policy := shrink("pool", v1alpha1.ActionDrain)
		policy.rests(1)
		Expect(nodesCordoned()).To(HaveLen(2))

		run(sandbox.Pod("newcomer").Requests("3", "1Gi").Obj())
		Consistently(nodesCordoned).Should(HaveLen(1))

		// The garbage collector learns of a new CRD only every 30 seconds.
		Expect(sb.Client.Delete(ctx, policy.object())).To(Succeed())
		Eventually(nodesCordoned, 2*time.Minute).Should(BeEmpty())
	})

	It("gives a node back, rather than leave a pod pending, when its room is taken during the round", func() {
		run(smallNode("a").Obj(), keeperNode("keep"), sandbox.Deployment("web").On("a", "a").Requests("1500m", "1Gi").Obj(), sandbox.Budget("web").MaxUnavailable(1).Obj())
		sb.Kubelets.HoldUnready("web")
		seen := watch()
		policy := shrink("pool", v1alpha1.ActionDelete)
		Eventually(pods).WithArguments(sandbox.OfApp("web"), sandbox.OnNode("keep")).Should(HaveLen(1))

		run(sandbox.Pod("newcomer").Requests("2", "1Gi").Obj())
		sb.Kubelets.AllowReady("web")
		policy.rests(1)
		Expect(policy.round("1").member("a").Phase).To(Equal(v1alpha1.NodePhaseReleased))
		Expect(marksOn("a")).To(BeEmpty())
		Expect(seen().Moves).To(HaveLen(1))
		allPodsServe()
	})

	It("lets a running Job finish on the cordoned node, and interrupts no lone pod", func() {
		run(smallNode("a").Obj(), smallNode("b").Obj(), keeperNode("keep"), sandbox.Job("batch").On("a").Obj(), sandbox.StatefulSet("db").On("b").Obj())
		policy := shrink("pool", v1alpha1.ActionDelete)
		policy.round("1").says(v1alpha1.ReasonRunningToEnd, "Job default/batch")
		policy.says(v1alpha1.ScaleDownInProgress, v1alpha1.ReasonRoundUnderWay)
		Expect(nodesCordoned()).To(ConsistOf("a"))

		Expect(sb.Kubelets.Finish(ctx, pods(sandbox.OfApp("batch"))[0], corev1.PodSucceeded)).To(Succeed())
		policy.rests(1)
		Expect(nodesLeft()).To(ConsistOf("b", "keep"))
		Expect(policy.stays("b").BlockingPod).To(HaveField("Reason", v1alpha1.ReasonLonePod))
		Expect(evictionCalls()).To(BeEmpty())
	})

	It("starts no round in a blackout, though a window is open", func() {
		run(smallNode("a").Obj(), keeperNode("keep"))
		clock := func(d time.Duration) v1alpha1.TimeOfDay {
			return v1alpha1.TimeOfDay(time.Now().UTC().Add(d).Format("15:04"))
		}
		policy := shrink("pool", v1alpha1.ActionDelete, func(s *shrinkSpec) {
			s.Windows = []v1alpha1.Window{{Start: "00:00", End: "00:00"}, {Blackout: true, Start: clock(-time.Hour), End: clock(time.Hour)}}
		})
		policy.says(v1alpha1.ScaleDownNotTried, v1alpha1.ReasonOutsideWindow)
		policy.change(func(s *shrinkSpec) { s.Windows = s.Windows[:1] })
		Eventually(nodesLeft).Should(ConsistOf("keep"))
	})

	It("keeps its timers across a restart, and takes its soft taints away when it is turned off", func() {
		run(append(sandbox.Nodes(sandbox.Names("node", 14)...), keeperNode("keep"))...)
		policy := shrink("pool", v1alpha1.ActionDelete, oneEachRound, func(s *shrinkSpec) { s.UnneededFor, s.Cooldown.AfterScaleDown = "1h", "1h" })
		Eventually(nodesUnneeded).Should(HaveLen(14))
		timers := policy.status().UnneededNodes
		Eventually(time.Now).Should(BeTemporally(">", timers[0].Since.Add(time.Second)))

		Expect(manager.Restart(ctx)).To(Succeed())
		policy.change(func(s *shrinkSpec) { s.UnneededFor = "1s" })
		policy.says(v1alpha1.ScaleDownInCooldown, v1alpha1.ReasonCooldown)
		for i := range timers {
			timers[i].Reason = v1alpha1.ReasonCooldown
		}
		Expect(policy.status().UnneededNodes).To(And(HaveLen(13), HaveEach(BeElementOf(timers))))

		// Only the status is left to remember the cooldown by.
		policy.round("1").cancel()
		Expect(manager.Restart(ctx)).To(Succeed())
		policy.change(func(s *shrinkSpec) { s.UnneededFor = "0s" })
		Eventually(policy.status).Should(And(HaveField("ObservedGeneration", int64(3)), HaveField("Result", v1alpha1.ScaleDownInCooldown), HaveField("Round", int32(1))))

		policy.change(func(s *shrinkSpec) { s.Enabled = new(false) })
		policy.says(v1alpha1.ScaleDownNotTried, v1alpha1.ReasonDisabled)
		Eventually(nodesUnneeded).Should(BeEmpty())
		Expect(marksOn("node-9")).To(BeEmpty())
	})

	It("releases a node that fails, says which pod did it, and backs off", func() {
		run(smallNode("a").Obj(), keeperNode("keep"), sandbox.Job("endless").On("a").Obj())
		policy := shrink("pool", v1alpha1.ActionDelete, func(s *shrinkSpec) { s.Drain.NodeTimeout, s.Cooldown.AfterFailure = "2s", "1h" })
		policy.says(v1alpha1.ScaleDownInCooldown, v1alpha1.ReasonCooldown)
		Expect(policy.stays("a").Reason).To(Equal(v1alpha1.ReasonBackoff))
		Expect(policy.status().NodeDeleteResults).To(ConsistOf(And(
			HaveField("Type", v1alpha1.ResultFailedToEvictPods), HaveField("PodEvictionResults", ConsistOf(HaveField("Name", HavePrefix("endless-")))))))
		Expect(marksOn("a")).To(BeEmpty())
	})

	It("never shares a node or room with another policy", func() {
		run(smallNode("a").Label("side", "left").Obj(), smallNode("b").Obj(), keeperNode("keep"), sandbox.Deployment("web").On("a", "b").Requests("3", "1Gi").Obj())
		manager.Kill()
		left := shrink("left", v1alpha1.ActionDrain, func(s *shrinkSpec) { s.NodeSelector.MatchLabels = map[string]v1alpha1.LabelValue{"side": "left"} })
		whole := shrink("whole", v1alpha1.ActionDrain)
		Expect(manager.Start(ctx)).To(Succeed())
		Eventually(nodesCordoned).Should(HaveLen(1))
		for _, policy := range []shrinking{left, whole} {
			policy.says(v1alpha1.ScaleDownNoNodeDeleted, v1alpha1.ReasonNothingToDo)
		}
		allPodsServe()
		Expect(left.status().Round + whole.status().Round).To(BeEquivalentTo(1))
		Expect(nodesCordoned()).To(HaveLen(1))
	})

	It("skips a node that is held for maintenance, and stops while much of the pool is unready", func() {
		down := func(name string) *corev1.Node { return smallNode(name).Ready(corev1.ConditionFalse, time.Now()).Obj() }
		run(smallNode("a").Obj(), smallNode("b").Obj(), keeperNode("keep"), down("x"), down("y"))
		drainNodes("a").succeeds()
		policy := shrink("pool", v1alpha1.ActionDelete)
		policy.says(v1alpha1.ScaleDownNotTried, v1alpha1.ReasonPoolUnready)

		Expect(sb.Client.Delete(ctx, down("y"))).To(Succeed())
		policy.rests(1)
		Expect(nodesLeft()).To(ConsistOf("a", "keep", "x"))
		Expect(policy.stays("a").Reason).To(Equal(v1alpha1.ReasonOtherDrain))
		Expect(policy.stays("x").Reason).To(Equal(v1alpha1.ReasonNotUnreadyLongEnough))
	})

	It("removes an atomic group whole, or not at all", func() {
		in := func(group, name string) *corev1.Node { return smallNode(name).Label("group", group).Obj() }
		run(in("one", "a"), in("one", "b"), in("two", "c"), in("two", "d"), sandbox.Deployment("web").On("a", "b").Obj(), sandbox.Pod("bare").On("c").Obj())
		policy := shrink("pool", v1alpha1.ActionDelete, oneEachRound, func(s *shrinkSpec) { s.Groups = v1alpha1.NodeGroups{Label: "group", Atomic: true} },
			func(s *shrinkSpec) { s.Cooldown.AfterPodMoved = "0s" })
		policy.rests(1)
		Expect(nodesLeft()).To(ConsistOf("c", "d"))
		Expect(policy.status().RemovedNodeGroups).To(ConsistOf(v1alpha1.LabelValue("one")))
		Expect(policy.stays("d").Reason).To(Equal(v1alpha1.ReasonAtomicGroup))
	})

	It("reports a selector that matches nothing, and a drain that it cannot create", func() {
		run(smallNode("a").Obj(), keeperNode("keep"))
		policy := shrink("pool", v1alpha1.ActionDrain, func(s *shrinkSpec) { s.NodeSelector.MatchLabels = map[string]v1alpha1.LabelValue{"no": "such"} })
		policy.says(v1alpha1.ScaleDownNotTried, v1alpha1.ReasonNoMatchingNodes)
		Expect(meta.IsStatusConditionTrue(policy.status().Conditions, v1alpha1.ConditionStalled)).To(BeTrue())

		proxy.Intercept(func(call sandbox.Call) (fault sandbox.Fault) {
			if call.Method == http.MethodPost && call.Resource == "nodedrains" {
				fault.Status = http.StatusForbidden
			}
			return fault
		})
		policy.change(func(s *shrinkSpec) { s.NodeSelector.MatchLabels = nil })
		policy.says(v1alpha1.ScaleDownError, v1alpha1.ReasonDrainNotMade)
		proxy.Reset()
		policy.rests(1)
	})

	It("makes one drain for a round when it is killed before it can record it", func() {
		run(smallNode("a").Obj(), smallNode("b").Obj(), keeperNode("keep"))
		creates := func(call sandbox.Call) bool {
			return call.Method == http.MethodPost && strings.HasPrefix(call.Resource, "nodedrains")
		}
		proxy.Intercept(sandbox.Nth(1, creates, sandbox.Fault{After: manager.Kill}))
		policy := shrink("pool", v1alpha1.ActionDrain, oneEachRound, func(s *shrinkSpec) { s.Cooldown.AfterScaleDown = "1h" })
		Eventually(manager.Running).Should(BeFalse())
		Expect(manager.Start(ctx)).To(Succeed())
		policy.says(v1alpha1.ScaleDownInCooldown, v1alpha1.ReasonCooldown)
		Expect(policy.status().ScaledDownNodes).To(HaveLen(1))
		Expect(nodesCordoned()).To(HaveLen(1))
		Expect(metav1.IsControlledBy(policy.round("1").object(), policy.object())).To(BeTrue())
	})
})

var _ = Describe("A drain that requires placement", func() {
	It("holds small pods back until a large one, which its budget delays, has its place", func() {
		run(sandbox.Node("a").Obj(), smallNode("b").Obj(), smallNode("c").Obj(), sandbox.Node("d").Taint("other", corev1.TaintEffectNoSchedule).Obj(),
			sandbox.Deployment("large").On("a", "d").Requests("3", "1Gi").Obj(), sandbox.Budget("large").MaxUnavailable(0).Obj(),
			sandbox.Deployment("small").On("a").Replicas(5).Requests("1", "1Gi").Obj())
		drain := deleteNodes("a")
		Eventually(drain.results).WithArguments("small").Should(ContainElement(fated(v1alpha1.OutcomeWaiting, v1alpha1.ReasonEarlierWave, "room is short")))
		Consistently(evictedApps).Should(Or(BeEmpty(), HaveLen(1), HaveLen(2)))

		edited(sandbox.Budget("large").Obj(), func(budget *policyv1.PodDisruptionBudget) { budget.Spec.MaxUnavailable = new(intstr.FromInt32(1)) })
		drain.succeeds()
		allPodsServe()
	})
})
