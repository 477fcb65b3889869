package e2e

import (
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("Eviction", Label("drain"), func() {
	BeforeEach(func() { create(sandbox.Nodes("a", "b", "c")...) })

	It("has one call in flight for a budget across drains, each with a UID, and does not poll", func() {
		run(sandbox.Deployment("web").On("a", "b").Replicas(6).Obj(), sandbox.Budget("web").MaxUnavailable(2).Obj())
		first, second := drainNodes("a"), drainNodes("b")
		first.succeeds()
		second.succeeds()
		calls := evictionCalls()
		Expect(len(calls.Refused())).To(BeNumerically("<=", 2))
		for i, call := range calls {
			Expect(string(call.Body)).To(ContainSubstring(`"preconditions":{"uid":`))
			if i > 0 {
				Expect(call.Received).To(BeTemporally(">", calls[i-1].Received))
			}
		}
		Expect(managerRequests().To("pods").Where(func(r sandbox.Request) bool { return r.Verb == "get" })).To(BeEmpty())
	})

	It("holds a budget for the call in flight, and no other budget", func() {
		run(sandbox.Deployment("web").On("a", "b", "c", "c").Obj(), sandbox.Budget("web").MaxUnavailable(2).Obj(),
			sandbox.Deployment("api").On("a", "c").Obj(), sandbox.Budget("api").MaxUnavailable(1).Obj())
		var held atomic.Int32
		release := make(chan struct{})
		proxy.Intercept(func(c sandbox.Call) sandbox.Fault {
			if c.Resource == "pods/eviction" && strings.HasPrefix(c.Name, "web") {
				return sandbox.Fault{Before: func() { held.Add(1); <-release }}
			}
			return sandbox.Fault{}
		})
		first, second := drainNodes("a"), drainNodes("b")
		Eventually(evictedApps).Should(ConsistOf("api"))
		Eventually(second.member).WithArguments("b").Should(HaveField("Phase", v1alpha1.NodePhaseEvicting))
		Consistently(held.Load).Should(BeEquivalentTo(1))
		close(release)
		first.succeeds()
		second.succeeds()
	})

	It("leaves alone a StatefulSet pod that returns elsewhere under its name", func() {
		budget := sandbox.Budget("db").MaxUnavailable(0).Obj()
		run(sandbox.StatefulSet("db").On("a", "b").Obj(), budget)
		old := pods(sandbox.OnNode("a"))[0]
		d := drainNodes("a")
		d.says(v1alpha1.ReasonBudgetClosed)
		proxy.LagWatches(2 * time.Second)
		Expect(sb.Client.Delete(ctx, budget)).To(Succeed())
		Expect(sb.Client.Delete(ctx, old, client.GracePeriodSeconds(0))).To(Succeed())
		Eventually(pods).WithArguments(sandbox.OfApp("db")).Should(ContainElement(And(HaveField("Name", old.Name), HaveField("UID", Not(Equal(old.UID))))))
		d.succeeds()
		Expect(d.results("db")).To(ConsistOf(HaveField("UID", old.UID)))
		Expect(evictedApps()).To(BeEmpty())
	})

	It("names both budgets of a pod before touching its node, and goes on when one is removed", func() {
		second := sandbox.Budget("second").Selects(sandbox.AppLabel, "web").MaxUnavailable(1).Obj()
		run(sandbox.Deployment("web").On("a", "b", "c").Obj(), sandbox.Budget("web").MaxUnavailable(1).Obj())
		run(second)
		d := drainNodes("a")
		d.says(v1alpha1.ReasonMultipleBudgets, "default/second", "default/web")
		Expect(marksOn("a")).To(BeEmpty())
		Expect(sb.Client.Delete(ctx, second)).To(Succeed())
		d.succeeds()
	})

	Describe("that a webhook denies", func() {
		var d ask
		BeforeEach(func() {
			run(sandbox.StatefulSet("kafka").On("a").Obj())
			Expect(sb.Admit(ctx, "pods/eviction", func(admission.Request) admission.Response {
				return admission.Denied("the operator will roll it\x1b[31m %s")
			})).To(Succeed())
			d = drainNodes("a", func(s *drainSpec) { s.Eviction.RetryInterval = "200ms" })
			d.says(v1alpha1.ReasonWebhookDenied, "the operator will roll it [31m %s")
		})

		It("is retried without any write, until the pod's operator moves it", func() {
			version, calls := d.object().ResourceVersion, len(evictionCalls())
			Eventually(func() int { return len(evictionCalls()) }).Should(BeNumerically(">", calls+5))
			Expect(d.object().ResourceVersion).To(Equal(version))
			Expect(sb.Client.Delete(ctx, pods(sandbox.OnNode("a"))[0])).To(Succeed())
			d.succeeds()
		})

		It("stops the moment the drain is cancelled", func() {
			d.cancel()
			Expect(marksOn("a")).To(BeEmpty())
			Consistently(evictionCalls).Should(HaveLen(len(evictionCalls())))
		})
	})

	It("waits for a pod in a terminating namespace to go with it", func() {
		run(sandbox.Pod("doomed").In("leaving").On("a").Obj())
		// The namespace controller would delete the pod at once.
		var allow atomic.Bool
		Expect(sb.Admit(ctx, "pods", func(r admission.Request) admission.Response {
			return admission.ValidationResponse(r.Operation != admissionv1.Delete || allow.Load(), "not yet")
		})).To(Succeed())
		Expect(sb.Client.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "leaving"}})).To(Succeed())
		d := drainNodes("a", func(s *drainSpec) { s.Eviction.BarePods, s.Eviction.RetryInterval = v1alpha1.Evict, "200ms" })
		d.says(v1alpha1.ReasonNamespaceTerminating)
		allow.Store(true)
		Expect(sb.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace("leaving"))).To(Succeed())
		d.succeeds()
	})

	It("finds a pod that was bound just after the taint, though its watch lags", func() {
		proxy.Intercept(sandbox.Nth(1, func(c sandbox.Call) bool { return c.Resource == "nodes" && c.IsWrite() }, sandbox.Fault{After: func() {
			defer GinkgoRecover()
			create(sandbox.Pod("late").On("a").Obj())
		}}))
		proxy.LagWatches(500 * time.Millisecond)
		d := deleteNodes("a")
		d.says(v1alpha1.ReasonBarePod, "late")
		d.change(func(s *drainSpec) { s.Eviction.BarePods = v1alpha1.Evict })
		d.succeeds()
		Expect(evictedApps()).To(ConsistOf("late"))
	})

	It("is not held up by 50 blocked drains, which write nothing", func() {
		names := sandbox.Names("n", 50)
		create(sandbox.Nodes(names...)...)
		run(sandbox.Deployment("stuck").On(names...).Obj(), sandbox.Budget("stuck").MaxUnavailable(0).Obj(), sandbox.Deployment("web").On("a", "b").Obj())
		var blocked []ask
		for _, name := range names {
			blocked = append(blocked, drainNodes(name))
		}
		for _, d := range blocked {
			d.says(v1alpha1.ReasonBudgetClosed)
		}
		Eventually(marksOn).WithArguments(names[49]).Should(ContainElement("DrainInProgress=True"))
		mark := sb.Mark()
		drainNodes("a").succeeds()
		requests, err := sb.Requests(mark)
		Expect(err).NotTo(HaveOccurred())
		Expect(requests.By(sandbox.ManagerUser).Writes().Where(func(r sandbox.Request) bool {
			return r.Resource != "events" && (strings.HasPrefix(r.Name, "drain-n") || strings.HasPrefix(r.Name, "stuck"))
		})).To(BeEmpty())
	})

	It("lets a cancelled drain go once its last call is answered, though its watch lags", func() {
		run(sandbox.Deployment("web").On("a", "b").Obj())
		arrived, release := make(chan struct{}), make(chan struct{})
		proxy.Intercept(sandbox.Nth(1, func(c sandbox.Call) bool { return c.Resource == "pods/eviction" },
			sandbox.Fault{Before: func() { close(arrived); <-release }}))
		d := drainNodes("a")
		Eventually(arrived).Should(BeClosed())
		object := d.object()
		Expect(sb.Client.Delete(ctx, object)).To(Succeed())
		Eventually(marksOn).WithArguments("a").Should(BeEmpty())
		Consistently(exists).WithArguments(object).Should(BeTrue())
		proxy.LagWatches(500 * time.Millisecond)
		close(release)
		Eventually(exists).WithArguments(object).Should(BeFalse())
	})

	It("finishes a call in flight on SIGTERM", func() {
		run(sandbox.Deployment("web").On("a", "b").Obj())
		arrived, release := make(chan struct{}), make(chan struct{})
		proxy.Intercept(sandbox.Nth(1, func(c sandbox.Call) bool { return c.Resource == "pods/eviction" },
			sandbox.Fault{Before: func() { close(arrived); <-release }}))
		drainNodes("a")
		Eventually(arrived).Should(BeClosed())
		stopped := make(chan error, 1)
		go func() { stopped <- manager.Stop(ctx) }()
		Consistently(stopped).ShouldNot(Receive())
		close(release)
		Eventually(stopped).Should(Receive(Succeed()))
		Eventually(evictedApps).Should(ConsistOf("web"))
	})
})
