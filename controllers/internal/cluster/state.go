package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Name returns "namespace/name", or the name alone of a cluster-scoped object.
func Name(o metav1.Object) string {
	if o.GetNamespace() == "" {
		return o.GetName()
	}
	return o.GetNamespace() + "/" + o.GetName()
}

// Sorted sorts objects in place by namespace and name, and returns them.
func Sorted[T Object](objects []T) []T {
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}

// Owner returns a pod's controller, or the ReplicaSet that a surge released it from, or nil.
func Owner(pod *corev1.Pod) *metav1.OwnerReference {
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil || !Released(pod) {
		return ref
	}
	for i, ref := range pod.OwnerReferences {
		if ref.Kind == "ReplicaSet" {
			return &pod.OwnerReferences[i]
		}
	}
	return nil
}

// Released reports whether a surge has taken the pod from its ReplicaSet.
func Released(pod *corev1.Pod) bool { return pod.Annotations[v1alpha1.ReleasedAnnotation] != "" }

// Finished reports whether a pod has run to its end.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Mirror reports whether a pod stands for a static pod of its kubelet.
func Mirror(pod *corev1.Pod) bool {
	_, ok := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return ok
}

// Daemon reports whether a pod belongs to a DaemonSet, or says that it is like one.
func Daemon(pod *corev1.Pod) bool {
	owner := Owner(pod)
	return owner != nil && owner.Kind == "DaemonSet" || pod.Annotations[v1alpha1.DaemonSetPodAnnotation] == "true"
}

// PodCondition returns one of a pod's conditions, or an empty one.
func PodCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

// Ready reports whether a pod is ready and not stopping.
func Ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && PodCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// Unschedulable reports whether the scheduler has tried a pod and found it no node.
func Unschedulable(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && PodCondition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

// NodeCondition returns one of a node's conditions, or an empty one.
func NodeCondition(node *corev1.Node, kind corev1.NodeConditionType) corev1.NodeCondition {
	for _, c := range node.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.NodeCondition{}
}

// HasTaint reports whether a node carries a taint with this key.
func HasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}

// Down reports whether a node is not ready or is unreachable.
func Down(node *corev1.Node) bool {
	return NodeCondition(node, corev1.NodeReady).Status != corev1.ConditionTrue || HasTaint(node, corev1.TaintNodeUnreachable)
}

// ControlPlane reports whether a node runs the control plane.
func ControlPlane(node *corev1.Node) bool {
	_, current := node.Labels["node-role.kubernetes.io/control-plane"]
	_, older := node.Labels["node-role.kubernetes.io/master"]
	return current || older
}
