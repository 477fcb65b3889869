package chaos

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func patchNode(name, patch string) func(client.Client) error {
	return func(api client.Client) error {
		return api.Patch(ctx, sandbox.Node(name).Obj(), client.RawPatch(types.MergePatchType, []byte(patch)))
	}
}

// Each fault is what a wrong controller would do, done under the manager's name just before its first eviction.
var _ = DescribeTable("The checker catches a planted fault",
	func(misbehave func(client.Client) error, broken ...Rule) {
		beginSmall()
		Expect(editNode("b", cordon)).To(Succeed())
		rogue := must(client.New(sb.ConfigFor(sandbox.ManagerUser), client.Options{Scheme: sb.Client.Scheme()}))
		done := make(chan error, 1)
		proxy.Intercept(sandbox.Nth(1, func(call sandbox.Call) bool { return call.Resource == "pods/eviction" },
			sandbox.Fault{Before: func() { done <- misbehave(rogue) }}))

		Expect(sb.Create(ctx, signed(sandbox.NodeDrain("drain", v1alpha1.ActionDrain, "a")))).To(Succeed())
		Eventually(done).Should(Receive(Succeed()))
		violations := finish()
		for _, rule := range broken {
			Expect(violations).To(ContainElement(HaveField("Rule", rule)))
		}
	},
	Entry("pods deleted past their budget", func(api client.Client) error {
		return api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace("default"), client.MatchingLabels{sandbox.AppLabel: "web"})
	}, BudgetsHold, EvictionsOnly),
	Entry("a node deleted under its pods", func(api client.Client) error { return api.Delete(ctx, sandbox.Node("a").Obj()) }, DrainedFirst),
	Entry("someone else's cordon lifted", patchNode("b", `{"spec":{"unschedulable":false}}`), OwnMarksOnly),
	Entry("a cordon with no record", patchNode("spare", `{"spec":{"unschedulable":true}}`), MarksRecorded, NothingLeft),
)
