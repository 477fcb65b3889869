package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("Ownership of a node", Label("drain"), func() {
	BeforeEach(func() { create(sandbox.Nodes("a", "b", "c")...) })

	It("leaves someone else's cordon, taint and annotations as it found them", func() {
		node := sandbox.Node("faulty").Cordoned().Taint("hardware", corev1.TaintEffectNoSchedule).
			Annotate(v1alpha1.ScaleDownDisabledAnnotation, "false").Annotate("example.com/note", "disk 3").Obj()
		create(node)
		d := drainNodes("faulty")
		d.succeeds()
		Expect(liveNode("faulty").Annotations).To(HaveKeyWithValue(v1alpha1.ScaleDownDisabledAnnotation, "true"))
		d.cancel()
		Expect(liveNode("faulty").Spec).To(Equal(node.Spec))
		Expect(liveNode("faulty").Annotations).To(Equal(node.Annotations))
	})

	It("gives single nodes back, and keeps the cordon if asked", func() {
		d := drainNodes("a b")
		d.succeeds()
		d.change(func(s *drainSpec) { s.ReleaseNodes = []v1alpha1.NodeName{"a"} })
		Eventually(marksOn).WithArguments("a").Should(BeEmpty())
		d.says(v1alpha1.ReasonSucceeded, "1 node drained, 1 node given back")
		d.change(func(s *drainSpec) { s.KeepCordoned = true })
		d.cancel()
		Expect(marksOn("b")).To(ConsistOf("cordon"))
	})

	It("does not fight an uncordon in mid-drain, and never deletes that node", func() {
		open := gated("web", "a")
		d := deleteNodes("a")
		d.says(v1alpha1.ReasonBudgetClosed)
		Expect(sb.Kubectl(ctx, "uncordon", "a")).Error().NotTo(HaveOccurred())
		d.fails(v1alpha1.ReasonUncordoned)
		open()
		Expect(manager.Restart(ctx)).To(Succeed())
		Consistently(marksOn).WithArguments("a").Should(BeEmpty())
		Expect(evictionCalls()).To(BeEmpty())
	})

	It("fails a node whose claim someone removes, and takes its taint off", func() {
		gated("web", "a")
		d := deleteNodes("a")
		d.says(v1alpha1.ReasonBudgetClosed)
		Expect(sb.Kubectl(ctx, "annotate", "node", "a", v1alpha1.ClaimAnnotation+"-")).Error().NotTo(HaveOccurred())
		d.fails(v1alpha1.ReasonClaimLost)
		Expect(d.member("a").DeleteResult.Type).To(Equal(v1alpha1.ResultInternal))
		Eventually(marksOn).WithArguments("a").Should(ConsistOf("cordon", corev1.LabelNodeExcludeBalancers))
	})

	It("lets a held node go when someone uncordons it", func() {
		d := drainNodes("a")
		d.succeeds()
		Expect(sb.Kubectl(ctx, "uncordon", "a")).Error().NotTo(HaveOccurred())
		d.says(v1alpha1.ReasonUncordoned)
		Eventually(marksOn).WithArguments("a").Should(BeEmpty())
	})

	It("goes on when a node is deleted in mid-drain, and leaves a new node of that name alone", func() {
		gated("web", "a")
		d := deleteNodes("a b")
		d.says(v1alpha1.ReasonBudgetClosed)
		Expect(sb.Client.Delete(ctx, liveNode("a"))).To(Succeed())
		create(sandbox.Node("a").Obj())
		d.succeeds()
		Expect(d.member("a").Reason).To(Equal(v1alpha1.ReasonNodeGone))
		Expect(d.results("web")).To(And(HaveLen(2), HaveEach(fated(v1alpha1.OutcomeAbandoned, v1alpha1.ReasonNodeGone))))
		Expect(marksOn("a")).To(BeEmpty())
	})

	It("makes a second drain wait by name, shares the node at rest, and frees it with its last holder", func() {
		open := gated("web", "a")
		first := request("first", v1alpha1.ActionDrain, "a")
		first.says(v1alpha1.ReasonBudgetClosed)
		second := request("second", v1alpha1.ActionDrain, "a")
		second.says(v1alpha1.ReasonOtherDrain, "NodeDrain first")
		open()
		first.succeeds()
		second.succeeds()
		first.cancel()
		Expect(marksOn("a")).To(ContainElements("cordon", "Drained=True"))
		second.cancel()
		Expect(marksOn("a")).To(BeEmpty())
	})

	It("lets a Delete take over a node at rest", func() {
		held := drainNodes("a")
		held.succeeds()
		deleteNodes("a").succeeds()
		held.says(v1alpha1.ReasonSucceeded, "1 node deleted")
		held.cancel()
	})

	It("sweeps the marks and released pods of a drain that went while the manager was down", func() {
		run(sandbox.Deployment("web").On("a").Obj())
		sb.Kubelets.HoldUnready("web")
		d := drainNodes("a")
		Eventually(releasedPods).Should(HaveLen(1))
		d.says(v1alpha1.ReasonSurging)
		manager.Kill()
		edited(d.object(), func(o *v1alpha1.NodeDrain) { o.Finalizers = nil })
		d.cancel()
		Expect(manager.Start(ctx)).To(Succeed())
		Eventually(marksOn).WithArguments("a").Should(BeEmpty())
		Eventually(releasedPods).Should(BeEmpty())
	})

	It("leaves a node alone whose claim it cannot read", func() {
		edited(liveNode("a"), func(n *corev1.Node) { n.Annotations = map[string]string{v1alpha1.ClaimAnnotation: `{"version":9}`} })
		drainNodes("a").says(v1alpha1.ReasonUnreadableClaim, "version 9")
		Expect(managerRequests().To("nodes").Writes()).To(BeEmpty())
	})

	It("fails a node that admission will not let it mark", func() {
		Expect(sb.Admit(ctx, "nodes", func(r admission.Request) admission.Response {
			return admission.ValidationResponse(r.UserInfo.Username != sandbox.ManagerUser, "nodes are frozen")
		})).To(Succeed())
		d := drainNodes("a")
		d.fails(v1alpha1.ReasonMarkRefused)
		Expect(d.member("a").DeleteResult).To(And(HaveField("Type", v1alpha1.ResultFailedToMarkToBeDeleted), HaveField("Error", naming("frozen"))))
	})

	Describe("under maxUnavailableNodes", func() {
		BeforeEach(func() {
			create(append(sandbox.Nodes("d", "e"), settings(map[string]string{"maxUnavailableNodes": "2"}))...)
			Expect(manager.Restart(ctx)).To(Succeed()) // so that its cache has the settings
		})

		It("stalls a drain that could never finish", func() {
			d := drainNodes("a b c")
			d.says(v1alpha1.ReasonCapTooSmall, "3 nodes")
			Expect(d.stalled()).To(BeTrue())
			Expect(managerRequests().To("nodes").Writes()).To(BeEmpty())
		})

		It("does not let two drains share the slots so that neither can finish", func() {
			open := gated("web", "a")
			first := drainNodes("a b")
			first.says(v1alpha1.ReasonBudgetClosed)
			second := drainNodes("c d")
			second.says(v1alpha1.ReasonClusterCap, first.name)
			open()
			first.succeeds()
			Expect(marksOn("c")).To(BeEmpty())
			first.cancel()
			second.succeeds()
		})
	})
})
