package nodedrain

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

// sweeper undoes, node by node, the marks whose owner went without undoing them.
type sweeper struct{ *shared }

func setupSweep(manager ctrl.Manager, s *shared) error {
	w := sweeper{s}
	ownerGone := handler.Funcs{DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { w.wakeMarked(q, e.Object.GetUID()) }}
	return ctrl.NewControllerManagedBy(manager).Named("sweep").WithOptions(controllerOptions()).
		Watches(&corev1.Node{}, onChange(wakeIfMarked)).
		Watches(&corev1.Pod{}, onChange(wakeIfMarked)).
		Watches(&v1alpha1.NodeDrain{}, ownerGone).
		Watches(&v1alpha1.ScaleDownPolicy{}, ownerGone).
		Complete(w)
}

func wakeIfMarked(q queue, _, object client.Object) {
	switch o := object.(type) {
	case *corev1.Node:
		if progress, _ := claim.ProgressOf(o); progress != claim.NoProgress || o.Annotations[v1alpha1.ClaimAnnotation] != "" || tainted(o) {
			q.AddAfter(requestFor(o.Name), retrySoon)
		}
	case *corev1.Pod:
		if cluster.Released(o) {
			q.AddAfter(requestFor(o.Spec.NodeName), retrySoon)
		}
	}
}

func tainted(node *corev1.Node) bool {
	return cluster.HasTaint(node, v1alpha1.DrainingTaint) || cluster.HasTaint(node, v1alpha1.UnneededTaint)
}

func (w sweeper) wakeMarked(q queue, owner types.UID) {
	for _, node := range w.View.ClaimedNodes() {
		if strings.Contains(node.Annotations[v1alpha1.ClaimAnnotation], string(owner)) {
			q.AddAfter(requestFor(node.Name), retrySoon)
		}
	}
	for _, pod := range w.View.ReleasedPods() {
		q.Add(requestFor(pod.Spec.NodeName))
	}
}

// Reconcile sweeps one node.
func (w sweeper) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	podsLeft, err := w.sweepPods(ctx, request.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	marksLeft, err := w.sweepNode(ctx, request.Name)
	if err == nil && (podsLeft || marksLeft) {
		return reconcile.Result{RequeueAfter: retrySoon}, nil
	}
	return reconcile.Result{}, err
}

func (w sweeper) sweepPods(ctx context.Context, node string) (left bool, err error) {
	for _, pod := range w.View.ReleasedPods() {
		surge, err := claim.ReadSurge(pod)
		if err != nil || pod.Spec.NodeName != node || pod.DeletionTimestamp != nil {
			continue
		}
		gone, err := w.gone(ctx, claim.Holder{Kind: claim.NodeDrain, Name: surge.Drain, UID: surge.DrainUID})
		if err != nil {
			return false, err
		}
		if !gone {
			continue
		}
		left = true
		var calls []*podrules.Call
		w.mu.Lock()
		if w.ledger.Undo(pod, time.Now()).Action == podrules.Restore {
			calls = append(calls, &podrules.Call{Action: podrules.Restore, Pod: pod})
			w.ledger.Begin(calls[0])
		}
		w.mu.Unlock()
		w.dispatch(ctx, calls, &v1alpha1.NodeDrain{}, func(*podrules.Call) {})
	}
	return left, nil
}

func (w sweeper) sweepNode(ctx context.Context, name string) (left bool, err error) {
	w.mu.Lock()
	node := w.nodes.Get(name)
	w.mu.Unlock()
	if node == nil {
		return false, nil
	}
	c, err := claim.Read(node)
	if err != nil {
		log.FromContext(ctx).Error(err, "Leaving a node as it is")
		return false, nil
	}
	var orphans []types.UID
	for _, holder := range c.Holders {
		if gone, err := w.gone(ctx, holder); err != nil {
			return false, err
		} else if gone {
			orphans = append(orphans, holder.UID)
		}
	}
	mark := drain.Mark{From: node, Progress: c.Progress()}
	if progress, _ := claim.ProgressOf(node); len(orphans) > 0 || len(c.Holders) == 0 && tainted(node) {
		if mark.To, err = claim.Release(node, false, orphans...); err != nil {
			return false, err
		}
	} else if progress == claim.NoProgress || c.Worker().Stage != "" || progress == mark.Progress {
		return false, nil
	}
	w.mu.Lock()
	free := !w.nodes.Busy(name) && w.nodes.Get(name) == node
	if free {
		w.nodes.Begin(mark)
	}
	w.mu.Unlock()
	if free {
		log.FromContext(ctx).Info("Removing marks that nothing owns", "node", name)
		w.writeMarks(ctx, c.Taker().Name, []drain.Mark{mark})
	}
	return true, nil
}

// gone believes the cache that an owner exists, and only the API server that it does not.
func (w sweeper) gone(ctx context.Context, holder claim.Holder) (bool, error) {
	var owner client.Object = &v1alpha1.NodeDrain{}
	if holder.Kind == claim.ScaleDownPolicy {
		owner = &v1alpha1.ScaleDownPolicy{}
	}
	key := types.NamespacedName{Name: holder.Name}
	if w.client.Get(ctx, key, owner, client.UnsafeDisableDeepCopy) == nil && owner.GetUID() == holder.UID {
		return false, nil
	}
	owner = owner.DeepCopyObject().(client.Object)
	if err := w.live.Get(ctx, key, owner); err != nil {
		return true, client.IgnoreNotFound(err)
	}
	return owner.GetUID() != holder.UID, nil
}
