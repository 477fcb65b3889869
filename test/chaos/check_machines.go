package chaos

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Census is a cloud's own account of a group. Machines go by the names of their nodes.
type Census struct {
	// Machines are those that the group began with, and Alive those of them that it ends with.
	Machines, Alive []string
	// Size is what the group is meant to have in the end.
	Size int
}

// pointOfNoReturn judges a member when Deleting is first stored for it, which is before any provider may be called.
func (r *replay) pointOfNoReturn(drain *v1alpha1.NodeDrain, member v1alpha1.NodeStatus) {
	r.deleting.Insert(member.UID)
	if drain.Spec.Deletion.Replace {
		r.replaced.Insert(member.Name)
	} else {
		r.shed.Insert(member.Name)
	}
	if drain.Labels[v1alpha1.RemedyPolicyLabel] != "" && !r.died.Has(member.UID) {
		r.broke(OnlyDeadReplaced, "NodeDrain %s replaces node %s, which was never down", drain.Name, member.Name)
	}
	if node := r.nodes[member.Name]; node != nil && node.UID == member.UID {
		r.checkMayGo(node, "reached Deleting")
	}
}

func (r *replay) checkCensus(census Census) {
	ended := sets.New(census.Machines...).Delete(census.Alive...)
	for _, name := range sets.List(ended.Difference(r.shed).Difference(r.replaced)) {
		r.broke(DrainedFirst, "the machine of node %s ended, and no NodeDrain stored Deleting for it", name)
	}
	for _, name := range sets.List(r.buried.Intersection(sets.New(census.Alive...))) {
		r.broke(MachineFirst, "node %s was deleted, and its machine still runs", name)
	}
	// A machine that one drain shed and another replaced may count as either.
	most, least := ended.Intersection(r.shed), ended.Intersection(r.shed).Difference(r.replaced)
	if shrunk := len(census.Machines) - census.Size; shrunk > most.Len() || shrunk < least.Len() {
		r.broke(ShrinksOnce, "the group went from %d to %d, for the machines %v", len(census.Machines), census.Size, sets.List(most))
	}
}
