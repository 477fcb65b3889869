package chaos

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/test/sandbox"
)

// fault makes something go wrong while an event takes effect. It returns what it did.
type fault func(h *history, event func()) string

var faults = []fault{
	(*history).killAtWrite, (*history).killAtWrite, (*history).killAtWrite, (*history).killAtWrite, (*history).killAtWrite,
	(*history).killAtWrite, (*history).failCalls, (*history).lagWatches, (*history).lagAndKill,
}

// stepLength is how long an event gets to play out under its fault.
const stepLength = 400 * time.Millisecond

// killAtWrite kills the manager just before or after one of its next writes, or when it has no more to make.
func (h *history) killAtWrite(event func()) string {
	n, when := 1+h.random.IntN(8), pick(h, "before", "after")
	leader, hit := manager, make(chan struct{})
	kill := func() {
		leader.Kill()
		close(hit)
	}
	fault := sandbox.Fault{After: kill}
	if when == "before" {
		fault = sandbox.Fault{Before: kill, Status: http.StatusServiceUnavailable}
	}
	proxy.Intercept(sandbox.Nth(n, sandbox.Call.IsWrite, fault))
	event()
	select {
	case <-hit:
		totals.killsAtWrites++
	case <-time.After(stepLength):
		leader.Kill()
	}
	totals.kills++
	proxy.Intercept(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{} })
	h.replaceManager()
	return fmt.Sprintf("the manager is killed %s write %d", when, n)
}

func (h *history) failCalls(event func()) string {
	fault := pick(h, sandbox.Fault{LoseReply: true}, sandbox.Fault{LoseReply: true}, sandbox.Fault{Status: http.StatusInternalServerError},
		sandbox.Fault{Status: http.StatusTooManyRequests, RetryAfter: 1})
	every := int64(2 + h.random.IntN(3))
	var calls atomic.Int64
	proxy.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Watch || call.Resource == "leases" || calls.Add(1)%every != 0 {
			return sandbox.Fault{}
		}
		return fault
	})
	event()
	time.Sleep(stepLength)
	proxy.Reset()
	return fmt.Sprintf("one call in %d fails (status %d, reply lost: %t)", every, fault.Status, fault.LoseReply)
}

// lagWatches outlasts its step, so that the manager meets later events with a stale view too.
func (h *history) lagWatches(event func()) string {
	lag := time.Duration(50+h.random.IntN(400)) * time.Millisecond
	proxy.LagWatches(lag)
	event()
	time.Sleep(stepLength)
	return fmt.Sprint("watches lag by ", lag)
}

func (h *history) lagAndKill(event func()) string {
	proxy.LagWatches(100 * time.Millisecond)
	defer proxy.LagWatches(0)
	return h.killAtWrite(event) + ", with lagging watches"
}

func (h *history) restartAPIServer(event func()) string {
	event()
	time.Sleep(time.Duration(h.random.Int64N(int64(stepLength / 2))))
	Expect(sb.RestartAPIServer(ctx)).To(Succeed())
	totals.apiServerRestarts++
	return "the API server restarts"
}

// reopenBudgets shortens a wait of Kubernetes's own. An eviction that a kill cuts off between its budget and its pod
// keeps that budget closed for two minutes, and no client can help it.
func reopenBudgets() {
	var budgets policyv1.PodDisruptionBudgetList
	Expect(sb.Client.List(ctx, &budgets)).To(Succeed())
	for _, budget := range budgets.Items {
		for pod, since := range budget.Status.DisruptedPods {
			// A younger entry may belong to an eviction that is still under way.
			if age := time.Since(since.Time); age < 3*time.Second || age > time.Hour {
				continue
			}
			budget.Status.DisruptedPods[pod] = metav1.NewTime(since.Add(-time.Hour))
			if err := sb.Client.Status().Update(ctx, &budget); !apierrors.IsConflict(err) {
				Expect(err).NotTo(HaveOccurred())
				GinkgoWriter.Printf("budget %s is reopened after a lost eviction of %s\n", budget.Name, pod)
				totals.budgetsReopened++
			}
		}
	}
}

func lease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.ManagerNamespace, Name: "sluice-manager"}}
}

// expireLease spares a history the fifteen seconds that a dead leader's lease lasts, and waits for a new leader.
func expireLease(start func()) {
	Expect(client.IgnoreNotFound(sb.Client.Delete(ctx, lease()))).To(Succeed())
	start()
	Eventually(sb.Client.Get).WithArguments(ctx, client.ObjectKeyFromObject(lease()), lease()).Should(Succeed())
}

// electLeader swaps the lone manager for a leader and a standby, until the spec ends.
func (h *history) electLeader() {
	lone := manager
	lone.Kill()
	start := func(name string) *sandbox.Manager {
		m := must(sb.StartManager(ctx, sandbox.ManagerOptions{Name: name, Proxy: proxy, Args: []string{"--leader-elect"}}))
		DeferCleanup(m.Kill)
		return m
	}
	DeferCleanup(func() { manager = lone })
	expireLease(func() { manager = start("first") })
	h.standby = start("second")
}

// replaceManager follows a kill. Where there is a standby it takes over, and the old leader becomes the standby.
func (h *history) replaceManager() {
	if h.standby != nil {
		expireLease(func() { Expect(h.standby.Launch()).To(Succeed()) })
		manager, h.standby = h.standby, manager
		Expect(h.standby.Launch()).To(Succeed())
		totals.leaderChanges++
	}
	Expect(manager.Start(ctx)).To(Succeed())
}
