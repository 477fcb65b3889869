package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var (
	histories = flag.Int("histories", 3, "how many random histories to run")
	firstSeed = flag.Uint64("seed", 1, "the first history's seed; the others count up from it")
)

var totals struct{ histories, kills, killsAtWrites, leaderChanges, apiServerRestarts, budgetsReopened, evictions, nodesDeleted int }

// poolNodes are those that things happen to. Two spare nodes always have room, so every drain can end.
var poolNodes = sandbox.Names("node", 6)

func poolNode(name string) *corev1.Node { return sandbox.Node(name).Label("pool", "chaos").Obj() }

// history is a script of events and faults that its seed fixes. How they interleave is up to the machine.
type history struct {
	random  *rand.Rand
	drains  []string
	dead    []string
	standby *sandbox.Manager
}

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) cluster() []client.Object {
	objects := sandbox.Nodes("spare-0", "spare-1")
	for _, name := range poolNodes {
		objects = append(objects, poolNode(name))
	}
	somewhere := func(replicas int) []string {
		nodes := make([]string, replicas)
		for i := range nodes {
			nodes[i] = pick(h, poolNodes...)
		}
		return nodes
	}
	disk := sandbox.Volume("disk").LocalTo(poolNodes[0])
	return append(objects, disk.PV(), disk.PVC(), sandbox.DaemonSet("agent").Obj(),
		sandbox.Deployment("web").On(somewhere(5)...).Obj(), sandbox.Budget("web").MaxUnavailable(1).Obj(),
		sandbox.StatefulSet("db").On(somewhere(3)...).Obj(), sandbox.Budget("db").MinAvailable(2).Obj(),
		sandbox.Deployment("guarded").On(somewhere(1)...).Obj(), sandbox.Budget("guarded").MinAvailable(1).Obj(),
		sandbox.Deployment("pair").On(somewhere(2)...).Obj(),
		sandbox.Deployment("lone").On(somewhere(1)...).Obj(),
	)
}

func (h *history) play() {
	const steps = 7
	begin(h.cluster()...)
	sb.Kubelets.SetDelays(sandbox.Delays{Start: time.Duration(h.random.IntN(400)) * time.Millisecond, Stop: 50 * time.Millisecond})
	// These two take seconds, so few histories have them.
	restartAt := h.random.IntN(12 * steps)
	if h.random.IntN(12) == 0 {
		h.electLeader()
	}
	for step := range steps {
		event, fault := pick(h, events...), pick(h, faults...)
		if step == 0 {
			event = (*history).drain
		}
		if step == restartAt {
			fault = (*history).restartAPIServer
		}
		what := fault(h, func() { GinkgoWriter.Printf("%d %s\n", must(sb.Revision(ctx)), event(h)) })
		GinkgoWriter.Println("   meanwhile", what)
		// A leader that cannot renew its lease exits, and a kubelet would start it again.
		if !manager.Running() {
			Expect(h.standby).NotTo(BeNil(), "the manager exited by itself")
			h.replaceManager()
		}
	}
}

// heal ends every fault and every pause. From here on, all drains must come to an end.
func (h *history) heal() {
	proxy.Reset()
	for _, name := range h.dead {
		Expect(client.IgnoreNotFound(sb.Kubelets.RecoverNode(ctx, name))).To(Succeed())
	}
	for _, drain := range drains() {
		if drain.Spec.Paused {
			Expect(editDrain(drain.Name, func(drain *v1alpha1.NodeDrain) { drain.Spec.Paused = false })).To(Succeed())
		}
	}
}

var _ = Describe("A random history", Label("histories"), func() {
	for i := range uint64(*histories) {
		seed := *firstSeed + i
		It(fmt.Sprint("keeps the invariants with seed ", seed), func() {
			h := &history{random: rand.New(rand.NewPCG(seed, 0))}
			h.play()
			h.heal()
			Eventually(func() []string {
				collectPods()
				reopenBudgets()
				return unfinished()
			}).WithPolling(200*time.Millisecond).Should(BeEmpty(), "drains never deadlock")
			Expect(finish()).To(BeEmpty())

			sent := must(sb.Requests(current.mark)).By(sandbox.ManagerUser).Where(func(r sandbox.Request) bool { return r.Code < 300 })
			totals.histories++
			totals.evictions += len(sent.To("pods/eviction"))
			totals.nodesDeleted += len(slices.DeleteFunc(sent.To("nodes"), func(r sandbox.Request) bool { return r.Verb != "delete" }))
		})
	}
})

var _ = AfterSuite(func() {
	fmt.Printf("\nHistories passed: %d, with %d evictions and %d nodes deleted. ", totals.histories, totals.evictions, totals.nodesDeleted)
	fmt.Printf("Manager kills: %d, %d of them at a write. Leader changes: %d. API server restarts: %d. Budgets reopened: %d.\n",
		totals.kills, totals.killsAtWrites, totals.leaderChanges, totals.apiServerRestarts, totals.budgetsReopened)
})
