package sandbox

import (
	"context"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func TestSandbox(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Sandbox")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

var _ = Describe("A sandbox", Ordered, ContinueOnFailure, func() {
	var s *Sandbox
	ctx := context.Background()
	pods := func(options ...client.ListOption) []*corev1.Pod { return must(s.Pods(ctx, options...)) }
	evict := func(api kubernetes.Interface, pod *corev1.Pod) error {
		return api.CoreV1().Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: meta(pod.Name)})
	}
	serving := Satisfy(Serving)

	BeforeAll(func() {
		s = must(Start(ctx, Options{Audit: true}))
		DeferCleanup(s.Stop)
		Expect(s.Install(ctx)).To(Succeed())
	})
	BeforeEach(func() {
		Expect(s.Reset(ctx)).To(Succeed())
		Expect(pods()).To(BeEmpty())
		Expect(s.Create(ctx, Nodes("a", "b")...)).To(Succeed())
	})

	It("places every kind of workload where it is told", func() {
		disk := Volume("data").LocalTo("a")
		Expect(s.Run(ctx, disk.PV(), disk.PVC(), disk.Attachment("a"),
			Deployment("web").In("shop").On("a").Replicas(3).Obj(), Budget("web").In("shop").MaxUnavailable(1).Obj(),
			StatefulSet("db").On("b", "a").Obj(), Job("batch").On("a").Obj(), DaemonSet("agent").Obj(),
			Pod("bare").On("a").Claim("data").Obj(), Budget("bare").MaxUnavailable(1).Obj(),
		)).To(Succeed())
		Expect(pods(OnNode("a"))).To(And(HaveLen(7), HaveEach(serving)))
		Expect(pods(OnNode("b"), OfApp("db"))).To(ConsistOf(HaveField("Name", "db-0")))

		Expect(s.Kubelets.Finish(ctx, pods(OfApp("batch"))[0], corev1.PodSucceeded)).To(Succeed())
		Expect(s.Kubectl(ctx, "wait", "job/batch", "--for=condition=Complete")).To(ContainSubstring("condition met"))
	})

	It("reports what a drain darkens and moves, and who asked", func() {
		Expect(s.Run(ctx, Deployment("lone").On("a").Obj(), Service("lone"), Deployment("pair").On("a", "b").Obj(), Service("pair"))).To(Succeed())
		watcher, mark := must(s.Watch(ctx)), s.Mark()
		defer watcher.Stop()
		s.Kubelets.HoldUnready("lone")
		must(s.Kubectl(ctx, "drain", "a", "--as=someone", "--as-group=system:masters"))

		Eventually(watcher.Report).WithArguments(ctx).Should(And(
			HaveField("Dark", ConsistOf("default/lone")), HaveField("DarkServices", ConsistOf("default/lone")),
			HaveField("Moves", And(HaveLen(2), HaveEach(HaveField("Evicted", true))))))
		Expect(must(s.Requests(mark)).By("someone").To("pods/eviction")).To(HaveLen(2))
		s.Kubelets.AllowReady("lone")
		Eventually(pods).WithArguments(OnNode("b")).Should(And(HaveLen(3), HaveEach(serving)))
	})

	It("keeps the pods of a dead node until it recovers", func() {
		Expect(s.Run(ctx, Pod("p").On("a").Obj())).To(Succeed())
		Expect(s.Kubelets.KillNode(ctx, "a")).To(Succeed())
		Eventually(pods).ShouldNot(ContainElement(serving))
		Expect(evict(s.Clientset, pods()[0])).To(Succeed())
		Consistently(pods).Should(HaveLen(1))
		Expect(s.Kubelets.RecoverNode(ctx, "a")).To(Succeed())
		Eventually(pods).Should(BeEmpty())
	})

	It("puts a webhook in force", func() {
		Expect(s.Run(ctx, Pod("p").On("a").Obj())).To(Succeed())
		Expect(s.Admit(ctx, "pods/eviction", func(admission.Request) admission.Response { return admission.Denied("not today") })).To(Succeed())
		Expect(evict(s.Clientset, pods()[0])).To(MatchError(ContainSubstring("not today")))
	})

	It("fails calls, loses replies and holds watches back", func() {
		proxy, config := must(s.StartProxy()), rest.CopyConfig(s.Config)
		config.Host = proxy.URL
		nodes := must(kubernetes.NewForConfig(config)).CoreV1().Nodes()

		proxy.Intercept(Nth(1, Call.IsWrite, Fault{Status: http.StatusConflict}))
		Expect(nodes.Delete(ctx, "a", metav1.DeleteOptions{})).To(MatchError(apierrors.IsConflict, "a conflict"))
		list := must(nodes.List(ctx, metav1.ListOptions{}))
		Expect(list.Items).To(HaveLen(2))

		events := must(nodes.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion}))
		defer events.Stop()
		proxy.LagWatches(time.Hour)
		proxy.Intercept(Nth(1, func(c Call) bool { return c.Resource == "nodes" && c.Name == "a" }, Fault{LoseReply: true}))
		Expect(nodes.Delete(ctx, "a", metav1.DeleteOptions{})).NotTo(Succeed())
		Expect(must(nodes.List(ctx, metav1.ListOptions{})).Items).To(HaveLen(1))
		Consistently(events.ResultChan()).ShouldNot(Receive())
		proxy.Reset()
		Eventually(events.ResultChan()).Should(Receive())
	})

	It("goes on after the API server restarts, and its history has no gap", func() {
		revision := must(s.Revision(ctx))
		Expect(s.Client.Delete(ctx, Node("a").Obj())).To(Succeed())
		Expect(s.RestartAPIServer(ctx)).To(Succeed())
		Expect(s.Run(ctx, Node("c").Obj(), Deployment("web").Obj())).To(Succeed())
		Expect(s.Changes(ctx, revision, "/registry/minions/")).To(HaveExactElements(
			And(HaveField("Before.GetName()", "a"), HaveField("After", BeNil())),
			And(HaveField("Before", BeNil()), HaveField("After.GetName()", "c"))))
	})
})

var _ = It("lets Kubernetes notice a dead node, beside a second API server", func(ctx context.Context) {
	s := must(Start(ctx, Options{NodeLifecycle: true}))
	DeferCleanup(s.Stop)
	other := must(Start(ctx, Options{APIServerOnly: true}))
	DeferCleanup(other.Stop)
	Expect(s.Create(ctx, Nodes("a", "b")...)).To(Succeed())
	Expect(must(other.Clientset.CoreV1().Nodes().List(ctx, metav1.ListOptions{})).Items).To(BeEmpty())
	taints := func(name string) []corev1.Taint {
		return must(s.Clientset.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})).Spec.Taints
	}

	Expect(s.Kubelets.KillNode(ctx, "a")).To(Succeed())
	Eventually(taints).WithArguments("a").Should(ContainElement(HaveField("Key", corev1.TaintNodeUnreachable)))
	Expect(taints("b")).To(BeEmpty())
	Expect(s.Kubelets.RecoverNode(ctx, "a")).To(Succeed())
	Eventually(taints).WithArguments("a").Should(BeEmpty())
})
