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

// room is the cluster as it will be once every drain in progress has moved its pods. It is built on first use.
type room struct {
	simulator *placement.Simulator
	// misfits are the pods on nodes in progress that have nowhere to go.
	misfits map[types.UID]placement.Result
}

func (p *pass) requiresRoom() bool {
	return p.spec.Placement == v1alpha1.PlacementRequire || p.spec.Placement == "" && p.deletes()
}

func (p *pass) simulator() *placement.Simulator {
	if p.room.simulator != nil {
		return p.room.simulator
	}
	s := placement.New(p.View)
	taken := p.Nodes.Taken()
	var moving []*corev1.Pod
	for _, name := range slices.Sorted(maps.Keys(taken)) {
		s.Close(name)
		for _, pod := range p.View.PodsOn(name) {
			if taken[name].Worker().Stage != "" && podrules.Moves(pod, p.judge.Classify(pod)) {
				moving = append(moving, pod)
			}
		}
	}
	// Pods must not be sent to a member that will be held too. Those of a Delete that replaces are made up for.
	if !p.deletes() || !p.spec.Deletion.Replace {
		for _, m := range p.filter(func(m *member) bool { return !m.ended() }) {
			s.Close(m.Name)
		}
	}
	for _, pod := range cluster.Sorted(p.View.PodsOn("")) {
		if pod.DeletionTimestamp == nil && !cluster.Finished(pod) {
			s.Place(pod)
		}
	}
	p.room = room{simulator: s, misfits: move(s, moving)}
	return s
}

// move places the pods' replacements, and returns the results of those that do not fit.
func move(s *placement.Simulator, pods []*corev1.Pod) map[types.UID]placement.Result {
	misfits := map[types.UID]placement.Result{}
	placement.HardestFirst(pods)
	for _, pod := range pods {
		s.Remove(pod)
		if result := s.Place(pod); result.Verdict != placement.Fits {
			misfits[pod.UID] = result
		}
	}
	return misfits
}

func misfitVerdict(action podrules.Action, result placement.Result) podrules.Verdict {
	if result.Verdict == placement.CannotProve {
		return podrules.Verdict{Action: action, Reason: v1alpha1.ReasonCannotProve,
			Message: "Sluice cannot prove that it fits elsewhere (" + result.Why + "); set placement: Warn to move it anyway"}
	}
	return podrules.Verdict{Action: action, Reason: v1alpha1.ReasonNoRoom,
		Message: "it fits on no other node (" + result.Why + "); add a node, or set placement: Warn to move it anyway"}
}

// hasRoom takes room for the pods of a member that is about to start. Without enough it blocks the member, or warns.
func (p *pass) hasRoom(m *member, forecast podrules.Forecast) bool {
	moving := forecast.Moving()
	if len(moving) == 0 {
		return true
	}
	var misfits map[types.UID]placement.Result
	s := p.simulator()
	s.Try(func() bool {
		s.Close(m.Name)
		misfits = move(s, moving)
		return len(misfits) == 0 || !p.requiresRoom()
	})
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
}

// awaitRoom returns why a pod that could otherwise be evicted or surged now must wait for room. It is asked in the
// order of rank, and a pod that it lets through goes.
func (p *pass) awaitRoom(r *resident) (podrules.Verdict, bool) {
	if !p.requiresRoom() || !r.moves {
		return podrules.Verdict{}, false
	}
	p.simulator()
	result, misfit := p.room.misfits[r.pod.UID]
	if misfit {
		p.plan.Watch.Cluster = true
	}
	return misfitVerdict(podrules.Wait, result), misfit
}
