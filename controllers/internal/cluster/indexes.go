package cluster

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

const (
	byNode       = "sluice/node"
	byOwner      = "sluice/owner"
	byMark       = "sluice/mark"
	byPinnedHost = "sluice/pinned"
	marked       = "marked"
)

func indexersOf(kind Object) cache.Indexers {
	switch kind.(type) {
	case *corev1.Pod:
		return cache.Indexers{
			byNode:  index(func(p *corev1.Pod) []string { return []string{p.Spec.NodeName} }),
			byOwner: index(func(p *corev1.Pod) []string { return uidOf(Owner(p)) }),
			byMark:  annotated(v1alpha1.ReleasedAnnotation),
		}
	case *corev1.Node:
		return cache.Indexers{byMark: annotated(v1alpha1.ClaimAnnotation)}
	case *appsv1.ReplicaSet:
		return cache.Indexers{byOwner: index(func(o Object) []string { return uidOf(metav1.GetControllerOfNoCopy(o)) })}
	case *corev1.PersistentVolume:
		return cache.Indexers{byPinnedHost: index(pinKeys)}
	case *storagev1.VolumeAttachment:
		return cache.Indexers{byNode: index(func(a *storagev1.VolumeAttachment) []string { return []string{a.Spec.NodeName} })}
	}
	return cache.Indexers{}
}

func index[T Object](values func(T) []string) cache.IndexFunc {
	return func(item any) ([]string, error) { return values(item.(T)), nil }
}

func annotated(key string) cache.IndexFunc {
	return index(func(o Object) []string {
		if _, ok := o.GetAnnotations()[key]; ok {
			return []string{marked}
		}
		return nil
	})
}

func uidOf(ref *metav1.OwnerReference) []string {
	if ref == nil {
		return nil
	}
	return []string{string(ref.UID)}
}
