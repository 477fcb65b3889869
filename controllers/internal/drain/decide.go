// Package drain is the state machine of a NodeDrain. From what is seen and the time, it decides what to do, what
// to report and when to look again.
package drain

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/timing"
	"github.com/sluice-operator/sluice/controllers/provider"
)

// Seen is everything that one decision rests on.
type Seen struct {
	// Drain has the status that the last decision made, whether or not that has been stored.
	Drain  *v1alpha1.NodeDrain
	View   *cluster.View
	Config Config
	// Ledger and Nodes are shared by all drains. Decide enters its calls and marks in them.
	Ledger *podrules.Ledger
	Nodes  *Nodes
	// Peer returns another drain by name, or nil.
	Peer func(name string) *v1alpha1.NodeDrain
	// Self is the manager's own pod.
	Self types.NamespacedName
	// Settle is how long after its taint a node may still be given a pod.
	Settle time.Duration
	// HoldCallsUntil is set while the API server is asking everyone to slow down.
	HoldCallsUntil time.Time
	Answers        Answers
}

// Answers are what the questions of earlier plans brought back.
type Answers struct {
	// Selected has the UIDs of the nodes that match the selector in a live list. It is nil until asked for.
	Selected sets.Set[types.UID]
	Reads    map[string]Read
	Machines map[string]Sighting
}

// Read is a live list of a node's pods.
type Read struct {
	Began, Ended time.Time
	// Fresh says that no decision has seen it yet.
	Fresh bool
	// WithNode says that the Node was read too, and NodeUID which one had the name, if any.
	WithNode bool
	NodeUID  types.UID
	// Versions has the resourceVersion of each pod.
	Versions map[types.UID]string
}

// Sighting is the latest that a provider has said of a machine.
type Sighting struct {
	provider.Report
	At time.Time
	// Fresh says that no decision has seen it yet.
	Fresh bool
	// Called is when its deletion, or that of its Node, was last asked for, and CallErr how that went.
	Called  time.Time
	CallErr error
}

// Plan is what to do next.
type Plan struct {
	Status v1alpha1.NodeDrainStatus
	// StoreFirst forbids acting on the plan unless its status has been stored.
	StoreFirst bool
	// Finalize says whether the drain has, or may yet make, something to undo.
	Finalize bool

	Calls []*podrules.Call
	Marks []Mark
	// Deletes has the machines to delete, by group.
	Deletes map[string][]provider.Machine
	Burials []Burial

	// Select, Reads and Inspect are questions, for Answers.
	Select  bool
	Reads   []ReadRequest
	Inspect []provider.Machine

	Watch Watch
	// Next is when to decide again if nothing watched changes. Zero means never.
	Next time.Time
}

// Mark is one write to a node: its claim and marks if To is set, and otherwise its conditions.
type Mark struct {
	From, To *corev1.Node
	Progress claim.Progress
	// By is the UID of the object that wants the write.
	By types.UID
}

// Burial removes what is left of a machine that is gone.
type Burial struct {
	Machine provider.Machine
	Pods    []*corev1.Pod
}

// ReadRequest asks for a Read.
type ReadRequest struct {
	Node     string
	WithNode bool
}

// Watch names the changes that could alter the decision.
type Watch struct {
	// Nodes covers the nodes themselves, their pods and their volume attachments.
	Nodes sets.Set[string]
	// Namespaces covers their budgets, workloads and pods.
	Namespaces sets.Set[string]
	// Claims covers every node's claim.
	Claims bool
	// Cluster covers everything, at leisure.
	Cluster bool
}

// pass is one decision in the making.
type pass struct {
	Seen
	plan    Plan
	now     time.Time
	alarm   timing.Alarm
	spec    *v1alpha1.NodeDrainSpec
	status  *v1alpha1.NodeDrainStatus
	judge   *podrules.Judge
	members []*member
	room    room
	// firstLook is set when the members or the spec are new.
	firstLook bool
	// lastCall is when the drain last asked for a machine or its Node to be deleted.
	lastCall time.Time
	// stall is what keeps the whole drain from going on.
	stall *cause
	// undoing is why a released pod is not back yet.
	undoing *cause
}

// cause is a reason with its message.
type cause struct {
	reason  v1alpha1.Reason
	message string
}

// Decide returns the next step of a drain.
func Decide(seen Seen, now time.Time) Plan {
	p := &pass{Seen: seen, now: now, alarm: timing.NewAlarm(now), spec: &seen.Drain.Spec, firstLook: seen.Drain.Status.ObservedGeneration != seen.Drain.Generation}
	p.plan = Plan{Status: *seen.Drain.Status.DeepCopy(), Watch: Watch{Nodes: sets.New[string](), Namespaces: sets.New[string]()}}
	p.status = &p.plan.Status

	p.readSpec()
	if !p.fixMembers() {
		return p.plan
	}
	p.observe()
	if p.spec.DryRun {
		p.foresee()
	} else {
		p.trackPause()
		p.follow()
		p.cordon()
		p.empty()
		p.delete()
		p.start()
		p.restorePods()
		p.mark()
	}
	p.summarize()
	p.plan.Next = p.alarm.Next()
	return p.plan
}

func (p *pass) readSpec() {
	var err error
	if p.judge, err = podrules.New(p.View, p.spec, p.now); err != nil {
		p.stall = &cause{v1alpha1.ReasonInvalidSpec, err.Error()}
		return
	}
	p.judge.Self, p.judge.Asked = p.Self, p.Drain.CreationTimestamp.Time
	if !p.spec.DryRun {
		p.judge.Ledger = p.Ledger
	}
	if p.Config.Err != nil {
		p.stall = &cause{v1alpha1.ReasonInvalidConfig, p.Config.Err.Error()}
	}
}

func (p *pass) deletes() bool    { return p.spec.Action == v1alpha1.ActionDelete }
func (p *pass) atomic() bool     { return isAtomic(p.spec) }
func (p *pass) cancelling() bool { return p.Drain.DeletionTimestamp != nil }

func isAtomic(spec *v1alpha1.NodeDrainSpec) bool { return spec.Deletion != nil && spec.Deletion.Atomic }

// paused reports whether the drain must stand still. Settings that cannot be read might have said so.
func (p *pass) paused() bool { return p.spec.Paused || p.Config.Paused || p.stall != nil }

func (p *pass) trackPause() {
	switch since := p.status.PausedSince; {
	case p.paused() && since == nil && p.any(p.inProgress):
		p.status.PausedSince = p.stamp()
	case !p.paused() && since != nil:
		for _, m := range p.filter(p.inProgress) {
			m.PausedSeconds += int64(p.now.Sub(since.Time).Seconds())
		}
		p.status.PausedSince = nil
	}
}

// lookAgainAt sets the alarm also for a time that has come, such as the end of an answer that was slow to arrive.
func (p *pass) lookAgainAt(t time.Time) {
	if !t.IsZero() && p.alarm.Reached(t) {
		p.alarm.Set(p.now.Add(time.Nanosecond))
	}
}

// elapsed reports whether a wait that began at a stored time is over, and otherwise sets the alarm. Stored times
// have lost their fraction of a second, which must not shorten the wait.
func (p *pass) elapsed(since time.Time, wait time.Duration) bool {
	return wait <= 0 || p.alarm.Reached(since.Add(wait+time.Second))
}
