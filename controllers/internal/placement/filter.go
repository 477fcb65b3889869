package placement

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// nodesScored is how many nodes that will do are compared. In a cluster this small the scheduler compares them
// all. In a larger one it too takes a sample, and nobody can foretell which.
const nodesScored = 100

// refusal is why one node does not take a pod.
type refusal int

const (
	admitted refusal = iota
	leaving
	notReady
	cordoned
	untoleratedTaint
	notSelected
	featureMissing
	portInUse
	volumeOutOfReach
	tooManyVolumes
	spreadViolated
	affinityUnmet
	ownAntiAffinity
	othersAntiAffinity
	tooManyPods
	tooLittleCPU
	tooLittleMemory
	// tooLittleOther is the first of a run, with one for each of a demand's other resources.
	tooLittleOther
)

var refusalText = [tooLittleOther]string{
	leaving: "being drained", notReady: "not ready", cordoned: "cordoned", untoleratedTaint: "untolerated taint",
	notSelected: "node selector or affinity", featureMissing: "kubelet feature missing", portInUse: "host port in use",
	volumeOutOfReach: "volume out of reach", tooManyVolumes: "volume attach limit", spreadViolated: "topology spread",
	affinityUnmet: "pod affinity", ownAntiAffinity: "pod anti-affinity", othersAntiAffinity: "anti-affinity of other pods",
	tooManyPods: "too many pods", tooLittleCPU: "insufficient cpu", tooLittleMemory: "insufficient memory",
}

// template is what the pods of one owner have in common, compiled once.
type template struct {
	sample     *corev1.Pod
	gate       *gate
	rules      []*rule
	hard, soft []constraint
	softKnown  bool

	// refused is the last NoRoom. It stands for the same demand until something changes.
	refused       Result
	refusedDemand *demand
	refusedAt     int
}

func (s *Simulator) templateOf(m *member) *template {
	if m.template != nil {
		return m.template
	}
	owner := cluster.Owner(m.pod)
	if owner != nil {
		if t := s.templates[owner.UID]; t != nil && alike(t.sample, m.pod) && slices.Equal(t.gate.features, featuresOf(m)) {
			m.template = t
			return t
		}
	}
	m.template = &template{sample: m.pod, gate: s.gateOf(m), rules: s.rulesOf(m.pod), hard: s.constraintsOf(m.pod, corev1.DoNotSchedule)}
	if owner != nil {
		s.templates[owner.UID] = m.template
	}
	return m.template
}

// alike is needed because a webhook, or an edit to a DaemonSet or StatefulSet, makes one owner's pods differ.
func alike(a, b *corev1.Pod) bool {
	return a.Namespace == b.Namespace && reflect.DeepEqual(a.Labels, b.Labels) &&
		reflect.DeepEqual(a.Spec.NodeSelector, b.Spec.NodeSelector) && reflect.DeepEqual(a.Spec.Affinity, b.Spec.Affinity) &&
		reflect.DeepEqual(&a.Spec.Tolerations, &b.Spec.Tolerations) &&
		reflect.DeepEqual(&a.Spec.TopologySpreadConstraints, &b.Spec.TopologySpreadConstraints)
}

// question is one pod's search for a node, with the counts that the filters need.
type question struct {
	*template
	demand     *demand
	storage    *storage
	neighbours neighbours
	ceilings   []ceiling
}

func (s *Simulator) ask(m *member) *question {
	q := &question{template: s.templateOf(m), demand: m.demand, storage: s.storageOf(m)}
	q.neighbours = s.neighboursOf(m.pod, q.rules)
	for i := range q.hard {
		q.ceilings = append(q.ceilings, s.ceilingOf(&q.hard[i], q.gate))
	}
	return q
}

func unprovable(pod *corev1.Pod) string {
	switch spec := &pod.Spec; {
	case spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName:
		return "it is placed by scheduler " + spec.SchedulerName
	case len(spec.ResourceClaims) > 0:
		return "it needs devices through resource claim " + spec.ResourceClaims[0].Name
	case spec.SchedulingGroup != nil:
		return "it is scheduled as one of a group"
	case len(spec.SchedulingGates) > 0:
		return "it waits at scheduling gate " + spec.SchedulingGates[0].Name
	}
	return ""
}

func (s *Simulator) prove(pod *corev1.Pod, enough int) Result {
	if why := unprovable(pod); why != "" {
		return Result{Verdict: CannotProve, Why: why}
	}
	return s.place(pod, enough)
}

func (s *Simulator) place(pod *corev1.Pod, enough int) Result {
	m := s.member(pod)
	t, st := s.templateOf(m), s.storageOf(m)
	if st.obstacle.Verdict != Fits {
		return st.obstacle
	}
	if shared := s.sharedClaim(m, st); shared.Verdict != Fits {
		return shared
	}
	if st == noStorage && t.refusedDemand == m.demand && t.refusedAt == s.changes {
		return t.refused
	}
	defer s.forgetCensuses()
	q := s.ask(m)
	feasible := s.search(q, enough)
	if len(feasible) == 0 {
		refused := Result{Verdict: NoRoom, Why: s.explain(q)}
		if st == noStorage {
			t.refused, t.refusedDemand, t.refusedAt = refused, m.demand, s.changes
		}
		return refused
	}
	best := s.best(q, feasible)
	s.addReplacement(m, best)
	return Result{Node: best.object.Name}
}

// search tries the cheapest test first, since in a full cluster it refuses nearly every node.
func (s *Simulator) search(q *question, enough int) []*node {
	found, at := s.feasible[:0], s.cursor
	for range s.nodes {
		n := s.nodes[at]
		if at++; at == len(s.nodes) {
			at = 0
		}
		if !n.closed && q.demand.exceeds(n.requested, n.allocatable) == admitted && s.refuses(q, n) == admitted {
			if found = append(found, n); len(found) == enough {
				break
			}
		}
	}
	s.feasible, s.cursor = found, at
	return found
}

// refuses runs every filter but the one for resources.
func (s *Simulator) refuses(q *question, n *node) refusal {
	switch {
	case n.closed:
		return leaving
	case n.down:
		return notReady
	}
	if r := q.gate.refuses(n); r != admitted {
		return r
	}
	if n.portTaken(q.demand.ports) {
		return portInUse
	}
	if skewed(q.ceilings, n) {
		return spreadViolated
	}
	if r := q.neighbours.refuses(n); r != admitted {
		return r
	}
	return s.storageRefuses(q.storage, n)
}

// explain leaves out the nodes that are being drained, unless there are no others.
func (s *Simulator) explain(q *question) string {
	counts := make([]int, int(tooLittleOther)+len(q.demand.others))
	for _, n := range s.nodes {
		r := s.refuses(q, n)
		if r == admitted {
			r = q.demand.exceeds(n.requested, n.allocatable)
		}
		counts[r]++
	}
	var parts []string
	for r := leaving + 1; int(r) < len(counts); r++ {
		if counts[r] == 0 {
			continue
		}
		nodes := "1 node"
		if counts[r] > 1 {
			nodes = fmt.Sprintf("%d nodes", counts[r])
		}
		if r < tooLittleOther {
			parts = append(parts, nodes+": "+refusalText[r])
		} else {
			parts = append(parts, fmt.Sprintf("%s: insufficient %s", nodes, q.demand.others[r-tooLittleOther]))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no other node is open")
}
