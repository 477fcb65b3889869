package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// describeDrain returns a drain's summary, and a row for each node with the chosen pods under it.
func describeDrain(drain *v1alpha1.NodeDrain, shown func(v1alpha1.PodEvictionResult) bool) []string {
	lines := []string{report.Line(fmt.Sprintf("%s %s: %s", drain.Name, drain.Status.Phase, summary(drain.Status.Conditions)))}
	if drain.Spec.Reason != "" {
		lines = append(lines, report.Line("Reason: "+drain.Spec.Reason))
	}
	if len(drain.Status.Nodes) == 0 {
		return lines
	}
	// What needs attention comes first, since a window may not hold every node.
	nodes := slices.Clone(drain.Status.Nodes)
	slices.SortStableFunc(nodes, func(a, b v1alpha1.NodeStatus) int { return urgency(b) - urgency(a) })
	t := newTable("NODE", "PHASE", "PODS MOVED", "")
	for _, node := range nodes {
		t.row(node.Name, node.Phase, moved(node), nodeNote(node, drain.Spec.DryRun))
	}
	rows := t.lines()
	lines = append(lines, rows[0])
	for i, node := range nodes {
		lines = append(lines, rows[i+1])
		for _, pod := range node.PodEvictionResults {
			if drain.Spec.DryRun && pod.Outcome == v1alpha1.OutcomeEvicted {
				pod.Outcome, pod.Reason = "would be evicted", ""
			}
			if shown(pod) {
				lines = append(lines, "  "+describePod(pod))
			}
		}
		if node.UnlistedPods > 0 && shown(v1alpha1.PodEvictionResult{}) {
			lines = append(lines, fmt.Sprintf("  and %s that the status has no room for", report.Count(node.UnlistedPods, "more pod")))
		}
	}
	return lines
}

func urgency(node v1alpha1.NodeStatus) int {
	switch {
	case node.Phase == v1alpha1.NodePhaseFailed:
		return 3
	case node.Reason == v1alpha1.ReasonQueued:
		return 1
	case node.DeleteResult == nil:
		return 2
	}
	return 0
}

func moved(node v1alpha1.NodeStatus) string {
	total := node.EvictedPods + node.RemainingPods
	if total == 0 {
		return "-"
	}
	return fmt.Sprintf("%s %d/%d", bar(float64(node.EvictedPods)/float64(total)), node.EvictedPods, total)
}

// nodeNote is what there is to say of a node that the lines of its pods do not. A node that waits for a pod has that
// pod's reason and message, except in a dry run, where the message goes on to all else that would stop the node.
func nodeNote(node v1alpha1.NodeStatus, dryRun bool) string {
	if !dryRun && slices.ContainsFunc(node.PodEvictionResults, func(pod v1alpha1.PodEvictionResult) bool {
		return pod.Reason == node.Reason && pod.Message != "" && (report.InTheWay(pod) || pod.Outcome == v1alpha1.OutcomeWaiting)
	}) {
		node.Message = ""
	}
	if node.Warning != "" {
		return joined("; ", node.Message, "warning: "+node.Warning)
	}
	return node.Message
}

func everyPod(v1alpha1.PodEvictionResult) bool { return true }

// flagsThatLift are the flags of drain that end a block.
var flagsThatLift = map[v1alpha1.Reason]string{v1alpha1.ReasonBarePod: "--force", v1alpha1.ReasonLocalStorage: "--delete-emptydir-data"}

func describePod(pod v1alpha1.PodEvictionResult) string {
	text := fmt.Sprintf("%s/%s %s", pod.Namespace, pod.Name, pod.Outcome)
	if pod.Reason != "" && string(pod.Reason) != string(pod.Outcome) {
		text += " (" + string(pod.Reason) + ")"
	}
	text = joined(": ", text, pod.Message)
	if flag := flagsThatLift[pod.Reason]; flag != "" && pod.Outcome == v1alpha1.OutcomeBlocked {
		text += " [drain " + flag + "]"
	}
	return report.Line(text)
}

// summary is the one line that says where an object stands.
func summary(conditions []metav1.Condition) string {
	_, message := report.Summary(conditions)
	return cmp.Or(message, "no Sluice manager has seen this object")
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
