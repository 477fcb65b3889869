package chaos

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// event is something that people or machines do to the cluster. It returns what it did.
type event func(*history) string

// events lists the common ones more than once. Each draws the same random numbers whatever the cluster's
// state, so that a seed always means the same script.
var events = []event{
	(*history).drain, (*history).drain, (*history).drain, (*history).drain, (*history).drain,
	(*history).cancel, (*history).cancel, (*history).pause, (*history).rollOut, (*history).togglePolicy, (*history).togglePolicy,
	(*history).killNode, (*history).replaceNode, (*history).toggleCordon, (*history).toggleCordon, (*history).toggleTaint,
	(*history).killNodeUnderRemedy, (*history).killNodeUnderRemedy,
}

// edit makes a person's change to an object, unless the object is gone.
func edit[T client.Object](object T, change func(T)) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(wait.Backoff{Steps: 100}, func() error {
		live := object.DeepCopyObject().(T)
		if err := sb.Client.Get(ctx, client.ObjectKeyFromObject(object), live); err != nil {
			return err
		}
		change(live)
		return sb.Client.Update(ctx, signed(live))
	}))
}

func editNode(name string, change func(*corev1.Node)) error {
	return edit(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, change)
}

func editDrain(name string, change func(*v1alpha1.NodeDrain)) error {
	return edit(&v1alpha1.NodeDrain{ObjectMeta: metav1.ObjectMeta{Name: name}}, change)
}

// cordon leaves alone a node whose claim says that the cordon is Sluice's: nothing could tell the two apart.
func cordon(node *corev1.Node) {
	if !claimOf(node).Cordoned {
		node.Spec.Unschedulable = true
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, outsideCordon, "true")
	}
}

func (h *history) drain() string {
	var members []string
	for _, i := range h.random.Perm(len(poolNodes))[:1+h.random.IntN(3)] {
		members = append(members, poolNodes[i])
	}
	action := pick(h, v1alpha1.ActionCordon, v1alpha1.ActionDrain, v1alpha1.ActionDrain, v1alpha1.ActionDelete, v1alpha1.ActionDelete)
	// A cloud would otherwise go uncalled in most of its histories.
	if len(h.drains) == 0 && h.pool.cloud != nil {
		action = v1alpha1.ActionDelete
	}
	drain := h.pool.drain(fmt.Sprint("drain-", len(h.drains)), action, members...)
	drain.Spec.MaxConcurrent = new(intstr.FromInt(1 + h.random.IntN(3)))
	drain.Spec.OnFailure = pick(h, v1alpha1.OnFailureHold, v1alpha1.OnFailureRelease)
	if action == v1alpha1.ActionDelete && h.random.IntN(4) == 0 {
		drain.Spec.Deletion.Atomic, drain.Spec.OnFailure = true, v1alpha1.OnFailureRelease
	}
	Expect(sb.Create(ctx, signed(drain))).To(Succeed())
	h.drains = append(h.drains, drain.Name)
	return fmt.Sprintf("%s asks for %s of %v, %s at a time", drain.Name, action, members, drain.Spec.MaxConcurrent)
}

// recentDrain favours drains that are likely still at work.
func (h *history) recentDrain() string { return pick(h, h.drains[max(0, len(h.drains)-2):]...) }

func (h *history) cancel() string {
	name := h.recentDrain()
	Expect(client.IgnoreNotFound(sb.Client.Delete(ctx, sandbox.NodeDrain(name, "")))).To(Succeed())
	return name + " is deleted"
}

func (h *history) pause() string {
	name := h.recentDrain()
	Expect(editDrain(name, func(drain *v1alpha1.NodeDrain) { drain.Spec.Paused = !drain.Spec.Paused })).To(Succeed())
	return name + " is paused or resumed"
}

