package nodedrain

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
)

// Soft taints are a courtesy, so they get a bounded share of the API server's time.
const (
	softTaintsPerPass = 10
	softTaintPause    = 250 * time.Millisecond
)

// softTainter makes each ScaleDownPolicy a holder of the nodes that its status calls unneeded, and of no others.
type softTainter struct{ *shared }

func setupSoftTaints(manager ctrl.Manager, s *shared) error {
	claimed := func(o client.Object) bool { return o != nil && o.GetAnnotations()[v1alpha1.ClaimAnnotation] != "" }
	wake := onChange(func(q queue, old, object client.Object) {
		_, policy := object.(*v1alpha1.ScaleDownPolicy)
		if policy || (claimed(old) || claimed(object)) && cluster.Count[*v1alpha1.ScaleDownPolicy](s.View) > 0 {
			q.AddAfter(reconcile.Request{}, softTaintPause)
		}
	})
	return ctrl.NewControllerManagedBy(manager).Named("softtaint").WithOptions(controllerOptions()).
		Watches(&v1alpha1.ScaleDownPolicy{}, wake).Watches(&corev1.Node{}, wake).
		Complete(softTainter{s})
}

// Reconcile makes one pass over all policies.
func (t softTainter) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	marks, more := t.begin(t.wanted())
	switch {
	case !t.writeMarks(ctx, "", marks):
		return reconcile.Result{RequeueAfter: retrySoon}, nil
	case more:
		return reconcile.Result{RequeueAfter: softTaintPause}, nil
	}
	return reconcile.Result{}, nil
}

// wanted returns the policies that should hold each node that has, or should have, any holder.
func (t softTainter) wanted() map[string][]claim.Holder {
	wanted := map[string][]claim.Holder{}
	for _, node := range t.View.ClaimedNodes() {
		wanted[node.Name] = nil
	}
	for _, policy := range cluster.All[*v1alpha1.ScaleDownPolicy](t.View) {
		holder := claim.Holder{Kind: claim.ScaleDownPolicy, Name: policy.Name, UID: policy.UID, Stage: claim.Queued}
		for _, n := range policy.Status.UnneededNodes {
			if node := t.View.Node(n.Name); node != nil && policy.DeletionTimestamp == nil && !node.CreationTimestamp.After(n.Since.Time) {
				wanted[n.Name] = append(wanted[n.Name], holder)
			}
		}
	}
	return wanted
}

// begin enters one pass's writes, and reports whether it left any for later. Removals come first, since a taint that
// is out of date does harm. Otherwise the order varies, so that nodes that refuse a write do not use up every pass.
func (t softTainter) begin(wanted map[string][]claim.Holder) (marks []drain.Mark, more bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, removals := range []bool{true, false} {
		for name, holders := range wanted {
			node := t.nodes.Get(name)
			if node == nil || removals != (len(holders) == 0) {
				continue
			}
			switch to := t.withPolicies(node, holders); {
			case to == node:
			case len(marks) == softTaintsPerPass:
				return marks, true
			case t.nodes.Busy(name):
				more = true
			default:
				marks = append(marks, drain.Mark{From: node, To: to})
				t.nodes.Begin(marks[len(marks)-1])
			}
		}
	}
	return marks, more
}

// withPolicies returns the node with exactly these policies among its holders, or the node itself if it has them
// already or its claim cannot be read.
func (t softTainter) withPolicies(node *corev1.Node, holders []claim.Holder) *corev1.Node {
	c, err := t.nodes.Claim(node)
	if err != nil {
		return node
	}
	// Neither call can fail now: the claim has been read, and a queued holder shares a node with anyone.
	for _, h := range c.Holders {
		if h.Kind == claim.ScaleDownPolicy && !slices.Contains(holders, h) {
			node, _ = claim.Release(node, false, h.UID)
		}
	}
	for _, h := range holders {
		if !slices.Contains(c.Holders, h) {
			node, _ = claim.Hold(node, h)
		}
	}
	return node
}
