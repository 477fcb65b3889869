package surplus

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/members"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

// removalTaints are those that other tools put on a node that they are removing.
var removalTaints = map[string]string{"ToBeDeletedByClusterAutoscaler": "Cluster Autoscaler", "karpenter.sh/disrupted": "Karpenter"}

// taker is whoever has taken a node out of service, or is about to.
type taker struct {
	reason  v1alpha1.Reason
	message string
	// empties says that the node's pods will need room.
	empties bool
	// own says that one of this policy's drains has the node, and nobody else.
	own bool
}

// takersOf finds the takers of every node in the cluster. Of two policies that want the same node or the same room,
// the older has it. The younger yields at once, so they never take turns.
func takersOf(view *cluster.View, policy *v1alpha1.ScaleDownPolicy) map[string]taker {
	takers := map[string]taker{}
	for _, other := range cluster.Sorted(cluster.All[*v1alpha1.ScaleDownPolicy](view)) {
		if policy.UID != "" && cmp.Or(other.CreationTimestamp.Compare(policy.CreationTimestamp.Time), cmp.Compare(other.Name, policy.Name)) < 0 {
			for _, n := range other.Status.UnneededNodes {
				takers[n.Name] = taker{reason: v1alpha1.ReasonOtherPolicy, message: "ScaleDownPolicy " + other.Name + " plans to remove it", empties: true}
			}
		}
	}
	add := func(name string, t taker) {
		earlier, shared := takers[name]
		if shared && earlier.reason != v1alpha1.ReasonOtherPolicy {
			t.own, t.empties = false, t.empties || earlier.empties
		}
		takers[name] = t
	}
	for _, drain := range cluster.Sorted(cluster.All[*v1alpha1.NodeDrain](view)) {
		t := taker{reason: v1alpha1.ReasonOtherDrain, message: "NodeDrain " + drain.Name + " has it", empties: drain.Spec.Action != v1alpha1.ActionCordon}
		if t.own = metav1.IsControlledBy(drain, policy); t.own {
			t.reason = v1alpha1.ReasonBeingRemoved
		}
		for _, name := range members.Of(view, drain) {
			add(name, t)
		}
	}
	for _, node := range cluster.All[*corev1.Node](view) {
		if node.DeletionTimestamp != nil {
			add(node.Name, taker{reason: v1alpha1.ReasonBeingRemoved, message: "its Node is being deleted", empties: true})
		}
		for _, taint := range node.Spec.Taints {
			if tool, ok := removalTaints[taint.Key]; ok {
				add(node.Name, taker{reason: v1alpha1.ReasonBeingRemoved, message: tool + " is removing it", empties: true})
			}
		}
		if _, err := claim.Read(node); err != nil {
			add(node.Name, taker{reason: v1alpha1.ReasonUnreadableClaim, message: err.Error()})
		}
	}
	return takers
}

// arrival is a pod that needs room whatever the plan, and the node where it would find some if no more nodes went.
type arrival struct {
	pod  *corev1.Pod
	node string
}

// comingBack reports whether lifting Sluice's marks would put a node in service.
func comingBack(node *corev1.Node) bool {
	c, _ := claim.Read(node)
	return c.Cordoned || len(c.Holders) > 0 && !node.Spec.Unschedulable
}

// closeTaken closes the nodes that have a taker. One that has only the marks of a drain is on its way back.
func (p *planner) closeTaken() {
	for _, node := range p.view.ClaimedNodes() {
		if comingBack(node) {
			p.sim.Reopen(node.Name)
		}
	}
	for name := range p.takers {
		p.sim.Close(name)
	}
}

// owed returns the pods that wait for a node, and those of the nodes that are being emptied, but for the given nodes.
// A pod with no place even now is left out, since keeping nodes would not help it.
func (p *planner) owed(except []*node) []arrival {
	pods := placement.Arriving(p.view, func(*corev1.Pod) bool { return false })
	for name, t := range p.takers {
		if t.empties && !slices.ContainsFunc(except, func(n *node) bool { return n.Name == name }) {
			pods = append(pods, p.movingFrom(name)...)
		}
	}
	p.sim.HardestFirst(pods)
	var owed []arrival
	p.sim.Try(func() bool {
		for _, pod := range pods {
			p.sim.Remove(pod)
			if r := p.sim.Reserve(pod); r.Verdict == placement.Fits {
				owed = append(owed, arrival{pod, r.Node})
			}
		}
		return false
	})
	return owed
}

func (p *planner) movingFrom(name string) []*corev1.Pod {
	return slices.DeleteFunc(p.view.PodsOn(name), func(pod *corev1.Pod) bool { return !podrules.Moves(pod, p.judge.Classify(pod)) })
}
