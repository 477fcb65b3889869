package surplus_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/surplus"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// story is a policy on a cluster, with a clock.
type story struct {
	view    *cluster.View
	policy  *v1alpha1.ScaleDownPolicy
	options surplus.Options
	now     time.Time
}

func newStory(all ...client.Object) *story {
	return &story{view: world(all...), policy: eager(), now: now}
}

// step decides, and stores the status and the new drain.
func (s *story) step() surplus.Decision {
	d := surplus.Decide(s.view, s.policy, s.now, s.options)
	s.policy.Status = d.Status
	if d.Create != nil {
		d.Create.CreationTimestamp = metav1.NewTime(s.now)
		s.view.Put(fleet.Identify(d.Create))
	}
	return d
}

// reach stands in for the drain controller: it takes every member to a phase, with the marks that go with it.
func (s *story) reach(drain *v1alpha1.NodeDrain, phase v1alpha1.NodePhase) {
	GinkgoHelper()
	drain.Status = v1alpha1.NodeDrainStatus{Phase: v1alpha1.DrainSucceeded}
	report.Set(&drain.Status.Conditions, 0, report.Reconciling, v1alpha1.ReasonProgressing, "", s.now)
	for _, name := range drain.Spec.NodeNames {
		node := s.view.Node(string(name))
		m := v1alpha1.NodeStatus{Name: node.Name, UID: node.UID, Phase: phase, Entered: map[v1alpha1.NodePhase]metav1.Time{phase: metav1.NewTime(s.now)}}
		holder := claim.Holder{Kind: claim.NodeDrain, Name: drain.Name, UID: drain.UID}
		switch phase {
		case v1alpha1.NodePhasePending:
			drain.Status.Phase = v1alpha1.DrainPending
		case v1alpha1.NodePhaseEvicting:
			drain.Status.Phase, holder.Stage = v1alpha1.DrainRunning, claim.Working
		case v1alpha1.NodePhaseDrained:
			m.DeleteResult, holder.Stage = &v1alpha1.NodeDeleteResult{Type: v1alpha1.ResultOk}, claim.Resting
		case v1alpha1.NodePhaseDeleted:
			m.DeleteResult = &v1alpha1.NodeDeleteResult{Type: v1alpha1.ResultOk}
			s.view.Remove(node)
		case v1alpha1.NodePhaseFailed:
			drain.Status.Phase, m.DeleteResult = v1alpha1.DrainFailed, &v1alpha1.NodeDeleteResult{Type: v1alpha1.ResultFailedToEvictPods, Error: "too slow"}
			m.PodEvictionResults = []v1alpha1.PodEvictionResult{{Name: "gone", Outcome: v1alpha1.OutcomeEvicted}, {Name: "stuck", Outcome: v1alpha1.OutcomeFailed}}
		}
		if holder.Stage != "" {
			held, err := claim.Hold(node, holder)
			Expect(err).NotTo(HaveOccurred())
			s.view.Put(held)
		}
		drain.Status.Nodes = append(drain.Status.Nodes, m)
	}
}

func (s *story) summary() *metav1.Condition {
	return meta.FindStatusCondition(s.policy.Status.Conditions, v1alpha1.ConditionReady)
}

func (s *story) unschedulable(name, cpu string) {
	pod := sandbox.Pod(name).Requests(cpu, "1Gi").Obj()
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	s.view.Put(pod)
}

func givenBack(d surplus.Decision) (names []string) {
	for _, back := range d.GiveBack {
		names = append(names, back.Node)
	}
	return names
}

