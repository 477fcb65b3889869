package chaos

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/clouds"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// rogue acts under the manager's name.
func rogue() client.Client {
	return must(client.New(sb.ConfigFor(sandbox.ManagerUser), client.Options{Scheme: sb.Client.Scheme()}))
}

func patchNode(name, patch string) func(client.Client) error {
	return func(api client.Client) error {
		return api.Patch(ctx, sandbox.Node(name).Obj(), client.RawPatch(types.MergePatchType, []byte(patch)))
	}
}

// Each fault is what a wrong controller would do, done under the manager's name just before its first eviction.
var _ = DescribeTable("The checker catches a planted fault",
	func(misbehave func(client.Client) error, broken ...Rule) {
		beginSmall(managerOn("a"))
		Expect(editNode("b", cordon)).To(Succeed())
		api := rogue()
		done := make(chan error, 1)
		proxy.Intercept(sandbox.Nth(1, func(call sandbox.Call) bool { return call.Resource == "pods/eviction" },
			sandbox.Fault{Before: func() { done <- misbehave(api) }}))

		Expect(sb.Create(ctx, signed(sandbox.NodeDrain("drain", v1alpha1.ActionDrain, "a")))).To(Succeed())
		Eventually(done).Should(Receive(Succeed()))
		found := violations()
		for _, rule := range broken {
			Expect(found).To(ContainElement(HaveField("Rule", rule)))
		}
	},
	Entry("pods deleted past their budget", func(api client.Client) error {
		return api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace("default"), client.MatchingLabels{sandbox.AppLabel: "web"})
	}, BudgetsHold, EvictionsOnly),
	Entry("a node deleted under its pods", func(api client.Client) error { return api.Delete(ctx, sandbox.Node("a").Obj()) }, DrainedFirst),
	Entry("someone else's cordon lifted", patchNode("b", `{"spec":{"unschedulable":false}}`), OwnMarksOnly),
	Entry("a cordon with no record", patchNode("spare", `{"spec":{"unschedulable":true}}`), MarksRecorded, NothingLeft),
	Entry("the manager's pod evicted first", func(api client.Client) error {
		pod := sandbox.Pod(ManagerPod).In(sandbox.ManagerNamespace).Obj()
		return api.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})
	}, ManagerLast),
)

var _ = It("The checker catches a write for a blocked drain", func() {
	begin(append(sandbox.Nodes("spare"), obstacles[0]()...)...)
	end := standStill()
	Expect(rogue().Status().Patch(ctx, sandbox.NodeDrain(blockedDrain, ""), client.RawPatch(types.MergePatchType, []byte("{}")))).To(Succeed())
	// The audit log may have a request only after its answer.
	Eventually(func() sandbox.Requests { end(); return current.standstill.Requests.To("nodedrains/status") }).ShouldNot(BeEmpty())
	Expect(violations()).To(ConsistOf(HaveField("Rule", BlockedIsQuiet)))
})

var _ = It("The checker catches a group that shrinks twice for one node", func() {
	pool := newPool(func() laggingCloud { return clouds.NewAWS() }, "a", "b", "c")
	begin(pool.objects()...)
	current.pool = pool
	Expect(sb.Create(ctx, signed(pool.drain("drain", v1alpha1.ActionDelete, "a")))).To(Succeed())
	Eventually(drains).Should(succeeded)
	whole, found := finish()
	Expect(found).To(BeEmpty())
	Expect(whole.Census).To(HaveValue(Equal(Census{Machines: pool.names, Alive: []string{"b", "c"}, Size: 2})))

	whole.Census.Size, whole.Census.Alive = 1, []string{"b"}
	Expect(Check(whole)).To(ConsistOf(HaveField("Rule", ShrinksOnce), HaveField("Rule", DrainedFirst)))
})
