package podrules

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// workload is the pods that can stand in for each other: those of one controller, or of all the ReplicaSets of one.
type workload struct {
	owner      metav1.OwnerReference
	namespace  string
	deployment *cluster.Deployment
	sets       []*cluster.ReplicaSet
	// pods are neither finished nor stopping.
	pods []*corev1.Pod
	// desired is the replica count. For a controller that Sluice cannot read it is the pods seen lately.
	desired int
	// serving counts the pods that are ready and will stay so, as far as anyone can tell.
	serving int
	// releasing counts the releases whose replacements the view cannot show yet.
	releasing int
}

func (w *workload) String() string { return w.owner.Kind + " " + w.namespace + "/" + w.owner.Name }

// workloadOf returns nil for a pod that serves no workload: a bare pod, a Job's or a DaemonSet's.
func (j *Judge) workloadOf(pod *corev1.Pod) *workload {
	owner := cluster.Owner(pod)
	if owner == nil || isJob(pod) || cluster.Daemon(pod) {
		return nil
	}
	set := owned[*cluster.ReplicaSet](j.view, pod.Namespace, owner)
	if set != nil {
		if above := metav1.GetControllerOfNoCopy(set); above != nil {
			owner = above
		}
	}
	w, known := j.workloads[owner.UID]
	if !known {
		w = &workload{owner: *owner, namespace: pod.Namespace, sets: j.view.ReplicaSetsOf(owner.UID)}
		if set != nil && set.UID == owner.UID {
			w.sets = append(w.sets, set)
		}
		j.count(w)
		j.workloads[owner.UID] = w
	}
	return w
}

func owned[T cluster.Held](view *cluster.View, namespace string, ref *metav1.OwnerReference) T {
	if object := cluster.Get[T](view, namespace, ref.Name); object != nil && object.GetUID() == ref.UID {
		return object
	}
	return nil
}

func (j *Judge) count(w *workload) {
	for _, set := range w.sets {
		w.desired += replicas(set, set.Spec.Replicas)
		j.gather(w, set.UID, replicas(set, set.Spec.Replicas))
	}
	if w.deployment = owned[*cluster.Deployment](j.view, w.namespace, &w.owner); w.deployment != nil {
		w.desired = replicas(w.deployment, w.deployment.Spec.Replicas)
	}
	if set := owned[*appsv1.StatefulSet](j.view, w.namespace, &w.owner); set != nil {
		w.desired = replicas(set, set.Spec.Replicas)
		j.gather(w, set.UID, w.desired)
	} else if len(w.sets) == 0 {
		w.desired = max(len(slices.DeleteFunc(j.view.PodsOf(w.owner.UID), cluster.Finished)), j.Ledger.lastSize(w.owner.UID))
		j.gather(w, w.owner.UID, w.desired)
	}
}

func replicas(owner metav1.Object, field *int32) int {
	if owner.GetDeletionTimestamp() != nil {
		return 0
	}
	return int(ptr.Deref(field, 1))
}

// gather adds the pods of one controller. It is about to delete those it has beyond its size, and they might be
// any, so that many do not count as serving.
func (j *Judge) gather(w *workload, controller types.UID, size int) {
	var controlled, serving int
	for _, pod := range j.view.PodsOf(controller) {
		if pod.DeletionTimestamp != nil || cluster.Finished(pod) {
			continue
		}
		w.pods = append(w.pods, pod)
		if j.Ledger.releasing(pod) {
			w.releasing++
		}
		free := cluster.Released(pod) && !j.Ledger.restoring(pod) || j.Ledger.releasing(pod)
		if !free && !j.Ledger.Leaving(pod.UID) {
			controlled++
		}
		if j.serves(pod) && free {
			w.serving++
		} else if j.serves(pod) {
			serving++
		}
	}
	w.serving += max(serving-max(controlled-size, 0), 0)
}

func (j *Judge) serves(pod *corev1.Pod) bool {
	return cluster.Ready(pod) && !j.Ledger.Leaving(pod.UID) && !j.onDownNode(pod)
}

// othersServing counts the workload's serving pods besides this one.
func (j *Judge) othersServing(w *workload, pod *corev1.Pod) int {
	if j.serves(pod) {
		return w.serving - 1
	}
	return w.serving
}

// available counts the serving pods that the Deployment owns and that have been ready for its minReadySeconds, and
// says when time alone will add one.
func (j *Judge) available(w *workload) (count int, next time.Time) {
	for _, pod := range w.pods {
		if cluster.Released(pod) || j.Ledger.releasing(pod) || !j.serves(pod) {
			continue
		}
		settle := time.Duration(w.deployment.Spec.MinReadySeconds) * time.Second
		at := cluster.PodCondition(pod, corev1.PodReady).LastTransitionTime.Add(settle)
		if settle == 0 || !at.After(j.now) {
			count++
		} else if next.IsZero() || at.Before(next) {
			next = at
		}
	}
	return count, next
}

// youngest returns the latest pod that the workload still owns and that has a node, or nil.
func (w *workload) youngest() *corev1.Pod {
	placed := slices.DeleteFunc(cluster.Sorted(slices.Clone(w.pods)), func(pod *corev1.Pod) bool { return cluster.Released(pod) || pod.Spec.NodeName == "" })
	if len(placed) == 0 {
		return nil
	}
	return slices.MaxFunc(placed, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

// awaited says which of the workload's pods is not ready yet, and whether something is keeping it so.
func (w *workload) awaited() (cause string, stuck bool) {
	var starting *corev1.Pod
	for _, pod := range cluster.Sorted(w.pods) {
		switch {
		case cluster.Unschedulable(pod):
			return fmt.Sprintf("%s fits on no node, so add one or make room (%s)", pod.Name,
				cluster.PodCondition(pod, corev1.PodScheduled).Message), true
		case waitingReason(pod) != "":
			return fmt.Sprintf("%s cannot run (%s), so mend it", pod.Name, waitingReason(pod)), true
		case starting == nil && !cluster.Ready(pod):
			starting = pod
		}
	}
	for _, set := range cluster.Sorted(w.sets) {
		for _, c := range set.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
				return fmt.Sprintf("ReplicaSet %s cannot create a pod, so lift what refuses it (%s)", set.Name, c.Message), true
			}
		}
	}
	if starting != nil {
		return fmt.Sprintf("waiting for %s to become ready", starting.Name), false
	}
	return "", false
}