var _ = DescribeTable("A policy that could remove a node does not",
	func(edit func(*story), result v1alpha1.ScaleDownResult, reason v1alpha1.Reason, wake time.Duration) {
		s := newStory(node("a").Obj(), kept("b").Obj())
		edit(s)
		d := s.step()
		Expect(d.Create).To(BeNil())
		Expect(d.Status.Result).To(Equal(result))
		Expect(s.summary().Reason).To(BeEquivalentTo(reason))
		Expect(s.step().Status).To(Equal(d.Status), "a second look must find nothing to write")
		Expect(len(d.Status.UnneededNodes)+len(d.Status.UnremovableNodes)+len(d.Status.ScaledDownNodes)).To(
			BeNumerically(">=", d.Status.PoolSize), "every node is in a list")
		if wake > 0 {
			Expect(d.Wake).To(BeTemporally("==", now.Add(wake)))
			s.now = d.Wake
			Expect(s.step().Create).NotTo(BeNil())
		}
	},
	Entry("when off", func(s *story) { s.policy.Spec.Enabled = new(false) }, v1alpha1.ScaleDownNotTried, v1alpha1.ReasonDisabled, time.Duration(0)),
	Entry("in a dry run", func(s *story) { s.policy.Spec.DryRun = true }, v1alpha1.ScaleDownNoNodeDeleted, v1alpha1.ReasonDryRun, time.Duration(0)),
	Entry("while drains are paused", func(s *story) { s.options.Paused = true }, v1alpha1.ScaleDownNotTried, v1alpha1.ReasonPaused, time.Duration(0)),
	Entry("past the cluster's cap", func(s *story) { s.options.MaxUnavailableNodes = new(0) }, v1alpha1.ScaleDownNoNodeDeleted, v1alpha1.ReasonClusterCap, time.Duration(0)),
	Entry("with a selector that matches nothing, which a dry run reports too", func(s *story) {
		s.policy.Spec.DryRun, s.policy.Spec.NodeSelector.MatchLabels = true, map[string]v1alpha1.LabelValue{"no": "such"}
	},
		v1alpha1.ScaleDownNotTried, v1alpha1.ReasonNoMatchingNodes, time.Duration(0)),
	Entry("with a selector that is not valid", func(s *story) {
		s.policy.Spec.NodeSelector.MatchLabels = map[string]v1alpha1.LabelValue{"no such": "key"}
	},
		v1alpha1.ScaleDownError, v1alpha1.ReasonInvalidSpec, time.Duration(0)),
	Entry("while much of the pool is unready", func(s *story) {
		s.view.Put(node("c").Ready(corev1.ConditionFalse, time.Time{}).Obj(), node("d").Ready(corev1.ConditionUnknown, time.Time{}).Obj())
	}, v1alpha1.ScaleDownNotTried, v1alpha1.ReasonPoolUnready, time.Duration(0)),
	Entry("outside its windows", func(s *story) {
		s.policy.Spec.Windows = []v1alpha1.Window{{Start: "22:00", End: "02:00", TimeZone: "Europe/Berlin"}}
	}, v1alpha1.ScaleDownNotTried, v1alpha1.ReasonOutsideWindow, 9*time.Hour),
	Entry("until it has been unneeded for 10 minutes", func(s *story) { s.policy.Spec.UnneededFor = "" },
		v1alpha1.ScaleDownNoNodeDeleted, v1alpha1.ReasonNotUnneededLongEnough, 10*time.Minute),
	Entry("for an hour after a node is added", func(s *story) {
		s.policy.Spec.Cooldown.AfterNodeAdded, s.view.Node("b").CreationTimestamp = "", metav1.NewTime(now)
	}, v1alpha1.ScaleDownInCooldown, v1alpha1.ReasonCooldown, time.Hour),
	Entry("for 10 minutes after a round", func(s *story) {
		s.policy.Spec.Cooldown.AfterScaleDown, s.policy.Status.LastScaleDown = "", new(metav1.NewTime(now))
	}, v1alpha1.ScaleDownInCooldown, v1alpha1.ReasonCooldown, 10*time.Minute),
	Entry("for 3 minutes after a failure", func(s *story) {
		s.policy.Spec.Cooldown.AfterFailure, s.policy.Status.LastFailure = "", new(metav1.NewTime(now))
	}, v1alpha1.ScaleDownInCooldown, v1alpha1.ReasonCooldown, 3*time.Minute),
)

var _ = Describe("A policy that waits on a steady cluster", func() {
	It("comes to rest, even where the plan leaves no room to spare", func() {
		for seed := range uint64(8) {
			s := &story{view: generated(seed, fleet.Shape{Nodes: 40, Load: 0.42, Mixed: seed%2 == 0}), policy: eager(), now: now}
			s.policy.Spec.UnneededFor = "1h"
			for range 4 {
				s.step()
				s.now = s.now.Add(time.Second)
			}
			rest := s.policy.Status
			Expect(rest.UnneededNodes).NotTo(BeEmpty())
			Expect(s.step().Status).To(Equal(rest), "seed %d", seed)
		}
	})
})

