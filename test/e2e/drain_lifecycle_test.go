package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("A NodeDrain", Label("drain"), func() {
	BeforeEach(func() { create(sandbox.Nodes("a", "b", "c")...) })

	It("empties a node, reports each pod, holds the node, and gives it back", func() {
		run(sandbox.Deployment("web").On("a", "a", "b").Obj(), sandbox.DaemonSet("agent").Obj(), sandbox.Job("done").On("a").Obj(),
			sandbox.Pod("static").On("a").Annotate(corev1.MirrorPodAnnotationKey, "x").Obj())
		Expect(sb.Kubelets.Finish(ctx, pods(sandbox.OfApp("done"))[0], corev1.PodSucceeded)).To(Succeed())
		d := drainNodes("a")

		_, err := sb.Kubectl(ctx, "wait", "--for=condition=Ready", "--timeout=60s", "nd/"+d.name)
		Expect(err).NotTo(HaveOccurred())
		Expect(pods(sandbox.OfApp("web"), sandbox.OnNode("a"))).To(BeEmpty())
		Expect(d.results("web")).To(And(HaveLen(2), HaveEach(fated(v1alpha1.OutcomeEvicted, v1alpha1.ReasonEvicted))))
		Expect(d.results("agent")).To(ConsistOf(fated(v1alpha1.OutcomeSkipped, v1alpha1.ReasonDaemonSetPod)))
		Expect(d.results("static")).To(ConsistOf(fated(v1alpha1.OutcomeSkipped, v1alpha1.ReasonMirrorPod)))
		Expect(d.results("done")).To(ConsistOf(fated(v1alpha1.OutcomeSkipped, v1alpha1.ReasonFinished)))
		Expect(d.member("a").DeleteResult.Type).To(Equal(v1alpha1.ResultOk))
		Expect(d.member("a").Entered).To(HaveLen(5))
		Expect(marksOn("a")).To(ConsistOf("cordon", v1alpha1.ClaimAnnotation, v1alpha1.ScaleDownDisabledAnnotation,
			v1alpha1.DoNotDisruptAnnotation, "Drained=True", "DrainInProgress=False"))
		Expect(sb.Kubectl(ctx, "get", "nd")).To(MatchRegexp(`Drain +Succeeded +1/1 +2 +0 .* 1 node drained, 2 pods evicted`))
		Eventually(sb.Kubectl).WithArguments(ctx, "events", "--for", "nodedrain/"+d.name).Should(naming("1 node cordoned: a", "1 node drained: a"))

		d.cancel()
		Expect(marksOn("a")).To(BeEmpty())
	})

	It("cordons without evicting", func() {
		run(sandbox.Pod("bare").On("a").Obj())
		d := request("cordon", v1alpha1.ActionCordon, "a b", func(s *drainSpec) { s.HoldAutoscalers = new(false) })
		d.succeeds()
		Expect(d.member("a").Phase).To(Equal(v1alpha1.NodePhaseCordoned))
		Expect(marksOn("b")).To(ConsistOf("cordon", v1alpha1.ClaimAnnotation))
		Expect(evictionCalls()).To(BeEmpty())
	})

	It("deletes the nodes that a selector matches, one at a time, and moves each pod once", func() {
		for _, name := range []string{"a", "b"} {
			edited(liveNode(name), func(n *corev1.Node) { n.Labels["pool"] = "old" })
		}
		open := gated("web", "a")
		run(sandbox.Deployment("api").On("a", "b", "b").Obj())
		seen := watch()
		d := request("old", v1alpha1.ActionDelete, "", func(s *drainSpec) {
			s.NodeSelector = &v1alpha1.Selector{MatchLabels: map[string]v1alpha1.LabelValue{"pool": "old"}}
			s.CreatedBefore = v1alpha1.TimestampOf(time.Now().Add(time.Second))
		})
		d.says(v1alpha1.ReasonBudgetClosed, "node a", "default/web")
		Eventually(marksOn).WithArguments("a").Should(ConsistOf("cordon", v1alpha1.ClaimAnnotation, v1alpha1.DrainingTaint, corev1.LabelNodeExcludeBalancers,
			"DrainInProgress=True", "Drained=False"))
		Expect(marksOn("b")).To(ConsistOf(v1alpha1.ClaimAnnotation, v1alpha1.UnneededTaint))

		open()
		d.succeeds()
		Expect([]bool{nodeExists("a"), nodeExists("b"), nodeExists("c")}).To(Equal([]bool{false, false, true}))
		Expect(d.object().Status.EvictedPods).To(BeEquivalentTo(5))
		Expect(seen().RepeatMoves()).To(BeZero())
		Eventually(d.object).Should(HaveField("Finalizers", BeEmpty()))
	})

	It("stalls, touching nothing, on a name that matches nothing, and never takes a node made later", func() {
		d := drainNodes("a typo")
		d.says(v1alpha1.ReasonNoMatchingNodes, "typo")
		Expect(d.stalled()).To(BeTrue())
		Eventually(time.Now).Should(BeTemporally(">", d.object().CreationTimestamp.Add(time.Second)))
		create(sandbox.Node("typo").Obj())
		d.says(v1alpha1.ReasonNoMatchingNodes, "newer")
		Expect(managerRequests().To("nodes").Writes()).To(BeEmpty())
	})

	It("stalls on a selector that would leave no schedulable node", func() {
		request("all", v1alpha1.ActionDrain, "", func(s *drainSpec) {
			s.NodeSelector = &v1alpha1.Selector{MatchExpressions: []v1alpha1.Requirement{{Key: corev1.LabelHostname, Operator: "Exists"}}}
		}).says(v1alpha1.ReasonNoSchedulableLeft)
		Expect(managerRequests().To("nodes").Writes()).To(BeEmpty())
	})

	It("names every blocker before touching the node, goes on with the others, and starts once they are allowed", func() {
		run(sandbox.Pod("bare").On("a").Obj(), sandbox.Deployment("cache").On("a", "c").EmptyDir("scratch").Obj())
		d := drainNodes("a b")
		Eventually(d.stalled).Should(BeTrue())
		Expect(d.member("b").Phase).To(Equal(v1alpha1.NodePhaseDrained))
		Expect(d.results("")).To(ConsistOf(fated(v1alpha1.OutcomeBlocked, v1alpha1.ReasonBarePod, "eviction.barePods"),
			fated(v1alpha1.OutcomeBlocked, v1alpha1.ReasonLocalStorage, "scratch")))
		Expect(marksOn("a")).To(BeEmpty())

		d.change(func(s *drainSpec) { s.Eviction.BarePods, s.Eviction.LocalStorage = v1alpha1.Leave, v1alpha1.Evict })
		d.succeeds()
		Expect(pods(sandbox.OnNode("a"))).To(ConsistOf(HaveField("Name", "bare")))
	})

	It("stands still while paused, by its spec or for all drains", func() {
		open := gated("web", "a")
		d := drainNodes("a b")
		d.says(v1alpha1.ReasonBudgetClosed)
		d.change(func(s *drainSpec) { s.Paused = true })
		d.says(v1alpha1.ReasonPaused, "spec.paused")
		open()
		config := settings(map[string]string{"pasued": "true"})
		create(config)
		d.says(v1alpha1.ReasonInvalidConfig, "pasued")
		d.change(func(s *drainSpec) { s.Paused = false })
		edited(config, func(c *corev1.ConfigMap) { c.Data = map[string]string{"paused": "true"} })
		d.says(v1alpha1.ReasonPaused, v1alpha1.ConfigMapName)
		Consistently(evictionCalls).Should(BeEmpty())

		Expect(sb.Client.Delete(ctx, config)).To(Succeed())
		d.succeeds()
	})

	It("does not count a pause toward nodeTimeout", func() {
		gated("web", "a")
		d := drainNodes("a")
		d.says(v1alpha1.ReasonBudgetClosed)
		d.change(func(s *drainSpec) { s.Paused, s.NodeTimeout = true, "1s" })
		d.says(v1alpha1.ReasonPaused)
		Consistently(d.phase, "3s").Should(Equal(v1alpha1.DrainRunning))
		d.change(func(s *drainSpec) { s.Paused = false })
		d.fails(v1alpha1.ReasonNodeTimeout)
		Expect(d.member("a").PausedSeconds).To(BeNumerically(">=", 3))
	})

	DescribeTable("fails a node at nodeTimeout and starts no other", func(onFailure v1alpha1.FailurePolicy, cordoned bool) {
		gated("web", "a")
		d := drainNodes("a b", func(s *drainSpec) { s.NodeTimeout, s.OnFailure = "2s", onFailure })
		d.fails(v1alpha1.ReasonNodeTimeout)
		Expect(d.member("a").DeleteResult).To(And(HaveField("Type", v1alpha1.ResultFailedToEvictPods), HaveField("Error", naming("default/web"))))
		Expect(d.results("web")).To(And(HaveLen(2), HaveEach(And(fated(v1alpha1.OutcomeFailed, v1alpha1.ReasonBudgetClosed), HaveField("TimedOut", true)))))
		Expect(liveNode("a").Spec).To(And(HaveField("Unschedulable", cordoned), HaveField("Taints", Not(ContainElement(HaveField("Key", v1alpha1.DrainingTaint))))))
		Expect(d.member("b").Reason).To(Equal(v1alpha1.ReasonEarlierFailure))
		Expect(marksOn("b")).To(BeEmpty())
	}, Entry("holding it", v1alpha1.OnFailureHold, true), Entry("giving it back", v1alpha1.OnFailureRelease, false))

	It("lets a pod use its whole grace period, past nodeTimeout", func() {
		run(sandbox.Deployment("slow").On("a", "b").GracePeriod(900).NeverStop().Obj())
		slow := pods(sandbox.OnNode("a"))[0]
		d := drainNodes("a", func(s *drainSpec) { s.NodeTimeout = "3s" })
		d.says(v1alpha1.ReasonTerminating)
		Expect(pods(sandbox.OnNode("a"))[0].DeletionGracePeriodSeconds).To(HaveValue(BeEquivalentTo(900)))
		Consistently(d.phase, "4500ms").Should(Equal(v1alpha1.DrainRunning))
		sb.Kubelets.SetStuck(slow, false)
		d.succeeds()
	})

	It("counts what does not fit in its list of 500 results", func() {
		create(sandbox.Node("big").Resource(corev1.ResourcePods, "600").Obj())
		Expect(sandbox.InParallel(sandbox.Names("p", 520), func(name string) error {
			return sb.Create(ctx, sandbox.Pod(name).On("big").NeverReady().Obj())
		})).To(Succeed())
		d := drainNodes("big", func(s *drainSpec) { s.Eviction.BarePods = v1alpha1.Evict })
		d.succeeds()
		Expect(d.member("big")).To(And(HaveField("EvictedPods", BeEquivalentTo(520)), HaveField("UnlistedPods", BeEquivalentTo(20))))
		Expect(d.results("")).To(HaveLen(v1alpha1.MaxPodResults))
	})
})
