package surplus

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// Decision is what a policy's reconciler should do now.
type Decision struct {
	// GiveBack are nodes to add to their drains' releaseNodes.
	GiveBack []GiveBack
	// Create starts a round, unless it is nil.
	Create *v1alpha1.NodeDrain
	// Status holds once both of those are done.
	Status v1alpha1.ScaleDownPolicyStatus
	// Delete are drains that may go once Status is stored.
	Delete []*v1alpha1.NodeDrain
	// Wake is when to decide again if nothing changes, or zero.
	Wake time.Time
}

// Decide takes a policy one step.
func Decide(view *cluster.View, policy *v1alpha1.ScaleDownPolicy, now time.Time, options Options) Decision {
	p, err := newPlanner(view, policy, now, options)
	if err != nil {
		status := Failed(policy, v1alpha1.ReasonInvalidSpec, err, now)
		status.UnneededNodes = nil
		return Decision{Status: status}
	}
	d := Decision{GiveBack: p.giveBack(), Delete: p.prunable()}
	if len(d.GiveBack) > 0 {
		advance(&p.status.LastScaleDown, now)
	}
	if last := len(p.drains) - 1; last >= 0 && roundOf(p.drains[last]) > p.status.Round {
		p.recordRound(p.drains[last]) // The manager died before it could.
	}
	// While pods are on the move a new plan would be out of date before it was written.
	switch running := p.running(); {
	case running != nil:
		d.Delete = append(d.Delete, p.follow(running)...)
	case len(d.GiveBack) > 0:
		p.conclude(v1alpha1.ScaleDownNoNodeDeleted, report.Reconciling, hold(v1alpha1.ReasonReleased, "giving back node %s: %s",
			d.GiveBack[0].Node, d.GiveBack[0].Message))
	default:
		d.Create = p.start()
	}
	if p.hold.stops() {
		p.status.UnneededNodes = nil
	}
	p.status.PoolSize = int32(p.count(func(n *node) bool { return n.member }))
	p.status.RemovedNodeGroups = p.removedGroups()
	p.tidyBackoffs()
	d.Status, d.Wake = p.status, p.alarm.Next()
	return d
}

// Failed returns a policy's stored status, changed to say that it could not act.
func Failed(policy *v1alpha1.ScaleDownPolicy, reason v1alpha1.Reason, err error, now time.Time) v1alpha1.ScaleDownPolicyStatus {
	p := planner{policy: policy, status: *policy.Status.DeepCopy(), now: now}
	p.conclude(v1alpha1.ScaleDownError, report.Stalled, Hold{reason, err.Error()})
	return p.status
}

func (p *planner) conclude(result v1alpha1.ScaleDownResult, state report.State, why Hold) {
	p.status.Result, p.status.ObservedGeneration = result, p.policy.Generation
	report.Set(&p.status.Conditions, p.policy.Generation, state, why.Reason, why.Message, p.now)
}

// follow reports on a round. It returns the drain if that stalled before it took any node, and so never will.
func (p *planner) follow(drain *v1alpha1.NodeDrain) (abandoned []*v1alpha1.NodeDrain) {
	reason, message := report.Summary(drain.Status.Conditions)
	stalled := meta.IsStatusConditionTrue(drain.Status.Conditions, v1alpha1.ConditionStalled)
	switch {
	case reason == "":
		p.conclude(v1alpha1.ScaleDownNodeDeleteStarted, report.Reconciling, started(drain))
	case stalled && len(drain.Status.Nodes) == 0 && drain.DeletionTimestamp == nil:
		advance(&p.status.LastFailure, p.now)
		p.status.OpenRounds = slices.DeleteFunc(p.status.OpenRounds, func(round int32) bool { return round == roundOf(drain) })
		p.conclude(v1alpha1.ScaleDownError, report.Stalled, hold(reason, "NodeDrain %s: %s", drain.Name, message))
		return []*v1alpha1.NodeDrain{drain}
	case stalled:
		p.conclude(v1alpha1.ScaleDownInProgress, report.Stalled, hold(reason, "NodeDrain %s: %s", drain.Name, message))
	default:
		p.conclude(v1alpha1.ScaleDownInProgress, report.Reconciling, started(drain))
	}
	return nil
}