var _ = Describe("A round", func() {
	It("requires placement, releases on failure, and interrupts nothing", func() {
		d := newStory(node("a").Obj(), kept("b").Obj(), web("1", "a")).step()
		Expect(d.Create.Name).To(Equal("p-1"))
		Expect(d.Create.Spec).To(And(
			HaveField("Placement", v1alpha1.PlacementRequire), HaveField("OnFailure", v1alpha1.OnFailureRelease), HaveField("HoldAutoscalers", HaveValue(BeFalse())),
			HaveField("CreatedBefore", Not(BeEmpty())), HaveField("Eviction", v1alpha1.Eviction{
				SystemCritical: v1alpha1.IfBudgeted, LonePods: v1alpha1.Block, JobPods: v1alpha1.Wait, ClosedBudgets: v1alpha1.Block,
			})))
		Expect(d.Status.Result).To(Equal(v1alpha1.ScaleDownNodeDeleteStarted))
		Expect(d.Status.ScaledDownNodes).To(HaveExactElements(And(HaveField("Utilization.CPU", int32(25)), HaveField("PodNames", HaveLen(1)))))
	})

	It("carries every setting of the policy's deletion", func() {
		const settings = `{"provider": {"type": "AWS", "secretName": "aws"}, "timeout": "1s", "hookTimeout": "2s", "localVolumes": "Destroy",
			"batchInterval": "3s", "volumeDetachTimeout": "4s", "attachedVolumes": "Proceed", "loadBalancerDelay": "5s"}`
		s := newStory(node("a").Obj(), kept("b").Obj())
		s.policy.Spec.Drain.Action = v1alpha1.ActionDelete
		Expect(json.Unmarshal([]byte(settings), &s.policy.Spec.Drain.Deletion)).To(Succeed())
		Expect(json.Marshal(s.step().Create.Spec.Deletion)).To(MatchJSON(settings))
	})

	It("is not started twice when its status was lost", func() {
		s := newStory(node("a").Obj(), node("b").Obj(), kept("c").Obj())
		s.policy.Spec.MaxNodesPerRound = new(intstr.FromInt32(1))
		first := s.step()
		s.policy.Status = v1alpha1.ScaleDownPolicyStatus{}
		again := s.step()
		Expect(again.Create).To(BeNil())
		Expect(again.Status.Round).To(BeEquivalentTo(1))
		Expect(again.Status.ScaledDownNodes).To(Equal(first.Status.ScaledDownNodes))
	})

	It("moves no pod until the nodes of later rounds are tainted", func() {
		s := newStory(node("a").Obj(), node("b").Obj(), kept("c").Obj(), web("1", "a", "b"))
		s.policy.Spec.MaxNodesPerRound = new(intstr.FromInt32(1))
		Expect(s.step().Create).To(BeNil())
		Expect(s.policy.Status.UnneededNodes).To(HaveLen(2))
		for _, name := range []string{"a", "b"} {
			s.view.Put(fleet.Identify(node(name).Taint(v1alpha1.UnneededTaint, corev1.TaintEffectPreferNoSchedule).Obj()))
		}
		Expect(s.step().Create.Spec.NodeNames).To(HaveLen(1))
		Expect(s.policy.Status.UnneededNodes).To(HaveLen(1))
	})

	It("gives empty nodes a limit of their own", func() {
		s := newStory(node("a").Obj(), node("b").Obj(), node("c").Obj(), kept("d").Obj(), web("1", "c"))
		s.policy.Spec.MaxNodesPerRound, s.policy.Spec.MaxEmptyNodesPerRound = new(intstr.FromInt32(1)), new(intstr.FromInt32(2))
		Expect(s.step().Create.Spec.NodeNames).To(HaveLen(3))
	})

	It("takes one atomic group past its limit, and reports the group as removed", func() {
		s := newStory(node("a").Label("g", "1").Obj(), node("b").Label("g", "1").Obj(), node("c").Label("g", "2").Obj(), kept("d").Obj())
		s.policy = fleet.Identify(fleet.Policy("p", v1alpha1.ActionDelete))
		s.policy.Spec.Groups, s.policy.Spec.MaxNodesPerRound = v1alpha1.NodeGroups{Label: "g", Atomic: true}, new(intstr.FromInt32(1))
		s.policy.Spec.Cooldown.AfterScaleDown = "1h"
		drain := s.step().Create
		Expect(drain.Spec.NodeNames).To(HaveLen(2))
		Expect(drain.Spec.Deletion.Atomic).To(BeTrue())
		Expect(s.policy.Status.RemovedNodeGroups).To(BeEmpty())
		s.reach(drain, v1alpha1.NodePhaseDeleted)
		Expect(s.step().Status.RemovedNodeGroups).To(ConsistOf(v1alpha1.LabelValue("1")))
	})
})

