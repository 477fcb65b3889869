// Package surplus works out which nodes of a pool can go, with the fewest moves, and why each of the others stays.
// The manager and the CLI both ask here.
package surplus

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/timing"
)

// Options are what a plan depends on besides the cluster and the policy.
type Options struct {
	// IgnoreWaits plans as if every timer had run out, and leaves no node to a later round.
	IgnoreWaits bool
	// Paused and MaxUnavailableNodes come from the settings that span all drains. A nil cap is none.
	Paused              bool
	MaxUnavailableNodes *int
}

// Plan is the fate of every node that a policy selects.
type Plan struct {
	// Nodes are sorted by name.
	Nodes []Node
	// Excess is the pool's spare CPU or memory, whichever is less, in nodes of its average size.
	Excess float64
	// Hold is what keeps the whole policy from starting a round now. Its reason is empty if nothing does.
	Hold Hold
}

// Node is the fate of one node.
type Node struct {
	Name, Group string
	// Goes says that the node is in the plan. If it has a Reason too, it waits for a later round.
	Goes bool
	// Reason and Message say why the node stays, or waits.
	Reason  v1alpha1.Reason
	Message string
	// Blockers are all that would keep the node, whatever its Reason.
	Blockers []podrules.Blocker
	// Before is the node's use now, and After once every node of the plan has gone.
	Before, After v1alpha1.Utilization
	// Requested and Allocatable are as they are now.
	Requested, Allocatable placement.Resources
	// Moves are the pods that leave a node that goes.
	Moves []Move
}

// Move is a pod, and the node that the scheduler is expected to give its replacement.
type Move struct {
	Pod *corev1.Pod
	To  string
}

// Make returns a policy's plan. The policy's status holds its timers, and may be empty. An empty selector selects
// every node. It fails only on a spec that cannot be followed.
func Make(view *cluster.View, policy *v1alpha1.ScaleDownPolicy, now time.Time, options Options) (*Plan, error) {
	p, err := newPlanner(view, policy, now, options)
	if err != nil {
		return nil, err
	}
	p.plan()
	p.chooseRound()
	plan := &Plan{Excess: p.excess(), Hold: p.hold}
	for _, n := range p.nodes {
		plan.Nodes = append(plan.Nodes, n.Node)
	}
	return plan, nil
}

// planner is one look at one policy.
type planner struct {
	Options
	view   *cluster.View
	policy *v1alpha1.ScaleDownPolicy
	spec   *v1alpha1.ScaleDownPolicySpec
	now    time.Time
	sim    *placement.Simulator
	judge  *podrules.Judge

	// status is the stored one, brought up to date with what the policy's drains say.
	status  v1alpha1.ScaleDownPolicyStatus
	drains  []*v1alpha1.NodeDrain
	takers  map[string]taker
	nodes   []*node
	byName  map[string]*node
	hold    Hold
	victims []*unit
	alarm   timing.Alarm
}

// node is a Node of the pool.
type node struct {
	Node
	object *corev1.Node
	// member is false for the control plane, which is listed only to say so.
	member, down, tainted bool
	// moving are the pods whose replacements need room. busy says that others must finish or be evicted too.
	moving []*corev1.Pod
	busy   bool
	// waits says that a pod has to run to its end first.
	waits bool
	// load is what moving asks for.
	load placement.Resources
	// since is when the node came into the plan, or zero.
	since time.Time
	// passing is a blocker that the last round probably caused, and that will soon end.
	passing *podrules.Blocker
}

func (n *node) empty() bool { return !n.busy && len(n.moving) == 0 }

func (n *node) zone() string { return n.object.Labels[corev1.LabelTopologyZone] }

// stay gives the node a reason, unless it has one.
func (n *node) stay(reason v1alpha1.Reason, format string, args ...any) {
	if n.Reason == "" {
		n.Reason, n.Message = reason, report.Line(fmt.Sprintf(format, args...))
	}
}

func newPlanner(view *cluster.View, policy *v1alpha1.ScaleDownPolicy, now time.Time, options Options) (*planner, error) {
	p := &planner{
		Options: options, view: view, policy: policy, spec: &policy.Spec, now: now, sim: placement.New(view),
		status: *policy.Status.DeepCopy(), drains: drainsOf(view, policy), byName: map[string]*node{}, alarm: timing.NewAlarm(now),
	}
	var err error
	if p.judge, err = podrules.New(view, drainSpec(p.spec), now); err != nil {
		return nil, fmt.Errorf("drain.%w", err)
	}
	p.readHistory()
	p.takers = takersOf(view, policy)
	if err := p.findPool(); err != nil {
		return nil, err
	}
	p.hold, err = p.findHold()
	return p, err
}

// before reports whether a wait that ends at t is still running, and if so asks to be woken then.
func (p *planner) before(t time.Time) bool {
	return !p.alarm.Reached(t) && !p.IgnoreWaits
}

// attempts bounds how often other nodes are tried in place of those that the simulation refused.
const attempts = 3

// plan chooses the whole set of nodes that can go: by arithmetic first, and then by simulating every move.
func (p *planner) plan() {
	p.closeTaken()
	owed := p.owed(nil)
	units := p.candidates()
	best, refused := trial{}, func(u *unit) bool { return u.refused }
	for attempt := range attempts {
		chosen := p.afford(units, owed)
		// Another attempt costs as much as the first, so it has to promise half a percent of the pool.
		if gain := size(chosen) - size(best.units); gain <= 0 || attempt > 0 && gain*200 < len(p.nodes)-size(chosen) {
			break
		}
		if t := p.settle(chosen, owed, size(best.units)+1); size(t.units) > size(best.units) {
			best = t
		}
		// Reaching for more must not cost the plan what it had, or it would never come to rest.
		had := slices.DeleteFunc(slices.Clone(chosen), func(u *unit) bool { return u.nodes[0].since.IsZero() })
		if attempt == 0 && len(had) < len(chosen) && size(had) >= size(best.units) && slices.ContainsFunc(had, refused) {
			if t := p.settle(had, owed, size(best.units)); size(t.units) >= size(best.units) {
				best = t
			}
		}
		units = slices.DeleteFunc(units, refused)
	}
	p.adopt(best, units, owed)
}

// adopt writes the outcome on the nodes.
func (p *planner) adopt(best trial, untried []*unit, owed []arrival) {
	p.victims = best.units
	left := p.newAllowance(owed)
	for _, u := range best.units {
		left.take(u)
		for _, n := range u.nodes {
			n.Goes, n.Reason, n.Message = true, "", ""
			n.Blockers = nil
			for _, pod := range n.moving {
				n.Moves = append(n.Moves, Move{pod, best.places[pod]})
			}
		}
	}
	for _, u := range untried {
		if !u.nodes[0].Goes {
			if reason, message := left.refuses(u); reason != "" {
				u.stay(reason, message)
			}
			u.stay(v1alpha1.ReasonRoomNeeded, roomNeeded)
		}
	}
	for name, after := range best.after {
		p.byName[name].After = after
	}
}
