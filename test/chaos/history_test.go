package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var (
	histories = flag.Int("histories", 3, "how many random histories to run")
	firstSeed = flag.Uint64("seed", 1, "the first history's seed; the others count up from it")
)

// poolNodes are those that things happen to. Two spare nodes always have room, so every drain can end.
var poolNodes = sandbox.Names("node", 6)

// history is a script of events and faults that its seed fixes. How they interleave is up to the machine.
type history struct {
	random  *rand.Rand
	tally   *tally
	pool    *pool
	drains  []string
	dead    []string
	standby *sandbox.Manager
}

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) cluster() []client.Object {
	objects := slices.Concat(sandbox.Nodes("spare-0", "spare-1"), h.pool.objects(), pick(h, obstacles...)())
	somewhere := func(replicas int) []string {
		nodes := make([]string, replicas)
		for i := range nodes {
			nodes[i] = pick(h, poolNodes...)
		}
		return nodes
	}
	disk := sandbox.Volume("disk").LocalTo(poolNodes[0])
	web := somewhere(5)
	return append(objects, managerOn(web[0]), disk.PV(), disk.PVC(), sandbox.DaemonSet("agent").NodeSelector("pool", poolName).Obj(),
		sandbox.Deployment("web").On(web...).Obj(), sandbox.Budget("web").MaxUnavailable(1).Obj(),
		sandbox.StatefulSet("db").On(somewhere(3)...).Obj(), sandbox.Budget("db").MinAvailable(2).Obj(),
		sandbox.Deployment("guarded").On(somewhere(1)...).Obj(), sandbox.Budget("guarded").MinAvailable(1).Obj(),
		sandbox.Deployment("pair").On(somewhere(2)...).Obj(),
		sandbox.Deployment("lone").On(somewhere(1)...).Obj(),
	)
}

func (h *history) play() {
	const steps = 7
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
		Expect(manager.Running() || h.standby != nil).To(BeTrue(), "the manager exited by itself")
		h.revive()
	}
}

// heal ends every fault and every pause. From here on, all drains must come to an end.
func (h *history) heal() {
	proxy.Reset()
	for _, drain := range drains() {
		if drain.Spec.Paused {
			Expect(editDrain(drain.Name, func(drain *v1alpha1.NodeDrain) { drain.Spec.Paused = false })).To(Succeed())
		}
	}
	// In the other histories, the recovery races the replacement.
	if h.random.IntN(4) > 0 {
		h.awaitRemedy()
	}
	for _, name := range h.dead {
		Expect(client.IgnoreNotFound(sb.Kubelets.RecoverNode(ctx, name))).To(Succeed())
	}
}

// awaitRemedy gives a RemedyPolicy some time to replace the dead. It may have good reasons not to.
func (h *history) awaitRemedy() {
	for range 12 {
		var policies v1alpha1.RemedyPolicyList
		Expect(sb.Client.List(ctx, &policies)).To(Succeed())
		if len(policies.Items) == 0 {
			return
		}
		if listed := policies.Items[0].Status.Nodes; len(listed) > 0 && !slices.ContainsFunc(listed, func(node v1alpha1.RemedyNodeStatus) bool {
			return node.Reason == v1alpha1.ReasonReplacing || node.Reason == v1alpha1.ReasonNotDownLong
		}) {
			GinkgoWriter.Printf("the RemedyPolicy says %+v\n", listed)
			return
		}
		time.Sleep(500 * time.Millisecond)
		h.revive()
	}
}

// count adds what Sluice achieved, which shows that the rules had something to judge.
func (h *history) count(whole Record) {
	done := whole.Requests.By(sandbox.ManagerUser).Writes().Where(func(r sandbox.Request) bool { return r.Code < 300 && !r.DryRun })
	h.tally.add(evictions, len(done.To("pods/eviction")))
	h.tally.add(managerEvictions, len(done.To("pods/eviction").Where(func(r sandbox.Request) bool { return r.Name == ManagerPod })))
	h.tally.add(nodesDeleted, len(done.To("nodes").Where(func(r sandbox.Request) bool { return r.Verb == "delete" })))
	if whole.Census != nil {
		h.tally.add(machinesDeleted, len(whole.Census.Machines)-len(whole.Census.Alive))
	}
	replaced := sets.New[types.UID]()
	for _, change := range whole.Changes {
		if drain, ok := change.After.(*v1alpha1.NodeDrain); ok && drain.Labels[v1alpha1.RemedyPolicyLabel] != "" &&
			len(drain.Status.Nodes) > 0 && drain.Status.Nodes[0].Phase == v1alpha1.NodePhaseDeleting {
			replaced.Insert(drain.Status.Nodes[0].UID)
		}
	}
	h.tally.add(replacements, replaced.Len())
}

var _ = Describe("A random history", Label("histories"), func() {
	for i := range uint64(*histories) {
		seed := *firstSeed + i
		It(fmt.Sprint("keeps the invariants with seed ", seed), func() {
			h := &history{random: rand.New(rand.NewPCG(seed, 0)), tally: startTally(seed)}
			h.pool = newPool(pick(h, owners...), poolNodes...)
			GinkgoWriter.Println("the provider is", h.pool.provider().Type)
			begin(h.cluster()...)
			current.pool = h.pool
			endStandstill := standStill()

			h.play()
			endKill := h.killAtCloud()
			h.heal()
			polls := 0
			Eventually(func() []string {
				h.revive()
				if polls++; polls%3 == 1 {
					collectPods()
					h.tally.add(budgetsReopened, reopenBudgets())
				}
				return unfinished()
			}).WithPolling(400*time.Millisecond).Should(BeEmpty(), "drains never deadlock")
			endKill()
			endStandstill()

			whole, found := finish()
			h.count(whole)
			Expect(found).To(BeEmpty())
		})
	}
})
