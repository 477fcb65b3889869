package chaos

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// One drain stays blocked through a whole history, on a node that no event touches and no other pod can land on.
const (
	blockedDrain = "blocked"
	blockedNode  = "apart"
)

func nodeApart() client.Object {
	return sandbox.Node(blockedNode).Taint("chaos.sluice.dev/apart", corev1.TaintEffectNoSchedule).Obj()
}

// obstacles each give the node with a pod that cannot leave. One stops a drain before it starts, the other half way.
var obstacles = []func() []client.Object{
	func() []client.Object { return []client.Object{nodeApart(), sandbox.Pod("bare").On(blockedNode).Obj()} },
	func() []client.Object {
		return []client.Object{nodeApart(), sandbox.Deployment("closed").On(blockedNode).Obj(), sandbox.Budget("closed").MaxUnavailable(0).Obj()}
	},
}

// standStill blocks a drain on the obstacle. The function that it returns records the time since as a Standstill.
func standStill() (end func()) {
	GinkgoHelper()
	drain := signed(sandbox.NodeDrain(blockedDrain, v1alpha1.ActionDrain, blockedNode))
	drain.Spec.Eviction.RetryInterval = "200ms"
	Expect(sb.Create(ctx, drain)).To(Succeed())
	Eventually(func() []v1alpha1.PodEvictionResult {
		Expect(sb.Client.Get(ctx, client.ObjectKeyFromObject(drain), drain)).To(Succeed())
		return drain.Status.Member(blockedNode).PodEvictionResults
	}).WithPolling(300 * time.Millisecond).Should(ConsistOf(HaveField("Reason", BeElementOf(v1alpha1.ReasonBarePod, v1alpha1.ReasonBudgetClosed))))
	// The block may be stored before the node's marks and conditions are.
	Eventually(func() sandbox.Requests {
		mark := sb.Mark()
		time.Sleep(700 * time.Millisecond)
		return must(sb.Requests(mark)).By(sandbox.ManagerUser).Writes()
	}).Should(BeEmpty(), string(BlockedIsQuiet))
	pod, mark := drain.Status.Member(blockedNode).PodEvictionResults[0].Name, sb.Mark()
	return func() {
		current.standstill = &Standstill{Drain: blockedDrain, Node: blockedNode, Pod: pod, Requests: must(sb.Requests(mark))}
	}
}
