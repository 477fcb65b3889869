package health

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// summarize lists the patients, those with a drain first, and sets the conditions.
func (p *planner) summarize(patients []patient) {
	patients = slices.DeleteFunc(patients, func(one patient) bool { return one.Reason == "" })
	rank := func(one patient) int {
		return slices.Index([]v1alpha1.Reason{v1alpha1.ReasonReplacing, v1alpha1.ReasonReplaceFailed}, one.Reason)
	}
	slices.SortFunc(patients, func(a, b patient) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.Name, b.Name), cmp.Compare(a.NodeDrain, b.NodeDrain))
	})
	names := map[v1alpha1.Reason][]string{}
	for i, one := range patients {
		names[one.Reason] = append(names[one.Reason], one.Name)
		if one.Message = report.Line(one.Message); i < v1alpha1.MaxUnhealthyNodesListed {
			p.Status.Nodes = append(p.Status.Nodes, one.RemedyNodeStatus)
		} else {
			p.Status.UnlistedNodes++
		}
	}
	state, reason, message := p.verdict(names, len(patients)-len(names[v1alpha1.ReasonRecentlyReplaced]))
	if p.yielded > 0 {
		message += fmt.Sprintf("; an older policy has %s that this one selects", report.Count(p.yielded, "node"))
	}
	if p.unknown > 0 {
		message += fmt.Sprintf("; %s cannot be inspected, as for %s", report.Count(p.unknown, "machine"), p.cause)
	}
	p.Status.ObservedGeneration, p.Status.Conditions = p.policy.Generation, slices.Clone(p.policy.Status.Conditions)
	report.Set(&p.Status.Conditions, p.policy.Generation, state, reason, message, p.Now)
}

func (p *planner) verdict(names map[v1alpha1.Reason][]string, down int) (report.State, v1alpha1.Reason, string) {
	selected := report.Count(p.Status.SelectedNodes, "node")
	counted := fmt.Sprintf("%d of %s down", down, selected)
	switch {
	case p.policy.Invalid != nil:
		return report.Stalled, v1alpha1.ReasonInvalidSpec, "nodeSelector: " + p.policy.Invalid.Error()
	case p.tooMany() && p.policy.Spec.ReplaceAfter != "" && down > 0:
		return report.Stalled, v1alpha1.ReasonTooManyUnhealthy, fmt.Sprintf(
			"nothing is replaced: %d of %s are down or were replaced within the hour, and maxUnhealthy allows %d; "+
				"look for a common cause, or raise maxUnhealthy", p.Status.Unhealthy, selected, p.Status.MaxUnhealthy)
	case len(names[v1alpha1.ReasonReplaceFailed]) > 0:
		return report.Stalled, v1alpha1.ReasonReplaceFailed,
			fmt.Sprintf("replacing %s failed; status.nodes says why", report.List(names[v1alpha1.ReasonReplaceFailed]))
	case p.unknown > 0 && p.unknown == int(p.Status.SelectedNodes):
		return report.Stalled, v1alpha1.ReasonProviderError, counted
	case len(names[v1alpha1.ReasonReplacing]) > 0:
		return report.Reconciling, v1alpha1.ReasonReplacing, "replacing " + report.List(names[v1alpha1.ReasonReplacing])
	case down > 0:
		return report.Ready, v1alpha1.ReasonNodesDown, counted
	case p.Status.SelectedNodes == 0:
		return report.Ready, v1alpha1.ReasonNoMatchingNodes, "the policy has no node"
	}
	return report.Ready, v1alpha1.ReasonHealthy, counted
}
