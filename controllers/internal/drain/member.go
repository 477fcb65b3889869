package drain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/provider"
)

// member is one node of the drain: its entry in the new status, and what is seen of it.
type member struct {
	*v1alpha1.NodeStatus
	// node is nil once the Node with the member's UID is gone.
	node     *corev1.Node
	claim    claim.Claim
	claimErr error
	// dead says that a Delete need not wait for the node to stop pods or detach volumes.
	dead bool
	// holder is this drain's stake in the node, and want the stage that it should have. Empty means none.
	holder claim.Holder
	want   claim.Stage
	// unsure is set while the member waits for a live read to settle a doubt. Nothing is done to it meanwhile.
	unsure bool
	// blocked is set while something that needs a person keeps the member from starting.
	blocked bool
	// checked and passed remember the outcome of mayGo, which takes room and so must run once.
	checked, passed bool
	// inspecting is set once the plan asks the provider about the member.
	inspecting bool
	// unasked is set while the provider's consent is too old to start on.
	unasked bool
	// settledAt is the earliest that a live read can show the node empty for good.
	settledAt time.Time

	// seen are the pods on the node, and pods the same with their verdicts while it is being emptied.
	seen []*corev1.Pod
	pods []*resident
	// daemonsDue lets the node's agents be evicted, and deletable lets its machine go.
	daemonsDue, deletable bool
	overdue               bool
	// unmarked is set while a write to the node is outstanding.
	unmarked bool
}

func (p *pass) observe() {
	for i := range p.status.Nodes {
		m := &member{NodeStatus: &p.status.Nodes[i]}
		p.members = append(p.members, m)
		if node := p.Nodes.Get(m.Name); node != nil && node.UID == m.UID {
			m.node = node
			m.claim, m.claimErr = p.Nodes.Claim(node)
			m.holder = m.claim.Holder(p.Drain.UID)
			m.want = m.holder.Stage
			if p.judge != nil && !m.ended() {
				var at time.Time
				m.dead, at = p.judge.Dead(node)
				p.lookAgainAt(at)
			}
		}
		if !m.ended() || m.holder.Stage != "" {
			p.plan.Watch.Nodes.Insert(m.Name)
		}
	}
}

func (p *pass) filter(keep func(*member) bool) []*member {
	var kept []*member
	for _, m := range p.members {
		if keep(m) {
			kept = append(kept, m)
		}
	}
	return kept
}

func (p *pass) any(match func(*member) bool) bool { return slices.ContainsFunc(p.members, match) }

// in matches the members in these phases that can be acted on.
func in(phases ...v1alpha1.NodePhase) func(*member) bool {
	return func(m *member) bool { return !m.unsure && slices.Contains(phases, m.Phase) }
}

func (m *member) ended() bool { return m.Phase.Ended() }

func (m *member) failed() bool { return m.Phase == v1alpha1.NodePhaseFailed }

func (m *member) entered(phase v1alpha1.NodePhase) bool {
	_, ok := m.Entered[phase]
	return ok
}

// done reports whether the member has got as far as it ever will, without failing.
func (p *pass) done(m *member) bool {
	return m.ended() && !m.failed() || m.Phase == p.restingPhase()
}

func (p *pass) restingPhase() v1alpha1.NodePhase {
	switch p.spec.Action {
	case v1alpha1.ActionCordon:
		return v1alpha1.NodePhaseCordoned
	case v1alpha1.ActionDelete:
		return v1alpha1.NodePhaseDeleted
	}
	return v1alpha1.NodePhaseDrained
}

// inProgress reports whether the member takes one of maxConcurrent's slots.
func (p *pass) inProgress(m *member) bool {
	if m.Phase == v1alpha1.NodePhasePending {
		return m.want.Exclusive() || m.want.Cordoned()
	}
	return !m.ended() && !p.done(m) && m.Phase != v1alpha1.NodePhaseDrained
}

func (m *member) enter(phase v1alpha1.NodePhase, at time.Time) {
	if m.Entered == nil {
		m.Entered = map[v1alpha1.NodePhase]metav1.Time{}
	}
	if !m.entered(phase) {
		m.Entered[phase] = report.Stamp(at)
	}
	m.Phase, m.Reason, m.Message = phase, "", ""
}

func (m *member) say(reason v1alpha1.Reason, format string, args ...any) {
	m.Reason, m.Message = reason, report.Line(fmt.Sprintf(format, args...))
}

// warn adds to what the drain went past on this member, once.
func (m *member) warn(format string, args ...any) {
	if warning := report.Line(fmt.Sprintf(format, args...)); !strings.Contains(m.Warning, warning) {
		m.Warning = report.Line(strings.TrimPrefix(m.Warning+"; "+warning, "; "))
	}
}

func (m *member) succeed() { m.DeleteResult = &v1alpha1.NodeDeleteResult{Type: v1alpha1.ResultOk} }

// end takes a member to a last phase. That is stored before its marks go: a node without marks whose status had
// not ended would be taken again after a restart.
func (p *pass) end(m *member, phase v1alpha1.NodePhase, reason v1alpha1.Reason, format string, args ...any) {
	m.enter(phase, p.now)
	m.say(reason, format, args...)
	p.closeResults(m)
	p.plan.StoreFirst = true
}

func (p *pass) fail(m *member, result v1alpha1.NodeDeleteResultType, reason v1alpha1.Reason, format string, args ...any) {
	p.end(m, v1alpha1.NodePhaseFailed, reason, format, args...)
	m.DeleteResult = &v1alpha1.NodeDeleteResult{Type: result, Error: m.Message}
}

// step names the step that a member is at, for a failure that comes from outside.
func (m *member) step() v1alpha1.NodeDeleteResultType {
	switch m.Phase {
	case v1alpha1.NodePhaseEvicting:
		return v1alpha1.ResultFailedToEvictPods
	case v1alpha1.NodePhaseDeleting:
		return v1alpha1.ResultFailedToDelete
	}
	return v1alpha1.ResultFailedToMarkToBeDeleted
}

func (m *member) machine() provider.Machine {
	machine := provider.Machine{NodeName: m.Name, NodeUID: m.UID, ProviderID: m.ProviderID, DeletingSince: m.Entered[v1alpha1.NodePhaseDeleting].Time}
	if m.node != nil {
		machine.ProviderID = cmp.Or(m.ProviderID, m.node.Spec.ProviderID)
	}
	return machine
}

func (p *pass) stamp() *metav1.Time { return new(report.Stamp(p.now)) }
