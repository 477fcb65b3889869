package e2e

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func releasedPods() []*corev1.Pod {
	return slices.DeleteFunc(pods(), func(pod *corev1.Pod) bool { return pod.Annotations[v1alpha1.ReleasedAnnotation] == "" })
}

var _ = Describe("Availability", Label("drain"), func() {
	var seen func() sandbox.Observations

	// serve runs workloads and a Service for web, and from then on expects that it always has a ready endpoint.
	serve := func(objects ...client.Object) {
		GinkgoHelper()
		run(append(objects, sandbox.Service("web"))...)
		Eventually(sb.Kubectl).WithArguments(ctx, "get", "endpointslices", "-l", "kubernetes.io/service-name=web",
			"-o", "jsonpath={.items[*].endpoints[*].conditions.ready}").Should(ContainSubstring("true"))
		sb.Kubelets.SetDelays(sandbox.Delays{Start: 300 * time.Millisecond})
		seen = watch()
	}
	keptServing := func() {
		GinkgoHelper()
		Expect(seen()).To(And(HaveField("Dark", BeEmpty()), HaveField("DarkServices", BeEmpty())))
		Expect(releasedPods()).To(BeEmpty())
	}

	BeforeEach(func() { create(sandbox.Nodes("a", "b", "c")...) })
	AfterEach(func() {
		Expect(managerRequests().Writes().Where(func(r sandbox.Request) bool {
			return strings.HasPrefix(r.Resource, "deployments") || strings.HasPrefix(r.Resource, "replicasets")
		})).To(BeEmpty())
	})

	It("keeps a ready pod when concurrent drains hold every replica", func() {
		serve(sandbox.Deployment("web").On("a", "a", "b", "b").Obj(), sandbox.StatefulSet("db").On("a", "b").Obj())
		first, second := drainNodes("a"), drainNodes("b")
		first.succeeds()
		second.succeeds()
		keptServing()
	})

	It("keeps the last ready pod for as long as its sibling fails its probe", func() {
		serve(sandbox.Deployment("web").On("a", "b").Obj())
		sibling := pods(sandbox.OnNode("b"))[0]
		Expect(sb.Kubelets.SetReady(ctx, sibling, false)).To(Succeed())
		d := drainNodes("a")
		d.says(v1alpha1.ReasonLastReadyPod, sibling.Name)
		Expect(evictionCalls()).To(BeEmpty())
		Expect(sb.Kubelets.SetReady(ctx, sibling, true)).To(Succeed())
		d.succeeds()
		keptServing()
	})

	It("goes on as soon as the node of the only other pod is reachable again", func() {
		serve(sandbox.Deployment("web").On("a", "b").Obj())
		edited(liveNode("b"), func(n *corev1.Node) {
			n.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}}
		})
		d := drainNodes("a")
		d.says(v1alpha1.ReasonLastReadyPod)
		Consistently(evictionCalls).Should(BeEmpty())
		edited(liveNode("b"), func(n *corev1.Node) { n.Spec.Taints = nil })
		d.succeeds()
		keptServing()
	})

	It("lets a workload go dark with BudgetsOnly, as kubectl does", func() {
		serve(sandbox.Deployment("web").On("a").StartDelay(0).Obj())
		sb.Kubelets.HoldUnready("web")
		drainNodes("a", budgetsOnly).succeeds()
		Eventually(seen).Should(HaveField("DarkServices", ConsistOf("default/web")))
	})

	DescribeTable("starts the replacement first", func(replicas int, budget *sandbox.BudgetBuilder) {
		objects := []client.Object{sandbox.Deployment("web").On("a").Replicas(replicas).Obj()}
		if budget != nil {
			objects = append(objects, budget.Obj())
		}
		serve(objects...)
		d := drainNodes("a")
		d.succeeds()
		Expect(d.results("web")).To(And(HaveLen(replicas), HaveEach(And(fated(v1alpha1.OutcomeEvicted, v1alpha1.ReasonReplaced), HaveField("Surged", true)))))
		keptServing()
	},
		Entry("for a lone replica", 1, nil),
		Entry("for a lone replica with minAvailable 1", 1, sandbox.Budget("web").MinAvailable(1)),
		Entry("for a lone replica with maxUnavailable 1", 1, sandbox.Budget("web").MaxUnavailable(1)),
		Entry("for three replicas with minAvailable 3", 3, sandbox.Budget("web").MinAvailable(3)),
	)

	DescribeTable("never surges past a budget that means ask me first", func(budget *sandbox.BudgetBuilder) {
		serve(sandbox.Deployment("web").On("a").Obj(), budget.Obj())
		drainNodes("a").says(v1alpha1.ReasonBudgetClosed, "default/web", "waiting cannot open it")
		Expect(managerRequests().To("pods").Writes()).To(BeEmpty())
		Expect(evictionCalls()).To(BeEmpty())
	},
		Entry("maxUnavailable 0", sandbox.Budget("web").MaxUnavailable(0)),
		Entry("minAvailable 100%", sandbox.Budget("web").MinAvailablePercent("100%")),
	)

	It("evicts lone pods that cannot have a twin, and says that service was interrupted", func() {
		volume := sandbox.Volume("data")
		run(volume.PV(), volume.PVC(), sandbox.StatefulSet("db").On("a").Obj(), sandbox.Deployment("writer").On("a").Claim("data").Obj(),
			sandbox.Deployment("shy").On("a").Annotate(v1alpha1.SurgeAnnotation, "false").Obj(), sandbox.Deployment("guarded").On("a").Obj(),
			sandbox.Deployment("recreate").On("a").Edit(func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType }).Obj())
		Expect(sb.Admit(ctx, "pods", func(r admission.Request) admission.Response {
			return admission.ValidationResponse(r.Operation != admissionv1.Update || r.UserInfo.Username != sandbox.ManagerUser, "labels are fixed")
		})).To(Succeed())
		d := drainNodes("a")
		d.succeeds()
		for app, why := range map[string]string{"db": "StatefulSet", "writer": "single writer", "shy": "surge=false", "recreate": "Recreate", "guarded": "labels are fixed"} {
			Expect(d.results(app)).To(ConsistOf(And(fated(v1alpha1.OutcomeEvicted, v1alpha1.ReasonServiceInterrupted, why), HaveField("Interrupted", true))))
		}
	})

	It("keeps a lone replica with KeepOne, and says that waiting cannot help", func() {
		web := sandbox.Deployment("web").On("a").Obj()
		serve(web)
		d := drainNodes("a", func(s *drainSpec) { s.Eviction.Availability = v1alpha1.AvailabilityKeepOne })
		d.says(v1alpha1.ReasonLastReadyPod, "add a replica")
		edited(web, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(2)) })
		d.succeeds()
		keptServing()
	})

	DescribeTable("keeps the old pod, says why, and undoes the surge at nodeTimeout", func(cause string, spoil func()) {
		serve(sandbox.Deployment("web").On("a").Obj())
		spoil()
		d := drainNodes("a")
		Eventually(d.summary).Should(HaveField("Message", naming(cause)))
		d.change(func(s *drainSpec) { s.NodeTimeout = "1s" })
		d.fails(v1alpha1.ReasonNodeTimeout)
		Expect(evictionCalls()).To(BeEmpty())
		Eventually(pods).Should(ConsistOf(HaveField("Spec.NodeName", "a")))
		keptServing()
	},
		Entry("when the replacement is never ready", "to become ready", func() { sb.Kubelets.HoldUnready("web") }),
		Entry("when the replacement is unschedulable", "fits on no node", func() {
			Expect(sb.Kubectl(ctx, "cordon", "b", "c")).Error().NotTo(HaveOccurred())
		}),
		Entry("when a quota has no room", "exceeded quota", func() {
			Expect(sb.Kubectl(ctx, "create", "quota", "full", "--hard=pods=1")).Error().NotTo(HaveOccurred())
			Eventually(sb.Kubectl).WithArguments(ctx, "get", "quota", "full", "-o", "jsonpath={.status.used.pods}").Should(Equal("1"))
		}),
	)

	Describe("during a surge", func() {
		var web *appsv1.Deployment
		var d ask
		BeforeEach(func() {
			web = sandbox.Deployment("web").On("a").Obj()
			serve(web)
			sb.Kubelets.HoldUnready("web")
			d = drainNodes("a")
			Eventually(d.summary).Should(HaveField("Message", naming("to become ready")))
			Expect(releasedPods()).To(HaveLen(1))
		})
		finishes := func() {
			GinkgoHelper()
			sb.Kubelets.AllowReady("web")
			d.succeeds()
			keptServing()
		}

		It("a cancel gives the pod back, and the ReplicaSet drops the twin", func() {
			d.cancel()
			Expect(releasedPods()).To(BeEmpty())
			Eventually(pods).Should(ConsistOf(And(HaveField("Spec.NodeName", "a"), HaveField("OwnerReferences", ConsistOf(HaveField("Controller", HaveValue(BeTrue())))))))
			keptServing()
		})

		It("a killed manager carries on", func() {
			Expect(manager.Restart(ctx)).To(Succeed())
			finishes()
			Expect(d.results("web")).To(ConsistOf(fated(v1alpha1.OutcomeEvicted, v1alpha1.ReasonReplaced)))
		})

		It("a rollout replaces the twin, and the old pod serves until the new version does", func() {
			edited(web, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "next" })
			Eventually(pods).Should(ContainElement(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "next")))))
			finishes()
		})

		It("an autoscaler may add replicas and take them away", func() {
			// There are no metrics here, but an autoscaler keeps to its bounds without any.
			scale := func(replicas string) {
				Expect(sb.Kubectl(ctx, "delete", "hpa", "--all")).Error().NotTo(HaveOccurred())
				Expect(sb.Kubectl(ctx, "autoscale", "deployment", "web", "--min="+replicas, "--max="+replicas)).Error().NotTo(HaveOccurred())
			}
			scale("3")
			Eventually(pods).Should(HaveLen(4))
			scale("2")
			Eventually(pods).Should(HaveLen(3))
			finishes()
			Eventually(pods).Should(HaveLen(2))
		})

		It("a scale to zero leaves no pod", func() {
			edited(web, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
			d.succeeds()
			Eventually(pods).Should(BeEmpty())
		})

		It("a budget that closes is not slipped past", func() {
			create(sandbox.Budget("web").MaxUnavailable(0).Obj())
			d.says(v1alpha1.ReasonBudgetClosed)
			sb.Kubelets.AllowReady("web")
			Consistently(evictionCalls).Should(BeEmpty())
			keptServing()
		})
	})
})
