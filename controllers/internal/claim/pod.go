package claim

import (
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Surge is the record on a pod that a drain has released from its ReplicaSet.
type Surge struct {
	Version    int       `json:"version"`
	Drain      string    `json:"drain"`
	DrainUID   types.UID `json:"drainUID"`
	ReplicaSet types.UID `json:"replicaSet"`
	Hash       string    `json:"hash"`
}

// ReadSurge returns the record on a released pod.
func ReadSurge(pod *corev1.Pod) (Surge, error) {
	var s Surge
	err := json.Unmarshal([]byte(pod.Annotations[v1alpha1.ReleasedAnnotation]), &s)
	if err == nil && (s.Version != formatVersion || s.Hash == "") {
		err = fmt.Errorf("it lacks a hash or format version %d", formatVersion)
	}
	if err != nil {
		return Surge{}, fmt.Errorf("annotation %s on pod %s/%s cannot be read: %w", v1alpha1.ReleasedAnnotation, pod.Namespace, pod.Name, err)
	}
	return s, nil
}

// ReleasePod returns a copy of a Deployment's pod that its ReplicaSet no longer counts, and so replaces. The owner
// reference stays, so that deleting the Deployment still collects the pod.
func ReleasePod(pod *corev1.Pod, drain metav1.Object) *corev1.Pod {
	pod = pod.DeepCopy()
	owner := metav1.GetControllerOfNoCopy(pod)
	owner.Controller = ptr.To(false)
	text, _ := json.Marshal(Surge{ // Strings always encode.
		Version: formatVersion, Drain: drain.GetName(), DrainUID: drain.GetUID(),
		ReplicaSet: owner.UID, Hash: pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey],
	})
	delete(pod.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	set(&pod.Annotations, v1alpha1.ReleasedAnnotation, string(text))
	return pod
}

// RestorePod returns a copy of a released pod as it was before.
func RestorePod(pod *corev1.Pod) (*corev1.Pod, error) {
	s, err := ReadSurge(pod)
	if err != nil {
		return nil, err
	}
	pod = pod.DeepCopy()
	delete(pod.Annotations, v1alpha1.ReleasedAnnotation)
	set(&pod.Labels, appsv1.DefaultDeploymentUniqueLabelKey, s.Hash)
	for i, ref := range pod.OwnerReferences {
		if ref.UID == s.ReplicaSet && metav1.GetControllerOfNoCopy(pod) == nil {
			pod.OwnerReferences[i].Controller = ptr.To(true)
		}
	}
	return pod, nil
}
