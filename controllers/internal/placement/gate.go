package placement

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// gate is what a pod asks of a node's own labels, taints and features. No move changes the answers, and most pods
// ask the same, so each is worked out once.
type gate struct {
	required    nodeaffinity.RequiredNodeAffinity
	preferred   *nodeaffinity.PreferredSchedulingTerms
	tolerations []corev1.Toleration
	features    []string

	toleratesCordon, toleratesDrain bool
	nodes                           []nodeView
	domains                         map[string]domainCount
}

// nodeView is how one node looks through a gate.
type nodeView struct {
	known, selected, featured, cordoned, tolerated bool
	softTaints                                     uint8
	preference                                     int32
}

var (
	cordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	drainTaint  = corev1.Taint{Key: v1alpha1.DrainingTaint, Effect: corev1.TaintEffectNoSchedule}
)

func (s *Simulator) gateOf(m *member) *gate {
	spec := corev1.PodSpec{NodeSelector: m.pod.Spec.NodeSelector, Tolerations: m.pod.Spec.Tolerations}
	if a := m.pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		spec.Affinity = &corev1.Affinity{NodeAffinity: a.NodeAffinity}
	}
	features := featuresOf(m)
	encoded, _ := spec.Marshal() // Generated code that cannot fail.
	key := string(encoded) + strings.Join(features, ",")
	if g := s.gates[key]; g != nil {
		return g
	}
	g := &gate{
		required:    nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity),
		tolerations: spec.Tolerations, features: features,
		nodes: make([]nodeView, len(s.nodes)), domains: map[string]domainCount{},
	}
	if spec.Affinity != nil {
		// The API server has refused terms that do not parse.
		g.preferred, _ = nodeaffinity.NewPreferredSchedulingTerms(spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	g.toleratesCordon = g.tolerates(&cordonTaint)
	g.toleratesDrain = g.toleratesCordon && g.tolerates(&drainTaint)
	s.gates[key] = g
	return g
}

// featuresOf returns the kubelet features that a pod needs. Only those that its present node declares count, since
// an older cluster neither declares nor asks for them.
func featuresOf(m *member) []string {
	if m.home == nil || len(m.home.object.Status.DeclaredFeatures) == 0 {
		return nil
	}
	framework := nodedeclaredfeatures.DefaultFramework
	needed, _ := framework.InferForPodScheduling(&nodedeclaredfeatures.PodInfo{Spec: &m.pod.Spec}, version.MajorMinor(1, 0))
	names, _ := framework.Unmap(needed) // The set comes from this framework.
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains(m.home.object.Status.DeclaredFeatures, name)
	})
}

func (g *gate) tolerates(taint *corev1.Taint) bool {
	return schedulinghelper.TolerationsTolerateTaint(logr.Discard(), g.tolerations, taint, true)
}

func (g *gate) of(n *node) *nodeView {
	view := &g.nodes[n.index]
	if !view.known {
		*view = g.look(n.object, n.marked)
	}
	return view
}

// look leaves out the cordon and taints of a node that Sluice has marked. They are in its being closed.
func (g *gate) look(n *corev1.Node, marked bool) nodeView {
	view := nodeView{known: true, tolerated: true, cordoned: n.Spec.Unschedulable && !marked && !g.toleratesCordon}
	view.selected, _ = g.required.Match(n) // A term that does not parse matches nothing, here as in the scheduler.
	view.featured = !slices.ContainsFunc(g.features, func(f string) bool { return !slices.Contains(n.Status.DeclaredFeatures, f) })
	for i := range n.Spec.Taints {
		switch taint := &n.Spec.Taints[i]; {
		case g.tolerates(taint), marked && (taint.Key == cordonTaint.Key || taint.Key == drainTaint.Key):
		case taint.Effect == corev1.TaintEffectPreferNoSchedule:
			view.softTaints++
		default:
			view.tolerated = false
		}
	}
	if g.preferred != nil {
		view.preference = int32(g.preferred.Score(n))
	}
	return view
}

func (g *gate) refuses(n *node) refusal {
	switch view := g.of(n); {
	case view.cordoned:
		return cordoned
	case !view.tolerated:
		return untoleratedTaint
	case !view.selected:
		return notSelected
	case !view.featured:
		return featureMissing
	}
	return admitted
}
