package drain

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/provider"
)

// sightingLasts is how long a provider's word on a machine that is not being deleted is good for.
const sightingLasts = 10 * time.Second

// providerAgrees checks, before any pod moves, that the provider owns the machine and could delete it.
func (p *pass) providerAgrees(m *member) bool {
	if !p.deletes() {
		return true
	}
	objection, known := p.objection(m)
	if objection != nil {
		p.block(m, []podrules.Blocker{{Reason: objection.reason, Message: objection.message}})
	}
	// An old consent lets the later checks run, so that what they report does not come and go.
	_, everAsked := p.Answers.Machines[m.Name]
	m.unasked = !known
	return everAsked && objection == nil
}

// objection returns why the provider would not delete a member's machine after those of the members before it.
// While it is asked again, its last objection stands.
func (p *pass) objection(m *member) (objection *cause, known bool) {
	// A group that was counted before the latest deletion must be counted again.
	maxAge := min(sightingLasts, p.now.Sub(p.lastCall))
	s, known := p.sighting(m, maxAge)
	switch {
	case s.Err != nil:
		objection = &cause{v1alpha1.ReasonProviderError, s.Err.Error()}
	case s.Leaving():
	case s.Obstacle != "":
		objection = &cause{v1alpha1.ReasonProviderError, s.Obstacle}
	case s.Spare != nil:
		ahead := 0
		for _, other := range p.filter(func(other *member) bool { return other != m && p.goesBefore(other, m) }) {
			theirs, ok := p.sighting(other, maxAge)
			if known = known && ok; theirs.Group == s.Group && !theirs.Leaving() {
				ahead++
			}
		}
		if ahead >= *s.Spare {
			objection = &cause{v1alpha1.ReasonGroupAtMinimum, fmt.Sprintf(
				"%s would fall below its minimum size; lower the minimum, or set deletion.replace in a new NodeDrain", s.Group)}
		}
	}
	if objection != nil && known {
		p.lookAgainAt(s.At.Add(sightingLasts))
	}
	return objection, known
}

// goesBefore reports whether one member will have taken a machine from its group by the time that another does.
func (p *pass) goesBefore(other, m *member) bool {
	if m.Phase == v1alpha1.NodePhaseDrained {
		return other.Phase == v1alpha1.NodePhaseDeleting || other.passed
	}
	return other.passed || !other.ended() && other.Phase != v1alpha1.NodePhasePending
}

// delete takes batches of drained members past the point of no return, and sees their machines out.
func (p *pass) delete() {
	if !p.deletes() {
		return
	}
	for _, s := range p.Answers.Machines {
		if s.Called.After(p.lastCall) {
			p.lastCall = s.Called
		}
	}
	p.plan.Deletes = map[string][]provider.Machine{}
	for _, m := range p.filter(in(v1alpha1.NodePhaseDeleting)) {
		p.seeOut(m)
	}
	for _, batch := range p.batches() {
		for _, m := range p.lastChecks(batch) {
			m.enter(v1alpha1.NodePhaseDeleting, p.now)
			p.call(m, p.Answers.Machines[m.Name], true)
			p.plan.StoreFirst = true
		}
	}
	p.abortAtomic()
}

// batches returns the sets of members that may be deleted together now.
func (p *pass) batches() [][]*member {
	ready := p.filter(func(m *member) bool { return m.deletable && !m.ended() })
	others := p.filter(func(m *member) bool { return !m.deletable && !m.ended() && m.Phase != v1alpha1.NodePhaseDeleting })
	if p.atomic() {
		if len(others) == 0 {
			return [][]*member{ready}
		}
		for _, m := range ready {
			m.say(v1alpha1.ReasonAtomicGroup, "waiting for node %s, since deletion.atomic takes all or none", others[0].Name)
		}
		return nil
	}
	byGroup := map[string][]*member{}
	for _, m := range ready {
		group := p.Answers.Machines[m.Name].Group
		byGroup[group] = append(byGroup[group], m)
	}
	var batches [][]*member
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		batch, interval := byGroup[group], p.spec.Deletion.BatchInterval.Or(0)
		opened := slices.MinFunc(batch, func(a, b *member) int { return a.DeletableAt.Compare(b.DeletableAt.Time) }).DeletableAt
		if len(others) == 0 || p.elapsed(opened.Time, interval) {
			batches = append(batches, batch)
			continue
		}
		for _, m := range batch {
			m.say(v1alpha1.ReasonBatching, "waiting up to %s for other nodes of its group", interval)
		}
	}
	return batches
}