var _ = Describe("A policy's history", func() {
	It("backs a failing node off for longer each time, and forgets results after an hour", func() {
		s := newStory(node("a").Obj(), kept("b").Obj())
		s.policy.Spec.Cooldown.AfterFailure = "1m"
		for _, wait := range []time.Duration{2 * time.Minute, 4 * time.Minute} {
			s.reach(s.step().Create, v1alpha1.NodePhaseFailed)
			s.now = s.now.Add(wait - time.Second)
			Expect(s.step().Status.UnremovableReasons).To(HaveKey(v1alpha1.ReasonBackoff))
			s.now = s.now.Add(time.Second)
		}
		Expect(s.policy.Status.NodeDeleteResults).To(HaveLen(2))
		Expect(s.policy.Status.NodeDeleteResults[0].PodEvictionResults).To(ConsistOf(HaveField("Name", "stuck")))
		s.policy.Spec.Enabled, s.now = new(false), s.now.Add(time.Hour)
		Expect(s.step().Status.NodeDeleteResults).To(BeEmpty())
		Expect(s.policy.Status.NodeDeleteResultsAsOf.Time).To(BeTemporally("==", s.now))
	})

	It("cools down when someone deletes a round, although it never saw that happen", func() {
		s := newStory(node("a").Obj(), kept("b").Obj())
		s.policy.Spec.Cooldown.AfterScaleDown = "1h"
		s.view.Remove(s.step().Create)
		Expect(s.step().Status.Result).To(Equal(v1alpha1.ScaleDownInCooldown))
		s.now = now.Add(time.Hour)
		Expect(s.step().Create).NotTo(BeNil())
	})

	It("takes no further node while one is stranded by a deletion that failed", func() {
		s := newStory(node("a").Obj(), node("b").Obj(), kept("c").Obj())
		s.policy.Spec.MaxNodesPerRound = new(intstr.FromInt32(1))
		drain := s.step().Create
		s.reach(drain, v1alpha1.NodePhaseDrained)
		drain.Status.Nodes[0].Phase, drain.Status.Nodes[0].Entered[v1alpha1.NodePhaseDeleting] = v1alpha1.NodePhaseFailed, metav1.NewTime(now)
		Expect(s.step().Create).To(BeNil())
		Expect(s.summary().Reason).To(BeEquivalentTo(v1alpha1.ReasonNodeStranded))
	})

	It("prunes the oldest drains, but none that holds a node", func() {
		s := newStory(node("a").Obj(), node("b").Obj(), node("c").Obj(), kept("d").Obj())
		s.policy.Spec.MaxNodesPerRound, s.policy.Spec.HistoryLimit = new(intstr.FromInt32(1)), new(int32(1))
		for _, phase := range []v1alpha1.NodePhase{v1alpha1.NodePhaseDrained, v1alpha1.NodePhaseDeleted, v1alpha1.NodePhaseDeleted} {
			s.reach(s.step().Create, phase)
		}
		Expect(s.step().Delete).To(ConsistOf(HaveField("ObjectMeta.Name", "p-2")))
	})

	It("leaves alone a node that a round has just moved a pod to", func() {
		s := newStory(node("a").Obj(), node("b").Obj(), kept("c").Obj(), web("1", "b", "c"))
		s.policy.Spec.MaxNodesPerRound = new(intstr.FromInt32(1))
		drain := s.step().Create
		s.reach(drain, v1alpha1.NodePhaseDeleted)
		drain.Status.EvictedPods, s.view.PodsOn("b")[0].CreationTimestamp = 1, metav1.NewTime(now.Add(time.Second))
		Expect(s.step().Status.UnremovableReasons).To(HaveKey(v1alpha1.ReasonRecentlyMoved))
		s.now = now.Add(31 * time.Minute)
		Expect(s.step().Create).NotTo(BeNil())
	})

	It("stays within its bounds, and far below the size limit, on a large troubled pool", func() {
		var all objects
		for i := range 1500 {
			name := fmt.Sprint(strings.Repeat("n", 50), i)
			all = append(all, node(name).Obj())
			for j := range 7 * (i % 2) {
				all = append(all, sandbox.Pod(fmt.Sprint(name, "-", j)).On(name).EmptyDir("scratch").Obj())
			}
		}
		policy := eager()
		policy.Spec.UnneededFor = "1h"
		status := surplus.Decide(world(all...), policy, now, surplus.Options{}).Status
		Expect(status.UnremovableNodes).To(And(HaveLen(v1alpha1.MaxUnremovableNodes), HaveEach(HaveField("OtherBlockingPods", HaveLen(4)))))
		Expect(status.UnremovableReasons).To(Equal(map[v1alpha1.Reason]int32{v1alpha1.ReasonBlockedByPod: 750}))
		Expect(status.UnneededNodes).To(And(HaveLen(750), HaveEach(HaveField("Reason", v1alpha1.ReasonNotUnneededLongEnough))))
		encoded, err := json.Marshal(status)
		Expect(len(encoded), err).To(BeNumerically("<", 500<<10))
	})
})

