package cluster

import (
	"crypto/sha256"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Sharer trims objects, and makes them point at one copy of what they have in common. That more than halves what a
// pod costs, and lets decisions recognise a template by its address. The zero value is ready, and is safe for
// concurrent use.
type Sharer struct {
	mutex      sync.Mutex
	words      pool[string, string]
	families   pool[digest, family]
	specs      pool[digest, *corev1.PodSpec]
	conditions pool[digest, []corev1.PodCondition]
	labels     pool[digest, map[string]string]
	strategies pool[digest, appsv1.DeploymentStrategy]
	resources  pool[digest, corev1.ResourceList]
}

// family is the metadata that the pods of one template have in common.
type family struct {
	labels, annotations map[string]string
	owners              []metav1.OwnerReference
}

// Trim is the package's Trim. Afterwards no part of the object may be changed.
func (s *Sharer) Trim(object Object) {
	Trim(object)
	packIdentity(object)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	object.SetNamespace(s.word(object.GetNamespace()))
	switch o := object.(type) {
	case *corev1.Pod:
		s.sharePod(o)
	case *corev1.Node:
		o.Status.Allocatable = s.resources.share(digestOf(&corev1.NodeStatus{Allocatable: o.Status.Allocatable}), o.Status.Allocatable)
	case *appsv1.Deployment:
		o.Spec.Strategy = s.strategies.share(digestOf(&o.Spec.Strategy), o.Spec.Strategy)
	case *appsv1.ReplicaSet:
		s.shareSelector(o.Spec.Selector)
	case *policyv1.PodDisruptionBudget:
		s.shareSelector(o.Spec.Selector)
	}
}

func (s *Sharer) sharePod(pod *corev1.Pod) {
	key := digestOf(&metav1.ObjectMeta{Namespace: pod.Namespace, Labels: pod.Labels, Annotations: pod.Annotations, OwnerReferences: pod.OwnerReferences})
	f := s.families.get(key, func() family { return family{s.shareLabels(pod.Labels), pod.Annotations, pod.OwnerReferences} })
	pod.Labels, pod.Annotations, pod.OwnerReferences = f.labels, f.annotations, f.owners

	node, volumes := s.word(pod.Spec.NodeName), pod.Spec.Volumes
	pod.Spec.NodeName, pod.Spec.Volumes = "", nil
	pod.Spec = *s.specs.get(digestOf(&pod.Spec), func() *corev1.PodSpec { return new(pod.Spec) })
	pod.Spec.NodeName, pod.Spec.Volumes = node, volumes

	pod.Status.Phase = corev1.PodPhase(s.word(string(pod.Status.Phase)))
	pod.Status.Conditions = s.conditions.share(digestOf(&corev1.PodStatus{Conditions: pod.Status.Conditions}), pod.Status.Conditions)
}

// shareSelector pays because a ReplicaSet selects, as a rule, exactly the labels of its pods.
func (s *Sharer) shareSelector(selector *metav1.LabelSelector) {
	if selector != nil {
		selector.MatchLabels = s.shareLabels(selector.MatchLabels)
	}
}

func (s *Sharer) shareLabels(labels map[string]string) map[string]string {
	return s.labels.share(digestOf(&metav1.LabelSelector{MatchLabels: labels}), labels)
}

func (s *Sharer) word(text string) string { return s.words.share(text, text) }

// packIdentity moves the strings that no two objects share into one allocation. As decoded they lie among the
// garbage of what was trimmed, and keep its pages in use.
func packIdentity(object Object) {
	name, uid, version := object.GetName(), string(object.GetUID()), object.GetResourceVersion()
	packed := strings.Join([]string{name, uid, version}, "")
	object.SetName(packed[:len(name)])
	object.SetUID(types.UID(packed[len(name):][:len(uid)]))
	object.SetResourceVersion(packed[len(name)+len(uid):])
}

type digest [sha256.Size]byte

func digestOf(message interface{ Marshal() ([]byte, error) }) digest {
	encoded, _ := message.Marshal() // Generated code that cannot fail, and that sorts the keys of maps.
	return sha256.Sum256(encoded)
}

// generation bounds a pool. A value that is not asked for while this many others are is forgotten, which costs only
// a second copy.
const generation = 8192

type pool[K comparable, V any] struct{ recent, older map[K]V }

// share returns the value that the pool has for a key, which is this one if it had none.
func (p *pool[K, V]) share(key K, value V) V { return p.get(key, func() V { return value }) }

func (p *pool[K, V]) get(key K, create func() V) V {
	shared, ok := p.recent[key]
	if ok {
		return shared
	}
	if shared, ok = p.older[key]; !ok {
		shared = create()
	}
	if p.recent == nil || len(p.recent) >= generation {
		p.recent, p.older = map[K]V{}, p.recent
	}
	p.recent[key] = shared
	return shared
}