// lastChecks repeats, on live data, all that could forbid a deletion, and returns the members that may go.
func (p *pass) lastChecks(batch []*member) []*member {
	var passed []*member
	together := true
	for _, m := range batch {
		objection, known := p.objection(m)
		if obstacles := p.judge.Obstacles(m.node); len(obstacles) > 0 {
			objection, known = &cause{obstacles[0].Reason, obstacles[0].Message}, true
			p.plan.Watch.Cluster = true
		}
		if m.passed = known && objection == nil; objection != nil {
			m.say(objection.reason, "%s", objection.message)
			if known && p.elapsed(m.DeletableAt.Time, p.spec.Deletion.BatchInterval.Or(0)+p.deletionTimeout()) {
				p.fail(m, v1alpha1.ResultFailedToDelete, objection.reason, "%s", objection.message)
			}
		}
		if m.passed && p.settled(m) {
			passed = append(passed, m)
		} else if objection == nil || p.atomic() {
			together = false
		}
	}
	if !together || !p.confirm(passed, true) {
		return nil
	}
	return passed
}

func (p *pass) deletionTimeout() time.Duration {
	return p.spec.Deletion.Timeout.Or(v1alpha1.DefaultDeletionTimeout)
}

// call asks for a deletion. Only the call that follows the write of the phase Deleting is known to be the first.
func (p *pass) call(m *member, s Sighting, first bool) {
	if s.Leaving() {
		p.lookAgainAt(p.now)
		return
	}
	machine := m.machine()
	machine.Untried = first
	p.plan.Deletes[s.Group] = append(p.plan.Deletes[s.Group], machine)
}

// seeOut follows a deletion until both the machine and the Node are gone.
func (p *pass) seeOut(m *member) {
	if m.node == nil && p.spec.Deletion.Provider.Type == v1alpha1.ProviderNodeObject {
		m.deleted(p.now)
		return
	}
	// Providers have no watch. They are asked less often the longer they take.
	began := m.Entered[v1alpha1.NodePhaseDeleting].Time
	interval := min(max(p.now.Sub(began)/5, time.Second), sightingLasts)
	s, known := p.sighting(m, interval)
	if !known {
		return
	}
	p.lookAgainAt(s.At.Add(interval))
	if s.State == provider.Gone && p.bury(m, s) {
		m.deleted(p.now)
		return
	}
	m.say(v1alpha1.ReasonMachineDeleting, "waiting for %s to remove the machine", p.spec.Deletion.Provider.Type)
	switch {
	case s.Err != nil:
		m.say(v1alpha1.ReasonProviderError, "%v", s.Err)
	case s.CallErr != nil && s.State != provider.Deleting:
		m.say(v1alpha1.ReasonProviderError, "%v", s.CallErr)
	case m.node != nil && m.node.DeletionTimestamp != nil:
		m.say(v1alpha1.ReasonMachineDeleting, "waiting for the owner of finalizer %s to let the Node go", report.List(m.node.Finalizers))
	}
	stays := s.Err == nil && !s.Leaving()
	switch {
	case stays && m.node != nil && !p.stillOurs(m):
		// The machine is still there and someone wants its node back. It may have pods again.
	case s.Fresh && (s.State != provider.Gone || !s.Called.IsZero()) && p.elapsed(began, p.deletionTimeout()):
		p.fail(m, v1alpha1.ResultFailedToDelete, v1alpha1.ReasonProviderTimeout, "not deleted within %s: %s", p.deletionTimeout(), m.Message)
	case stays && s.Fresh && mayCall(s):
		p.call(m, s, false)
	}
}

// mayCall spaces out the calls for one machine, however often it is looked at.
func mayCall(s Sighting) bool { return s.At.Sub(s.Called) >= 500*time.Millisecond }

func (m *member) deleted(now time.Time) {
	m.enter(v1alpha1.NodePhaseDeleted, now)
	m.succeed()
}

// bury removes the Node of a machine that is gone, and reports whether that is done. The pods that the machine took
// with it are force-deleted: only now is it certain that none of them runs.
func (p *pass) bury(m *member, s Sighting) bool {
	burial := Burial{Machine: m.machine()}
	if other := p.View.Node(m.Name); other == nil || other.UID == m.UID {
		for _, pod := range p.View.PodsOn(m.Name) {
			if ptr.Deref(pod.DeletionGracePeriodSeconds, 1) != 0 && !cluster.Mirror(pod) && !cluster.Daemon(pod) && !cluster.Finished(pod) {
				burial.Pods = append(burial.Pods, pod)
			}
		}
	}
	if m.node == nil && len(burial.Pods) == 0 {
		return true
	}
	if s.Fresh && mayCall(s) && (len(burial.Pods) > 0 || m.node.DeletionTimestamp == nil) {
		p.plan.Burials = append(p.plan.Burials, burial)
	}
	return false
}

// machineWithoutNode ends a member whose Node went before its machine's turn came.
func (p *pass) machineWithoutNode(m *member) {
	s, known := p.sighting(m, 0)
	switch {
	case !known:
		m.unsure = true
	case s.Leaving():
		p.end(m, v1alpha1.NodePhaseDeleted, v1alpha1.ReasonNodeGone, "someone else deleted the machine and its Node")
		m.succeed()
	default:
		p.fail(m, v1alpha1.ResultFailedToDelete, v1alpha1.ReasonNodeGone,
			"someone else deleted the Node before it was seen drained, so machine %s was left alone and may still run; remove it yourself", m.ProviderID)
	}
}
