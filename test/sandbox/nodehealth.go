package sandbox

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	coordination "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/util/retry"
)

// KillNode silences a node's kubelet: its pods turn unready and never stop, and the node turns unreachable.
// With Options.NodeLifecycle it is Kubernetes that notices, some seconds later.
func (k *Kubelets) KillNode(ctx context.Context, name string) error {
	node, err := k.api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	k.mutex.Lock()
	k.dead[name] = node.UID
	k.mutex.Unlock()
	if k.lifecycle {
		return nil
	}
	return k.reportNode(ctx, name, corev1.ConditionUnknown)
}

// RecoverNode undoes KillNode.
func (k *Kubelets) RecoverNode(ctx context.Context, name string) error {
	k.mutex.Lock()
	delete(k.dead, name)
	k.mutex.Unlock()
	return k.reportNode(ctx, name, corev1.ConditionTrue)
}

// isDead stays true once a killed Node is deleted, but not for a new node of that name.
func (k *Kubelets) isDead(name string) bool {
	k.mutex.Lock()
	uid, killed := k.dead[name]
	k.mutex.Unlock()
	if !killed {
		return false
	}
	node, err := k.nodes.Get(name)
	return err != nil || node.UID == uid
}

func (k *Kubelets) reportNode(ctx context.Context, name string, ready corev1.ConditionStatus) error {
	defer k.revisit(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == name })
	nodes := k.api.CoreV1().Nodes()
	return retry.RetryOnConflict(wait.Backoff{Steps: 50, Duration: 10 * time.Millisecond}, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		setNodeReady(node, ready, time.Now())
		if node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil || k.lifecycle {
			return err
		}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
		if ready == corev1.ConditionUnknown {
			node.Spec.Taints = append(node.Spec.Taints,
				corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: new(metav1.Now())},
				corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute, TimeAdded: new(metav1.Now())})
		}
		_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

func setNodeReady(node *corev1.Node, status corev1.ConditionStatus, since time.Time) {
	reasons := map[corev1.ConditionStatus]string{
		corev1.ConditionTrue: "KubeletReady", corev1.ConditionFalse: "KubeletNotReady", corev1.ConditionUnknown: "NodeStatusUnknown",
	}
	others := slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	node.Status.Conditions = append(others, corev1.NodeCondition{
		Type: corev1.NodeReady, Status: status, Reason: reasons[status],
		LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.NewTime(since),
	})
}

func (k *Kubelets) sendHeartbeats(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		nodes, _ := k.nodes.List(labels.Everything()) // A lister fails only on a bad index.
		for _, node := range nodes {
			if k.isDead(node.Name) {
				continue
			}
			lease := coordination.Lease(node.Name, corev1.NamespaceNodeLease).
				WithSpec(coordination.LeaseSpec().WithHolderIdentity(node.Name).WithRenewTime(metav1.NowMicro()))
			// A lost heartbeat is made good by the next.
			_, _ = k.api.CoordinationV1().Leases(corev1.NamespaceNodeLease).Apply(ctx, lease, metav1.ApplyOptions{FieldManager: "kubelet"})
		}
	}, 2*time.Second)
}
