package podrules

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

const (
	// systemPriority is that of system-cluster-critical, the lower of the two system classes.
	systemPriority = 2_000_000_000
	// neverStartedAfter is how long a pod that cannot start keeps its protection.
	neverStartedAfter = 10 * time.Minute
)

// Classify says whether a pod has to leave its node, from the pod alone. Evict means that it does; Turn then says
// when.
func (j *Judge) Classify(pod *corev1.Pod) Verdict {
	if v, ok := j.staying(pod); ok {
		return v
	}
	concerns := j.concerns(pod)
	if i := slices.IndexFunc(concerns, func(c concern) bool { return c.treatment == v1alpha1.Leave }); i >= 0 {
		return verdict(Skip, concerns[i].reason, "%s, and eviction.%s is Leave", concerns[i].fact, concerns[i].field)
	}
	if dead, _ := j.Dead(j.view.Node(pod.Spec.NodeName)); dead && !cluster.Ready(pod) {
		return verdict(Abandon, v1alpha1.ReasonNodeDown, "not ready on a node that is down; it ends with the machine")
	}
	if pod.DeletionTimestamp != nil {
		return j.terminating(pod)
	}
	protection, protected := j.protection(pod)
	if protected && protection.Until.IsZero() {
		return protection
	}
	if v, ok := j.blocked(pod, concerns); ok {
		return v
	}
	if protected {
		return protection
	}
	return Verdict{Action: Evict, Reason: v1alpha1.ReasonEvicting}
}

func (j *Judge) staying(pod *corev1.Pod) (Verdict, bool) {
	switch {
	case cluster.Mirror(pod):
		return Verdict{Action: Skip, Reason: v1alpha1.ReasonMirrorPod}, true
	case cluster.Finished(pod) && (pod.DeletionTimestamp == nil || j.now.After(j.overdue(pod))):
		return Verdict{Action: Skip, Reason: v1alpha1.ReasonFinished}, true
	case cluster.Daemon(pod) && !j.evictsDaemon(pod):
		return Verdict{Action: Skip, Reason: v1alpha1.ReasonDaemonSetPod}, true
	case !j.selected.Matches(labels.Set(beforeSurge(pod).Labels)):
		return Verdict{Action: Skip, Reason: v1alpha1.ReasonNotSelected}, true
	}
	return Verdict{}, false
}

func (j *Judge) evictsDaemon(pod *corev1.Pod) bool {
	says := pod.Annotations[v1alpha1.DaemonSetEvictionAnnotation]
	if _, protected := j.annotatedProtection(pod); protected || says == "false" {
		return false
	}
	_, asked := pod.Annotations[v1alpha1.DeschedulerEvictAnnotation]
	return asked || says == "true" || j.rules.DaemonSetPods == v1alpha1.Evict
}

// overdue is when a terminating pod counts as timed out. Its deletionTimestamp is the end of its grace period.
func (j *Judge) overdue(pod *corev1.Pod) time.Time {
	return pod.DeletionTimestamp.Add(j.rules.Headroom.Or(v1alpha1.DefaultHeadroom))
}

func (j *Judge) terminating(pod *corev1.Pod) Verdict {
	switch {
	case j.now.Before(j.overdue(pod)):
		return verdict(Wait, v1alpha1.ReasonTerminating, "stopping; its grace period ends at %s",
			pod.DeletionTimestamp.UTC().Format(time.RFC3339)).until(j.overdue(pod))
	case j.onDownNode(pod):
		return verdict(Abandon, v1alpha1.ReasonNodeDown, "node %s is down and cannot confirm that the pod stopped", pod.Spec.NodeName)
	case len(pod.Finalizers) > 0:
		return verdict(Wait, v1alpha1.ReasonStuckTerminating, "past its grace period; waiting for the owner of finalizer %s to remove it",
			strings.Join(pod.Finalizers, ", "))
	}
	return verdict(Wait, v1alpha1.ReasonStuckTerminating, "past its grace period; waiting for the kubelet of %s to stop it", pod.Spec.NodeName)
}

// consents reports whether a pod's annotations say that it may be evicted.
func consents(pod *corev1.Pod) bool {
	_, asked := pod.Annotations[v1alpha1.DeschedulerEvictAnnotation]
	return asked || pod.Annotations[v1alpha1.SafeToEvictAnnotation] == "true"
}

func isJob(pod *corev1.Pod) bool {
	owner := cluster.Owner(pod)
	return owner != nil && owner.Kind == "Job"
}

// protection returns the wait that a pod's annotations or the spec ask for.
func (j *Judge) protection(pod *corev1.Pod) (Verdict, bool) {
	if cluster.Daemon(pod) {
		return Verdict{}, false
	}
	v, protected := j.annotatedProtection(pod)
	switch {
	case protected && v.Until.IsZero():
	case j.waitFor.Matches(labels.Set(pod.Labels)):
		v, protected = verdict(Wait, v1alpha1.ReasonRunningToEnd, "matches eviction.waitFor; waiting for it to finish"), true
	case j.rules.JobPods == v1alpha1.Wait && isJob(pod) && !consents(pod):
		v, protected = verdict(Wait, v1alpha1.ReasonRunningToEnd, "waiting for Job %s/%s to finish it", pod.Namespace, cluster.Owner(pod).Name), true
	}
	if protected && pod.Status.Phase == corev1.PodPending && slices.Contains(configErrors, waitingReason(pod)) {
		// There is no work to protect, and none is coming.
		if expiry := pod.CreationTimestamp.Add(neverStartedAfter); v.Until.IsZero() || expiry.Before(v.Until) {
			return v.until(expiry), j.now.Before(expiry)
		}
	}
	return v, protected
}

