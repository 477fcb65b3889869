package nodedrain

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

var (
	evictions = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_evictions_total", Help: "Eviction calls, by the API server's answer.",
	}, []string{"outcome"})
	nodeDurations = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "sluice_node_drain_duration_seconds", Help: "Time from a node's turn to its result.",
		Buckets: prometheus.ExponentialBuckets(1, 2, 14),
	}, []string{"action", "result"})
	taintLatencies = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name: "sluice_taint_latency_seconds", Help: "Time from writing a taint to seeing it in the manager's own watch.",
		Buckets: prometheus.ExponentialBuckets(0.005, 2, 13),
	})
)

func observeDuration(action v1alpha1.Action, node v1alpha1.NodeStatus) {
	var took time.Duration
	if turn, started := node.Entered[v1alpha1.NodePhaseTainted]; started {
		took = node.Entered[node.Phase].Sub(turn.Time)
	}
	nodeDurations.WithLabelValues(string(action), string(node.DeleteResult.Type)).Observe(took.Seconds())
}
