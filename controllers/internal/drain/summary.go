package drain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// summarize writes the totals, the phase and the conditions.
func (p *pass) summarize() {
	s := p.status
	if p.spec.DryRun && len(p.plan.Inspect) > 0 {
		// Half an answer would read as the whole one.
		*s, p.plan.StoreFirst = p.Drain.Status, false
		return
	}
	s.ObservedGeneration, s.EvictedPods, s.RemainingPods = p.Drain.Generation, 0, 0
	for _, m := range p.members {
		s.EvictedPods += m.EvictedPods
		s.RemainingPods += m.RemainingPods
	}
	s.Progress = fmt.Sprintf("%d/%d", len(p.filter(p.done)), len(p.members))

	// The drain has not finished until the nodes and pods look as its status says.
	owes := p.undoing != nil || p.any(func(m *member) bool { return m.unmarked })
	if !p.Ledger.Settled(p.Drain.UID, "", p.View) {
		owes = true
		p.lookAgainAt(p.now.Add(250 * time.Millisecond)) // The pods of a member that has ended are not watched.
	}
	s.Phase = p.phase(owes)
	p.plan.Finalize = !p.spec.DryRun && len(p.members) > 0 &&
		(owes || !s.Phase.Finished() || p.any(func(m *member) bool { return m.holder.Stage != "" }))
	state, why := p.state()
	report.Set(&s.Conditions, p.Drain.Generation, state, why.reason, why.message, p.now)

	p.truncate()
	// A pod is listed before it is evicted, or a restart would leave no trace of it. In a drain with more pods than
	// the list takes, the counts are the trace.
	if s.EvictedPods+s.RemainingPods <= v1alpha1.MaxPodResults && !p.spec.DryRun && !listed(&p.Drain.Status).IsSuperset(listed(s)) {
		p.plan.StoreFirst = true
	}
}

// listed returns the pods that a status shows as having to leave, or as having left.
func listed(status *v1alpha1.NodeDrainStatus) sets.Set[types.UID] {
	pods := sets.New[types.UID]()
	for i := range status.Nodes {
		for _, r := range status.Nodes[i].PodEvictionResults {
			// Only a dry run says Evicted on a pending node.
			if open(r) || r.Outcome == v1alpha1.OutcomeEvicted && status.Nodes[i].Phase != v1alpha1.NodePhasePending {
				pods.Insert(r.UID)
			}
		}
	}
	return pods
}

func (p *pass) phase(owes bool) v1alpha1.DrainPhase {
	failed := p.any((*member).failed)
	busy := p.any(func(m *member) bool {
		return !m.failed() && !p.done(m) && (m.Phase != v1alpha1.NodePhasePending || !failed)
	})
	switch {
	case p.spec.DryRun || len(p.members) == 0:
		return v1alpha1.DrainPending
	case (busy || owes) && !p.status.Phase.Finished():
		if p.any(func(m *member) bool { return m.Phase != v1alpha1.NodePhasePending }) {
			return v1alpha1.DrainRunning
		}
		return v1alpha1.DrainPending
	case failed:
		return v1alpha1.DrainFailed
	}
	return v1alpha1.DrainSucceeded
}

func (p *pass) state() (report.State, cause) {
	switch {
	case p.cancelling():
		why := cause{v1alpha1.ReasonCancelling, "giving the nodes back"}
		if deleting := p.filter(in(v1alpha1.NodePhaseDeleting)); len(deleting) > 0 {
			why.message = "node " + deleting[0].Name + " is past the point of no return: " + deleting[0].Message
		} else if p.undoing != nil {
			why.message = p.undoing.message
		}
		return report.Reconciling, why
	case p.status.Phase == v1alpha1.DrainFailed:
		return report.Stalled, p.filter((*member).failed)[0].cause()
	case p.status.Phase == v1alpha1.DrainSucceeded:
		return report.Ready, cause{v1alpha1.ReasonSucceeded, p.achievement()}
	case p.stall != nil:
		return report.Stalled, *p.stall
	case p.spec.DryRun:
		return report.Ready, cause{v1alpha1.ReasonDryRun, p.prospect()}
	case p.paused():
		return report.Reconciling, cause{v1alpha1.ReasonPaused, p.pauseMessage()}
	case p.undoing != nil:
		return report.Reconciling, *p.undoing
	}
	return p.current()
}

// current says what the drain waits for most. It is stalled when all that is left needs a person.
func (p *pass) current() (report.State, cause) {
	underWay := p.filter(func(m *member) bool {
		return !m.ended() && !p.done(m) && (m.Phase != v1alpha1.NodePhasePending || p.inProgress(m))
	})
	if len(underWay) > 0 {
		m := slices.MinFunc(underWay, func(a, b *member) int { return cmp.Compare(patience(a.Reason), patience(b.Reason)) })
		if m.Message == "" {
			return report.Reconciling, cause{v1alpha1.ReasonProgressing, "working on node " + m.Name}
		}
		return report.Reconciling, m.cause()
	}
	pending := p.filter(in(v1alpha1.NodePhasePending))
	if i := slices.IndexFunc(pending, func(m *member) bool { return !m.blocked && m.Reason != v1alpha1.ReasonAtomicGroup }); i >= 0 && pending[i].Message != "" {
		return report.Reconciling, pending[i].cause()
	} else if blocked := p.filter(func(m *member) bool { return m.blocked }); i < 0 && len(blocked) > 0 {
		return report.Stalled, blocked[0].cause()
	}
	return report.Reconciling, cause{v1alpha1.ReasonProgressing, "working"}
}

func (m *member) cause() cause {
	return cause{cmp.Or(m.Reason, v1alpha1.ReasonProgressing), "node " + m.Name + ": " + m.Message}
}

func (p *pass) achievement() string {
	verb := map[v1alpha1.NodePhase]string{
		v1alpha1.NodePhaseCordoned: "cordoned", v1alpha1.NodePhaseDrained: "drained",
		v1alpha1.NodePhaseDeleted: "deleted", v1alpha1.NodePhaseReleased: "given back",
	}
	var message string
	for _, phase := range []v1alpha1.NodePhase{v1alpha1.NodePhaseCordoned, v1alpha1.NodePhaseDrained, v1alpha1.NodePhaseDeleted, v1alpha1.NodePhaseReleased} {
		if n := len(p.filter(in(phase))); n > 0 {
			message += report.Count(n, "node") + " " + verb[phase] + ", "
		}
	}
	return message + report.Count(p.status.EvictedPods, "pod") + " evicted"
}

func (p *pass) prospect() string {
	message := fmt.Sprintf("dry run: %s would leave %s", report.Count(p.status.RemainingPods, "pod"), report.Count(len(p.members), "node"))
	if blocked := p.filter(func(m *member) bool { return m.blocked }); len(blocked) > 0 {
		return fmt.Sprintf("%s; %d blocked, such as %s", message, len(blocked), blocked[0].cause().message)
	}
	if i := slices.IndexFunc(p.members, func(m *member) bool { return m.Message != "" }); i >= 0 {
		return message + ", after a wait on " + p.members[i].cause().message
	}
	return message + "; nothing blocks"
}
