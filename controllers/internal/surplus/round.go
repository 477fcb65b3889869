package surplus

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/window"
)

// Hold is what keeps a policy from starting a round.
type Hold struct {
	Reason  v1alpha1.Reason
	Message string
}

func hold(reason v1alpha1.Reason, format string, args ...any) Hold {
	return Hold{reason, fmt.Sprintf(format, args...)}
}

// stops reports whether the policy must also let go of the nodes that it has marked and not yet emptied.
func (h Hold) stops() bool {
	return slices.Contains([]v1alpha1.Reason{v1alpha1.ReasonDisabled, v1alpha1.ReasonDryRun, v1alpha1.ReasonPoolUnready}, h.Reason)
}

func (p *planner) findHold() (Hold, error) {
	opens, err := window.Next(p.spec.Windows, p.now)
	if err != nil {
		return Hold{}, err
	}
	pool := p.count(p.inService)
	unready := p.count(func(n *node) bool { return p.inService(n) && n.down })
	limit := v1alpha1.ShareOf(p.spec.MaxUnreadyNodes, pool, intstr.FromString(v1alpha1.DefaultMaxUnreadyNodes))
	stranded, strandedBy := p.stranded()
	switch running := p.running(); {
	case !ptr.Deref(p.spec.Enabled, true):
		return hold(v1alpha1.ReasonDisabled, "the policy is off; set enabled to true"), nil
	case unready > limit:
		return hold(v1alpha1.ReasonPoolUnready, "%d of %s are not ready, and maxUnreadyNodes allows %d; mend or remove them",
			unready, report.Count(pool, "node"), limit), nil
	case running == nil && p.count(func(n *node) bool { return n.member }) == 0:
		return hold(v1alpha1.ReasonNoMatchingNodes, "nodeSelector matches no node outside the control plane"), nil
	case p.spec.DryRun:
		return hold(v1alpha1.ReasonDryRun, "this is a dry run; remove dryRun to act"), nil
	case running != nil:
		return hold(v1alpha1.ReasonRoundUnderWay, "NodeDrain %s is under way", running.Name), nil
	case stranded != "":
		return hold(v1alpha1.ReasonNodeStranded, "node %s could not be deleted and stays cordoned; remove its machine, or delete NodeDrain %s to give it back",
			stranded, strandedBy), nil
	case p.Paused:
		return hold(v1alpha1.ReasonPaused, "ConfigMap %s pauses all drains", v1alpha1.ConfigMapName), nil
	case p.before(opens):
		return hold(v1alpha1.ReasonOutsideWindow, "its windows next let a round start at %s", v1alpha1.TimestampOf(opens)), nil
	}
	return p.cooldown(), nil
}

// cooldown returns the one that ends last.
func (p *planner) cooldown() Hold {
	var until time.Time
	var cause string
	consider := func(start *metav1.Time, length time.Duration, text string) {
		// A pause of zero must not wait for a clock that is ahead of ours.
		if start != nil && length > 0 && start.Add(length).After(until) {
			until, cause = start.Add(length), text
		}
	}
	c := p.spec.Cooldown
	consider(p.status.LastFailure, c.AfterFailure.Or(v1alpha1.DefaultAfterFailure), "a node failed; cooldown.afterFailure")
	consider(p.status.LastScaleDown, c.AfterScaleDown.Or(v1alpha1.DefaultAfterScaleDown), "a round has ended; cooldown.afterScaleDown")
	for _, n := range p.nodes {
		if n.member {
			consider(&n.object.CreationTimestamp, c.AfterNodeAdded.Or(v1alpha1.DefaultAfterNodeAdded), "node "+n.Name+" is new; cooldown.afterNodeAdded")
		}
	}
	if !p.before(until) {
		return Hold{}
	}
	return hold(v1alpha1.ReasonCooldown, "%s lasts until %s", cause, v1alpha1.TimestampOf(until))
}

// chooseRound returns the units to take now, and tells the plan's other nodes what they wait for.
func (p *planner) chooseRound() (round []*unit) {
	if p.IgnoreWaits {
		return nil
	}
	slots, emptySlots := p.slots(p.spec.MaxNodesPerRound), 0
	if p.spec.MaxEmptyNodesPerRound != nil {
		emptySlots = p.slots(p.spec.MaxEmptyNodesPerRound)
	}
	taken, underCap := 0, p.roomUnderCap()
	for _, u := range p.victims {
		budget := &slots
		if p.spec.MaxEmptyNodesPerRound != nil && u.nodes[0].empty() {
			budget = &emptySlots
		}
		switch {
		case p.hold.Reason != "":
			u.stay(p.hold.Reason, p.hold.Message)
		case !p.ripe(u):
		case taken+len(u.nodes) > underCap:
			u.stay(v1alpha1.ReasonClusterCap, "taking it would pass maxUnavailableNodes in ConfigMap "+v1alpha1.ConfigMapName)
		case len(round) > 0 && (u.group != "" || round[0].group != ""), *budget == 0, taken+len(u.nodes) > v1alpha1.MaxNodesPerDrain:
			u.stay(v1alpha1.ReasonRoundFull, "this round is full; it goes in a later one")
		default:
			round, taken = append(round, u), taken+len(u.nodes)
			*budget--
		}
	}
	if p.awaitsTaints(round) {
		for _, u := range round {
			u.stay(v1alpha1.ReasonQueued, "waiting until the nodes of later rounds are tainted, so that no pod moves twice")
		}
		return nil
	}
	return round
}

