package podrules

import (
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// disruptionExpiry is how long the disruption controller waits for an evicted pod to be deleted.
const disruptionExpiry = 2 * time.Minute

type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

type label struct{ key, value string }

// namespace files a namespace's budgets under one label that each requires, so that finding a pod's budgets does
// not take longer as the namespace grows.
type namespace struct {
	byLabel map[label][]*budget
	others  []*budget
	// hashServices select on the label that a surge removes. It is nil until a surge asks.
	hashServices []*corev1.Service
}

func (j *Judge) namespace(name string) *namespace {
	if n, ok := j.namespaces[name]; ok {
		return n
	}
	n := &namespace{byLabel: map[label][]*budget{}}
	for _, pdb := range cluster.In[*policyv1.PodDisruptionBudget](j.view, name) {
		if pdb.Spec.Selector == nil {
			continue
		}
		var rarest label
		for key, value := range pdb.Spec.Selector.MatchLabels {
			if l := (label{key, value}); rarest.key == "" || len(n.byLabel[l]) < len(n.byLabel[rarest]) {
				rarest = l
			}
		}
		if b := (&budget{PodDisruptionBudget: pdb}); rarest.key == "" {
			n.others = append(n.others, b)
		} else {
			n.byLabel[rarest] = append(n.byLabel[rarest], b)
		}
	}
	j.namespaces[name] = n
	return n
}

func (j *Judge) budgetsOf(pod *corev1.Pod) []*budget {
	n := j.namespace(pod.Namespace)
	found := slices.Clone(n.others)
	for key, value := range pod.Labels {
		found = append(found, n.byLabel[label{key, value}]...)
	}
	return cluster.Sorted(slices.DeleteFunc(found, func(b *budget) bool { return !b.selects(pod) }))
}

// Budgeted reports whether a budget limits how fast this pod and its siblings can go.
func (j *Judge) Budgeted(pod *corev1.Pod) bool { return j.budgetOf(pod) != nil }

// budgetOf returns the one budget that the API server will consult about this pod, or nil.
func (j *Judge) budgetOf(pod *corev1.Pod) *budget {
	if budgets := j.budgetsOf(pod); len(budgets) > 0 && needsBudget(pod) {
		return budgets[0]
	}
	return nil
}

func needsBudget(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodPending }

func (b *budget) selects(pod *corev1.Pod) bool {
	if b.selector == nil {
		var err error
		if b.selector, err = metav1.LabelSelectorAsSelector(b.Spec.Selector); err != nil {
			b.selector = labels.Nothing() // as the API server reads it
		}
	}
	return pod.Namespace == b.Namespace && b.selector.Matches(labels.Set(pod.Labels))
}

// absolute reports whether the budget asks for a number of pods. Every other kind works from the replica counts of
// the pods' controllers.
func (b *budget) absolute() bool {
	return b.Spec.MinAvailable != nil && b.Spec.MinAvailable.Type == intstr.Int
}

func (b *budget) version() string {
	if b == nil {
		return ""
	}
	return b.ResourceVersion
}

func (b *budget) stale() bool { return b.Status.ObservedGeneration < b.Generation }

// closed reports whether the budget would allow nothing even if all its pods were ready.
func (b *budget) closed(w *workload) bool {
	if b.stale() || b.Status.ExpectedPods == 0 || b.Status.DesiredHealthy < b.Status.ExpectedPods {
		return false
	}
	// An absolute budget expects the pods that exist, which are too few while one is being made again.
	short := w != nil && int(b.Status.DesiredHealthy) < w.desired && int(b.Status.ExpectedPods) < w.desired &&
		!slices.ContainsFunc(w.pods, func(p *corev1.Pod) bool { return !b.selects(p) })
	return !b.absolute() || !short
}

func (b *budget) selectsHash() bool {
	_, ok := b.Spec.Selector.MatchLabels[appsv1.DefaultDeploymentUniqueLabelKey]
	return ok || slices.ContainsFunc(b.Spec.Selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Key == appsv1.DefaultDeploymentUniqueLabelKey
	})
}

// freesUnready reports whether the API server lets a pod that is not ready go without spending the budget.
func (b *budget) freesUnready() bool {
	return ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget) == policyv1.AlwaysAllow ||
		b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
}

