package placement

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// node is a Node, and what the pods now on it take.
type node struct {
	// marked says that a drain had closed the node already.
	closed, marked, down   bool
	requested, allocatable Resources
	// scoredCPU and scoredMemory count a nominal request for containers that make none, as scoring does.
	scoredCPU, scoredMemory int64
	// balance is the score for the pods now on it, or zero if that has yet to be worked out.
	balance int64

	index    int
	object   *corev1.Node
	members  []*member
	ports    map[hostPort]int
	attached *attachments
}

// member is a pod, and the places that it and its replacements hold.
type member struct {
	pod          *corev1.Pod
	demand       *demand
	home         *node
	atHome       bool
	replacements []*node
	// tallies are all that count this pod.
	tallies  []*tally
	template *template
	storage  *storage
}

func (m *member) stopping() bool { return m.pod.DeletionTimestamp != nil }

func (m *member) placed() bool { return m.atHome || len(m.replacements) > 0 }

func (s *Simulator) load() {
	if s.loaded {
		return
	}
	objects := cluster.Sorted(cluster.All[*corev1.Node](s.view))
	s.loaded, s.byName = true, make(map[string]*node, len(objects))
	s.unbound, s.claimUsers = map[types.NamespacedName]*member{}, map[types.NamespacedName][]*member{}
	s.namespaces, s.topologies = map[string]*namespace{}, map[string]*topology{}
	s.demands, s.gates, s.tallies = demands{}, map[string]*gate{}, map[string]*tally{}
	s.templates, s.reaches, s.rules = map[types.UID]*template{}, map[string]func(*node) bool{}, newRuleBook()

	nodes := make([]node, len(objects))
	for i, object := range objects {
		_, claimed := object.Annotations[v1alpha1.ClaimAnnotation]
		marked := cluster.HasTaint(object, v1alpha1.DrainingTaint) || claimed && object.Spec.Unschedulable
		nodes[i] = node{
			index: i, object: object, allocatable: resourcesOf(object.Status.Allocatable),
			closed: marked, marked: marked, down: cluster.Down(object) || object.DeletionTimestamp != nil,
		}
		s.nodes, s.byName[object.Name] = append(s.nodes, &nodes[i]), &nodes[i]
	}
	for _, n := range s.nodes {
		pods := s.view.PodsOn(n.object.Name)
		members := make([]member, len(pods))
		n.members = make([]*member, 0, len(pods))
		for i, pod := range pods {
			if !cluster.Finished(pod) {
				m := &members[i]
				s.enrol(m, pod)
				m.home, m.atHome, n.members = n, true, append(n.members, m)
				s.count(m, n, 1, m.stopping())
			}
		}
	}
}

// member finds a pod by name and UID, since the caller's copy may come from a live read. A pod that was on no node
// when the view was read is enrolled without a place.
func (s *Simulator) member(pod *corev1.Pod) *member {
	s.load()
	same := func(m *member) bool {
		return m.pod.Name == pod.Name && m.pod.Namespace == pod.Namespace && m.pod.UID == pod.UID
	}
	if n := s.byName[pod.Spec.NodeName]; n != nil {
		for _, m := range n.members {
			if m.pod == pod {
				return m
			}
		}
		for _, m := range n.members {
			if same(m) {
				return m
			}
		}
	}
	key := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
	m := s.unbound[key]
	if m == nil || !same(m) {
		m = &member{}
		s.enrol(m, pod)
		s.unbound[key] = m
		s.joinTallies(m)
	}
	return m
}

func (s *Simulator) enrol(m *member, pod *corev1.Pod) {
	m.pod, m.demand = pod, s.demands.of(pod)
	s.namespace(pod.Namespace).add(m)
	for _, r := range s.rulesOf(pod) {
		m.tallies = append(m.tallies, r.holders)
	}
	for _, name := range cluster.ClaimNames(pod) {
		key := types.NamespacedName{Namespace: pod.Namespace, Name: name}
		s.claimUsers[key] = append(s.claimUsers[key], m)
	}
}

// count adds a pod to a node's accounts, or with a delta of -1 takes it off them.
func (s *Simulator) count(m *member, n *node, delta int, stopping bool) {
	s.changes++
	n.requested.add(m.demand.Resources, int64(delta))
	n.balance = 0
	n.scoredCPU += int64(delta) * m.demand.scoredCPU
	n.scoredMemory += int64(delta) * m.demand.scoredMemory
	for _, port := range m.demand.ports {
		n.ports = bump(n.ports, port, delta)
	}
	for _, t := range m.tallies {
		t.count(n, delta, stopping)
	}
	if len(m.pod.Spec.Volumes) > 0 {
		for _, d := range s.storageOf(m).disks {
			s.attachmentsOf(n).count(d, delta)
		}
	}
}

// bump changes a count, in a map that holds no zeros and is made when first needed.
func bump[K comparable](counts map[K]int, key K, delta int) map[K]int {
	if counts == nil {
		counts = map[K]int{}
	}
	if sum := counts[key] + delta; sum == 0 {
		delete(counts, key)
	} else {
		counts[key] = sum
	}
	return counts
}
