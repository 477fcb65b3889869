package surplus_test

import (
	"flag"
	"fmt"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/surplus"
	"github.com/sluice-operator/sluice/test/fleet"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the benchmark's clusters")
	nodes = flag.Int("nodes", 5000, "nodes of the benchmark's larger cluster")
)

// BenchmarkPlan times one full plan of a mixed cluster with 30 pods a node, and of one a tenth of its size.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{max(*nodes/10, 1), *nodes} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			view := generated(*seed, fleet.Shape{Nodes: size, Pods: 30 * size, Load: 0.4, Mixed: true})
			runtime.GC()
			var plan *surplus.Plan
			for b.Loop() {
				var err error
				if plan, err = surplus.Make(view, eager(), now, surplus.Options{IgnoreWaits: true}); err != nil {
					b.Fatal(err)
				}
			}
			names, moves := going(plan)
			b.ReportMetric(float64(size), "nodes")
			b.ReportMetric(float64(len(cluster.All[*corev1.Pod](view))), "pods")
			b.ReportMetric(float64(len(names)), "removed")
			b.ReportMetric(float64(len(moves)), "moves")
		})
	}
}
