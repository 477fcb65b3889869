package drain

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// mark plans the writes that bring each member's claim, and then its conditions, to what the decision wants.
func (p *pass) mark() {
	for _, m := range p.members {
		if m.node == nil || m.claimErr != nil || m.unsure || m.Phase == v1alpha1.NodePhaseDeleting {
			continue
		}
		if m.ended() {
			m.want = p.afterwards(m)
		}
		mark, needed := p.claimMark(m)
		if !needed {
			if mark, needed = p.progressMark(m); !needed {
				continue
			}
		}
		refusal := p.Nodes.refusal(m.Name)
		if refusal != nil && refusal.conditions != (mark.To == nil) {
			refusal = nil
		}
		// The conditions only inform, so a drain that may not write them finishes all the same.
		m.unmarked = mark.To != nil || refusal == nil || !refusal.Final
		if refusal != nil && refusal.Err != nil && mark.To != nil {
			p.undoing = &cause{v1alpha1.ReasonMarkRefused, "node " + m.Name + " cannot be written: " + refusal.Err.Error()}
		}
		switch {
		case p.Nodes.Busy(m.Name):
			p.lookAgainAt(p.now.Add(50 * time.Millisecond))
		case refusal == nil || p.alarm.Reached(refusal.RetryAt):
			mark.From, mark.By = m.node, p.Drain.UID
			p.Nodes.Begin(mark)
			p.plan.Marks = append(p.plan.Marks, mark)
		}
	}
}

// afterwards returns the stage at which to keep a member that has ended. One whose deletion had begun is held
// whatever onFailure says, since its machine may yet go.
func (p *pass) afterwards(m *member) claim.Stage {
	holds := m.entered(v1alpha1.NodePhaseDeleting) || p.spec.OnFailure != v1alpha1.OnFailureRelease && !p.atomic()
	if m.failed() && holds && m.holder.Stage.Cordoned() && m.node.Spec.Unschedulable &&
		!p.cancelling() && !slices.Contains(p.spec.ReleaseNodes, v1alpha1.NodeName(m.Name)) {
		return claim.Resting
	}
	return ""
}

func (p *pass) claimMark(m *member) (Mark, bool) {
	if m.want == "" {
		if m.holder.Stage == "" {
			return Mark{}, false
		}
		to, err := claim.Release(m.node, p.spec.KeepCordoned, p.Drain.UID)
		return Mark{To: to}, err == nil
	}
	holder := claim.Holder{Kind: claim.NodeDrain, Name: p.Drain.Name, UID: p.Drain.UID, Stage: m.want, Since: m.holder.Since}
	if m.want != claim.Queued {
		if holder.Since.IsZero() {
			holder.Since = report.Stamp(p.now)
		}
		holder.Drained = m.want == claim.Resting && !m.failed() && p.spec.Action != v1alpha1.ActionCordon
		holder.HoldAutoscalers = !p.deletes() && ptr.Deref(p.spec.HoldAutoscalers, true)
		holder.LeaveLoadBalancers = p.deletes()
	}
	if holder == m.holder {
		return Mark{}, false
	}
	to, err := claim.Hold(m.node, holder)
	return Mark{To: to}, err == nil
}

// progressMark publishes the conditions. While a node has a worker only the worker writes them, and it spares an
// empty node the write.
func (p *pass) progressMark(m *member) (Mark, bool) {
	has, foreign := claim.ProgressOf(m.node)
	want := m.claim.Progress()
	switch worker := m.claim.Worker(); {
	case foreign || !m.entered(v1alpha1.NodePhaseCordoned):
		return Mark{}, false
	case worker.Stage == "":
	case worker.UID != p.Drain.UID || m.EvictedPods+m.RemainingPods == 0:
		return Mark{}, false
	case m.Phase == v1alpha1.NodePhaseDrained:
		want = claim.Drained
	default:
		want = claim.InProgress
	}
	return Mark{Progress: want}, has != want
}
