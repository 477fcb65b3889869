package claim

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// metadata is the part of a merge patch that nodes and pods share. It names each key that changes, and never a
// whole map, because the objects it is made from are trimmed and lack keys that the stored ones have.
type metadata struct {
	UID             types.UID               `json:"uid"`
	ResourceVersion string                  `json:"resourceVersion"`
	Labels          map[string]*string      `json:"labels,omitempty"`
	Annotations     map[string]*string      `json:"annotations,omitempty"`
	OwnerReferences []metav1.OwnerReference `json:"ownerReferences,omitempty"`
}

func metadataPatch(from, to metav1.Object) metadata {
	return metadata{
		UID: from.GetUID(), ResourceVersion: from.GetResourceVersion(),
		Labels: changes(from.GetLabels(), to.GetLabels()), Annotations: changes(from.GetAnnotations(), to.GetAnnotations()),
	}
}

func changes(from, to map[string]string) map[string]*string {
	diff := map[string]*string{}
	for key := range from {
		if _, kept := to[key]; !kept {
			diff[key] = nil
		}
	}
	for key, value := range to {
		if old, had := from[key]; !had || old != value {
			diff[key] = &value
		}
	}
	return diff
}

// NodePatch returns the JSON merge patch from a node to what Hold or Release made of it. It fails with a conflict
// if the node has changed since.
func NodePatch(from, to *corev1.Node) []byte {
	type spec struct {
		Unschedulable *bool          `json:"unschedulable,omitempty"`
		Taints        []corev1.Taint `json:"taints"`
	}
	s := spec{Taints: to.Spec.Taints}
	if from.Spec.Unschedulable != to.Spec.Unschedulable {
		s.Unschedulable = &to.Spec.Unschedulable
	}
	patch, _ := json.Marshal(struct {
		Metadata metadata `json:"metadata"`
		Spec     spec     `json:"spec"`
	}{metadataPatch(from, to), s})
	return patch
}

// PodPatch returns the JSON merge patch from a pod to what ReleasePod or RestorePod made of it. It fails with a
// conflict if the pod has changed since.
func PodPatch(from, to *corev1.Pod) []byte {
	m := metadataPatch(from, to)
	m.OwnerReferences = to.OwnerReferences
	patch, _ := json.Marshal(struct {
		Metadata metadata `json:"metadata"`
	}{m})
	return patch
}

// Progress is what a node's conditions say about its drain.
type Progress string

const (
	// NoProgress has neither condition.
	NoProgress Progress = ""
	// InProgress has DrainInProgress True and Drained False.
	InProgress Progress = v1alpha1.NodeDrainInProgress
	// Drained has them the other way round.
	Drained Progress = v1alpha1.NodeDrained
)

// conditionReason tells Sluice's conditions from those that an admin or another controller has set.
const conditionReason = "SluiceNodeDrain"

// ProgressOf returns what Sluice's conditions on a node say, and whether someone else's stand in their place.
func ProgressOf(node *corev1.Node) (progress Progress, foreign bool) {
	for _, c := range node.Status.Conditions {
		if kind := Progress(c.Type); (kind == InProgress || kind == Drained) && c.Status == corev1.ConditionTrue {
			if c.Reason != conditionReason {
				return NoProgress, true
			}
			progress = kind
		}
	}
	return progress, false
}

// ProgressPatch returns the strategic merge patch of nodes/status that publishes, or removes, the conditions.
func ProgressPatch(node *corev1.Node, progress Progress, drain string, now metav1.Time) []byte {
	type condition struct {
		corev1.NodeCondition `json:",inline"`
		Directive            string `json:"$patch,omitempty"`
	}
	var patch struct {
		Metadata metadata `json:"metadata"`
		Status   struct {
			Conditions []condition `json:"conditions"`
		} `json:"status"`
	}
	patch.Metadata = metadataPatch(node, node)
	for _, kind := range []Progress{InProgress, Drained} {
		c := condition{NodeCondition: corev1.NodeCondition{
			Type: corev1.NodeConditionType(kind), Status: corev1.ConditionFalse, Reason: conditionReason,
			Message: "NodeDrain " + drain, LastTransitionTime: now, LastHeartbeatTime: now,
		}}
		switch progress {
		case kind:
			c.Status = corev1.ConditionTrue
		case NoProgress:
			c.Directive = "delete"
		}
		patch.Status.Conditions = append(patch.Status.Conditions, c)
	}
	text, _ := json.Marshal(patch)
	return text
}