var _ = Describe("A policy gives back", func() {
	var s *story
	var drain *v1alpha1.NodeDrain
	BeforeEach(func() {
		s = newStory(node("a").Obj(), node("b").Obj(), kept("c").Obj(), web("1", "a", "a", "b"))
		drain = s.step().Create
		s.reach(drain, v1alpha1.NodePhaseEvicting)
	})

	It("nothing while the plan holds", func() {
		d := s.step()
		Expect(d.GiveBack).To(BeEmpty())
		Expect(d.Status.Result).To(Equal(v1alpha1.ScaleDownInProgress))
	})

	It("the one node that has the most pods left, when their room is taken", func() {
		s.view.Put(sandbox.Pod("newcomer").On("c").Requests("3500m", "1Gi").Obj())
		Expect(givenBack(s.step())).To(ConsistOf("a"))
		drain.Spec.ReleaseNodes = []v1alpha1.NodeName{"a"}
		Expect(s.step().GiveBack).To(BeEmpty(), "the node is on its way back, although it is still cordoned")
	})

	It("one emptied node for a pod that is unschedulable, and none for a pod that it would not help", func() {
		s.reach(drain, v1alpha1.NodePhaseDrained)
		for _, pod := range cluster.All[*corev1.Pod](s.view) {
			moved := pod.DeepCopy()
			moved.Spec.NodeName = "c"
			s.view.Put(moved)
		}
		s.unschedulable("huge", "5")
		Expect(s.step().GiveBack).To(BeEmpty())
		s.unschedulable("large", "2")
		Expect(s.step().GiveBack).To(HaveExactElements(HaveField("Message", ContainSubstring("default/large"))))
	})

	It("every node in progress when it is turned off", func() {
		s.policy.Spec.Enabled = new(false)
		Expect(givenBack(s.step())).To(ConsistOf("a", "b"))
	})

	It("what a raised floor needs", func() {
		s.policy.Spec.MinNodes = new(int32(2))
		Expect(givenBack(s.step())).To(ConsistOf("a"))
	})

	It("a node that someone cordons before its turn", func() {
		s = newStory(node("a").Obj(), node("b").Obj(), kept("c").Obj())
		s.reach(s.step().Create, v1alpha1.NodePhasePending)
		s.view.Node("b").Spec.Unschedulable = true
		Expect(givenBack(s.step())).To(ConsistOf("b"))
	})

	It("a node for another scheduler's pod that lacks room", func() {
		s.unschedulable("large", "3")
		s.view.Put(sandbox.Pod("filler").On("c").Requests("1001m", "1Gi").Obj())
		for _, pod := range slices.Concat(s.view.PodsOn("a"), s.view.PodsOn("b")) {
			s.view.Remove(pod)
		}
		s.view.PodsOn("")[0].Spec.SchedulerName = "volcano"
		Expect(s.step().GiveBack).To(HaveLen(1))
	})

	It("the nodes that it holds, once it is told to delete them instead", func() {
		s.reach(drain, v1alpha1.NodePhaseDrained)
		s.policy.Spec.Drain = fleet.Policy("", v1alpha1.ActionDelete).Spec.Drain
		Expect(givenBack(s.step())).To(ConsistOf("a", "b"))
	})

	It("a node that has gained a blocker", func() {
		s.view.Put(sandbox.Pod("bare").On("a").Obj())
		Expect(givenBack(s.step())).To(ConsistOf("a"))
	})

	It("the nodes that its drain cannot start, and backs them off", func() {
		s.reach(drain, v1alpha1.NodePhasePending)
		report.Set(&drain.Status.Conditions, 0, report.Stalled, v1alpha1.ReasonGroupAtMinimum, "", s.now)
		d := s.step()
		Expect(givenBack(d)).To(ConsistOf("a", "b"))
		Expect(d.Status.Backoffs).To(HaveLen(2))
	})
})
