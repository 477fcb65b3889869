package nodedrain

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// announced are the phases worth an Event, with what it says of the nodes.
var announced = []struct {
	phase v1alpha1.NodePhase
	verb  string
}{
	{v1alpha1.NodePhaseCordoned, "cordoned"}, {v1alpha1.NodePhaseDrained, "drained"}, {v1alpha1.NodePhaseDeleting, "deleting"},
	{v1alpha1.NodePhaseDeleted, "deleted"}, {v1alpha1.NodePhaseReleased, "given back"},
}

// announce emits Events and moves counters for what a stored status adds to the one before it. Nodes that move
// together share an Event.
func (r *reconciler) announce(before, after *v1alpha1.NodeDrain) {
	if after.Spec.DryRun {
		return
	}
	entered := map[v1alpha1.NodePhase][]string{}
	var failures, warnings []string
	for i, node := range after.Status.Nodes {
		var was v1alpha1.NodeStatus
		if i < len(before.Status.Nodes) {
			was = before.Status.Nodes[i]
		}
		for phase := range node.Entered {
			if _, had := was.Entered[phase]; !had {
				entered[phase] = append(entered[phase], node.Name)
			}
		}
		if node.Phase == v1alpha1.NodePhaseFailed && was.Phase != node.Phase {
			failures = append(failures, node.Name+": "+cmp.Or(node.Message, string(node.Reason)))
		}
		if node.Warning != "" && node.Warning != was.Warning {
			warnings = append(warnings, node.Name+": "+node.Warning)
		}
		if node.DeleteResult != nil && was.DeleteResult == nil {
			observeDuration(after.Spec.Action, node)
		}
	}
	for _, a := range announced {
		if names := entered[a.phase]; len(names) > 0 {
			r.event(after, corev1.EventTypeNormal, string(a.phase), report.Count(len(names), "node")+" "+a.verb+": "+report.List(names))
		}
	}
	if len(failures) > 0 {
		r.event(after, corev1.EventTypeWarning, string(v1alpha1.NodePhaseFailed), "node "+report.List(failures))
	}
	if len(warnings) > 0 {
		r.event(after, corev1.EventTypeWarning, "WentAhead", "node "+report.List(warnings))
	}
	if reason, message := obstacle(after); reason != "" && len(failures) == 0 {
		if was, _ := obstacle(before); was != reason {
			r.event(after, corev1.EventTypeWarning, string(reason), message)
		}
	}
}

// obstacle returns what stalls a drain, or what it waits for that is unlikely to end by itself.
func obstacle(d *v1alpha1.NodeDrain) (v1alpha1.Reason, string) {
	reason, message := report.Summary(d.Status.Conditions)
	if !d.Status.Phase.Finished() && (meta.IsStatusConditionTrue(d.Status.Conditions, v1alpha1.ConditionStalled) || reason.NeedsAttention()) {
		return reason, message
	}
	return "", ""
}

func (r *reconciler) event(d *v1alpha1.NodeDrain, kind, reason, message string) {
	r.events.Eventf(d, nil, kind, reason, string(d.Spec.Action), "%s", report.Line(message))
}
