package drain

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/window"
)

// start gives pending members their turn, in order. One that cannot start does not hold up the rest.
func (p *pass) start() {
	p.status.NextWindow = nil
	pending := p.filter(in(v1alpha1.NodePhasePending))
	if len(pending) == 0 {
		return
	}
	slots := v1alpha1.ShareOf(p.spec.MaxConcurrent, len(p.members), intstr.FromInt32(1)) - len(p.filter(p.inProgress))
	peers := p.survey()
	hold := p.holdAll(peers)
	if hold == nil && p.atomic() && !p.started() && !p.allMayGo(pending) {
		return
	}
	for _, m := range pending {
		switch {
		case hold != nil:
			p.queue(m, *hold)
		case slots <= 0:
			p.queue(m, cause{reason: v1alpha1.ReasonQueued})
		default:
			if p.tryStart(m, peers) || m.inspecting && !m.blocked {
				slots--
			}
		}
	}
	p.steerPodsAway(pending)
}

func (p *pass) started() bool {
	return p.any(func(m *member) bool { return m.entered(v1alpha1.NodePhaseTainted) && m.holder.Stage != "" })
}

// holdAll returns what keeps every pending member from starting, or nil.
func (p *pass) holdAll(peers *peers) *cause {
	if i := slices.IndexFunc(p.members, (*member).failed); i >= 0 {
		return &cause{v1alpha1.ReasonEarlierFailure, "node " + p.members[i].Name + " failed, so no further node starts"}
	}
	if p.paused() {
		return &cause{v1alpha1.ReasonPaused, p.pauseMessage()}
	}
	if p.stall = p.capTooSmall(); p.stall != nil {
		return p.stall
	}
	opening, err := window.Next(p.spec.Windows, p.now)
	if err != nil {
		p.stall = &cause{v1alpha1.ReasonInvalidSpec, err.Error()}
		return p.stall
	}
	if !p.alarm.Reached(opening) {
		p.status.NextWindow = new(report.Stamp(opening))
		return &cause{v1alpha1.ReasonOutsideWindow, "its windows next let a node start at " + opening.Format(time.RFC3339)}
	}
	return p.atomicRival(peers)
}

func (p *pass) pauseMessage() string {
	if p.spec.Paused {
		return "paused; set spec.paused to false to go on"
	}
	return "all drains are paused; set paused to false in ConfigMap " + v1alpha1.ConfigMapName + " to go on"
}

// queue explains a member that must wait whatever is on it. Its pods are looked at once, so that blockers show
// early, and again only while it has some.
func (p *pass) queue(m *member, why cause) {
	switch {
	case why.reason == v1alpha1.ReasonEarlierFailure:
		m.PodEvictionResults = slices.DeleteFunc(m.PodEvictionResults, queued)
	case p.judge != nil && (p.firstLook || !slices.Contains(waits, m.Reason)):
		if forecast := p.judge.Node(m.node); p.passesRules(m, forecast) {
			m.listQueued(forecast)
		} else if why.reason == v1alpha1.ReasonQueued {
			return
		}
	}
	m.Reason, m.Message = why.reason, why.message
}

// waits are the reasons of a pending member that has no fault of its own.
var waits = []v1alpha1.Reason{
	v1alpha1.ReasonQueued, v1alpha1.ReasonPaused, v1alpha1.ReasonOutsideWindow, v1alpha1.ReasonOtherDrain, v1alpha1.ReasonClusterCap,
}

func (p *pass) tryStart(m *member, peers *peers) bool {
	if worker := m.claim.Worker(); worker.Stage != "" {
		p.queue(m, cause{v1alpha1.ReasonOtherDrain, fmt.Sprintf("waiting for %s %s to finish with the node", worker.Kind, worker.Name)})
		return false
	}
	if full := p.overCap(m, peers); full != nil {
		p.queue(m, *full)
		return false
	}
	forecast := p.judge.Node(m.node)
	mayGo := p.mayGo(m, forecast)
	if !m.blocked {
		m.listQueued(forecast)
	}
	if !mayGo {
		return false
	}
	m.Reason, m.Message, m.want = v1alpha1.ReasonQueued, "", claim.Tainted
	if m.RemainingPods == 0 && p.spec.Action != v1alpha1.ActionCordon {
		m.want = claim.Working // With nothing to check again, one write does for two.
	}
	peers.take(m.Name)
	return true
}

// allMayGo keeps an atomic group from moving any pod unless every member could start.
func (p *pass) allMayGo(pending []*member) bool {
	var mayGo []*member
	for _, m := range pending {
		if p.mayGo(m, p.judge.Node(m.node)) {
			mayGo = append(mayGo, m)
		}
	}
	if len(mayGo) < len(pending) && p.any(func(m *member) bool { return m.blocked }) {
		for _, m := range mayGo {
			m.say(v1alpha1.ReasonAtomicGroup, "another member cannot start, and deletion.atomic takes all or none")
		}
	}
	return len(mayGo) == len(pending)
}

// mayGo runs the checks that come before a node is touched. A dry run makes the same ones.
func (p *pass) mayGo(m *member, forecast podrules.Forecast) bool {
	if !m.checked {
		m.checked = true
		m.passed = p.passesRules(m, forecast) && p.providerAgrees(m) && p.hasRoom(m, forecast) && !m.unasked
	}
	return m.passed
}

// passesRules reports a member's blockers, if it has any.
func (p *pass) passesRules(m *member, forecast podrules.Forecast) bool {
	m.forgetPods()
	for _, pod := range forecast.Pods {
		if mustLeave(pod.Verdict) {
			m.RemainingPods++
		}
		if pod.Action == podrules.Block {
			m.PodEvictionResults = append(m.PodEvictionResults, resultOf(pod.Pod, pod.Verdict))
		}
	}
	blockers := forecast.Blockers()
	if m.claimErr != nil {
		blockers = slices.Insert(blockers, 0, podrules.Blocker{Reason: v1alpha1.ReasonUnreadableClaim, Message: m.claimErr.Error()})
	}
	if len(blockers) > 0 {
		p.block(m, blockers)
	}
	return len(blockers) == 0
}

func (p *pass) block(m *member, blockers []podrules.Blocker) {
	m.blocked, p.plan.Watch.Cluster = true, true
	message := blockers[0].String()
	// Pods have results of their own, so only the node's other obstacles need to be spelt out here.
	for len(blockers) > 1 && blockers[1].Pod == nil {
		message += "; " + blockers[1].Message
		blockers = slices.Delete(blockers, 1, 2)
	}
	if len(blockers) > 1 {
		message = fmt.Sprintf("%s; and %s", message, report.Count(len(blockers)-1, "more pod"))
	}
	m.say(blockers[0].Reason, "%s", message)
}

// steerPodsAway soft-taints the members that wait their turn while pods are moving, so that each pod moves once.
func (p *pass) steerPodsAway(pending []*member) {
	moving := p.any(func(m *member) bool { return p.inProgress(m) && m.RemainingPods > 0 })
	for _, m := range pending {
		switch {
		case m.want != "" && m.want != claim.Queued:
		case m.blocked || m.Reason == v1alpha1.ReasonEarlierFailure:
			m.want = ""
		case moving:
			m.want = claim.Queued
		}
	}
}
