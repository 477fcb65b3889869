// Package placement answers where kube-scheduler, with its default profile, would put a pod. Where it errs, it errs
// toward refusing: it never counts on preemption, and says CannotProve about what it does not model.
package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// Verdict says whether a pod has somewhere to go.
type Verdict int

const (
	// Fits means that the scheduler would bind the pod.
	Fits Verdict = iota
	// NoRoom means that every node refuses it.
	NoRoom
	// CannotProve means that its place depends on something that is not simulated.
	CannotProve
)

// Reason returns the API's word for a verdict other than Fits.
func (v Verdict) Reason() v1alpha1.Reason {
	if v == CannotProve {
		return v1alpha1.ReasonCannotProve
	}
	return v1alpha1.ReasonNoRoom
}

// Result is where a pod goes, or why it goes nowhere.
type Result struct {
	Verdict Verdict
	Node    string
	// Why is short, and changes only when the cause does.
	Why string
}

// Simulator is a copy of a cluster in which pods can be moved. It is not safe for concurrent use.
type Simulator struct {
	view   *cluster.View
	loaded bool

	nodes      []*node
	byName     map[string]*node
	unbound    map[types.NamespacedName]*member
	namespaces map[string]*namespace
	topologies map[string]*topology
	claimUsers map[types.NamespacedName][]*member

	demands   demands
	gates     map[string]*gate
	reaches   map[string]func(*node) bool
	templates map[types.UID]*template
	tallies   map[string]*tally
	rules     ruleBook

	// cursor is where the next search starts. Like the scheduler's, it goes round the nodes.
	cursor int
	// changes and closings tell a remembered answer from a stale one.
	changes, closings int
	depth             int
	undo              []func()
	feasible          []*node
	censuses          []*census
}

// New returns a simulator in which every bound, unfinished pod is on its node. It reads the view at its first use,
// so one that is never asked costs nothing.
func New(v *cluster.View) *Simulator { return &Simulator{view: v} }

// Close makes a node take no more pods, not even those that tolerate a drain. It is still a topology domain.
func (s *Simulator) Close(name string) { s.setClosed(name, true) }

// Reopen undoes Close. It also lifts the cordon and the taint of a drain.
func (s *Simulator) Reopen(name string) { s.setClosed(name, false) }

func (s *Simulator) setClosed(name string, closed bool) {
	s.load()
	n := s.byName[name]
	if n == nil || n.closed == closed {
		return
	}
	set := func(to bool) { n.closed, s.closings, s.changes = to, s.closings+1, s.changes+1 }
	set(closed)
	s.remember(func() { set(!closed) })
}

// Remove takes a pod off its node or, if it has left already, takes away its replacement.
func (s *Simulator) Remove(pod *corev1.Pod) {
	if m := s.member(pod); m.atHome {
		s.setHome(m, false)
	} else if len(m.replacements) > 0 {
		s.dropReplacement(m)
	}
}

// Restore puts a pod back on its own node, and takes away its replacements.
func (s *Simulator) Restore(pod *corev1.Pod) {
	m := s.member(pod)
	for len(m.replacements) > 0 {
		s.dropReplacement(m)
	}
	if !m.atHome && m.home != nil {
		s.setHome(m, true)
	}
}

// Place finds the node that the scheduler would give a pod's replacement, and puts it there. The pod itself stays
// where it is until it is removed.
func (s *Simulator) Place(pod *corev1.Pod) Result { return s.prove(pod, nodesScored) }

// PlaceAnywhere is Place without the scoring: it is faster, and takes the first node that will do.
func (s *Simulator) PlaceAnywhere(pod *corev1.Pod) Result { return s.prove(pod, 1) }

// Reserve is Place for a pod that will come whether or not its place can be proven. It takes the room that the pod
// is known to need, also for one with device claims or another scheduler.
func (s *Simulator) Reserve(pod *corev1.Pod) Result { return s.place(pod, nodesScored) }

// Alone says whether a pod's replacement has a place now, if no other pod moves. It changes nothing.
func (s *Simulator) Alone(pod *corev1.Pod) (result Result) {
	s.Try(func() bool {
		s.Remove(pod)
		result = s.PlaceAnywhere(pod)
		return false
	})
	return result
}

// Try runs change, and undoes what it did unless it returns true. Calls may nest.
func (s *Simulator) Try(change func() (keep bool)) {
	mark, cursor := len(s.undo), s.cursor
	s.depth++
	keep := change()
	s.depth--
	if !keep {
		for _, undo := range slices.Backward(s.undo[mark:]) {
			undo()
		}
		s.cursor = cursor
	}
	if !keep || s.depth == 0 {
		s.undo = s.undo[:mark]
	}
}

// Rewind starts the next search at the first node, so that the same moves from the same state end the same way.
func (s *Simulator) Rewind() { s.cursor = 0 }

// Requests returns what a pod asks of a node.
func (s *Simulator) Requests(pod *corev1.Pod) Resources { return s.member(pod).demand.Resources }

// Usage returns what the pods now on a node request, and what it has to give. Both are the caller's own.
func (s *Simulator) Usage(name string) (requested, allocatable Resources) {
	s.load()
	if n := s.byName[name]; n != nil {
		requested.Add(n.requested)
		allocatable.Add(n.allocatable)
	}
	return requested, allocatable
}

// Admits reports whether a node's size, labels and taints would suit a pod, were the node open and empty.
func (s *Simulator) Admits(name string, pod *corev1.Pod) bool {
	m := s.member(pod)
	n := s.byName[name]
	if n == nil || m.demand.exceeds(Resources{}, n.allocatable) != admitted {
		return false
	}
	return s.templateOf(m).gate.refuses(n) == admitted
}

func (s *Simulator) remember(undo func()) {
	if s.depth > 0 {
		s.undo = append(s.undo, undo)
	}
}

func (s *Simulator) setHome(m *member, there bool) {
	set := func(to bool) {
		m.atHome = to
		s.count(m, m.home, sign(to), m.stopping())
	}
	set(there)
	s.remember(func() { set(!there) })
}

func (s *Simulator) addReplacement(m *member, n *node) {
	s.push(m, n)
	s.remember(func() { s.pop(m) })
}

func (s *Simulator) dropReplacement(m *member) {
	n := s.pop(m)
	s.remember(func() { s.push(m, n) })
}

func (s *Simulator) push(m *member, n *node) {
	m.replacements = append(m.replacements, n)
	s.count(m, n, 1, false)
}

func (s *Simulator) pop(m *member) *node {
	last := len(m.replacements) - 1
	n := m.replacements[last]
	m.replacements = m.replacements[:last]
	s.count(m, n, -1, false)
	return n
}

func sign(positive bool) int {
	if positive {
		return 1
	}
	return -1
}
