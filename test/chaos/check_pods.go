package chaos

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func workloadOf(pod *corev1.Pod) string { return pod.Labels[sandbox.AppLabel] }

func ownedBy(pod *corev1.Pod, kind string) bool {
	return slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == kind })
}

func isReleased(pod *corev1.Pod) bool {
	return pod.Annotations[v1alpha1.ReleasedAnnotation] != "" || ownedBy(pod, "ReplicaSet") && pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == ""
}

func (r *replay) podChanged(before, after *corev1.Pod) {
	if after == nil {
		delete(r.pods, before.UID)
		if node := r.nodes[before.Spec.NodeName]; node != nil && r.doomsPods(node) && r.deleting.Has(node.UID) {
			r.stranded.Insert(before.Name)
			r.disturbed.Insert(workloadOf(before))
		}
	} else {
		r.pods[after.UID] = after
		if node := r.nodes[after.Spec.NodeName]; node != nil && (before == nil || before.Spec.NodeName == "") && hasTaint(node, v1alpha1.DrainingTaint) {
			r.latecomers.Insert(after.UID)
		}
		if isReleased(after) && after.Annotations[v1alpha1.ReleasedAnnotation] == "" {
			r.broke(MarksRecorded, "pod %s lost its hash label with no record", after.Name)
		}
	}
	if before == nil || before.DeletionTimestamp != nil {
		return
	}
	switch {
	case after == nil || after.DeletionTimestamp != nil:
		r.podLeaves(before)
	case sandbox.Serving(before) && !sandbox.Serving(after):
		r.disturbed.Insert(workloadOf(before))
	}
}

func (r *replay) podLeaves(pod *corev1.Pod) {
	node := r.nodes[pod.Spec.NodeName]
	if node != nil && sandbox.Evicted(pod) && !r.taken.Has(node.UID) && !r.stranded.Has(pod.Name) {
		r.broke(MembersOnly, "pod %s was evicted from node %s, which no drain had taken", pod.Name, node.Name)
	}
	if pod.Name == ManagerPod && node != nil && sandbox.Evicted(pod) {
		r.checkManagerLast(node)
	}
	workload := workloadOf(pod)
	if !sandbox.Serving(pod) || ownedBy(pod, "DaemonSet") || workload == managerWorkload || r.disturbed.Has(workload) {
		return
	}
	serving := 0
	for _, other := range r.pods {
		if workloadOf(other) == workload && sandbox.Serving(other) {
			serving++
		}
	}
	if need := r.budgetedPods(workload); serving < need {
		r.broke(BudgetsHold, "pod %s left %s with %d ready pods; its budget asks for %d", pod.Name, workload, serving, need)
	}
	if serving == 0 {
		r.broke(KeepsServing, "pod %s was the last ready one of %s (evicted: %t)", pod.Name, workload, sandbox.Evicted(pod))
	}
}

func (r *replay) checkManagerLast(node *corev1.Node) {
	for _, pod := range r.podsOn(node) {
		if pod.Name != ManagerPod && pod.DeletionTimestamp == nil && !ownedBy(pod, "DaemonSet") && !r.latecomers.Has(pod.UID) && !r.died.Has(node.UID) {
			r.broke(ManagerLast, "the manager's pod was evicted from node %s before pod %s", node.Name, pod.Name)
		}
	}
}

func (r *replay) podsOn(node *corev1.Node) []*corev1.Pod {
	return slices.DeleteFunc(slices.Collect(maps.Values(r.pods)), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node.Name })
}

// budgetedPods counts from the workload's replicas, not from the budget's status, which a released pod widens.
func (r *replay) budgetedPods(workload string) int {
	switch budget := r.budgets[workload]; {
	case budget.MinAvailable != nil:
		return budget.MinAvailable.IntValue()
	case budget.MaxUnavailable != nil:
		return r.replicas[workload] - budget.MaxUnavailable.IntValue()
	}
	return 0
}
