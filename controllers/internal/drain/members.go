package drain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// fixMembers chooses the drain's nodes, once. It returns false while there is nothing to report yet.
func (p *pass) fixMembers() bool {
	if len(p.status.Nodes) > 0 || p.cancelling() || p.stall != nil {
		return true
	}
	var nodes []*corev1.Node
	if p.spec.NodeSelector == nil {
		nodes = p.named()
	} else if nodes = p.selected(); p.plan.Select {
		return false
	}
	if p.stall != nil {
		p.plan.Watch.Cluster = true
		return true
	}
	// The manager's own node goes last, so that the manager moves once.
	if self := cluster.Get[*corev1.Pod](p.View, p.Self.Namespace, p.Self.Name); self != nil {
		if i := slices.IndexFunc(nodes, func(n *corev1.Node) bool { return n.Name == self.Spec.NodeName }); i >= 0 {
			nodes = slices.Concat(nodes[:i], nodes[i+1:], nodes[i:i+1])
		}
	}
	for _, node := range nodes {
		status := v1alpha1.NodeStatus{Name: node.Name, UID: node.UID}
		(&member{NodeStatus: &status}).enter(v1alpha1.NodePhasePending, p.now)
		p.status.Nodes = append(p.status.Nodes, status)
	}
	p.firstLook, p.plan.StoreFirst = true, true
	return true
}

// oldEnough keeps a request, however long it lies about or however often Git applies it, off later nodes.
func (p *pass) oldEnough(node *corev1.Node) bool {
	return !node.CreationTimestamp.After(p.Drain.CreationTimestamp.Time) &&
		(p.spec.CreatedBefore == "" || node.CreationTimestamp.Time.Before(p.spec.CreatedBefore.Time()))
}

func (p *pass) named() []*corev1.Node {
	var nodes []*corev1.Node
	var missing, newer []string
	for _, name := range p.spec.NodeNames {
		switch node := p.View.Node(string(name)); {
		case node == nil:
			missing = append(missing, string(name))
		case !p.oldEnough(node):
			newer = append(newer, node.Name)
		default:
			nodes = append(nodes, node)
		}
	}
	if len(missing) > 0 {
		p.stall = &cause{v1alpha1.ReasonNoMatchingNodes, fmt.Sprintf(
			"no node is named %s, so none was touched; create a NodeDrain with the right names", report.List(missing))}
	} else if len(newer) > 0 {
		p.stall = &cause{v1alpha1.ReasonNoMatchingNodes, fmt.Sprintf(
			"node %s is newer than this NodeDrain or its createdBefore, so none was touched; create another NodeDrain if it is meant", report.List(newer))}
	}
	return nodes
}

func (p *pass) selected() []*corev1.Node {
	selector, err := p.spec.NodeSelector.Compile()
	if err != nil {
		p.stall = &cause{v1alpha1.ReasonInvalidSpec, "nodeSelector: " + err.Error()}
		return nil
	}
	var nodes []*corev1.Node
	matching := sets.New[types.UID]()
	spare := false
	for _, node := range cluster.Sorted(cluster.All[*corev1.Node](p.View)) {
		matches := selector.Matches(labels.Set(node.Labels))
		if matches {
			matching.Insert(node.UID)
		}
		if matches && p.oldEnough(node) {
			nodes = append(nodes, node)
		} else {
			spare = spare || takesPods(node)
		}
	}
	switch {
	case len(nodes) == 0:
		p.stall = &cause{v1alpha1.ReasonNoMatchingNodes, fmt.Sprintf(
			"no node older than this NodeDrain and its createdBefore matches %s; create a NodeDrain with the right selector", selector)}
	case len(nodes) > v1alpha1.MaxNodesPerDrain:
		p.stall = &cause{v1alpha1.ReasonTooManyNodes, fmt.Sprintf(
			"%d nodes match %s, and a NodeDrain takes %d at most; split it", len(nodes), selector, v1alpha1.MaxNodesPerDrain)}
	case !spare:
		p.stall = &cause{v1alpha1.ReasonNoSchedulableLeft, fmt.Sprintf(
			"%s matches every schedulable node, so none was touched; add a node, narrow the selector, or list the nodes by name", selector)}
	case !matching.Equal(p.Answers.Selected):
		// Nodes are often labelled just before the drain is made, and the watch may not show them all yet.
		p.plan.Select = true
	}
	return nodes
}

func takesPods(node *corev1.Node) bool {
	reserved := cluster.ControlPlane(node) && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule
	})
	return !node.Spec.Unschedulable && !cluster.Down(node) && !reserved && !cluster.HasTaint(node, v1alpha1.DrainingTaint)
}
