package remedy

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/health"
)

// givenUp is a state of the metric alone: a Failed machine that will not be repaired again.
const givenUp v1alpha1.MachineState = "GivenUp"

var (
	repairs = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_remedy_repairs_total", Help: "Repairs asked of a provider, by result (accepted, refused, throttled).",
	}, []string{"policy", "result"})
	replacements = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_remedy_replacements_total", Help: "NodeDrains created to replace a node.",
	}, []string{"policy"})

	machinesDesc = prometheus.NewDesc("sluice_remedy_machines",
		"Machines by their state at the provider. GivenUp is Failed with no repair left.", []string{"policy", "state"}, nil)
	unhealthyDesc = prometheus.NewDesc("sluice_remedy_unhealthy_nodes",
		"Nodes that count toward maxUnhealthy.", []string{"policy"}, nil)
	maxUnhealthyDesc = prometheus.NewDesc("sluice_remedy_max_unhealthy_nodes",
		"The most unhealthy nodes at which a policy still replaces any.", []string{"policy"}, nil)
)

// collector computes the gauges at scrape time, so that none outlives its policy.
type collector struct{ shared }

func (collector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- machinesDesc
	descriptions <- unhealthyDesc
	descriptions <- maxUnhealthyDesc
}

// Collect reports nothing while a cache is not filled, rather than fail the whole scrape.
func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	policies, _ := c.policies(ctx)
	if len(policies) == 0 {
		return
	}
	records, err := c.Records.all(ctx)
	if err != nil {
		return
	}
	for _, policy := range policies {
		counts := map[v1alpha1.MachineState]float64{
			v1alpha1.MachinePresent: 0, v1alpha1.MachineFailed: 0, givenUp: 0, v1alpha1.MachineChanging: 0,
			v1alpha1.MachineDeleting: 0, v1alpha1.MachineGone: 0, v1alpha1.MachineUnknown: 0,
		}
		for _, record := range records {
			switch {
			case record.Spec.PolicyUID != policy.UID || record.Status.State == "":
			case health.GivenUp(record, policy):
				counts[givenUp]++
			default:
				counts[record.Status.State]++
			}
		}
		for state, count := range counts {
			out <- prometheus.MustNewConstMetric(machinesDesc, prometheus.GaugeValue, count, policy.Name, string(state))
		}
		out <- prometheus.MustNewConstMetric(unhealthyDesc, prometheus.GaugeValue, float64(policy.Status.Unhealthy), policy.Name)
		out <- prometheus.MustNewConstMetric(maxUnhealthyDesc, prometheus.GaugeValue, float64(policy.Status.MaxUnhealthy), policy.Name)
	}
}