func started(drain *v1alpha1.NodeDrain) Hold {
	return hold(v1alpha1.ReasonRoundUnderWay, "NodeDrain %s is taking %s", drain.Name, report.Count(len(drain.Spec.NodeNames), "node"))
}

// start plans, and returns the drain of a new round if one is due.
func (p *planner) start() *v1alpha1.NodeDrain {
	p.plan()
	round := p.chooseRound()
	p.recordPlan()
	if len(round) > 0 {
		drain := p.newDrain(round)
		p.recordRound(drain)
		p.status.OpenRounds = head(append(p.status.OpenRounds, p.status.Round), v1alpha1.MaxOpenRounds)
		p.conclude(v1alpha1.ScaleDownNodeDeleteStarted, report.Reconciling, started(drain))
		return drain
	}
	could := report.Count(size(p.victims), "node") + " could go"
	switch why := hold(p.hold.Reason, "%s; %s", could, p.hold.Message); why.Reason {
	case "":
		p.conclude(v1alpha1.ScaleDownNoNodeDeleted, report.Ready, p.idle(could))
	case v1alpha1.ReasonDryRun:
		p.conclude(v1alpha1.ScaleDownNoNodeDeleted, report.Ready, why)
	case v1alpha1.ReasonCooldown:
		p.conclude(v1alpha1.ScaleDownInCooldown, report.Ready, why)
	case v1alpha1.ReasonPoolUnready, v1alpha1.ReasonNodeStranded:
		p.conclude(v1alpha1.ScaleDownNotTried, report.Stalled, p.hold)
	case v1alpha1.ReasonNoMatchingNodes:
		// After a round it may be the policy's own doing.
		p.conclude(v1alpha1.ScaleDownNotTried, map[bool]report.State{true: report.Stalled, false: report.Ready}[p.status.Round == 0], p.hold)
	default:
		p.conclude(v1alpha1.ScaleDownNotTried, report.Ready, why)
	}
	return nil
}

