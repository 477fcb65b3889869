// Package gauges describes the present state to Prometheus. It counts from the cache at each scrape, so a gauge
// cannot drift from the objects, and outlasts neither them nor a restart. No label holds a node's or a pod's name.
package gauges

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	desc := prometheus.NewDesc(name, help, labels, nil)
	all = append(all, desc)
	return desc
}

var (
	all []*prometheus.Desc

	drains      = gauge("sluice_drains", "NodeDrains, without dry runs.", "action", "phase")
	nodes       = gauge("sluice_nodes", "Members of NodeDrains, without dry runs.", "phase")
	oldest      = gauge("sluice_oldest_node_seconds", "The longest that a member has been in its phase.", "phase")
	blockers    = gauge("sluice_blockers", "Nodes and pods that hold up a drain.", "kind", "reason")
	stalled     = gauge("sluice_stalled", "Objects that have failed, or cannot go on without a person.", "kind", "reason")
	excess      = gauge("sluice_excess_nodes", "The spare room in a ScaleDownPolicy's pool, in nodes.", "policy")
	unremovable = gauge("sluice_unremovable_nodes", "Nodes of a ScaleDownPolicy's pool that stay.", "policy", "reason")
)

// Collector reads Sluice's objects from a cache.
type Collector struct{ Cache client.Reader }

// Describe implements prometheus.Collector.
func (Collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range all {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (c Collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var (
		drainList  v1alpha1.NodeDrainList
		scaleDowns v1alpha1.ScaleDownPolicyList
		remedies   v1alpha1.RemedyPolicyList
	)
	list := func(into client.ObjectList) error { return c.Cache.List(ctx, into, client.UnsafeDisableDeepCopy) }
	if err := errors.Join(list(&drainList), list(&scaleDowns), list(&remedies)); err != nil {
		out <- prometheus.NewInvalidMetric(drains, err)
		return
	}
	t := newTally()
	for i := range drainList.Items {
		t.drain(&drainList.Items[i], time.Now())
	}
	for _, policy := range scaleDowns.Items {
		t.stall("ScaleDownPolicy", policy.Status.Conditions)
		t[series{excess, policy.Name, ""}] = policy.Status.ExcessNodes
		for reason, n := range policy.Status.UnremovableReasons {
			t[series{unremovable, policy.Name, string(reason)}] = float64(n)
		}
	}
	for _, policy := range remedies.Items {
		t.stall("RemedyPolicy", policy.Status.Conditions)
	}
	for s, value := range t {
		out <- prometheus.MustNewConstMetric(s.desc, prometheus.GaugeValue, value, s.labels()...)
	}
}

// series is a gauge with its one or two label values. None of them is ever empty.
type series struct {
	desc          *prometheus.Desc
	first, second string
}

func (s series) labels() []string {
	if s.second == "" {
		return []string{s.first}
	}
	return []string{s.first, s.second}
}

type tally map[series]float64

// newTally starts the phases at zero, so that an idle manager can be told from a missing one.
func newTally() tally {
	t := tally{}
	for _, action := range []v1alpha1.Action{v1alpha1.ActionCordon, v1alpha1.ActionDrain, v1alpha1.ActionDelete} {
		for _, phase := range []v1alpha1.DrainPhase{v1alpha1.DrainPending, v1alpha1.DrainRunning, v1alpha1.DrainSucceeded, v1alpha1.DrainFailed} {
			t[series{drains, string(action), string(phase)}] = 0
		}
	}
	for _, phase := range []v1alpha1.NodePhase{
		v1alpha1.NodePhasePending, v1alpha1.NodePhaseTainted, v1alpha1.NodePhaseCordoned, v1alpha1.NodePhaseEvicting, v1alpha1.NodePhaseDrained,
		v1alpha1.NodePhaseDeleting, v1alpha1.NodePhaseDeleted, v1alpha1.NodePhaseReleased, v1alpha1.NodePhaseFailed,
	} {
		t[series{nodes, string(phase), ""}] = 0
	}
	return t
}

func (t tally) drain(drain *v1alpha1.NodeDrain, now time.Time) {
	if drain.Spec.DryRun {
		return
	}
	t[series{drains, string(drain.Spec.Action), string(drain.Status.Phase)}]++
	// A policy keeps its failed drains as history and tries again, so those need nobody.
	if drain.Labels[v1alpha1.ScaleDownPolicyLabel] == "" && drain.Labels[v1alpha1.RemedyPolicyLabel] == "" {
		t.stall("NodeDrain", drain.Status.Conditions)
	}
	for _, node := range drain.Status.Nodes {
		t[series{nodes, string(node.Phase), ""}]++
		if entered, ok := node.Entered[node.Phase]; ok {
			age := series{oldest, string(node.Phase), ""}
			t[age] = max(t[age], now.Sub(entered.Time).Seconds())
		}
		if node.DeleteResult == nil && !drain.Status.Phase.Finished() {
			t.block(node)
		}
	}
}

// block counts a node's pods that are in the way, or else the node if something else holds it up.
func (t tally) block(node v1alpha1.NodeStatus) {
	byPod := false
	for _, pod := range node.PodEvictionResults {
		if report.InTheWay(pod) && pod.Reason != "" {
			t[series{blockers, "Pod", string(pod.Reason)}]++
			byPod = true
		}
	}
	if !byPod && report.Obstacle(node.Reason) {
		t[series{blockers, "Node", string(node.Reason)}]++
	}
}

func (t tally) stall(kind string, conditions []metav1.Condition) {
	if c := meta.FindStatusCondition(conditions, v1alpha1.ConditionStalled); c != nil && c.Status == metav1.ConditionTrue {
		t[series{stalled, kind, c.Reason}]++
	}
}
