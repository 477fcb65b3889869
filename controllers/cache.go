package controllers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// +kubebuilder:rbac:groups="",resources=nodes;pods;namespaces;services;persistentvolumes;persistentvolumeclaims,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments;replicasets;statefulsets,verbs=list;watch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list;watch
// +kubebuilder:rbac:groups=storage.k8s.io,resources=csinodes;storageclasses;volumeattachments,verbs=list;watch
// +kubebuilder:rbac:groups=sluice.dev,resources=nodedrains;scaledownpolicies,verbs=list;watch
// +kubebuilder:rbac:groups="",namespace=sluice-system,resources=configmaps,resourceNames=sluice-config,verbs=list;watch

func cacheOptions(namespace string) cache.Options {
	var sharer cluster.Sharer
	return cache.Options{
		NewInformer: func(api toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			return newTrimmingInformer(&sharer, api, kind, resync, indexers)
		},
		DefaultTransform: func(item any) (any, error) { return cluster.Compact(item.(cluster.Object)), nil },
		ByObject: map[client.Object]cache.ByObject{
			&corev1.ConfigMap{}: {
				Namespaces: map[string]cache.Config{namespace: {}},
				Field:      fields.OneTermEqualSelector("metadata.name", v1alpha1.ConfigMapName),
			},
		},
	}
}

// watchCluster returns a view of the manager's informers, which reads their stores without copying.
func watchCluster(ctx context.Context, manager ctrl.Manager) (*cluster.View, error) {
	// The settings are not in the view, but the manager is not ready without them.
	if _, err := manager.GetCache().GetInformer(ctx, &corev1.ConfigMap{}); err != nil {
		return nil, err
	}
	return cluster.Over(func(kind cluster.Object, indexers toolscache.Indexers) (cluster.Store, error) {
		informer, err := manager.GetCache().GetInformer(ctx, kind)
		if err != nil {
			return nil, fmt.Errorf("watching %T (are Sluice's CRDs installed?): %w", kind, err)
		}
		store, err := counted(informer.(toolscache.SharedIndexInformer))
		return store, errors.Join(err, informer.AddIndexers(indexers))
	})
}

// countedStore counts events, since an informer's store tells its size only by copying all that it holds.
type countedStore struct {
	toolscache.Indexer
	count atomic.Int64
}

func counted(informer toolscache.SharedIndexInformer) (*countedStore, error) {
	store := &countedStore{Indexer: informer.GetIndexer()}
	_, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { store.count.Add(1) },
		DeleteFunc: func(any) { store.count.Add(-1) },
	})
	return store, err
}

func (s *countedStore) Len() int { return int(s.count.Load()) }

func cachesFilled(informers cache.Cache) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 200*time.Millisecond)
		defer cancel()
		if !informers.WaitForCacheSync(ctx) {
			return errors.New("the caches are still filling")
		}
		return nil
	}
}
