package cluster

import (
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID("uid-" + name), ResourceVersion: "17"}
}

func cpus(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func selecting(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func webPod(name string, change func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: named(name),
		Spec: corev1.PodSpec{
			NodeName:   "node-of-" + name,
			Containers: []corev1.Container{{Name: "main", Image: "web", Resources: corev1.ResourceRequirements{Requests: cpus("1")}}},
		},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, StartTime: new(metav1.Unix(100, 0)),
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Unix(110, 0)}},
		},
	}
	pod.Labels, pod.OwnerReferences = selecting("web").MatchLabels, []metav1.OwnerReference{{Kind: "ReplicaSet", UID: "web", Controller: new(true)}}
	change(pod)
	return pod
}

func unchanged(*corev1.Pod) {}

func TestSharingChangesNoValue(t *testing.T) {
	objects := []Object{
		webPod("plain", unchanged),
		webPod("label", func(p *corev1.Pod) { p.Labels["app"] = "db" }),
		webPod("namespace", func(p *corev1.Pod) { p.Namespace = "bank" }),
		webPod("owner", func(p *corev1.Pod) { p.OwnerReferences[0].Controller = new(false) }),
		webPod("annotation", func(p *corev1.Pod) { p.Annotations = map[string]string{v1alpha1.DoNotDisruptAnnotation: "1h"} }),
		webPod("request", func(p *corev1.Pod) { p.Spec.Containers[0].Resources.Requests = cpus("2") }),
		webPod("volume", func(p *corev1.Pod) { p.Spec.Volumes = []corev1.Volume{{Name: "data"}} }),
		webPod("later", func(p *corev1.Pod) { p.Status.Conditions[0].LastTransitionTime = metav1.Unix(111, 0) }),
		webPod("unready", func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionFalse }),
		webPod("new", func(p *corev1.Pod) { p.Spec.NodeName, p.Status = "", corev1.PodStatus{} }),
		webPod("plain-again", unchanged),
		&corev1.Node{ObjectMeta: named("small"), Status: corev1.NodeStatus{Allocatable: cpus("2")}},
		&corev1.Node{ObjectMeta: named("large"), Status: corev1.NodeStatus{Allocatable: cpus("8")}},
		&appsv1.Deployment{ObjectMeta: named("rolling")},
		&appsv1.Deployment{ObjectMeta: named("recreate"), Spec: appsv1.DeploymentSpec{Strategy: appsv1.DeploymentStrategy{Type: "Recreate"}}},
		&appsv1.ReplicaSet{ObjectMeta: named("cache"), Spec: appsv1.ReplicaSetSpec{Selector: selecting("cache")}},
		&policyv1.PodDisruptionBudget{ObjectMeta: named("no-pod")},
		&policyv1.PodDisruptionBudget{ObjectMeta: named("every-pod"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}},
	}
	var sharer Sharer
	var trimmed []Object
	for _, object := range objects {
		alone := object.DeepCopyObject().(Object)
		Trim(alone)
		trimmed = append(trimmed, alone)
		sharer.Trim(object)
	}
	for i, object := range objects {
		NewWithT(t).Expect(object).To(BeComparableTo(trimmed[i]))
	}
}

func TestOneTemplateIsHeldOnce(t *testing.T) {
	g := NewWithT(t)
	a, b := webPod("a", unchanged), webPod("b", unchanged)
	set := &appsv1.ReplicaSet{ObjectMeta: named("web"), Spec: appsv1.ReplicaSetSpec{Selector: selecting("web")}}
	var sharer Sharer
	for _, object := range []Object{a, set, b} {
		sharer.Trim(object)
	}
	address := func(labels map[string]string) uintptr { return reflect.ValueOf(labels).Pointer() }
	g.Expect(&b.Spec.Containers[0]).To(BeIdenticalTo(&a.Spec.Containers[0]))
	g.Expect(&b.OwnerReferences[0]).To(BeIdenticalTo(&a.OwnerReferences[0]))
	g.Expect(&b.Status.Conditions[0]).To(BeIdenticalTo(&a.Status.Conditions[0]))
	g.Expect([]uintptr{address(b.Labels), address(set.Spec.Selector.MatchLabels)}).To(HaveEach(address(a.Labels)))
}

func TestPoolKeepsWhatIsAskedForAndIsBounded(t *testing.T) {
	g := NewWithT(t)
	var p pool[int, string]
	p.share(-1, "first")
	p.share(-2, "first")
	for i := range 4 * generation {
		p.share(i, "filler")
		if i%(generation/2) == 0 {
			g.Expect(p.share(-1, "second")).To(Equal("first"))
		}
	}
	g.Expect(p.share(-2, "second")).To(Equal("second"))
	g.Expect(len(p.recent) + len(p.older)).To(BeNumerically("<=", 2*generation))
}

func TestStartTimeIsKeptOnlyForProtectedPods(t *testing.T) {
	g := NewWithT(t)
	protected := webPod("protected", func(p *corev1.Pod) { p.Annotations = map[string]string{v1alpha1.DoNotDisruptAnnotation: "1h"} })
	plain := webPod("plain", unchanged)
	Trim(protected)
	Trim(plain)
	g.Expect(protected.Status.StartTime).To(Equal(new(metav1.Unix(100, 0))))
	g.Expect(plain.Status.StartTime).To(BeNil())
}
