package placement

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// constraint is one topology spread constraint.
type constraint struct {
	topology                     *topology
	pods                         *tally
	maxSkew, minDomains, self    int
	honorsAffinity, honorsTaints bool
	// needs are the topologies that a node must all have to be counted.
	needs []*topology
	// domainsKey is the same for constraints that count the same nodes.
	domainsKey string
}

// domainCount is how many domains a constraint spans.
type domainCount struct{ domains, closings int }

func (s *Simulator) constraintsOf(pod *corev1.Pod, action corev1.UnsatisfiableConstraintAction) []constraint {
	var constraints []constraint
	var needs []*topology
	var keys []string
	for _, c := range pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != action {
			continue
		}
		selector := compile(c.LabelSelector)
		for _, key := range c.MatchLabelKeys {
			if value, ok := pod.Labels[key]; ok {
				selector = narrowed(selector, labels.SelectorFromValidatedSet(labels.Set{key: value}))
			}
		}
		next := s.constraint(pod, selector, c.TopologyKey, int(c.MaxSkew))
		next.minDomains = int(ptr.Deref(c.MinDomains, 1))
		next.honorsAffinity = ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
		next.honorsTaints = ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
		constraints, needs, keys = append(constraints, next), append(needs, next.topology), append(keys, c.TopologyKey)
	}
	for i := range constraints {
		c := &constraints[i]
		c.needs, c.domainsKey = needs, fmt.Sprint(i, keys, c.honorsAffinity, c.honorsTaints)
	}
	return constraints
}

func (s *Simulator) constraint(pod *corev1.Pod, selector labels.Selector, key string, maxSkew int) constraint {
	c := constraint{topology: s.topology(key), pods: &tally{}, maxSkew: maxSkew, honorsAffinity: true}
	if selector.Matches(labels.Set(pod.Labels)) {
		c.self = 1
	}
	// To the scheduler, an empty selector matches the pod itself and counts no other.
	if !selector.Empty() {
		c.pods = s.tally(true, scope{selector: selector, namespaces: []string{pod.Namespace}})
	}
	return c
}

func narrowed(selector, by labels.Selector) labels.Selector {
	requirements, _ := by.Requirements()
	return selector.Add(requirements...)
}

// defaultConstraints are the scheduler's own, for a pod that has none: they keep apart the pods of one owner that
// are behind the same Services.
func (s *Simulator) defaultConstraints(pod *corev1.Pod) []constraint {
	served := labels.Set{}
	for _, selector := range s.servicesIn(pod.Namespace).near(pod.Labels) {
		if labels.ValidatedSetSelector(selector).Matches(labels.Set(pod.Labels)) {
			maps.Copy(served, selector)
		}
	}
	selector := narrowed(labels.SelectorFromValidatedSet(served), compile(s.ownerSelector(pod)))
	if selector.Empty() {
		return nil
	}
	byHost := s.constraint(pod, selector, corev1.LabelHostname, 3)
	byZone := byHost
	byZone.topology, byZone.maxSkew = s.topology(corev1.LabelTopologyZone), 5
	return []constraint{byHost, byZone}
}

func (s *Simulator) servicesIn(name string) *shelf[labels.Set] {
	ns := s.namespace(name)
	if ns.services == nil {
		ns.services = &shelf[labels.Set]{}
		for _, service := range cluster.In[*corev1.Service](s.view, name) {
			if selector := service.Spec.Selector; len(selector) > 0 {
				ns.services.put(labels.SelectorFromValidatedSet(selector), selector)
			}
		}
	}
	return ns.services
}

func (s *Simulator) ownerSelector(pod *corev1.Pod) *metav1.LabelSelector {
	switch owner := cluster.Owner(pod); {
	case owner == nil:
	case owner.Kind == "ReplicaSet":
		if set := cluster.Get[*cluster.ReplicaSet](s.view, pod.Namespace, owner.Name); set != nil {
			return set.Spec.Selector
		}
	case owner.Kind == "StatefulSet":
		if set := cluster.Get[*appsv1.StatefulSet](s.view, pod.Namespace, owner.Name); set != nil {
			return set.Spec.Selector
		}
	}
	return nil
}

func (c *constraint) labelled(n *node) bool {
	return !slices.ContainsFunc(c.needs, func(t *topology) bool { return t.domain[n.index] == noDomain })
}

func (c *constraint) includes(g *gate, n *node) bool {
	view := g.of(n)
	return c.labelled(n) && (!c.honorsAffinity || view.selected) &&
		(!c.honorsTaints || view.tolerated && (!n.closed || g.toleratesDrain))
}

func (s *Simulator) censusOf(c *constraint, g *gate) *census {
	return s.census(c.topology, c.pods, func(n *node) bool { return c.includes(g, n) })
}

// ceiling is a hard constraint as the pods now stand: a domain with more than most takes no further pod.
type ceiling struct {
	*census
	most int
}

func (s *Simulator) ceilingOf(c *constraint, g *gate) ceiling {
	counts, fewest := s.censusOf(c, g), 0
	if domains := s.domainsOf(c, g); domains >= c.minDomains && len(counts.occupied) == domains && domains > 0 {
		fewest = counts.least()
	}
	return ceiling{counts, fewest + c.maxSkew - c.self}
}

func (s *Simulator) domainsOf(c *constraint, g *gate) int {
	if known, ok := g.domains[c.domainsKey]; ok && (!c.honorsTaints || known.closings == s.closings) {
		return known.domains
	}
	seen, domains := make([]bool, len(s.nodes)), 0
	for _, n := range s.nodes {
		if domain := c.topology.domain[n.index]; domain != noDomain && !seen[domain] && c.includes(g, n) {
			seen[domain] = true
			domains++
		}
	}
	g.domains[c.domainsKey] = domainCount{domains, s.closings}
	return domains
}

func skewed(ceilings []ceiling, n *node) bool {
	for _, c := range ceilings {
		if count, labelled := c.at(n); !labelled || count > c.most {
			return true
		}
	}
	return false
}