var configErrors = []string{"CreateContainerConfigError", "InvalidImageName", "ErrImageNeverPull"}

func (j *Judge) annotatedProtection(pod *corev1.Pod) (Verdict, bool) {
	const protects = "annotation %s protects it; waiting for the pod to finish or for the annotation to be removed"
	disrupt := pod.Annotations[v1alpha1.DoNotDisruptAnnotation]
	span, err := time.ParseDuration(disrupt)
	switch safe := pod.Annotations[v1alpha1.SafeToEvictAnnotation]; {
	case safe == "false":
		return verdict(Wait, v1alpha1.ReasonProtected, protects, v1alpha1.SafeToEvictAnnotation), true
	case err != nil && disrupt != "" && disrupt != "false":
		return verdict(Wait, v1alpha1.ReasonProtected, protects, v1alpha1.DoNotDisruptAnnotation), true
	case safe == "on-completion":
		return verdict(Wait, v1alpha1.ReasonRunningToEnd, protects, v1alpha1.SafeToEvictAnnotation), true
	case err != nil:
		return Verdict{}, false
	}
	start := pod.CreationTimestamp
	if pod.Status.StartTime != nil {
		start = *pod.Status.StartTime
	}
	expiry := start.Add(span)
	return verdict(Wait, v1alpha1.ReasonProtected, "annotation %s protects it until %s",
		v1alpha1.DoNotDisruptAnnotation, expiry.UTC().Format(time.RFC3339)).until(expiry), j.now.Before(expiry)
}

// concern is something about a pod that a field of the spec has a say on.
type concern struct {
	treatment v1alpha1.Treatment
	reason    v1alpha1.Reason
	field     string
	fact      string
}

func (j *Judge) concerns(pod *corev1.Pod) []concern {
	if cluster.Daemon(pod) {
		return nil
	}
	var found []concern
	if cluster.Owner(pod) == nil {
		found = append(found, concern{j.rules.BarePods, v1alpha1.ReasonBarePod, "barePods", "no controller would bring it back"})
	}
	if name := j.localVolume(pod); name != "" {
		found = append(found, concern{j.rules.LocalStorage, v1alpha1.ReasonLocalStorage, "localStorage", "volume " + name + " has its data on the node"})
	}
	if claims := cluster.ClaimNames(pod); len(claims) > 0 {
		found = append(found, concern{j.rules.PersistentVolumePods, v1alpha1.ReasonPersistentVolume, "persistentVolumePods", "it uses claim " + claims[0]})
	}
	if schedulinghelpers.PodPriority(pod) >= systemPriority {
		c := concern{j.rules.SystemCritical, v1alpha1.ReasonSystemCritical, "systemCritical", "it is system-critical"}
		if c.treatment == v1alpha1.IfBudgeted && len(j.budgetsOf(pod)) == 0 {
			c.treatment, c.fact = v1alpha1.Block, "it is system-critical and no budget covers it"
		}
		found = append(found, c)
	}
	return found
}

func (j *Judge) localVolume(pod *corev1.Pod) string {
	for _, v := range pod.Spec.Volumes {
		local := v.EmptyDir != nil && v.EmptyDir.Medium == corev1.StorageMediumDefault || v.HostPath != nil && j.deletion != nil
		if local && !slices.ContainsFunc(strings.Split(pod.Annotations[v1alpha1.SafeLocalVolumesAnnotation], ","),
			func(safe string) bool { return strings.TrimSpace(safe) == v.Name }) {
			return v.Name
		}
	}
	return ""
}

// blocked gathers everything that blocks a pod, so that nobody has to find the causes one run at a time.
func (j *Judge) blocked(pod *corev1.Pod, concerns []concern) (Verdict, bool) {
	var blocks []Verdict
	if !consents(pod) && !cluster.Daemon(pod) {
		for _, c := range concerns {
			if c.treatment == v1alpha1.Block {
				blocks = append(blocks, verdict(Block, c.reason, "%s (set eviction.%s: Evict to allow that)", c.fact, c.field))
			}
		}
		if threshold, priority := j.rules.PriorityThreshold, schedulinghelpers.PodPriority(pod); threshold != nil && priority >= *threshold {
			blocks = append(blocks, verdict(Block, v1alpha1.ReasonPriorityThreshold,
				"its priority %d is not below %d (raise eviction.priorityThreshold to allow that)", priority, *threshold))
		}
	}
	if budgets := j.budgetsOf(pod); len(budgets) > 1 && needsBudget(pod) {
		blocks = append(blocks, verdict(Block, v1alpha1.ReasonMultipleBudgets,
			"budgets %s and %s both select it, so Kubernetes refuses its eviction (narrow one of them)",
			cluster.Name(budgets[0]), cluster.Name(budgets[1])))
	}
	if len(blocks) == 0 {
		return Verdict{}, false
	}
	for _, more := range blocks[1:] {
		blocks[0].Message += "; " + more.Message
	}
	return blocks[0], true
}

// waitingReason is why a container of the pod cannot run, if it is more than a normal start.
func waitingReason(pod *corev1.Pod) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if w := status.State.Waiting; w != nil && w.Reason != "ContainerCreating" && w.Reason != "PodInitializing" {
			return w.Reason
		}
	}
	return ""
}