// allowance is how many more ready pods may go. It leaves out evictions that the budget's status does not show
// yet, and the false slack of released pods, which count as healthy but not as expected.
func (j *Judge) allowance(b *budget) int {
	unseen, _ := j.Ledger.unseen(b.UID, j.now)
	allowed := int(b.Status.DisruptionsAllowed) - unseen
	if !b.absolute() {
		for _, pod := range j.released() {
			if cluster.Ready(pod) && b.selects(pod) {
				allowed--
			}
		}
	}
	return allowed
}

func (j *Judge) released() []*corev1.Pod {
	if j.releasedPods == nil {
		j.releasedPods = j.view.ReleasedPods()
	}
	return j.releasedPods
}

// budgetWait returns why the budget would refuse this pod's eviction now.
func (j *Judge) budgetWait(pod *corev1.Pod, b *budget, w *workload) (Verdict, bool) {
	switch {
	case b == nil:
		return Verdict{}, false
	case j.Ledger.busy(b.UID):
		return verdict(Wait, v1alpha1.ReasonDisruptionBudget, "budget %s is taking another eviction; waiting for its turn", cluster.Name(b)), true
	case !cluster.Ready(pod) && b.freesUnready():
		return Verdict{}, false
	case b.stale():
		return verdict(Wait, v1alpha1.ReasonBudgetStale, "budget %s has changed; waiting for the disruption controller to read it", cluster.Name(b)), true
	case b.closed(w) && (!b.absolute() || !cluster.Released(pod)) && j.allowance(b) < 1:
		return closedVerdict(Wait, b), true
	case j.allowance(b) < 1:
		_, seenBy := j.Ledger.unseen(b.UID, j.now)
		return verdict(Wait, v1alpha1.ReasonDisruptionBudget, "budget %s allows no disruption (%d of %d pods ready); %s",
			cluster.Name(b), b.Status.CurrentHealthy, b.Status.ExpectedPods, j.budgetAwaits(pod, b, w)).until(seenBy), true
	}
	return Verdict{}, false
}

func (j *Judge) budgetAwaits(pod *corev1.Pod, b *budget, w *workload) string {
	if c := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Reason == policyv1.SyncFailedReason {
		return "fix the budget, which Kubernetes cannot work out: " + c.Message
	}
	for _, name := range slices.Sorted(maps.Keys(b.Status.DisruptedPods)) {
		if p := cluster.Get[*corev1.Pod](j.view, b.Namespace, name); p != nil && p.DeletionTimestamp == nil && !j.Ledger.Leaving(p.UID) {
			return fmt.Sprintf("an eviction of %s spent it and did not finish; waiting until %s, when Kubernetes gives that back",
				name, b.Status.DisruptedPods[name].Add(disruptionExpiry).UTC().Format(time.RFC3339))
		}
	}
	if !cluster.Ready(pod) {
		return "this pod is not ready; mend it, or set the budget's unhealthyPodEvictionPolicy to AlwaysAllow"
	}
	if w != nil {
		if cause, _ := w.awaited(); cause != "" {
			return cause
		}
	}
	return "waiting for another of its pods to become ready"
}

func closedVerdict(action Action, b *budget) Verdict {
	return Verdict{Action: action, Reason: v1alpha1.ReasonBudgetClosed, Message: fmt.Sprintf(
		"budget %s needs %d of %d pods, so waiting cannot open it; add a replica, loosen the budget, or have its owner move the pod",
		cluster.Name(b), b.Status.DesiredHealthy, b.Status.ExpectedPods)}
}

// coversOnly reports whether the budget counts no pod outside the workload. It does not count a bare pod that is
// not ready.
func (j *Judge) coversOnly(b *budget, w *workload) bool {
	if !b.stale() && int(b.Status.ExpectedPods) == w.desired && int(b.Status.CurrentHealthy) <= w.desired {
		return true
	}
	return !slices.ContainsFunc(cluster.In[*corev1.Pod](j.view, b.Namespace), func(pod *corev1.Pod) bool {
		return !cluster.Finished(pod) && (cluster.Ready(pod) || cluster.Owner(pod) != nil) && b.selects(pod) && j.workloadOf(pod) != w
	})
}
