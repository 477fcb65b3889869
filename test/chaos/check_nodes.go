package chaos

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// storedClaim is the annotation's format, written out here so that a change to it has to be made on purpose.
type storedClaim struct {
	Cordoned bool
	Holders  []struct {
		Kind, Name, Stage string
		UID               types.UID
	}
}

// claimOf reads a claim that is missing or broken as one that records nothing.
func claimOf(node *corev1.Node) storedClaim {
	var claim storedClaim
	if json.Unmarshal([]byte(node.Annotations[v1alpha1.ClaimAnnotation]), &claim) != nil {
		return storedClaim{}
	}
	return claim
}

// sluiceMarks are the marks on a node that no person in the history made.
func sluiceMarks(node *corev1.Node) []string {
	var marks []string
	if node.Spec.Unschedulable && node.Annotations[outsideCordon] == "" {
		marks = append(marks, "cordon")
	}
	for _, taint := range node.Spec.Taints {
		if strings.HasPrefix(taint.Key, "sluice.dev/") {
			marks = append(marks, taint.Key)
		}
	}
	for _, key := range []string{v1alpha1.ScaleDownDisabledAnnotation, v1alpha1.DoNotDisruptAnnotation, corev1.LabelNodeExcludeBalancers} {
		if node.Annotations[key]+node.Labels[key] != "" {
			marks = append(marks, key)
		}
	}
	return marks
}

func hasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}

func (r *replay) nodeChanged(before, after *corev1.Node) {
	if after == nil {
		r.nodeDeleted(before)
		return
	}
	r.nodes[after.Name] = after
	if slices.ContainsFunc(after.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	}) {
		r.died.Insert(after.UID)
	}
	r.checkClaim(after)
	if before == nil {
		return
	}
	if byPerson(before, after) {
		if before.Spec.Unschedulable && !after.Spec.Unschedulable && after.Spec.ProviderID != "" && r.deleting.Has(after.UID) {
			r.reclaimed.Insert(after.UID)
		}
		return
	}
	if before.Annotations[outsideCordon] != "" && before.Spec.Unschedulable && !after.Spec.Unschedulable {
		r.broke(OwnMarksOnly, "someone else's cordon of node %s was lifted", after.Name)
	}
	if hasTaint(before, outsideTaint) != hasTaint(after, outsideTaint) {
		r.broke(OwnMarksOnly, "someone else's taint on node %s was overwritten", after.Name)
	}
}

func (r *replay) checkClaim(node *corev1.Node) {
	claim, marks := claimOf(node), sluiceMarks(node)
	if len(marks) > 0 && len(claim.Holders) == 0 || slices.Contains(marks, "cordon") && !claim.Cordoned {
		r.broke(MarksRecorded, "node %s has marks %v, and claim %q", node.Name, marks, node.Annotations[v1alpha1.ClaimAnnotation])
	}
	var workers []string
	for _, holder := range claim.Holders {
		if holder.Stage == "Tainted" || holder.Stage == "Working" {
			workers = append(workers, holder.Name)
			r.taken.Insert(node.UID)
		}
		if holder.Kind == "NodeDrain" && !slices.Contains(r.members[holder.UID], node.UID) {
			r.broke(MembersOnly, "NodeDrain %s holds node %s (%s), which its status does not list", holder.Name, node.Name, node.UID)
		}
	}
	if len(workers) > 1 {
		r.broke(OneWorker, "%v all work on node %s", workers, node.Name)
	}
}

func (r *replay) nodeDeleted(node *corev1.Node) {
	delete(r.nodes, node.Name)
	for _, pod := range r.podsOn(node) {
		r.stranded.Insert(pod.Name)
		r.disturbed.Insert(workloadOf(pod))
	}
	if node.Annotations[outsideRemoval] != "" {
		return
	}
	r.buried.Insert(node.Name)
	r.checkMayGo(node, "was deleted")
	if !r.deleting.Has(node.UID) {
		r.broke(DrainedFirst, "node %s was deleted before any NodeDrain stored Deleting for it", node.Name)
	}
}

func (r *replay) checkMayGo(node *corev1.Node, did string) {
	for _, pod := range r.podsOn(node) {
		if !r.doomsPods(node) && !ownedBy(pod, "DaemonSet") {
			r.broke(DrainedFirst, "node %s %s under pod %s", node.Name, did, pod.Name)
		}
	}
	if r.pinned.Has(node.Name) {
		r.broke(LocalVolumesStay, "node %s %s with its bound local volume", node.Name, did)
	}
}

// doomsPods reports whether a node may go with pods on it, through no fault of Sluice's.
func (r *replay) doomsPods(node *corev1.Node) bool {
	return r.died.Has(node.UID) || r.reclaimed.Has(node.UID)
}