func (p *planner) idle(could string) Hold {
	if len(p.victims) > 0 {
		first := p.victims[0].nodes[0]
		return hold(first.Reason, "%s; %s: %s", could, first.Name, first.Message)
	}
	counts := p.status.UnremovableReasons
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b v1alpha1.Reason) int { return cmp.Or(int(counts[b]-counts[a]), cmp.Compare(a, b)) })
	var parts []string
	for _, reason := range reasons {
		parts = append(parts, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	return hold(v1alpha1.ReasonNothingToDo, "no node can go: %s", report.List(parts))
}

func (n *node) poolNode() v1alpha1.PoolNode {
	return v1alpha1.PoolNode{Name: n.Name, Group: n.Group, Utilization: n.Before}
}

func (p *planner) recordPlan() {
	s := &p.status
	s.ExcessNodes, s.RemovableCount = p.excess(), int32(size(p.victims))
	s.UnneededNodes, s.UnremovableNodes, s.UnremovableReasons = nil, nil, nil
	var going, staying []*node
	for _, n := range p.nodes {
		if n.Goes {
			going = append(going, n)
		}
		// An unneeded node gets a taint, which a policy that is stopped or paused must not add.
		switch untainted := p.hold.stops() || p.Paused && n.since.IsZero(); {
		case !n.Goes || untainted && !p.spec.DryRun:
			staying = append(staying, n)
		case n.Reason != "" && !untainted:
			s.UnneededNodes = append(s.UnneededNodes, v1alpha1.UnneededNode{Name: n.Name, Since: metav1.NewTime(p.unneededSince(n)), Reason: n.Reason})
		}
	}
	s.UnneededNodes = head(s.UnneededNodes, v1alpha1.MaxUnneededNodes)
	if p.spec.DryRun {
		p.recordScaledDown(going)
	} else if reason, _ := report.Summary(s.Conditions); reason == v1alpha1.ReasonDryRun {
		s.ScaledDownNodes = nil
	}
	slices.SortStableFunc(staying, func(a, b *node) int { return min(len(b.Blockers), 1) - min(len(a.Blockers), 1) })
	for i, n := range staying {
		if s.UnremovableReasons == nil {
			s.UnremovableReasons = map[v1alpha1.Reason]int32{}
		}
		s.UnremovableReasons[n.Reason]++
		if i < v1alpha1.MaxUnremovableNodes {
			s.UnremovableNodes = append(s.UnremovableNodes, n.unremovable())
		}
	}
}

func (n *node) unremovable() v1alpha1.UnremovableNode {
	u := v1alpha1.UnremovableNode{PoolNode: n.poolNode(), Reason: n.Reason, Message: n.Message}
	// One pod of each reason comes first, so that the bound hides no kind of blocker.
	var pods, repeats []v1alpha1.BlockingPod
	for _, b := range n.Blockers {
		if b.Pod == nil {
			continue
		}
		pod := v1alpha1.BlockingPod{Namespace: b.Pod.Namespace, Name: b.Pod.Name, Reason: b.Reason, Message: report.Line(b.Message)}
		if slices.ContainsFunc(pods, func(other v1alpha1.BlockingPod) bool { return other.Reason == b.Reason }) {
			repeats = append(repeats, pod)
		} else {
			pods = append(pods, pod)
		}
	}
	if pods = append(pods, repeats...); len(pods) > 0 {
		u.BlockingPod, u.OtherBlockingPods = &pods[0], head(pods[1:], v1alpha1.MaxBlockersPerNode-1)
	}
	return u
}

func (p *planner) recordRound(drain *v1alpha1.NodeDrain) {
	var nodes []*node
	for _, name := range drain.Spec.NodeNames {
		if n := p.byName[string(name)]; n != nil {
			nodes = append(nodes, n)
		}
	}
	p.status.Round = roundOf(drain)
	p.status.UnneededNodes = head(slices.DeleteFunc(p.status.UnneededNodes, func(n v1alpha1.UnneededNode) bool {
		return slices.Contains(drain.Spec.NodeNames, v1alpha1.NodeName(n.Name))
	}), v1alpha1.MaxUnneededNodes)
	p.recordScaledDown(nodes)
}

func (p *planner) recordScaledDown(nodes []*node) {
	p.status.ScaledDownNodes = nil
	room := v1alpha1.MaxPodResults
	for _, n := range head(nodes, v1alpha1.MaxScaledDownNodes) {
		pods := cluster.Sorted(p.movingFrom(n.Name))
		entry := v1alpha1.ScaleDownNode{PoolNode: n.poolNode(), PodsToMove: int32(len(pods))}
		for _, pod := range head(pods, room) {
			entry.PodNames = append(entry.PodNames, cluster.Name(pod))
		}
		room -= len(entry.PodNames)
		p.status.ScaledDownNodes = append(p.status.ScaledDownNodes, entry)
	}
}

// removedGroups returns the groups of the last round that have no node left but those it has emptied.
func (p *planner) removedGroups() []v1alpha1.LabelValue {
	gone := map[v1alpha1.LabelValue]bool{}
	for _, n := range p.status.ScaledDownNodes {
		if n.Group != "" {
			gone[v1alpha1.LabelValue(n.Group)] = true
		}
	}
	for _, n := range p.nodes {
		if emptied := p.takers[n.Name].own && p.running() == nil; !emptied && (!n.Goes || !p.spec.DryRun) {
			delete(gone, v1alpha1.LabelValue(n.Group))
		}
	}
	return slices.Sorted(maps.Keys(gone))
}
