package cluster

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Deployment is what a view holds of an appsv1.Deployment.
type Deployment struct {
	metav1.ObjectMeta
	Spec struct {
		Replicas        *int32
		Strategy        appsv1.DeploymentStrategy
		MinReadySeconds int32
	}
}

// ReplicaSet is what a view holds of an appsv1.ReplicaSet.
type ReplicaSet struct {
	metav1.ObjectMeta
	Spec struct {
		Replicas *int32
		Selector *metav1.LabelSelector
	}
	Status struct{ Conditions []appsv1.ReplicaSetCondition }
}

// Compact returns a trimmed object as a view holds it, which for most kinds is the object itself. Deployments and
// ReplicaSets are many, and two thirds of each is room for a pod template, even an empty one.
func Compact(object Object) Object {
	switch o := object.(type) {
	case *appsv1.Deployment:
		d := &Deployment{ObjectMeta: o.ObjectMeta}
		d.Spec.Replicas, d.Spec.Strategy, d.Spec.MinReadySeconds = o.Spec.Replicas, o.Spec.Strategy, o.Spec.MinReadySeconds
		return d
	case *appsv1.ReplicaSet:
		set := &ReplicaSet{ObjectMeta: o.ObjectMeta}
		set.Spec.Replicas, set.Spec.Selector, set.Status.Conditions = o.Spec.Replicas, o.Spec.Selector, o.Status.Conditions
		return set
	}
	return object
}

// GetObjectKind implements runtime.Object.
func (*Deployment) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// GetObjectKind implements runtime.Object.
func (*ReplicaSet) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object.
func (d *Deployment) DeepCopyObject() runtime.Object {
	spec := appsv1.DeploymentSpec{Replicas: d.Spec.Replicas, Strategy: d.Spec.Strategy, MinReadySeconds: d.Spec.MinReadySeconds}
	return Compact((&appsv1.Deployment{ObjectMeta: d.ObjectMeta, Spec: spec}).DeepCopy())
}

// DeepCopyObject implements runtime.Object.
func (s *ReplicaSet) DeepCopyObject() runtime.Object {
	return Compact((&appsv1.ReplicaSet{
		ObjectMeta: s.ObjectMeta,
		Spec:       appsv1.ReplicaSetSpec{Replicas: s.Spec.Replicas, Selector: s.Spec.Selector},
		Status:     appsv1.ReplicaSetStatus{Conditions: s.Status.Conditions},
	}).DeepCopy())
}
