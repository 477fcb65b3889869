package chaos

import (
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// beginSmall sets up node a with a pod behind a budget and a lone pod, which takes a surge.
func beginSmall(more ...client.Object) {
	GinkgoHelper()
	begin(slices.Concat(sandbox.Nodes("a", "b", "spare"), more, []client.Object{
		sandbox.Deployment("web").On("a", "spare").Obj(), sandbox.Budget("web").MaxUnavailable(1).Obj(),
		sandbox.Deployment("lone").On("a").Obj(),
	})...)
}

// revived wraps a poll so that it also restarts a manager that a fault has killed, and clears up after the kill.
func revived[T any](poll func() T) func() T {
	return func() T {
		Expect(manager.Launch()).To(Succeed())
		reopenBudgets()
		return poll()
	}
}

var succeeded = HaveEach(HaveField("Status.Phase", v1alpha1.DrainSucceeded))

var _ = DescribeTable("A drain survives the failure of each write in turn, and a kill at the next",
	func(action v1alpha1.Action, nodesLeft int) {
		for n, reached := int64(1), true; reached; n++ {
			beginSmall()
			var writes atomic.Int64
			proxy.Intercept(func(call sandbox.Call) sandbox.Fault {
				if !call.IsWrite() {
					return sandbox.Fault{}
				}
				switch writes.Add(1) {
				case n:
					GinkgoWriter.Printf("write %d fails: %s %s %s\n", n, call.Method, call.Resource, call.Name)
					return sandbox.Fault{Status: http.StatusInternalServerError}
				case n + 1:
					return sandbox.Fault{After: manager.Kill}
				}
				return sandbox.Fault{}
			})
			drain := signed(sandbox.NodeDrain("drain", action, "a"))
			drain.Spec.Eviction.RetryInterval = "100ms"
			Expect(sb.Create(ctx, drain)).To(Succeed())
			Eventually(revived(drains)).Should(succeeded, "write %d", n)
			Expect(must(sb.Pods(ctx, sandbox.OnNode("a")))).To(BeEmpty(), "write %d", n)

			Expect(sb.Client.Delete(ctx, drain)).To(Succeed())
			Eventually(revived(drains)).Should(BeEmpty(), "write %d", n)
			reached = writes.Load() > n
			proxy.Reset()
			// The kill after the very last write may land only now, on a manager that is starting.
			Eventually(manager.Start).WithArguments(ctx).Should(Succeed())
			Expect(violations()).To(BeEmpty(), "write %d", n)
			Expect(nodes()).To(HaveLen(nodesLeft), "write %d", n)
		}
	},
	Entry("with Drain, until its node is given back", v1alpha1.ActionDrain, 3),
	Entry("with Delete", v1alpha1.ActionDelete, 2),
)

var _ = It("backs off while the API server throttles it, and then finishes", func() {
	beginSmall()
	var refused atomic.Int64
	proxy.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Resource != "pods/eviction" {
			return sandbox.Fault{}
		}
		refused.Add(1)
		return sandbox.Fault{Status: http.StatusTooManyRequests, RetryAfter: 1}
	})
	start := time.Now()
	Expect(sb.Create(ctx, signed(sandbox.NodeDrain("drain", v1alpha1.ActionDrain, "a")))).To(Succeed())
	Eventually(refused.Load).Should(BeNumerically(">=", 4))
	// A slow machine only makes this bound looser.
	const pods = 2
	Expect(refused.Load()).To(BeNumerically("<=", pods*(1+time.Since(start).Seconds())), "each pod is tried at most once a second")
	proxy.Reset()
	Eventually(drains).Should(succeeded)
	Expect(violations()).To(BeEmpty())
})
