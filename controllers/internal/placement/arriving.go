package placement

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// Arriving returns, hardest first, the pods that will soon take room whatever else is decided: those that wait for
// a node, and one for each replacement that a controller has yet to create. evicted tells the pods whose eviction
// the view may not show yet. Pass each to Remove, and then to Reserve.
func Arriving(v *cluster.View, evicted func(*corev1.Pod) bool) []*corev1.Pod {
	leaving := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || evicted(pod) }
	pods := slices.DeleteFunc(v.PodsOn(""), func(pod *corev1.Pod) bool {
		return leaving(pod) || cluster.Finished(pod) || cluster.Daemon(pod) || len(pod.Spec.SchedulingGates) > 0
	})
	for _, set := range cluster.All[*cluster.ReplicaSet](v) {
		pods = append(pods, missingFrom(v, set, leaving)...)
	}
	// Other controllers may wait until the old pod is gone, as a StatefulSet does.
	for _, node := range v.ClaimedNodes() {
		for _, pod := range v.PodsOn(node.Name) {
			if !leaving(pod) || cluster.Finished(pod) || cluster.Daemon(pod) {
				continue
			}
			if owner := cluster.Owner(pod); owner != nil && owner.Kind != "ReplicaSet" && !cluster.Mirror(pod) {
				pods = append(pods, pod)
			}
		}
	}
	HardestFirst(pods)
	return pods
}

// missingFrom returns copies of one of a ReplicaSet's pods, as many as it is short of.
func missingFrom(v *cluster.View, set *cluster.ReplicaSet, leaving func(*corev1.Pod) bool) []*corev1.Pod {
	missing := int(ptr.Deref(set.Spec.Replicas, 1))
	refused := slices.ContainsFunc(set.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool {
		return c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue
	})
	if missing == 0 || refused || set.DeletionTimestamp != nil {
		return nil
	}
	pods := v.PodsOf(set.UID)
	for _, pod := range pods {
		if !leaving(pod) && !cluster.Finished(pod) && !cluster.Released(pod) {
			missing--
		}
	}
	if missing <= 0 || len(pods) == 0 {
		return nil
	}
	sample := cluster.Sorted(pods)[0]
	copies := make([]*corev1.Pod, min(missing, maxMissing))
	for i := range copies {
		pod := &corev1.Pod{ObjectMeta: sample.ObjectMeta, Spec: sample.Spec}
		pod.Name, pod.UID, pod.DeletionTimestamp, pod.Spec.NodeName = fmt.Sprintf("%s-(new %d)", set.Name, i+1), "", nil, ""
		copies[i] = pod
	}
	return copies
}

// maxMissing is as many pods as the ReplicaSet controller creates in one burst. It bounds the work that a huge
// replica count causes.
const maxMissing = 500
