// Package cluster is the read-only picture of a cluster that every decision works from. The manager backs it with
// its informers and the CLI with a list or a dump, so that both reach the same verdicts.
package cluster

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Object is a Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Store holds the objects of one kind.
type Store interface {
	cache.Indexer
	Len() int
}

// View answers questions about a cluster. Its objects are trimmed and shared: never change one. Lists are the
// caller's own, in no particular order.
type View struct {
	stores map[reflect.Type]Store
}

// Over returns a view of the stores that open gives for each kind. A store must come with the indexers asked for,
// and with the usual one by namespace, and must hold its objects as Compact gives them.
func Over(open func(kind Object, indexers cache.Indexers) (Store, error)) (*View, error) {
	v := &View{stores: map[reflect.Type]Store{}}
	for _, kind := range Kinds() {
		store, err := open(kind, indexersOf(kind))
		if err != nil {
			return nil, err
		}
		v.stores[heldAs(kind)] = store
	}
	return v, nil
}

// Of returns a view, in memory, of these objects.
func Of(objects ...Object) *View {
	v, _ := Over(func(_ Object, indexers cache.Indexers) (Store, error) {
		indexers[cache.NamespaceIndex] = cache.MetaNamespaceIndexFunc
		return memoryStore{cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers)}, nil
	})
	v.Put(objects...)
	return v
}

type memoryStore struct{ cache.Indexer }

func (s memoryStore) Len() int { return len(s.List()) }

// Put trims objects in place and adds them to a view made by Of. It ignores kinds that no decision reads.
func (v *View) Put(objects ...Object) {
	for _, object := range objects {
		if store, ok := v.stores[heldAs(object)]; ok {
			Trim(object)
			_ = store.Add(Compact(object)) // Only an object without metadata is refused.
		}
	}
}

// Remove takes an object out of a view made by Of.
func (v *View) Remove(object Object) { _ = v.stores[heldAs(object)].Delete(object) }

func heldAs(object Object) reflect.Type { return reflect.TypeOf(Compact(object)) }

// Kinds returns an empty API object of each kind that a view holds.
func Kinds() []Object {
	return []Object{
		&corev1.Node{}, &corev1.Pod{}, &corev1.Namespace{}, &corev1.Service{},
		&corev1.PersistentVolume{}, &corev1.PersistentVolumeClaim{},
		&appsv1.Deployment{}, &appsv1.ReplicaSet{}, &appsv1.StatefulSet{}, &policyv1.PodDisruptionBudget{},
		&storagev1.CSINode{}, &storagev1.StorageClass{}, &storagev1.VolumeAttachment{},
		&v1alpha1.NodeDrain{}, &v1alpha1.ScaleDownPolicy{},
	}
}

// Held are the types in which a view holds its kinds.
type Held interface {
	Object
	*corev1.Node | *corev1.Pod | *corev1.Namespace | *corev1.Service | *corev1.PersistentVolume | *corev1.PersistentVolumeClaim |
		*Deployment | *ReplicaSet | *appsv1.StatefulSet | *policyv1.PodDisruptionBudget |
		*storagev1.CSINode | *storagev1.StorageClass | *storagev1.VolumeAttachment | *v1alpha1.NodeDrain | *v1alpha1.ScaleDownPolicy
}

// Get returns the object with this name, or nil. The namespace is empty for a cluster-scoped kind.
func Get[T Held](v *View, namespace, name string) T {
	item, _, _ := storeOf[T](v).GetByKey(cache.NewObjectName(namespace, name).String())
	object, _ := item.(T)
	return object
}

// All returns every object of a kind.
func All[T Held](v *View) []T { return typed[T](storeOf[T](v).List()) }

// Count returns how many objects of a kind there are. In the manager it takes constant time, and may trail All by the
// events that are still being delivered.
func Count[T Held](v *View) int { return storeOf[T](v).Len() }

// In returns the objects of a kind in one namespace.
func In[T Held](v *View, namespace string) []T {
	return indexed[T](v, cache.NamespaceIndex, namespace)
}

// Node returns the Node with this name, or nil.
func (v *View) Node(name string) *corev1.Node { return Get[*corev1.Node](v, "", name) }

// PodsOn returns the pods bound to a node. With an empty name it returns the pods that are not bound.
func (v *View) PodsOn(node string) []*corev1.Pod { return indexed[*corev1.Pod](v, byNode, node) }

// PodsOf returns the pods whose Owner has this UID.
func (v *View) PodsOf(owner types.UID) []*corev1.Pod {
	return indexed[*corev1.Pod](v, byOwner, string(owner))
}

// ReleasedPods returns the pods that a surge has taken from their ReplicaSets.
func (v *View) ReleasedPods() []*corev1.Pod { return indexed[*corev1.Pod](v, byMark, marked) }

// ClaimedNodes returns the nodes that carry a claim.
func (v *View) ClaimedNodes() []*corev1.Node { return indexed[*corev1.Node](v, byMark, marked) }

// ReplicaSetsOf returns the ReplicaSets that the object with this UID controls.
func (v *View) ReplicaSetsOf(owner types.UID) []*ReplicaSet {
	return indexed[*ReplicaSet](v, byOwner, string(owner))
}

// AttachmentsOn returns the VolumeAttachments of a node.
func (v *View) AttachmentsOn(node string) []*storagev1.VolumeAttachment {
	return indexed[*storagev1.VolumeAttachment](v, byNode, node)
}

func storeOf[T Held](v *View) Store { return v.stores[reflect.TypeFor[T]()] }

func indexed[T Held](v *View, index, value string) []T {
	items, _ := storeOf[T](v).ByIndex(index, value) // Over made sure that the index exists.
	return typed[T](items)
}

func typed[T Object](items []any) []T {
	objects := make([]T, len(items))
	for i, item := range items {
		objects[i] = item.(T)
	}
	return objects
}
