package controllers

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/sluice-operator/sluice/controllers/gauges"
)

// +kubebuilder:rbac:groups=sluice.dev,resources=scaledownpolicies;remedypolicies,verbs=list;watch

// setupMetrics has only the leader report the gauges, so that a sum over the replicas counts each object once.
func setupMetrics(e env) error {
	return e.manager.Add(manager.RunnableFunc(func(context.Context) error {
		return metrics.Registry.Register(gauges.Collector{Cache: e.manager.GetCache()})
	}))
}
