package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("The exit of a machine", Label("drain"), func() {
	const hook = v1alpha1.DelayDeletionPrefix + "backup"
	addHook := func(node string) {
		edited(liveNode(node), func(n *corev1.Node) { n.Annotations = map[string]string{hook: "true"} })
	}
	atomically := func(s *drainSpec) { s.Deletion.Atomic = true }

	BeforeEach(func() { create(sandbox.Nodes("a", "b", "c")...) })

	It("goes load balancers, pods, volumes, hooks, agents, Node, and resumes at each step", func() {
		volume := sandbox.Volume("data")
		run(volume.PV(), volume.PVC(), volume.Attachment("a"), sandbox.StatefulSet("db").On("a").Claim("data").Obj(), sandbox.DaemonSet("csi").Obj())
		addHook("a")
		d := deleteNodes("a", func(s *drainSpec) { s.Deletion.LoadBalancerDelay, s.Eviction.DaemonSetPods = "1h", v1alpha1.Evict })
		waits := func(reason v1alpha1.Reason, name string, evicted ...string) {
			GinkgoHelper()
			d.says(reason, name)
			Expect(manager.Restart(ctx)).To(Succeed())
			Consistently(evictedApps, "500ms").Should(HaveExactElements(evicted))
			Expect(d.summary().Reason).To(BeEquivalentTo(reason))
		}
		waits(v1alpha1.ReasonLoadBalancerDelay, "1h")
		Expect(marksOn("a")).To(ContainElement(corev1.LabelNodeExcludeBalancers))
		d.change(func(s *drainSpec) { s.Deletion.LoadBalancerDelay = "1s" })
		waits(v1alpha1.ReasonVolumeAttached, "data", "db")
		Expect(sb.Client.Delete(ctx, volume.Attachment("a"))).To(Succeed())
		waits(v1alpha1.ReasonDeletionHook, hook, "db")
		edited(liveNode("a"), func(n *corev1.Node) { delete(n.Annotations, hook) })
		d.succeeds()
		Expect(evictedApps()).To(Equal([]string{"db", "csi"}))
		Expect(nodeExists("a")).To(BeFalse())
	})

	It("fails on a volume that stays attached, unless told to proceed, and goes past a hook that times out", func() {
		volume := sandbox.Volume("data")
		create(volume.PV(), volume.Attachment("a"))
		addHook("a")
		brief := func(s *drainSpec) { s.Deletion.VolumeDetachTimeout, s.Deletion.HookTimeout = "100ms", "100ms" }
		d := deleteNodes("a", brief)
		d.fails(v1alpha1.ReasonVolumeAttached)
		Expect(d.member("a").DeleteResult.Type).To(Equal(v1alpha1.ResultFailedToDelete))
		Expect(marksOn("a")).To(ContainElement("cordon"))

		again := request("again", v1alpha1.ActionDelete, "a", brief, func(s *drainSpec) { s.Deletion.AttachedVolumes = v1alpha1.AttachedVolumesProceed })
		again.succeeds()
		Expect(again.member("a").Warning).To(naming("volume data", hook))
	})

	It("moves only so many volumes at once", func() {
		one, two := sandbox.Volume("one"), sandbox.Volume("two")
		run(one.PV(), one.PVC(), one.Attachment("a"), sandbox.StatefulSet("one").On("a").Claim("one").Obj(),
			two.PV(), two.PVC(), two.Attachment("a"), sandbox.StatefulSet("two").On("a").Claim("two").Obj())
		d := drainNodes("a", func(s *drainSpec) { s.Eviction.MaxConcurrentVolumePods = new(int32(1)) })
		Eventually(d.results).WithArguments("").Should(ConsistOf(HaveField("Outcome", v1alpha1.OutcomeEvicted), fated(v1alpha1.OutcomeWaiting, v1alpha1.ReasonVolumeLimit)))
		Consistently(evictedApps).Should(ConsistOf("one"))
		Expect(sb.Client.Delete(ctx, one.Attachment("a"))).To(Succeed())
		d.succeeds()
	})

	It("refuses a bound local volume that no pod uses, and the control plane, before touching the node", func() {
		volume := sandbox.Volume("disk").LocalTo("a")
		run(volume.PV(), volume.PVC())
		edited(liveNode("a"), func(n *corev1.Node) { n.Labels["node-role.kubernetes.io/control-plane"] = "" })
		d := deleteNodes("a")
		d.says(v1alpha1.ReasonControlPlane, "allowControlPlane", "default/disk")
		d.change(func(s *drainSpec) { s.Deletion.AllowControlPlane = true })
		d.says(v1alpha1.ReasonLocalVolume)
		Expect(marksOn("a")).To(BeEmpty())
		d.change(func(s *drainSpec) { s.Deletion.LocalVolumes = v1alpha1.LocalVolumesDestroy })
		d.succeeds()
	})

	It("will not delete the Node of a dead machine that may still run a StatefulSet, until it is out of service", func() {
		run(sandbox.StatefulSet("db").On("a").Obj(), sandbox.Budget("db").MinAvailable(1).Obj())
		Expect(sb.Kubelets.KillNode(ctx, "a")).To(Succeed())
		d := deleteNodes("a")
		d.says(v1alpha1.ReasonMachineMayRun, "default/db-0")
		Expect(sb.Kubectl(ctx, "taint", "node", "a", corev1.TaintNodeOutOfService+"=:NoExecute")).Error().NotTo(HaveOccurred())
		d.succeeds()
		Expect(d.results("db")).To(ConsistOf(fated(v1alpha1.OutcomeAbandoned, v1alpha1.ReasonNodeDown)))
		Expect(managerRequests().To("pods").Writes()).To(BeEmpty())
	})

	It("does not take a node that goes down in mid-drain for dead, since it may only be flapping", func() {
		run(sandbox.Job("precious").On("a").Annotate(v1alpha1.DoNotDisruptAnnotation, "true").Obj())
		d := deleteNodes("a")
		d.says(v1alpha1.ReasonProtected)
		Eventually(time.Now).Should(BeTemporally(">", d.object().CreationTimestamp.Add(time.Second)))
		Expect(sb.Kubelets.KillNode(ctx, "a")).To(Succeed())
		Consistently(d.summary).Should(HaveField("Reason", string(v1alpha1.ReasonProtected)))
		Expect(sb.Kubectl(ctx, "taint", "node", "a", corev1.TaintNodeOutOfService+"=:NoExecute")).Error().NotTo(HaveOccurred())
		d.succeeds()
	})

	It("stops the agents of a node that has no other pod", func() {
		run(sandbox.DaemonSet("log").Annotate(v1alpha1.DaemonSetEvictionAnnotation, "true").Obj())
		deleteNodes("a").succeeds()
		Expect(evictedApps()).To(ConsistOf("log"))
	})

	It("fails at the provider's timeout, and keeps the node cordoned whatever onFailure says", func() {
		edited(liveNode("a"), func(n *corev1.Node) { n.Finalizers = []string{"karpenter.sh/termination"} })
		d := deleteNodes("a", func(s *drainSpec) { s.Deletion.Timeout, s.OnFailure = "1s", v1alpha1.OnFailureRelease })
		d.fails(v1alpha1.ReasonProviderTimeout)
		Expect(d.summary().Message).To(naming("karpenter.sh/termination"))
		Expect(marksOn("a")).To(ContainElement("cordon"))
	})

	It("holds a drained node for its batch", func() {
		open := gated("web", "b")
		d := deleteNodes("a b", func(s *drainSpec) { s.Deletion.BatchInterval = "1h" })
		d.says(v1alpha1.ReasonBudgetClosed)
		Expect(d.member("a").Reason).To(Equal(v1alpha1.ReasonBatching))
		open()
		d.succeeds()
		Expect(d.member("a").Entered[v1alpha1.NodePhaseDeleting]).To(Equal(d.member("b").Entered[v1alpha1.NodePhaseDeleting]))
	})

	It("deletes none of an atomic group until all may go, and two such drains do not deadlock", func() {
		addHook("b")
		first := deleteNodes("a b", atomically)
		first.says(v1alpha1.ReasonDeletionHook)
		Expect(first.member("a").Reason).To(Equal(v1alpha1.ReasonAtomicGroup))
		second := deleteNodes("b a", atomically)
		second.says(v1alpha1.ReasonOtherDrain, first.name)
		Expect(nodeExists("a")).To(BeTrue())
		edited(liveNode("b"), func(n *corev1.Node) { delete(n.Annotations, hook) })
		first.succeeds()
		second.succeeds()
	})

	It("gives a whole atomic group back when one member fails", func() {
		gated("web", "b")
		d := deleteNodes("a b", atomically, allAtOnce, func(s *drainSpec) { s.NodeTimeout = "1s" })
		d.fails(v1alpha1.ReasonNodeTimeout)
		Expect(d.member("a").Phase).To(Equal(v1alpha1.NodePhaseReleased))
		Expect(append(marksOn("a"), marksOn("b")...)).To(BeEmpty())
	})
})
