package placement

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

type ruleKind int

const (
	attracts ruleKind = iota
	repels
	prefers
)

// rule is one term of pod affinity or anti-affinity. It binds the pods that hold it, and also the pods it selects.
type rule struct {
	kind     ruleKind
	scope    scope
	topology *topology
	// weight is what a domain gains for each pod in it. It is negative for anti-affinity.
	weight   int
	holders  *tally
	selected *tally
}

// ruleBook holds each distinct rule once.
type ruleBook struct {
	byText     map[string]*rule
	byAffinity map[affinityKey][]*rule
	shelf      shelf[*rule]
}

type affinityKey struct {
	affinity  *corev1.Affinity
	namespace string
}

func newRuleBook() ruleBook {
	return ruleBook{byText: map[string]*rule{}, byAffinity: map[affinityKey][]*rule{}}
}

// rulesOf needs no matchLabelKeys: the API server merges them into the selectors when it creates a pod.
func (s *Simulator) rulesOf(pod *corev1.Pod) []*rule {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.PodAffinity == nil && affinity.PodAntiAffinity == nil {
		return nil
	}
	key := affinityKey{affinity, pod.Namespace}
	rules, known := s.rules.byAffinity[key]
	if known {
		return rules
	}
	add := func(kind ruleKind, sign int, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for _, term := range required {
			rules = append(rules, s.rule(kind, sign, term, pod.Namespace))
		}
		for _, term := range preferred {
			rules = append(rules, s.rule(prefers, sign*int(term.Weight), term.PodAffinityTerm, pod.Namespace))
		}
	}
	if a := affinity.PodAffinity; a != nil {
		add(attracts, 1, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		add(repels, -1, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	s.rules.byAffinity[key] = rules
	return rules
}

func (s *Simulator) rule(kind ruleKind, weight int, term corev1.PodAffinityTerm, namespace string) *rule {
	sc := scope{selector: compile(term.LabelSelector), namespaces: term.Namespaces}
	if term.NamespaceSelector != nil {
		sc.namespaceSelector = compile(term.NamespaceSelector)
	} else if len(term.Namespaces) == 0 {
		sc.namespaces = []string{namespace}
	}
	text := fmt.Sprintf("%d %d %s %s", kind, weight, term.TopologyKey, sc)
	r := s.rules.byText[text]
	if r == nil {
		r = &rule{kind: kind, scope: sc, topology: s.topology(term.TopologyKey), weight: weight, holders: &tally{}}
		s.rules.byText[text] = r
		s.rules.shelf.put(sc.selector, r)
	}
	return r
}

// neighbours is what pod affinity asks of one pod's place, as the other pods now stand.
type neighbours struct {
	// wanted must each have a pod in the node's domain, unless the pod is the first of a group that wants itself.
	wanted  []*census
	founder bool
	// shunned are the pods that this one avoids, and shunning those that avoid it.
	shunned, shunning []*census
	liked             []weighted
}

type weighted struct {
	*census
	weight int
}

func (s *Simulator) neighboursOf(pod *corev1.Pod, own []*rule) neighbours {
	var near neighbours
	var attracting []*rule
	for _, r := range own {
		if r.kind == attracts {
			attracting = append(attracting, r)
			continue
		}
		if r.selected == nil {
			r.selected = s.tally(false, r.scope)
		}
		if c := s.census(r.topology, r.selected, nil); r.kind == repels {
			near.shunned = append(near.shunned, c)
		} else {
			near.liked = append(near.liked, weighted{c, r.weight})
		}
	}
	near.wanted, near.founder = s.wantedBy(pod, attracting)
	for _, r := range s.rules.shelf.near(pod.Labels) {
		if len(r.holders.byNode) == 0 || !s.matches(pod, r.scope) {
			continue
		}
		if c := s.census(r.topology, r.holders, nil); r.kind == repels {
			near.shunning = append(near.shunning, c)
		} else {
			near.liked = append(near.liked, weighted{c, r.weight})
		}
	}
	return near
}

// wantedBy counts only pods that satisfy every required term at once, as the scheduler does.
func (s *Simulator) wantedBy(pod *corev1.Pod, rules []*rule) (wanted []*census, founder bool) {
	if len(rules) == 0 {
		return nil, false
	}
	var scopes []scope
	for _, r := range rules {
		scopes = append(scopes, r.scope)
	}
	partners := s.tally(false, scopes...)
	founder = s.matches(pod, scopes...)
	for _, r := range rules {
		c := s.census(r.topology, partners, nil)
		wanted, founder = append(wanted, c), founder && len(c.occupied) == 0
	}
	return wanted, founder
}

func (near *neighbours) refuses(n *node) refusal {
	for _, c := range near.wanted {
		if count, labelled := c.at(n); !labelled || count == 0 && !near.founder {
			return affinityUnmet
		}
	}
	for _, c := range near.shunned {
		if count, _ := c.at(n); count > 0 {
			return ownAntiAffinity
		}
	}
	for _, c := range near.shunning {
		if count, _ := c.at(n); count > 0 {
			return othersAntiAffinity
		}
	}
	return admitted
}

func (near *neighbours) liking(n *node) int64 {
	sum := 0
	for _, w := range near.liked {
		count, _ := w.at(n)
		sum += count * w.weight
	}
	return int64(sum)
}
