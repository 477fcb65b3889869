package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/surplus"
)

// explanation is what why prints. Programs read its JSON, so its fields keep their names.
type explanation struct {
	Node     string `json:"node"`
	Standing string `json:"standing"`
	// Drains have the node, or wait for it.
	Drains []membership `json:"drains,omitempty"`
	// HeldBack is the setting, of those that span all drains, that would keep a new drain from starting.
	HeldBack *blocker `json:"heldBack,omitempty"`
	// Pods are what a drain with the defaults would do now. There are none while a drain has the node.
	Pods      []podVerdict    `json:"pods,omitempty"`
	ScaleDown []policyVerdict `json:"scaleDown"`
}

type membership struct {
	Drain               string `json:"drain"`
	Why                 string `json:"why,omitempty"`
	v1alpha1.NodeStatus `json:",inline"`
}

type podVerdict struct {
	Pod     string          `json:"pod"`
	Action  podrules.Action `json:"action"`
	Reason  v1alpha1.Reason `json:"reason,omitempty"`
	Message string          `json:"message,omitempty"`
}

type policyVerdict struct {
	// Policy is empty for the defaults, which answer when no policy selects the node.
	Policy      string `json:"policy,omitempty"`
	Status      string `json:"status,omitempty"`
	nodeOutlook `json:",inline"`
}

func whyCommand() *cobra.Command {
	var f format
	var namespace string
	cmd := &cobra.Command{
		Use:   "why NODE",
		Short: "Say who holds a node, what a drain would do with its pods, and why it is not scaled down",
		Long: `Say who holds a node, what a drain would do with each of its pods, and what each ScaleDownPolicy makes of it.
It only reads, and needs nothing installed in the cluster.`,
		Args: cobra.ExactArgs(1),
	}
	source := sourceOf(cmd)
	cmd.ValidArgsFunction = source.completeNames(nodeKind)
	formatFlag(cmd, &f)
	cmd.Flags().StringVar(&namespace, "manager-namespace", v1alpha1.DefaultNamespace, "The namespace of the manager, and so of ConfigMap "+v1alpha1.ConfigMapName)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		snap, err := source.load(cmd)
		if err != nil {
			return err
		}
		node := snap.view.Node(nodeName(args[0]))
		if node == nil {
			return fmt.Errorf("there is no node %s", nodeName(args[0]))
		}
		config, err := source.settings(cmd, snap, namespace)
		if err != nil {
			return err
		}
		e, err := explain(snap, config, node, time.Now())
		switch {
		case err != nil:
			return err
		case f != "":
			return f.print(cmd.OutOrStdout(), e)
		}
		e.print(cmd.OutOrStdout())
		return nil
	}
	return cmd
}

func explain(snap *snapshot, config drain.Config, node *corev1.Node, now time.Time) (*explanation, error) {
	e := &explanation{Node: node.Name, Standing: standing(node), HeldBack: heldBack(snap.view, config, node, now)}
	for _, d := range cluster.Sorted(cluster.All[*v1alpha1.NodeDrain](snap.view)) {
		if m := d.Status.Member(node.Name); m.UID == node.UID && !d.Spec.DryRun && m.Phase != v1alpha1.NodePhaseReleased {
			e.Drains = append(e.Drains, membership{d.Name, d.Spec.Reason, m})
		}
	}
	if len(e.Drains) == 0 || !node.Spec.Unschedulable {
		judge, err := podrules.New(snap.view, &v1alpha1.NodeDrainSpec{Action: v1alpha1.ActionDrain}, now)
		if err != nil {
			return nil, err
		}
		for _, p := range judge.Node(node).Pods {
			e.Pods = append(e.Pods, podVerdict{cluster.Name(p.Pod), p.Action, p.Reason, p.Message})
		}
	}
	for _, policy := range cluster.Sorted(cluster.All[*v1alpha1.ScaleDownPolicy](snap.view)) {
		if selector, err := policy.Spec.NodeSelector.Compile(); err == nil && selector.Matches(labels.Set(node.Labels)) {
			if err := e.ask(snap.view, policy, now); err != nil {
				return nil, fmt.Errorf("ScaleDownPolicy %s: %w", policy.Name, err)
			}
		}
	}
	if len(e.ScaleDown) == 0 {
		return e, e.ask(snap.view, &v1alpha1.ScaleDownPolicy{}, now)
	}
	return e, nil
}

// ask adds a policy's verdict. One that exists has timers, and those may be the answer.
func (e *explanation) ask(view *cluster.View, policy *v1alpha1.ScaleDownPolicy, now time.Time) error {
	plan, err := surplus.Make(view, policy, now, surplus.Options{IgnoreWaits: policy.Name == ""})
	if err != nil {
		return err
	}
	for _, n := range plan.Nodes {
		if n.Name == e.Node {
			verdict := policyVerdict{Policy: policy.Name, nodeOutlook: nodeOutlookOf(view, n)}
			if policy.Name != "" {
				verdict.Status = summary(policy.Status.Conditions)
			}
			e.ScaleDown = append(e.ScaleDown, verdict)
		}
	}
	return nil
}

func (e *explanation) print(w io.Writer) {
	say(w, "Node %s %s.", e.Node, e.Standing)
	for _, m := range e.Drains {
		say(w, "")
		say(w, "%s", joined(": ", fmt.Sprintf("In NodeDrain %s it is %s", m.Drain, m.Phase), nodeNote(m.NodeStatus, false)))
		if m.Why != "" {
			say(w, "  Reason: %s", m.Why)
		}
		for _, pod := range m.PodEvictionResults {
			if report.InTheWay(pod) {
				say(w, "  %s", describePod(pod))
			}
		}
	}
	if e.HeldBack != nil {
		say(w, "")
		say(w, "A new drain would not start: %s", e.HeldBack.Message)
	}
	if len(e.Pods) > 0 {
		say(w, "")
		say(w, "A drain with the default settings would:")
		t := newTable()
		for _, p := range e.Pods {
			t.row("", p.Action, p.Pod, p.Message)
		}
		t.print(w)
	}
	for _, v := range e.ScaleDown {
		who, what := "ScaleDownPolicy "+v.Policy+" plans to", "keep it"
		if v.Policy == "" {
			who = "No ScaleDownPolicy selects it. One with the default settings would"
		}
		if v.Goes {
			what = "remove it, with " + report.Count(len(v.Moves), "pod") + " to move"
		}
		say(w, "")
		say(w, "%s %s (it is %d%% used).", who, what, v.Before.Percent)
		for _, cause := range v.causes() {
			say(w, "  %s", cause)
		}
		if v.Status != "" {
			say(w, "  The policy's status: %s", v.Status)
		}
	}
}