func (p *planner) slots(limit *intstr.IntOrString) int {
	return v1alpha1.ShareOf(limit, p.count(p.inService), intstr.FromString(v1alpha1.DefaultMaxNodesPerRound))
}

func (p *planner) roomUnderCap() int {
	if p.MaxUnavailableNodes == nil {
		return len(p.nodes)
	}
	room := *p.MaxUnavailableNodes
	for _, node := range p.view.ClaimedNodes() {
		if c, err := claim.Read(node); err != nil || c.Taker().Stage != "" {
			room--
		}
	}
	return room
}

// ripe reports whether a unit has waited long enough. If not, it tells its nodes.
func (p *planner) ripe(u *unit) bool {
	for _, n := range u.nodes {
		until := p.unneededSince(n).Add(p.spec.UnneededFor.Or(v1alpha1.DefaultUnneededFor))
		if !n.down && p.before(until) {
			u.stay(v1alpha1.ReasonNotUnneededLongEnough, fmt.Sprintf("it is unneeded; unneededFor lasts until %s", v1alpha1.TimestampOf(until)))
			return false
		}
		if n.passing != nil {
			u.stay(v1alpha1.ReasonBlockedByPod, n.passing.String())
			return false
		}
	}
	return true
}

func (p *planner) unneededSince(n *node) time.Time { return cmp.Or(n.since, report.Stamp(p.now).Time) }

// taintPatience bounds the wait for a soft taint that cannot be written.
const taintPatience = time.Minute

// awaitsTaints reports whether the round's pods could still land on a node that a later round takes.
func (p *planner) awaitsTaints(round []*unit) bool {
	moves := slices.ContainsFunc(round, func(u *unit) bool {
		return slices.ContainsFunc(u.nodes, func(n *node) bool { return len(n.moving) > 0 })
	})
	return moves && slices.ContainsFunc(p.nodes, func(n *node) bool {
		return n.Goes && n.Reason != "" && !cluster.HasTaint(n.object, v1alpha1.UnneededTaint) && p.before(p.unneededSince(n).Add(taintPatience))
	})
}

// drainSpec returns the spec of a policy's drains, but for the nodes. Nobody asked for these evictions, so its
// defaults interrupt no workload and kill no Job.
func drainSpec(policy *v1alpha1.ScaleDownPolicySpec) *v1alpha1.NodeDrainSpec {
	template := policy.Drain.DeepCopy()
	e := &template.Eviction
	e.SystemCritical = cmp.Or(e.SystemCritical, v1alpha1.IfBudgeted)
	e.LonePods = cmp.Or(e.LonePods, v1alpha1.Block)
	e.JobPods = cmp.Or(e.JobPods, v1alpha1.Wait)
	e.ClosedBudgets = cmp.Or(e.ClosedBudgets, v1alpha1.Block)
	return &v1alpha1.NodeDrainSpec{
		Action: cmp.Or(template.Action, v1alpha1.ActionDrain), NodeTimeout: template.NodeTimeout,
		MaxConcurrent: cmp.Or(template.MaxConcurrent, new(intstr.FromString("100%"))),
		OnFailure:     v1alpha1.OnFailureRelease, Placement: v1alpha1.PlacementRequire, HoldAutoscalers: new(false),
		Eviction: template.Eviction, Deletion: deletionOf(template.Deletion),
	}
}

func deletionOf(d *v1alpha1.ScaleDownDeletion) *v1alpha1.Deletion {
	if d == nil {
		return nil
	}
	return &v1alpha1.Deletion{
		Provider: d.Provider, MachineDeletion: d.MachineDeletion, BatchInterval: d.BatchInterval, VolumeDetachTimeout: d.VolumeDetachTimeout,
		AttachedVolumes: d.AttachedVolumes, LoadBalancerDelay: d.LoadBalancerDelay,
	}
}

// newDrain names the drain after the round, so that creating it twice makes one.
func (p *planner) newDrain(round []*unit) *v1alpha1.NodeDrain {
	number := p.status.Round + 1
	for cluster.Get[*v1alpha1.NodeDrain](p.view, "", drainName(p.policy, number)) != nil {
		number++
	}
	owner := metav1.NewControllerRef(p.policy, v1alpha1.GroupVersion.WithKind("ScaleDownPolicy"))
	owner.BlockOwnerDeletion = nil // Some clusters would ask for a further permission.
	drain := &v1alpha1.NodeDrain{Spec: *drainSpec(p.spec), ObjectMeta: metav1.ObjectMeta{
		Name: drainName(p.policy, number), OwnerReferences: []metav1.OwnerReference{*owner},
		Labels: map[string]string{v1alpha1.ScaleDownPolicyLabel: p.policy.Name},
	}}
	drain.Spec.Reason = "not needed, says ScaleDownPolicy " + p.policy.Name
	if drain.Spec.Deletion != nil {
		drain.Spec.Deletion.Atomic = round[0].group != ""
	}
	var newest time.Time
	for _, u := range round {
		for _, n := range u.nodes {
			drain.Spec.NodeNames = append(drain.Spec.NodeNames, v1alpha1.NodeName(n.Name))
			newest = latest(newest, n.object.CreationTimestamp.Time)
		}
	}
	drain.Spec.CreatedBefore = v1alpha1.TimestampOf(newest.Add(time.Second))
	return drain
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
