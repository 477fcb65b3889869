package drain

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// peers is what other drains have, and need in order to finish.
//
// A drain that keeps its nodes until all are done could deadlock with another over the last slots or members. So
// once it has started, all its members are as good as taken, and it does not start until all of them could be.
type peers struct {
	taken sets.Set[string]
	// promised are the pending members of other drains that keep their nodes and have started.
	promised sets.Set[string]
	// atomic names the atomic drain to which a node is promised.
	atomic  map[string]string
	holders sets.Set[string]
	// counted and full are worked out once, when first needed.
	counted sets.Set[string]
	full    *cause
}

func keepsNodes(spec *v1alpha1.NodeDrainSpec) bool {
	return spec.Action != v1alpha1.ActionDelete || isAtomic(spec)
}

func (p *pass) survey() *peers {
	s := &peers{taken: sets.New[string](), promised: sets.New[string](), atomic: map[string]string{}, holders: sets.New[string]()}
	if p.Config.MaxUnavailableNodes == nil && !p.atomic() {
		return s
	}
	for node, c := range p.Nodes.Taken() {
		s.taken.Insert(node)
		for _, h := range c.Holders {
			if h.Stage != claim.Queued {
				s.holders.Insert(h.Name)
			}
		}
	}
	for name := range s.holders {
		peer := p.Peer(name)
		if name == p.Drain.Name || peer == nil || !keepsNodes(&peer.Spec) || peer.Status.Phase.Finished() {
			continue
		}
		for _, node := range peer.Status.Nodes {
			if node.Phase == v1alpha1.NodePhasePending {
				s.promised.Insert(node.Name)
			}
			if isAtomic(&peer.Spec) {
				s.atomic[node.Name] = name
			}
		}
	}
	return s
}

func (s *peers) take(node string) {
	s.taken.Insert(node)
	if s.counted != nil {
		s.counted.Insert(node)
	}
}

func (p *pass) capTooSmall() *cause {
	limit := p.Config.MaxUnavailableNodes
	needed := 1
	if keepsNodes(p.spec) {
		needed = len(p.filter(func(m *member) bool { return !m.ended() }))
	}
	if limit == nil || needed <= *limit {
		return nil
	}
	return &cause{v1alpha1.ReasonCapTooSmall, fmt.Sprintf(
		"the drain must hold %s at once, and maxUnavailableNodes in ConfigMap %s is %d; raise it, or split the drain",
		report.Count(needed, "node"), v1alpha1.ConfigMapName, *limit)}
}

// overCap returns why maxUnavailableNodes has no slot for a member, or nil.
func (p *pass) overCap(m *member, s *peers) *cause {
	limit := p.Config.MaxUnavailableNodes
	if limit == nil {
		return nil
	}
	if s.counted == nil {
		s.counted = p.counted(s)
	}
	needed := len(s.counted)
	if !s.counted.Has(m.Name) {
		needed++
	}
	if needed <= *limit || s.taken.Has(m.Name) && (needed == len(s.taken) || !keepsNodes(p.spec)) {
		return nil
	}
	p.plan.Watch.Claims, p.plan.Watch.Cluster = true, true
	if s.full == nil {
		s.full = &cause{v1alpha1.ReasonClusterCap, fmt.Sprintf("maxUnavailableNodes is %d; waiting for NodeDrain %s to give nodes back",
			*limit, cmp.Or(report.List(sets.List(s.holders)), p.Drain.Name))}
	}
	return s.full
}

// counted returns the nodes that this drain must find slots for before it takes another.
func (p *pass) counted(s *peers) sets.Set[string] {
	if keepsNodes(p.spec) && p.started() {
		return s.taken.Clone()
	}
	nodes := s.taken.Union(s.promised)
	if keepsNodes(p.spec) {
		for _, m := range p.filter(in(v1alpha1.NodePhasePending)) {
			nodes.Insert(m.Name)
		}
	}
	return nodes
}

func (p *pass) atomicRival(s *peers) *cause {
	if !p.atomic() || p.started() {
		return nil
	}
	for _, m := range p.filter(in(v1alpha1.NodePhasePending)) {
		if rival, ok := s.atomic[m.Name]; ok {
			p.plan.Watch.Claims = true
			return &cause{v1alpha1.ReasonOtherDrain, fmt.Sprintf("waiting for NodeDrain %s, which is atomic too and shares node %s", rival, m.Name)}
		}
	}
	return nil
}
