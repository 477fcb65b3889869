package chaos

import (
	"fmt"
	"net/http"
	"sync"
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

func noFault(sandbox.Call) sandbox.Fault { return sandbox.Fault{} }

// intercept sets one rule for the manager's calls to the API server and to the cloud.
func (h *history) intercept(rule sandbox.Rule) {
	proxy.Intercept(rule)
	if h.pool.cloud != nil {
		h.pool.cloud.Intercept(rule)
	}
}

// trap kills a manager at a call, and at most once: a call that is answered late must not take its successor too.
type trap struct {
	leader *sandbox.Manager
	once   sync.Once
	sprung chan struct{}
}

func newTrap() *trap { return &trap{leader: manager, sprung: make(chan struct{})} }

// fault springs the trap before or after the call takes effect.
func (t *trap) fault(before bool) sandbox.Fault {
	spring := func() {
		t.once.Do(func() {
			t.leader.Kill()
			close(t.sprung)
		})
	}
	if before {
		return sandbox.Fault{Before: spring, Status: http.StatusServiceUnavailable}
	}
	return sandbox.Fault{After: spring}
}

// disarm reports whether the trap had sprung.
func (t *trap) disarm() bool {
	t.once.Do(func() {})
	select {
	case <-t.sprung:
		return true
	default:
		return false
	}
}

// killAtWrite kills the manager just before or after one of its next writes, or when it has no more to make.
func (h *history) killAtWrite(event func()) string {
	n, when := 1+h.random.IntN(8), pick(h, "before", "after")
	trap, wrote := newTrap(), make(chan struct{}, n)
	nth := sandbox.Nth(n, sandbox.Call.IsWrite, trap.fault(when == "before"))
	h.intercept(func(call sandbox.Call) sandbox.Fault {
		if call.IsWrite() {
			select {
			case wrote <- struct{}{}:
			default:
			}
		}
		return nth(call)
	})
	event()
	// The wait starts again at each write, so that the kill is as deep into the work on a busy machine as on an idle one.
	// The first write may have to wait for the controllers of a new manager to start.
	for patience := 3 * stepLength; patience > 0; {
		select {
		case <-wrote:
			patience = stepLength
		case <-trap.sprung:
			patience = 0
		case <-time.After(patience):
			patience = 0
		}
	}
	if trap.disarm() {
		h.tally.add(killsAtWrites, 1)
	}
	manager.Kill()
	h.tally.add(kills, 1)
	h.intercept(noFault)
	h.replaceManager()
	return fmt.Sprintf("the manager is killed %s write %d", when, n)
}

// killAtCloud kills the manager at its next write to the cloud, which mostly comes after a history's last step.
// The function that it returns ends the threat.
func (h *history) killAtCloud() (end func()) {
	trap, before := newTrap(), h.random.IntN(4) == 0
	if h.pool.cloud != nil {
		h.pool.cloud.Intercept(sandbox.Nth(1, sandbox.Call.IsWrite, trap.fault(before)))
	}
	return func() {
		if trap.disarm() {
			for _, what := range []figure{kills, killsAtWrites, killsAtCloud} {
				h.tally.add(what, 1)
			}
		}
		h.intercept(noFault)
		h.revive()
	}
}

func (h *history) failCalls(event func()) string {
	fault := pick(h, sandbox.Fault{LoseReply: true}, sandbox.Fault{LoseReply: true}, sandbox.Fault{Status: http.StatusInternalServerError},
		sandbox.Fault{Status: http.StatusTooManyRequests, RetryAfter: 1})
	every, what := int64(2+h.random.IntN(3)), failedCalls
	if fault.LoseReply {
		what = lostReplies
	}
	var calls atomic.Int64
	h.intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Watch || call.Resource == "leases" || calls.Add(1)%every != 0 {
			return sandbox.Fault{}
		}
		h.tally.add(what, 1)
		return fault
	})
	event()
	// A busy machine makes fewer calls in a step, so the step lasts for as long as they keep coming, within reason.
	for seen, rounds := int64(-1), 0; seen != calls.Load() && rounds < 3; rounds++ {
		seen = calls.Load()
		time.Sleep(stepLength)
	}
	h.intercept(noFault)
	proxy.LagWatches(0)
	return fmt.Sprintf("one call in %d fails (status %d, reply lost: %t)", every, fault.Status, fault.LoseReply)
}

// lagWatches outlasts its step, so that the manager meets later events with a stale view too.
func (h *history) lagWatches(event func()) string {
	lag := time.Duration(50+h.random.IntN(400)) * time.Millisecond
	proxy.LagWatches(lag)
	h.tally.add(laggedSteps, 1)
	event()
	time.Sleep(stepLength)
	return fmt.Sprint("watches lag by ", lag)
}

func (h *history) lagAndKill(event func()) string {
	proxy.LagWatches(100 * time.Millisecond)
	defer proxy.LagWatches(0)
	h.tally.add(laggedSteps, 1)
	return h.killAtWrite(event) + ", with lagging watches"
}

func (h *history) restartAPIServer(event func()) string {
	event()
	time.Sleep(time.Duration(h.random.Int64N(int64(stepLength / 2))))
	Expect(sb.RestartAPIServer(ctx)).To(Succeed())
	h.tally.add(apiServerRestarts, 1)
	return "the API server restarts"
}

// reopenBudgets shortens a wait of Kubernetes's own. An eviction that a kill cuts off between its budget and its pod
// keeps that budget closed for two minutes, and no client can help it. It returns how many it reopened.
func reopenBudgets() (reopened int) {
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
				reopened++
			}
		}
	}
	return reopened
}

func lease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.ManagerNamespace, Name: "sluice-manager"}}
}

// expireLease spares a history the fifteen seconds that a dead leader's lease lasts, and waits for a new leader.
func expireLease(heir *sandbox.Manager) {
	Expect(client.IgnoreNotFound(sb.Client.Delete(ctx, lease()))).To(Succeed())
	Eventually(func() error {
		// An heir that started while calls failed may have exited.
		Expect(heir.Launch()).To(Succeed())
		return sb.Client.Get(ctx, client.ObjectKeyFromObject(lease()), lease())
	}).WithPolling(100 * time.Millisecond).Should(Succeed())
}

// electLeader swaps the lone manager for a leader and a standby, until the spec ends.
func (h *history) electLeader() {
	lone := manager
	lone.Kill()
	start := func(name string) *sandbox.Manager {
		m := must(sb.StartManager(ctx, managerOptions(name, "--leader-elect")))
		DeferCleanup(m.Kill)
		return m
	}
	DeferCleanup(func() { manager = lone })
	Expect(client.IgnoreNotFound(sb.Client.Delete(ctx, lease()))).To(Succeed())
	manager = start("first")
	Eventually(sb.Client.Get).WithArguments(ctx, client.ObjectKeyFromObject(lease()), lease()).Should(Succeed())
	h.standby = start("second")
}

// revive starts a manager that is gone, as a kubelet would.
func (h *history) revive() {
	if !manager.Running() {
		h.replaceManager()
	}
}

// replaceManager follows a kill. Where there is a standby it takes over, and the old leader becomes the standby.
func (h *history) replaceManager() {
	if h.standby != nil {
		expireLease(h.standby)
		manager, h.standby = h.standby, manager
		Expect(h.standby.Launch()).To(Succeed())
		h.tally.add(leaderChanges, 1)
	}
	Expect(manager.Start(ctx)).To(Succeed())
}