func (h *history) togglePolicy() string {
	policy := &v1alpha1.ScaleDownPolicy{ObjectMeta: metav1.ObjectMeta{Name: "pool"}, Spec: v1alpha1.ScaleDownPolicySpec{
		NodeSelector: h.pool.selector(),
		MinNodes:     new(int32(2)), MinUntaintedNodes: new(int32(2)), ExcessNodesThreshold: new(1.0),
		MaxNodesPerRound: new(intstr.FromInt32(2)), UnneededFor: "0s",
		Cooldown: v1alpha1.Cooldown{AfterNodeAdded: "0s", AfterScaleDown: "0s", AfterPodMoved: "0s"},
	}}
	like := h.pool.drain("", pick(h, v1alpha1.ActionDrain, v1alpha1.ActionDelete)).Spec
	policy.Spec.Drain = v1alpha1.ScaleDownDrain{Action: like.Action, Eviction: like.Eviction}
	if like.Deletion != nil {
		policy.Spec.Drain.Deletion = &v1alpha1.ScaleDownDeletion{Provider: like.Deletion.Provider}
	}
	if err := sb.Client.Delete(ctx, policy); !apierrors.IsNotFound(err) {
		Expect(err).NotTo(HaveOccurred())
		return "the policy is deleted"
	}
	Expect(sb.Create(ctx, policy)).To(Succeed())
	return fmt.Sprint("a policy starts, with action ", like.Action)
}

func (h *history) rollOut() string {
	name := pick(h, "web", "pair", "lone", "guarded")
	Expect(edit(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}, func(d *appsv1.Deployment) {
		metav1.SetMetaDataAnnotation(&d.Spec.Template.ObjectMeta, outsideEdit, d.ResourceVersion)
	})).To(Succeed())
	return name + " rolls out"
}

func (h *history) killNode() string {
	name := pick(h, poolNodes...)
	Expect(client.IgnoreNotFound(sb.Kubelets.KillNode(ctx, name))).To(Succeed())
	h.dead = append(h.dead, name)
	return name + " dies"
}

func (h *history) killNodeUnderRemedy() string {
	policy := &v1alpha1.RemedyPolicy{ObjectMeta: metav1.ObjectMeta{Name: "pool"}, Spec: v1alpha1.RemedyPolicySpec{
		NodeSelector: h.pool.selector(), Provider: h.pool.provider(),
		ReplaceAfter: "100ms", StartupGrace: "0s", MaxUnhealthy: new(intstr.FromInt32(2)),
	}}
	policy.Spec.Drain.Eviction.RetryInterval = "200ms"
	Expect(client.IgnoreAlreadyExists(sb.Create(ctx, policy))).To(Succeed())
	return h.killNode() + ", under a RemedyPolicy"
}

// replaceNode has the same machine register again, as one does whose Node someone deletes.
func (h *history) replaceNode() string {
	name := pick(h, poolNodes...)
	Expect(editNode(name, func(node *corev1.Node) { metav1.SetMetaDataAnnotation(&node.ObjectMeta, outsideRemoval, "true") })).To(Succeed())
	Expect(client.IgnoreNotFound(sb.Client.Delete(ctx, h.pool.node(name)))).To(Succeed())
	collectPods()
	Expect(sb.Create(ctx, h.pool.node(name))).To(Succeed())
	return name + " is replaced by a new node of that name"
}

// collectPods does at once what Kubernetes does a minute after a node is deleted.
func collectPods() {
	pods, live := must(sb.Pods(ctx)), nodes()
	for _, pod := range pods {
		if pod.Spec.NodeName != "" && !slices.ContainsFunc(live, func(node corev1.Node) bool { return node.Name == pod.Spec.NodeName }) {
			err := sb.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
			Expect(err).To(Or(Succeed(), Satisfy(apierrors.IsNotFound), Satisfy(apierrors.IsConflict)))
		}
	}
}

func (h *history) toggleCordon() string {
	name := pick(h, poolNodes...)
	Expect(editNode(name, func(node *corev1.Node) {
		if node.Spec.Unschedulable {
			node.Spec.Unschedulable = false
			delete(node.Annotations, outsideCordon)
		} else {
			cordon(node)
		}
	})).To(Succeed())
	return name + " is cordoned or uncordoned by hand"
}

func (h *history) toggleTaint() string {
	name := pick(h, poolNodes...)
	Expect(editNode(name, func(node *corev1.Node) {
		if hasTaint(node, outsideTaint) {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == outsideTaint })
		} else {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: outsideTaint, Effect: corev1.TaintEffectPreferNoSchedule})
		}
	})).To(Succeed())
	return name + " is tainted or untainted by another tool"
}
