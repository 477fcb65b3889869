package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

type (
	drainSpec = v1alpha1.NodeDrainSpec
	podResult = v1alpha1.PodEvictionResult
)

// ask is a NodeDrain that a spec has created. Its methods read the present state, so they suit Eventually.
type ask struct{ name string }

// request creates a NodeDrain of the nodes, named "a b" or the like, with default settings unless edits change them.
func request(name string, action v1alpha1.Action, nodes string, edits ...func(*drainSpec)) ask {
	GinkgoHelper()
	d := sandbox.NodeDrain(name, action, strings.Fields(nodes)...)
	for _, edit := range edits {
		edit(&d.Spec)
	}
	create(d)
	return ask{name}
}

func drainNodes(nodes string, edits ...func(*drainSpec)) ask {
	GinkgoHelper()
	return request("drain-"+strings.ReplaceAll(nodes, " ", "-"), v1alpha1.ActionDrain, nodes, edits...)
}

func deleteNodes(nodes string, edits ...func(*drainSpec)) ask {
	GinkgoHelper()
	return request("delete-"+strings.ReplaceAll(nodes, " ", "-"), v1alpha1.ActionDelete, nodes, edits...)
}

func allAtOnce(s *drainSpec)   { s.MaxConcurrent = new(intstr.FromString("100%")) }
func budgetsOnly(s *drainSpec) { s.Eviction.Availability = v1alpha1.AvailabilityBudgetsOnly }

func (a ask) object() *v1alpha1.NodeDrain {
	GinkgoHelper()
	var d v1alpha1.NodeDrain
	Expect(sb.Client.Get(ctx, client.ObjectKey{Name: a.name}, &d)).To(Succeed())
	return &d
}

func (a ask) phase() v1alpha1.DrainPhase { return a.object().Status.Phase }

// summary is the Ready condition, which carries the reason and message whatever its status.
func (a ask) summary() metav1.Condition {
	if c := meta.FindStatusCondition(a.object().Status.Conditions, v1alpha1.ConditionReady); c != nil {
		return *c
	}
	return metav1.Condition{}
}

func (a ask) stalled() bool {
	return meta.IsStatusConditionTrue(a.object().Status.Conditions, v1alpha1.ConditionStalled)
}

func (a ask) member(name string) v1alpha1.NodeStatus { return a.object().Status.Member(name) }

// results are those of the pods whose names begin with a prefix.
func (a ask) results(prefix string) []podResult {
	var found []podResult
	for _, node := range a.object().Status.Nodes {
		for _, r := range node.PodEvictionResults {
			if strings.HasPrefix(r.Name, prefix) {
				found = append(found, r)
			}
		}
	}
	return found
}

func (a ask) succeeds() {
	GinkgoHelper()
	Eventually(a.phase).Should(BeElementOf(v1alpha1.DrainSucceeded, v1alpha1.DrainFailed))
	Expect(a.phase()).To(Equal(v1alpha1.DrainSucceeded), a.summary().Message)
}

func (a ask) fails(reason v1alpha1.Reason) {
	GinkgoHelper()
	Eventually(a.phase).Should(BeElementOf(v1alpha1.DrainSucceeded, v1alpha1.DrainFailed))
	Expect(a.summary().Reason).To(BeEquivalentTo(reason))
	Expect(a.phase()).To(Equal(v1alpha1.DrainFailed))
	Expect(a.stalled()).To(BeTrue())
}

// says waits until the drain's summary has this reason and names these things.
func (a ask) says(reason v1alpha1.Reason, names ...string) {
	GinkgoHelper()
	Eventually(a.summary).Should(And(HaveField("Reason", string(reason)), HaveField("Message", naming(names...))))
}

func (a ask) change(edit func(*drainSpec)) {
	GinkgoHelper()
	edited(a.object(), func(d *v1alpha1.NodeDrain) { edit(&d.Spec) })
}

// cancel deletes the drain and waits until it is gone.
func (a ask) cancel() {
	GinkgoHelper()
	d := a.object()
	Expect(sb.Client.Delete(ctx, d)).To(Succeed())
	Eventually(exists).WithArguments(d).Should(BeFalse())
}

func naming(names ...string) types.GomegaMatcher {
	var all []types.GomegaMatcher
	for _, name := range names {
		all = append(all, ContainSubstring(name))
	}
	return And(all...)
}

func fated(outcome v1alpha1.Outcome, reason v1alpha1.Reason, names ...string) types.GomegaMatcher {
	return And(HaveField("Outcome", outcome), HaveField("Reason", reason), HaveField("Message", naming(names...)))
}

// edited patches an object as someone other than Sluice would.
func edited[T client.Object](object T, edit func(T)) {
	GinkgoHelper()
	Expect(sb.Client.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	before := object.DeepCopyObject().(client.Object)
	edit(object)
	Expect(sb.Client.Patch(ctx, object, client.MergeFrom(before))).To(Succeed())
}

func exists(object client.Object) bool {
	GinkgoHelper()
	err := sb.Client.Get(ctx, client.ObjectKeyFromObject(object), object.DeepCopyObject().(client.Object))
	if !apierrors.IsNotFound(err) {
		Expect(err).NotTo(HaveOccurred())
	}
	return err == nil
}

func liveNode(name string) *corev1.Node {
	GinkgoHelper()
	var node corev1.Node
	Expect(sb.Client.Get(ctx, client.ObjectKey{Name: name}, &node)).To(Succeed())
	return &node
}

func nodeExists(name string) bool { return exists(sandbox.Node(name).Obj()) }

// marksOn lists all that Sluice may have put on a node.
func marksOn(name string) []string {
	GinkgoHelper()
	node := liveNode(name)
	var marks []string
	if node.Spec.Unschedulable {
		marks = append(marks, "cordon")
	}
	for _, taint := range node.Spec.Taints {
		if strings.HasPrefix(taint.Key, "sluice.dev/") {
			marks = append(marks, taint.Key)
		}
	}
	for _, key := range []string{v1alpha1.ClaimAnnotation, v1alpha1.ScaleDownDisabledAnnotation, v1alpha1.DoNotDisruptAnnotation} {
		if _, ok := node.Annotations[key]; ok {
			marks = append(marks, key)
		}
	}
	if _, ok := node.Labels[corev1.LabelNodeExcludeBalancers]; ok {
		marks = append(marks, corev1.LabelNodeExcludeBalancers)
	}
	for _, c := range node.Status.Conditions {
		if c.Type == v1alpha1.NodeDrainInProgress || c.Type == v1alpha1.NodeDrained {
			marks = append(marks, string(c.Type)+"="+string(c.Status))
		}
	}
	return marks
}

func evictionCalls() sandbox.Requests { return managerRequests().To("pods/eviction") }

// evictedApps lists, in order, the workloads of the evictions that were accepted.
func evictedApps() []string {
	var apps []string
	for _, r := range evictionCalls() {
		if app, _, _ := strings.Cut(r.Name, "-"); r.Code < 300 {
			apps = append(apps, app)
		}
	}
	return apps
}

func settings(data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.ManagerNamespace, Name: v1alpha1.ConfigMapName}, Data: data}
}

// gated runs two replicas on a node behind a budget that allows nothing, and returns what opens it.
func gated(app, node string) (open func()) {
	GinkgoHelper()
	budget := sandbox.Budget(app).MaxUnavailable(0).Obj()
	run(sandbox.Deployment(app).On(node, node).Obj(), budget)
	return func() {
		GinkgoHelper()
		Expect(sb.Client.Delete(ctx, budget)).To(Succeed())
	}
}
