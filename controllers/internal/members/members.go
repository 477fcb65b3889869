// Package members says which nodes a NodeDrain has, for those that look at it from outside.
package members

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// Of returns the nodes that a drain holds or has yet to take. The view needs only Nodes.
func Of(view *cluster.View, drain *v1alpha1.NodeDrain) []string {
	if drain.Spec.DryRun {
		return nil
	}
	var names []string
	if len(drain.Status.Nodes) == 0 && !drain.Status.Phase.Finished() {
		names = askedFor(view, drain)
	}
	for _, member := range drain.Status.Nodes {
		node := view.Node(member.Name)
		if node == nil || node.UID != member.UID {
			continue
		}
		c, _ := claim.Read(node) // A claim that cannot be read is a taker of its own.
		stage := c.Holder(drain.UID).Stage
		if stage != "" && stage != claim.Queued || !member.Phase.Ended() && !drain.Status.Phase.Finished() {
			names = append(names, member.Name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return released(drain, name) })
}

func askedFor(view *cluster.View, drain *v1alpha1.NodeDrain) (names []string) {
	for _, name := range drain.Spec.NodeNames {
		names = append(names, string(name))
	}
	if drain.Spec.NodeSelector == nil {
		return names
	}
	if selector, err := drain.Spec.NodeSelector.Compile(); err == nil && drain.Status.ObservedGeneration < drain.Generation {
		for _, node := range cluster.All[*corev1.Node](view) {
			if selector.Matches(labels.Set(node.Labels)) {
				names = append(names, node.Name)
			}
		}
	}
	return names
}

// released reports whether a node is being given back. One that is Deleting cannot be.
func released(drain *v1alpha1.NodeDrain, name string) bool {
	return slices.Contains(drain.Spec.ReleaseNodes, v1alpha1.NodeName(name)) && Phase(drain, name) != v1alpha1.NodePhaseDeleting
}

// Phase is Pending until the drain has fixed its members.
func Phase(drain *v1alpha1.NodeDrain, name string) v1alpha1.NodePhase {
	return cmp.Or(drain.Status.Member(name).Phase, v1alpha1.NodePhasePending)
}
