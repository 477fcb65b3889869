package placement

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// label is one key and value.
type label struct{ key, value string }

// namespace finds pods and Services by label, so that no selector is tried against all of them.
type namespace struct {
	name     string
	labels   labels.Set
	members  []*member
	byLabel  map[label][]*member
	services *shelf[labels.Set]
	tallies  shelf[*tally]
}

func (s *Simulator) namespace(name string) *namespace {
	ns := s.namespaces[name]
	if ns == nil {
		ns = &namespace{name: name, labels: labels.Set{corev1.LabelMetadataName: name}}
		if object := cluster.Get[*corev1.Namespace](s.view, "", name); object != nil {
			ns.labels = labels.Merge(object.Labels, ns.labels)
		}
		s.namespaces[name] = ns
	}
	return ns
}

func (ns *namespace) add(m *member) {
	ns.members = append(ns.members, m)
	if ns.byLabel != nil {
		ns.index(m)
	}
}

func (ns *namespace) index(m *member) {
	for key, value := range m.pod.Labels {
		ns.byLabel[label{key, value}] = append(ns.byLabel[label{key, value}], m)
	}
}

// candidates returns the shortest list known to hold every pod that a selector matches.
func (ns *namespace) candidates(selector labels.Selector) []*member {
	if ns.byLabel == nil {
		ns.byLabel = map[label][]*member{}
		for _, m := range ns.members {
			ns.index(m)
		}
	}
	shortest, size := []label(nil), len(ns.members)
	for _, choices := range demandedLabels(selector) {
		sum := 0
		for _, l := range choices {
			sum += len(ns.byLabel[l])
		}
		if sum < size {
			shortest, size = choices, sum
		}
	}
	if shortest == nil {
		return ns.members
	}
	found := make([]*member, 0, size)
	for _, l := range shortest {
		found = append(found, ns.byLabel[l]...)
	}
	return found
}

// demandedLabels returns, for each requirement that names its values, the labels of which a match carries one.
func demandedLabels(selector labels.Selector) [][]label {
	requirements, _ := selector.Requirements()
	var all [][]label
	for _, r := range requirements {
		if op := r.Operator(); op == selection.In || op == selection.Equals || op == selection.DoubleEquals {
			var choices []label
			for _, value := range slices.Compact(slices.Sorted(slices.Values(r.ValuesUnsorted()))) {
				choices = append(choices, label{r.Key(), value})
			}
			all = append(all, choices)
		}
	}
	return all
}

// shelf files things under a label that their selector demands.
type shelf[T any] struct {
	byLabel map[label][]T
	loose   []T
}

func (s *shelf[T]) put(selector labels.Selector, item T) {
	demanded := demandedLabels(selector)
	if len(demanded) == 0 {
		s.loose = append(s.loose, item)
		return
	}
	if s.byLabel == nil {
		s.byLabel = map[label][]T{}
	}
	rarest := slices.MinFunc(demanded, func(a, b []label) int { return len(s.byLabel[a[0]]) - len(s.byLabel[b[0]]) })
	for _, l := range rarest {
		s.byLabel[l] = append(s.byLabel[l], item)
	}
}

// near returns, once each, the things whose selector may match these labels.
func (s *shelf[T]) near(podLabels map[string]string) []T {
	found := slices.Clone(s.loose)
	if len(s.byLabel) > 0 {
		for key, value := range podLabels {
			found = append(found, s.byLabel[label{key, value}]...)
		}
	}
	return found
}

// scope picks pods by label and namespace.
type scope struct {
	selector   labels.Selector
	namespaces []string
	// namespaceSelector adds namespaces by label. It may be nil.
	namespaceSelector labels.Selector
}

// compile makes a selector that does not parse match nothing. The API server lets none through.
func compile(selector *metav1.LabelSelector) labels.Selector {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}

func (sc scope) covers(ns *namespace) bool {
	return slices.Contains(sc.namespaces, ns.name) || sc.namespaceSelector != nil && sc.namespaceSelector.Matches(ns.labels)
}

func (sc scope) String() string {
	// A selector of nothing and one of everything both print as "".
	_, selectable := sc.selector.Requirements()
	if !selectable {
		return "nothing"
	}
	text := strings.Join(sc.namespaces, ",") + "|" + sc.selector.String()
	if sc.namespaceSelector != nil {
		text += "|" + sc.namespaceSelector.String()
	}
	return text
}

func (s *Simulator) matches(pod *corev1.Pod, scopes ...scope) bool {
	for _, sc := range scopes {
		if !sc.selector.Matches(labels.Set(pod.Labels)) || !sc.covers(s.namespace(pod.Namespace)) {
			return false
		}
	}
	return true
}

// tally keeps count, node by node, of the pods that are in all its scopes.
type tally struct {
	scopes []scope
	// skipsStopping leaves out terminating pods, as topology spread does.
	skipsStopping bool
	byNode        map[*node]int
}

func (t *tally) count(n *node, delta int, stopping bool) {
	if !stopping || !t.skipsStopping {
		t.byNode = bump(t.byNode, n, delta)
	}
}

func (s *Simulator) tally(skipsStopping bool, scopes ...scope) *tally {
	key := "all"
	if skipsStopping {
		key = "running"
	}
	for _, sc := range scopes {
		key += ";" + sc.String()
	}
	t := s.tallies[key]
	if t != nil {
		return t
	}
	t = &tally{scopes: scopes, skipsStopping: skipsStopping}
	s.tallies[key] = t
	for _, ns := range s.namespacesOf(scopes[0]) {
		ns.tallies.put(scopes[0].selector, t)
		for _, m := range ns.candidates(scopes[0].selector) {
			s.join(t, m)
		}
	}
	return t
}

func (s *Simulator) namespacesOf(sc scope) []*namespace {
	var found []*namespace
	for _, name := range slices.Compact(slices.Sorted(slices.Values(sc.namespaces))) {
		found = append(found, s.namespace(name))
	}
	if sc.namespaceSelector == nil {
		return found
	}
	// A namespace with no bound pod yet may still receive one.
	for _, object := range cluster.All[*corev1.Namespace](s.view) {
		s.namespace(object.Name)
	}
	for name, ns := range s.namespaces {
		if !slices.Contains(sc.namespaces, name) && sc.covers(ns) {
			found = append(found, ns)
		}
	}
	return found
}

func (s *Simulator) joinTallies(m *member) {
	for _, t := range s.namespace(m.pod.Namespace).tallies.near(m.pod.Labels) {
		s.join(t, m)
	}
}

func (s *Simulator) join(t *tally, m *member) {
	if !s.matches(m.pod, t.scopes...) {
		return
	}
	m.tallies = append(m.tallies, t)
	if m.atHome {
		t.count(m.home, 1, m.stopping())
	}
	for _, n := range m.replacements {
		t.count(n, 1, false)
	}
}
