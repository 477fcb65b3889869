package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("Pod rules", Label("drain"), func() {
	BeforeEach(func() { create(sandbox.Nodes("a", "b")...) })

	It("wait on a cordoned node for protected jobs to finish, and for protection to expire", func() {
		run(sandbox.Job("never").On("a").Annotate(v1alpha1.SafeToEvictAnnotation, "false").Annotate(v1alpha1.DeschedulerEvictAnnotation, "").Obj(),
			sandbox.Job("until").On("a").Annotate(v1alpha1.SafeToEvictAnnotation, "on-completion").Obj(),
			sandbox.Job("chosen").On("a").Obj(), sandbox.Job("brief").On("a").Annotate(v1alpha1.DoNotDisruptAnnotation, "3s").Obj())
		d := drainNodes("a", func(s *drainSpec) {
			s.Eviction.WaitFor = &v1alpha1.Selector{MatchLabels: map[string]v1alpha1.LabelValue{sandbox.AppLabel: "chosen"}}
		})
		Eventually(d.results).WithArguments("brief").Should(ConsistOf(HaveField("Outcome", v1alpha1.OutcomeEvicted)))
		Expect(d.results("never")).To(ConsistOf(fated(v1alpha1.OutcomeWaiting, v1alpha1.ReasonProtected, v1alpha1.SafeToEvictAnnotation)))
		Expect(marksOn("a")).To(ContainElement("cordon"))
		for _, app := range []string{"never", "until", "chosen"} {
			Expect(sb.Kubelets.Finish(ctx, pods(sandbox.OfApp(app))[0], corev1.PodSucceeded)).To(Succeed())
		}
		d.succeeds()
		Expect(evictedApps()).To(ConsistOf("brief"))
		Expect(d.object().Status.EvictedPods).To(BeEquivalentTo(1))
	})

	It("evict in waves, each gone before the next, with capped grace periods", func() {
		stop := 200 * time.Millisecond
		run(sandbox.PriorityClass("high", 1000), sandbox.DaemonSet("agent").Obj(),
			sandbox.Deployment("critical").In("kube-system").On("a", "b").PriorityClass("system-cluster-critical").StopDelay(stop).Obj(),
			sandbox.Deployment("high").On("a", "b").PriorityClass("high").GracePeriod(600).StopDelay(stop).Obj(),
			sandbox.Deployment("low").On("a", "b").StopDelay(stop).Obj(),
			sandbox.Pod("sluice-manager").In(sandbox.ManagerNamespace).On("a").Annotate(v1alpha1.SafeToEvictAnnotation, "true").Spec(func(s *corev1.PodSpec) {
				s.Containers[0].SecurityContext = &corev1.SecurityContext{
					RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				}
			}).Obj())
		d := drainNodes("a", func(s *drainSpec) {
			s.Eviction.DaemonSetPods, s.Eviction.MaxGracePeriod = v1alpha1.Evict, "2m"
			s.Eviction.PriorityBands = []v1alpha1.PriorityBand{{Priority: 1000}, {Priority: 10, GracePeriod: "5s"}}
		})
		d.succeeds()
		Expect(evictedApps()).To(Equal([]string{"low", "high", "critical", "sluice", "agent"}))
		Expect(string(evictionCalls()[0].Body)).To(ContainSubstring(`"gracePeriodSeconds":5`))
		Expect(d.results("high")).To(ConsistOf(HaveField("GracePeriodSeconds", BeEquivalentTo(120))))
		Expect(string(evictionCalls()[2].Body)).NotTo(ContainSubstring("gracePeriodSeconds"))
	})

	It("keep the pods that evictLast names until the others of their wave are gone", func() {
		stop := 200 * time.Millisecond
		run(sandbox.PriorityClass("high", 1000), sandbox.DaemonSet("csi").StopDelay(stop).Obj(), sandbox.DaemonSet("alogger").Obj(),
			sandbox.Deployment("aproxy").On("a", "b").Obj(), sandbox.Deployment("web").On("a", "b").PriorityClass("high").StopDelay(stop).Obj())
		drainNodes("a", func(s *drainSpec) {
			s.Eviction.DaemonSetPods, s.Eviction.PriorityBands = v1alpha1.Evict, []v1alpha1.PriorityBand{{Priority: 0}, {Priority: 1000}}
			s.Eviction.EvictLast = &v1alpha1.Selector{MatchExpressions: []v1alpha1.Requirement{
				{Key: sandbox.AppLabel, Operator: "In", Values: []v1alpha1.LabelValue{"aproxy", "alogger"}},
			}}
		}).succeeds()
		Expect(evictedApps()).To(Equal([]string{"web", "aproxy", "csi", "alogger"}))
	})

	DescribeTable("bound the returns of a pod that tolerates everything", func(treatment v1alpha1.Treatment, phase v1alpha1.DrainPhase) {
		run(sandbox.Deployment("sticky").Tolerate("").NodeSelector(corev1.LabelHostname, "a").StopDelay(200*time.Millisecond).Obj(), sandbox.Deployment("web").On("a", "b").Obj())
		d := drainNodes("a", func(s *drainSpec) { s.Eviction.ReturningPods = treatment })
		Eventually(d.phase).Should(Equal(phase))
		Expect(d.results("sticky")).To(ContainElement(HaveField("Reason", v1alpha1.ReasonKeepsReturning)))
		Expect(evictedApps()[0]).To(Equal("web"))
		Expect(len(evictedApps())).To(BeNumerically("<=", 5))
	}, Entry("and fail", v1alpha1.Fail, v1alpha1.DrainFailed), Entry("and go on", v1alpha1.Leave, v1alpha1.DrainSucceeded))

	It("abandon a pod that an unreachable node cannot stop, and never force it", func() {
		run(sandbox.StatefulSet("db").On("a").GracePeriod(1).Obj())
		Expect(sb.Kubelets.KillNode(ctx, "a")).To(Succeed())
		d := drainNodes("a", func(s *drainSpec) { s.Eviction.Headroom = "500ms" })
		d.succeeds()
		Expect(d.results("db")).To(ConsistOf(fated(v1alpha1.OutcomeAbandoned, v1alpha1.ReasonNodeDown)))
		Expect(d.object().Status.EvictedPods).To(BeZero())
		Expect(pods(sandbox.OnNode("a"))).To(HaveLen(1))
	})

	It("never bypass the budget of a pod on an unreachable node", func() {
		run(sandbox.StatefulSet("db").On("a").Obj(), sandbox.Budget("db").MinAvailable(1).Obj())
		Expect(sb.Kubelets.KillNode(ctx, "a")).To(Succeed())
		drainNodes("a", func(s *drainSpec) { s.NodeTimeout = "1s" }).fails(v1alpha1.ReasonNodeTimeout)
		Expect(pods(sandbox.OnNode("a"))).To(ConsistOf(HaveField("DeletionTimestamp", BeNil())))
	})

	It("say which finalizer keeps a pod past its grace period", func() {
		run(sandbox.Pod("held").On("a").GracePeriod(1).Edit(func(p *corev1.Pod) { p.Finalizers = []string{"example.com/hold"} }).NeverStop().Obj())
		d := drainNodes("a", func(s *drainSpec) { s.Eviction.BarePods, s.Eviction.Headroom = v1alpha1.Evict, "100ms" })
		d.says(v1alpha1.ReasonStuckTerminating, "example.com/hold")
		Expect(d.results("held")).To(ConsistOf(HaveField("TimedOut", true)))
	})
})
