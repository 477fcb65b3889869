package cluster

import (
	"crypto/sha256"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Sharer trims objects, and makes the pods of one template point at one copy of what they have in common. That
// more than halves what a pod costs, and lets decisions recognise a template by its address. The zero value is
// ready, and is safe for concurrent use.
type Sharer struct {
	mutex sync.Mutex
	metas pool[metav1.ObjectMeta]
	specs pool[corev1.PodSpec]
}

// Trim is the package's Trim. Afterwards no part of the object may be changed.
func (s *Sharer) Trim(object Object) {
	Trim(object)
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return
	}
	meta := metav1.ObjectMeta{Namespace: pod.Namespace, Labels: pod.Labels, Annotations: pod.Annotations, OwnerReferences: pod.OwnerReferences}
	spec := pod.Spec
	spec.NodeName, spec.Volumes = "", nil
	// Generated code that cannot fail, and that sorts the keys of maps.
	metaBytes, _ := meta.Marshal()
	specBytes, _ := spec.Marshal()

	s.mutex.Lock()
	meta, spec = s.metas.share(metaBytes, meta), s.specs.share(specBytes, spec)
	s.mutex.Unlock()

	pod.Namespace, pod.Labels, pod.Annotations, pod.OwnerReferences = meta.Namespace, meta.Labels, meta.Annotations, meta.OwnerReferences
	spec.NodeName, spec.Volumes = pod.Spec.NodeName, pod.Spec.Volumes
	pod.Spec = spec
}

// generation bounds a pool. A value that is not asked for while this many others are is forgotten, which costs only
// a second copy.
const generation = 8192

type pool[T any] struct {
	recent, older map[[sha256.Size]byte]*T
}

func (p *pool[T]) share(encoded []byte, value T) T {
	key := sha256.Sum256(encoded)
	if shared := p.recent[key]; shared != nil {
		return *shared
	}
	shared := p.older[key]
	if shared == nil {
		shared = new(value)
	}
	if p.recent == nil || len(p.recent) >= generation {
		p.recent, p.older = map[[sha256.Size]byte]*T{}, p.recent
	}
	p.recent[key] = shared
	return *shared
}
