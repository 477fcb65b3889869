package drain

import (
	"slices"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

// foresee writes what the real run would do with each pod. It runs every check, also where the real run would stop
// at the first that fails.
func (p *pass) foresee() {
	p.plan.Watch.Cluster = true
	p.status.NextWindow = nil
	if p.stall != nil || len(p.members) == 0 {
		return
	}
	hold := p.holdAll(p.survey())
	for _, m := range p.members {
		if m.node == nil {
			m.forgetPods()
			m.say(v1alpha1.ReasonNodeGone, "the Node has been deleted")
			continue
		}
		if slices.Contains(p.spec.ReleaseNodes, v1alpha1.NodeName(m.Name)) {
			m.forgetPods()
			m.say(v1alpha1.ReasonReleased, "")
			continue
		}
		m.Reason, m.Message = "", ""
		forecast := p.judge.Node(m.node)
		p.checkAll(m, forecast)
		for _, pod := range forecast.Pods {
			if !slices.ContainsFunc(m.PodEvictionResults, func(r result) bool { return r.UID == pod.Pod.UID }) {
				m.PodEvictionResults = append(m.PodEvictionResults, p.foreseen(pod))
			}
		}
		switch worker := m.claim.Worker(); {
		case m.blocked:
		case worker.Stage != "":
			m.say(v1alpha1.ReasonOtherDrain, "would wait for %s %s to finish with the node", worker.Kind, worker.Name)
		case hold != nil:
			m.say(hold.reason, "%s", hold.message)
		default:
			m.explain()
		}
	}
}

func (p *pass) checkAll(m *member, forecast podrules.Forecast) {
	var first cause
	m.passed = true
	for _, check := range []func() bool{
		func() bool { return p.passesRules(m, forecast) },
		func() bool { return p.providerAgrees(m) },
		func() bool { return p.hasRoom(m, forecast) },
	} {
		m.passed = check() && m.passed
		if first.reason == "" {
			first = cause{m.Reason, m.Message}
		} else if m.Message != first.message {
			m.say(first.reason, "%s; %s", first.message, m.Message)
			first.message = m.Message
		}
	}
	// A pod that the rules block may lack room as well. Its first result says enough.
	seen := map[string]bool{}
	m.PodEvictionResults = slices.DeleteFunc(m.PodEvictionResults, func(r result) bool {
		again := seen[string(r.UID)]
		seen[string(r.UID)] = true
		return again
	})
}

func (p *pass) foreseen(pod podrules.PodForecast) result {
	r := resultOf(pod.Pod, pod.Verdict)
	if pod.Action != podrules.Evict {
		p.lookAgainAt(pod.Until)
		return r
	}
	r.Surged, r.GracePeriodSeconds = r.Surged || pod.Surges, p.judge.GraceCap(pod.Pod)
	return gone(r)
}
