package drain

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// room is the cluster as it will be once the pods that are on their way have landed. It is built on first use.
type room struct {
	simulator *placement.Simulator
	// staying are the pods on nodes in progress that have yet to be evicted. moved has those of them, and those of
	// members that start in this pass, whose moves have been made in the simulator.
	staying []*corev1.Pod
	moved   map[types.UID]*corev1.Pod
	// due are the pods that evict is going through.
	due   []*resident
	queue *placement.Queue
	// triedTogether says that fitTogether has run, and together what it found.
	triedTogether, together bool
}

func (p *pass) requiresRoom() bool {
	return p.spec.Placement == v1alpha1.PlacementRequire || p.spec.Placement == "" && p.deletes()
}

func (p *pass) evicted(pod *corev1.Pod) bool { return p.Ledger.Leaving(pod.UID) }

func (p *pass) simulator() *placement.Simulator {
	if p.room.simulator != nil {
		return p.room.simulator
	}
	s := placement.New(p.View)
	for name, c := range p.Nodes.Taken() {
		s.Close(name)
		// A warning is not worth placing the pods of every other drain for.
		for _, pod := range p.View.PodsOn(name) {
			if pod.DeletionTimestamp != nil || p.evicted(pod) {
				s.Remove(pod)
			} else if c.Worker().Stage != "" && (p.requiresRoom() || c.Worker().UID == p.Drain.UID) && podrules.Moves(pod, p.judge.Classify(pod)) {
				p.room.staying = append(p.room.staying, pod)
			}
		}
	}
	// Pods must not be sent to a member that will be held too. Those of a Delete that replaces are made up for.
	if !p.deletes() || !p.spec.Deletion.Replace {
		for _, m := range p.filter(func(m *member) bool { return !m.ended() }) {
			s.Close(m.Name)
		}
	}
	for _, pod := range placement.Arriving(p.View, p.evicted) {
		s.Reserve(pod)
	}
	p.room.simulator, p.room.moved = s, map[types.UID]*corev1.Pod{}
	return s
}

// move places the replacements of the pods that have none yet, and returns the results of those that do not fit.
func (r *room) move(pods []*corev1.Pod) map[types.UID]placement.Result {
	misfits := map[types.UID]placement.Result{}
	r.simulator.HardestFirst(pods)
	for _, pod := range pods {
		if r.moved[pod.UID] == nil {
			r.simulator.Remove(pod)
			if result := r.simulator.Place(pod); result.Verdict != placement.Fits {
				misfits[pod.UID] = result
			}
		}
	}
	return misfits
}

func (r *room) noteMoved(pods []*corev1.Pod) {
	for _, pod := range pods {
		r.moved[pod.UID] = pod
	}
}

// fitTogether reports whether the pods of all pending members fit when they move as one set, hardest first, as a
// policy proves its plan. Node by node, the small pods of the first would take the gaps that the large pods of
// the last need.
func (p *pass) fitTogether() bool {
	r := &p.room
	if r.triedTogether {
		return r.together
	}
	r.triedTogether = true
	pending := p.filter(in(v1alpha1.NodePhasePending))
	all := maps.Clone(r.moved)
	for _, m := range pending {
		for _, pod := range p.View.PodsOn(m.Name) {
			if podrules.Moves(pod, p.judge.Classify(pod)) {
				all[pod.UID] = pod
			}
		}
	}
	before := r.moved
	r.simulator.Try(func() bool {
		for _, pod := range before {
			r.simulator.Restore(pod)
		}
		for _, m := range pending {
			r.simulator.Close(m.Name)
		}
		r.simulator.Rewind()
		r.moved = nil
		r.together = len(r.move(slices.Collect(maps.Values(all)))) == 0
		return r.together
	})
	if r.moved = before; r.together {
		r.moved = all
	}
	return r.together
}

func misfitVerdict(action podrules.Action, result placement.Result) podrules.Verdict {
	message := "it fits on no other node (" + result.Why + "); add a node, or "
	if result.Verdict == placement.CannotProve {
		message = "Sluice cannot prove that it fits elsewhere (" + result.Why + "); "
	}
	return podrules.Verdict{Action: action, Reason: result.Verdict.Reason(), Message: message + "set placement: Warn to move it anyway"}
}

// hasRoom takes room for the pods of a member that is about to start. Without enough it blocks the member, or warns.
func (p *pass) hasRoom(m *member, forecast podrules.Forecast) bool {
	moving := forecast.Moving()
	if len(moving) == 0 {
		return true
	}
	var misfits map[types.UID]placement.Result
	s := p.simulator()
	p.room.move(p.room.staying)
	p.room.noteMoved(p.room.staying)
	p.room.staying = nil
	s.Try(func() bool {
		s.Close(m.Name)
		misfits = p.room.move(moving)
		return len(misfits) == 0 || !p.requiresRoom()
	})
	if len(misfits) == 0 || !p.requiresRoom() {
		p.room.noteMoved(moving)
	} else if p.fitTogether() {
		return true
	}
	var blockers []podrules.Blocker
	for _, pod := range cluster.Sorted(moving) {
		if result, ok := misfits[pod.UID]; ok {
			v := misfitVerdict(podrules.Block, result)
			blockers = append(blockers, podrules.Blocker{Pod: pod, Reason: v.Reason, Message: v.Message})
			if p.requiresRoom() {
				m.PodEvictionResults = append(m.PodEvictionResults, resultOf(pod, v))
			}
		}
	}
	switch {
	case len(blockers) == 0:
	case p.requiresRoom():
		p.block(m, blockers)
		return false
	default:
		first := blockers[0].Pod
		m.warn("%s may stay pending, such as %s (%s)", report.Count(len(blockers), "pod"), cluster.Name(first), misfits[first.UID].Why)
	}
	return true
}

// rank puts the pods that may go now in the order in which to evict them.
func (p *pass) rank(due []*resident) {
	if !p.requiresRoom() {
		interleave(due)
		return
	}
	pods := make([]*corev1.Pod, len(due))
	byPod := make(map[*corev1.Pod]*resident, len(due))
	for i, r := range due {
		pods[i], byPod[r.pod] = r.pod, r
	}
	placement.HardestFirst(pods)
	for i, pod := range pods {
		due[i] = byPod[pod]
	}
	p.room.due = due
}

// awaitRoom returns why a pod that could otherwise be evicted or surged now must wait for room. It is asked in the
// order of rank, and a pod that it lets through goes.
func (p *pass) awaitRoom(r *resident) (podrules.Verdict, bool) {
	if !p.requiresRoom() || !r.moves || p.evicted(r.pod) {
		return podrules.Verdict{}, false
	}
	if p.room.queue == nil {
		// A pod of a later wave is left out. It waits for pods that would then wait for it.
		var pods []*corev1.Pod
		for _, due := range p.room.due {
			if due.moves && !p.evicted(due.pod) {
				pods = append(pods, due.pod)
			}
		}
		p.room.queue = placement.NewQueue(p.simulator(), pods, p.judge.Budgeted)
	}
	result, behind := p.room.queue.Admit(r.pod)
	if !behind && result.Verdict == placement.Fits {
		p.room.moved[r.pod.UID] = r.pod
		return podrules.Verdict{}, false
	}
	p.plan.Watch.Cluster = true
	if !behind {
		return misfitVerdict(podrules.Wait, result), true
	}
	// The pods that go first change at every pass, and naming one would rewrite the status of all that wait.
	return wait(v1alpha1.ReasonEarlierWave, "room is short; waiting for the pods that are harder to place to go first"), true
}
