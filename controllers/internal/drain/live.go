package drain

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// readLasts is how long a live read counts as live, and so how often it is repeated while a watch lags.
const readLasts = time.Second

// confirm reports whether the view shows every pod that a live list finds on these members, and asks for the lists
// that it lacks. Decisions are then made from the view, so that there is one source for them.
func (p *pass) confirm(members []*member, withNode bool) bool {
	lacking := func(m *member) bool {
		read, ok := p.Answers.Reads[m.Name]
		return !ok || withNode && !read.WithNode || !read.Fresh && p.now.Sub(read.Ended) >= readLasts ||
			m.holder.Stage == claim.Working && read.Began.Before(m.settledAt)
	}
	// All are read together, or on a slow server the first would be old by the time the last came.
	if slices.ContainsFunc(members, lacking) {
		for _, m := range members {
			p.plan.Reads = append(p.plan.Reads, ReadRequest{Node: m.Name, WithNode: withNode})
		}
		return false
	}
	for _, m := range members {
		read, shown := p.Answers.Reads[m.Name], 0
		for _, pod := range p.podsOn(m) {
			if version, listed := read.Versions[pod.UID]; listed && !Newer(version, pod.ResourceVersion) {
				shown++
			}
		}
		if shown < len(read.Versions) || withNode && read.NodeUID != m.UID {
			p.lookAgainAt(read.Ended.Add(readLasts))
			return false
		}
	}
	return true
}

// podsOn reads a member's pods once in a pass. The view moves on meanwhile, and a pod must not count as confirmed
// that was never judged.
func (p *pass) podsOn(m *member) []*corev1.Pod {
	if m.seen == nil {
		m.seen = cluster.Sorted(p.View.PodsOn(m.Name))
	}
	return m.seen
}

// settled reports whether the scheduler has had time to see the taint, so that no pod is still on its way. The
// manager's own watch stands in for the scheduler's.
func (p *pass) settled(m *member) bool {
	if watched := p.View.Node(m.Name); watched == nil {
		return false
	} else if c, _ := p.Nodes.Claim(watched); c.Worker().UID != p.Drain.UID {
		return false
	}
	tainted := p.Nodes.taintedAt(m.Name)
	if tainted.IsZero() {
		tainted = m.holder.Since.Add(time.Second)
	}
	m.settledAt = tainted.Add(p.Settle)
	return p.alarm.Reached(m.settledAt)
}

// sighting returns what the provider has said of a member's machine within maxAge, and otherwise asks it.
func (p *pass) sighting(m *member, maxAge time.Duration) (Sighting, bool) {
	s, ok := p.Answers.Machines[m.Name]
	if ok && (s.Fresh || p.now.Sub(s.At) < maxAge) {
		return s, true
	}
	if !m.inspecting {
		m.inspecting = true
		p.plan.Inspect = append(p.plan.Inspect, m.machine())
	}
	return s, false
}

// NewAnswers returns the answers of a drain that has asked nothing yet.
func NewAnswers() Answers { return Answers{Reads: map[string]Read{}, Machines: map[string]Sighting{}} }

// Age notes that a decision has seen the answers.
func (a Answers) Age(now time.Time) {
	for name, read := range a.Reads {
		if read.Fresh = false; now.Sub(read.Ended) < readLasts {
			a.Reads[name] = read
		} else {
			delete(a.Reads, name)
		}
	}
	for name, s := range a.Machines {
		s.Fresh = false
		a.Machines[name] = s
	}
}
