package drain

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// follow brings each member's phase into line with its Node and with what people have asked since. The claim is
// written before the status is, so the claim says how far a member has got.
func (p *pass) follow() {
	released := sets.New(p.spec.ReleaseNodes...)
	for _, m := range p.members {
		if m.ended() || m.Phase == v1alpha1.NodePhaseDeleting {
			continue
		}
		if m.holder.Stage.Cordoned() {
			p.catchUp(m) // Whatever ends it now, its pods may have been evicted since the status was stored.
		} else if m.Phase == v1alpha1.NodePhasePending && p.firstLook {
			m.forgetPods() // They may be a dry run's.
		}
		switch {
		case p.cancelling():
			p.end(m, v1alpha1.NodePhaseReleased, v1alpha1.ReasonReleased, "the NodeDrain was deleted")
		case m.node == nil:
			p.nodeGone(m)
		case released.Has(v1alpha1.NodeName(m.Name)):
			p.end(m, v1alpha1.NodePhaseReleased, v1alpha1.ReasonReleased, "it is in spec.releaseNodes")
		case p.deletes() && p.spec.Deletion.OnlyIfDown && !cluster.Down(m.node):
			p.end(m, v1alpha1.NodePhaseReleased, v1alpha1.ReasonRecovered, "the node is ready again")
		case p.stillOurs(m):
			p.catchUp(m)
		}
	}
	p.abortAtomic()
}

// stillOurs fails a member whose cordon or claim someone has removed.
func (p *pass) stillOurs(m *member) bool {
	refusal := p.Nodes.refusal(m.Name)
	switch started := m.Phase != v1alpha1.NodePhasePending && m.Phase != v1alpha1.NodePhaseTainted; {
	case m.holder.Stage.Cordoned() && !m.node.Spec.Unschedulable:
		p.fail(m, m.step(), v1alpha1.ReasonUncordoned, "someone uncordoned the node, so Sluice let it go; create another NodeDrain to start again")
	case started && !m.holder.Stage.Cordoned():
		// A new leader's watch may not show the last leader's writes yet.
		if m.unsure = !p.confirm([]*member{m}, true); !m.unsure {
			p.fail(m, v1alpha1.ResultInternal, v1alpha1.ReasonClaimLost,
				"someone removed or changed annotation %s, so Sluice cannot tell which marks were its own; uncordon the node and remove its autoscaler annotations and load balancer label yourself",
				v1alpha1.ClaimAnnotation)
		}
	case !started && refusal != nil && refusal.Final && !refusal.conditions && refusal.by == p.Drain.UID:
		p.fail(m, v1alpha1.ResultFailedToMarkToBeDeleted, v1alpha1.ReasonMarkRefused, "the node cannot be marked: %v", refusal.Err)
	default:
		return true
	}
	return false
}

func (p *pass) catchUp(m *member) {
	if m.holder.Stage == "" || m.holder.Stage == claim.Queued {
		if m.Phase == v1alpha1.NodePhaseTainted {
			m.enter(v1alpha1.NodePhasePending, p.now)
			delete(m.Entered, v1alpha1.NodePhaseTainted)
		}
		return
	}
	if m.Phase == v1alpha1.NodePhasePending {
		m.enter(v1alpha1.NodePhaseTainted, m.holder.Since.Time)
		if p.deletes() && p.spec.Deletion.Provider.Type != v1alpha1.ProviderNodeObject {
			m.ProviderID, p.plan.StoreFirst = m.node.Spec.ProviderID, true // It is lost if the Node goes.
		}
	}
	if m.Phase == v1alpha1.NodePhaseTainted && m.holder.Stage.Cordoned() {
		m.enter(v1alpha1.NodePhaseCordoned, p.now)
	}
	if m.holder.Stage == claim.Resting && m.DeleteResult == nil {
		p.closeResults(m)
		m.enter(p.restingPhase(), p.now)
		m.succeed()
	}
}

// nodeGone ends a member whose Node someone else deleted. That is as good as draining it, but it does not end a
// machine.
func (p *pass) nodeGone(m *member) {
	if p.deletes() && m.ProviderID != "" {
		p.machineWithoutNode(m)
		return
	}
	if p.deletes() && p.spec.Deletion.Provider.Type != v1alpha1.ProviderNodeObject {
		m.warn("its machine was never looked up, and may still run")
	}
	p.end(m, v1alpha1.NodePhaseDeleted, v1alpha1.ReasonNodeGone, "someone else deleted the Node")
	m.succeed()
}

// abortAtomic gives every member back once one of an atomic group cannot go.
func (p *pass) abortAtomic() {
	i := slices.IndexFunc(p.members, in(v1alpha1.NodePhaseFailed, v1alpha1.NodePhaseReleased))
	if !p.atomic() || i < 0 {
		return
	}
	for _, m := range p.members {
		if !m.ended() && m.Phase != v1alpha1.NodePhaseDeleting {
			p.end(m, v1alpha1.NodePhaseReleased, v1alpha1.ReasonAtomicGroup, "node %s cannot go, and deletion.atomic takes all or none", p.members[i].Name)
		}
	}
}

// cordon checks a tainted node again, on live data, and then cordons it or gives up its turn.
func (p *pass) cordon() {
	for _, m := range p.filter(in(v1alpha1.NodePhaseTainted)) {
		switch {
		case p.paused():
			m.say(v1alpha1.ReasonPaused, "paused")
		case p.overdue(m):
			p.fail(m, v1alpha1.ResultFailedToMarkToBeDeleted, v1alpha1.ReasonNodeTimeout, "the node could not be cordoned within nodeTimeout: %s", m.Message)
		case p.spec.Action == v1alpha1.ActionCordon:
			m.want = claim.Resting
		case !p.confirm([]*member{m}, false):
		case len(p.judge.Node(m.node).Blockers()) > 0:
			m.want = ""
		default:
			m.want = claim.Working
		}
	}
}
