package podrules

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// noTwin says why a pod cannot run beside its replacement, or "" if it can.
func (j *Judge) noTwin(pod *corev1.Pod, b *budget, w *workload) string {
	switch {
	case w.deployment == nil:
		return "a " + w.owner.Kind + " cannot start a replacement first"
	case w.deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		return "its strategy is Recreate"
	case maxSurge(w) == 0:
		return "its maxSurge is 0"
	case pod.Annotations[v1alpha1.SurgeAnnotation] == "false" || pod.Labels[v1alpha1.SurgeAnnotation] == "false":
		return "it says " + v1alpha1.SurgeAnnotation + "=false"
	case b != nil && b.selectsHash():
		return "budget " + b.Name + " selects on " + appsv1.DefaultDeploymentUniqueLabelKey
	case b != nil && !b.absolute() && !j.coversOnly(b, w):
		return "a second pod would widen budget " + b.Name + ", which covers other workloads too"
	}
	if name := j.singleWriterVolume(pod); name != "" {
		return "volume " + name + " takes a single writer"
	}
	if cluster.Released(pod) {
		return "" // The rest is about making a twin, and it has one.
	}
	if why := j.hashService(pod); why != "" {
		return why
	}
	if pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == "" {
		return "it has no " + appsv1.DefaultDeploymentUniqueLabelKey + " label"
	}
	if denial := j.Ledger.denial(pod.UID); denial != "" {
		return "the patch that starts a replacement was denied: " + denial
	}
	return j.simulator.TwinConflict(pod)
}

func maxSurge(w *workload) int {
	var field *intstr.IntOrString
	if rolling := w.deployment.Spec.Strategy.RollingUpdate; rolling != nil {
		field = rolling.MaxSurge
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(field, intstr.FromString("25%")), w.desired, true)
	return surge
}

// roomToSurge counts the pods that exist, and those that the ReplicaSets are about to make.
func (j *Judge) roomToSurge(next *corev1.Pod, w *workload) bool {
	if j.Ledger.releasing(next) {
		return true // Its release went unanswered, and has its room already.
	}
	var released, promised int
	for _, pod := range w.pods {
		if cluster.Released(pod) {
			released++
		}
	}
	for _, set := range w.sets {
		promised += replicas(set, set.Spec.Replicas)
	}
	return max(len(w.pods), promised+released)+w.releasing < w.desired+maxSurge(w)
}

func (j *Judge) singleWriterVolume(pod *corev1.Pod) string {
	for _, v := range pod.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			claim := cluster.Get[*corev1.PersistentVolumeClaim](j.view, pod.Namespace, v.PersistentVolumeClaim.ClaimName)
			if claim == nil || !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) &&
				!slices.Equal(claim.Spec.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}) {
				return v.Name
			}
		case v.EmptyDir == nil && v.HostPath == nil && v.Ephemeral == nil && v.CSI == nil && v.NFS == nil:
			return v.Name // a disk named in the pod itself
		}
	}
	return ""
}

// hashService says which Service a pod drops out of without its hash label, or "".
func (j *Judge) hashService(pod *corev1.Pod) string {
	n := j.namespace(pod.Namespace)
	if n.hashServices == nil {
		n.hashServices = cluster.Sorted(slices.DeleteFunc(cluster.In[*corev1.Service](j.view, pod.Namespace), func(s *corev1.Service) bool {
			return s.Spec.Selector[appsv1.DefaultDeploymentUniqueLabelKey] == ""
		}))
	}
	for _, service := range n.hashServices {
		if labels.SelectorFromValidatedSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			return "Service " + service.Name + " selects on " + appsv1.DefaultDeploymentUniqueLabelKey
		}
	}
	return ""
}

// releasedTurn checks again all that allowed the surge, and evicts the pod once its replacement is available.
func (j *Judge) releasedTurn(pod *corev1.Pod, b *budget, w *workload) Verdict {
	if why := j.surgeVoid(pod, b, w); why != "" {
		return goBack(why)
	}
	needed := 1
	if b != nil && b.absolute() {
		needed = max(min(int(b.Spec.MinAvailable.IntVal), w.desired), 1)
	}
	if available, next := j.available(w); cluster.Ready(pod) && (available < needed || j.othersServing(w, pod) < 1) {
		// Once the replacement serves, such a Service no longer misses the old pod.
		if why := j.hashService(beforeSurge(pod)); why != "" {
			return goBack(why)
		}
		return awaitSibling(w, v1alpha1.ReasonSurging, "serving until its replacement is available").until(next)
	}
	if v, ok := j.budgetWait(pod, b, w); ok {
		return v
	}
	// Undoing a lone pod's surge would end in an interruption, which is worse than a skew.
	if twin := w.youngest(); w.desired > 1 && twin != nil && j.simulator.LeavesSkewed(pod, twin) {
		return goBack("its replacement's topology spread would be broken once it is gone")
	}
	return Verdict{Action: Evict, Reason: v1alpha1.ReasonEvicting}
}

// beforeSurge returns a pod with the labels that selectors were written for.
func beforeSurge(pod *corev1.Pod) *corev1.Pod {
	if cluster.Released(pod) {
		if restored, err := claim.RestorePod(pod); err == nil {
			return restored
		}
	}
	return pod
}

func goBack(why string) Verdict {
	return verdict(Restore, v1alpha1.ReasonSurging, "going back to its ReplicaSet: %s", why)
}

func (j *Judge) surgeVoid(pod *corev1.Pod, b *budget, w *workload) string {
	switch {
	case slices.ContainsFunc(j.budgetsOf(beforeSurge(pod)), (*budget).selectsHash):
		return "a budget selects it by " + appsv1.DefaultDeploymentUniqueLabelKey
	case j.rules.Availability != v1alpha1.AvailabilitySurge:
		return "eviction.availability is no longer Surge"
	case w == nil || w.desired == 0:
		return "its workload wants no pods"
	case b != nil && b.closed(w) && (!b.absolute() || int(b.Spec.MinAvailable.IntVal) > max(w.desired, int(b.Status.ExpectedPods))):
		return "budget " + b.Name + " has closed"
	}
	return j.noTwin(pod, b, w)
}
