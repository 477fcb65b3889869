package nodedrain

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// onChange handles every kind of event alike. The old object is nil unless it was updated.
func onChange(handle func(q queue, old, object client.Object)) handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { handle(q, nil, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { handle(q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { handle(q, nil, e.Object) },
	}
}

func (r *reconciler) keepQueue(_ context.Context, q queue) error {
	r.queue = q
	return nil
}

// change is what an event touches.
type change struct {
	node, namespace string
	claim           bool
	// health says that a node went down or came back, and with it pods of any namespace.
	health bool
}

// wake queues the drains whose last decision could be altered by an event. A decision and its Watch are made under
// the same lock, so an event comes either before the decision, which then sees it, or after the Watch.
func (r *reconciler) wake(q queue, old, object client.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := change{namespace: object.GetNamespace()}
	switch o := object.(type) {
	case *v1alpha1.NodeDrain, *v1alpha1.ScaleDownPolicy:
		return
	case *corev1.Node:
		r.sawNode(q, o)
		if old != nil && cluster.SameButForVersion(old, o) {
			return
		}
		c.node, c.claim = o.Name, old == nil || old.GetAnnotations()[v1alpha1.ClaimAnnotation] != o.Annotations[v1alpha1.ClaimAnnotation]
		before, known := old.(*corev1.Node)
		c.health = known && cluster.Down(before) != cluster.Down(o)
	case *corev1.Pod:
		c.node = o.Spec.NodeName
		if cluster.Released(o) {
			if surge, err := claim.ReadSurge(o); err == nil {
				q.Add(requestFor(surge.Drain))
			}
		}
		if before, ok := old.(*corev1.Pod); ok && samePodToOthers(before, o) {
			c.namespace = ""
		}
	case *storagev1.VolumeAttachment:
		c.node = o.Spec.NodeName
	case *policyv1.PodDisruptionBudget:
		r.ledger.SawBudget(o)
	}
	r.wakeFor(q, c)
}

func (r *reconciler) wakeFor(q queue, c change) {
	for name, run := range r.runs {
		switch w := run.watch; {
		case w.Nodes.Has(c.node) || w.Namespaces.Has(c.namespace) || w.Claims && c.claim || c.health && w.Namespaces.Len() > 0:
			q.Add(requestFor(name))
		case w.Cluster:
			q.AddAfter(requestFor(name), time.Second+leisureFactor*run.cost)
		}
	}
}

func (r *reconciler) sawNode(q queue, node *corev1.Node) {
	if cluster.HasTaint(node, v1alpha1.DrainingTaint) {
		r.latency.seen(node.Name, time.Now())
	}
	// A write whose reply was lost may have marked the node for a drain that has stopped watching it.
	c, _ := r.nodes.Claim(node)
	for _, holder := range c.Holders {
		if run := r.runs[holder.Name]; run != nil && !run.watch.Nodes.Has(node.Name) {
			q.Add(requestFor(holder.Name))
		}
	}
	r.nodes.Forget(node.Name)
}

// answered wakes the drain that made a call, and those that may be waiting for its budget. The lock is held.
func (r *reconciler) answered(request reconcile.Request, call *podrules.Call) {
	r.queue.Add(request)
	for name, run := range r.runs {
		if run.watch.Namespaces.Has(call.Pod.Namespace) {
			r.queue.Add(requestFor(name))
		}
	}
}

func (r *reconciler) wakeAll(q queue, _, _ client.Object) {
	for _, d := range cluster.All[*v1alpha1.NodeDrain](r.View) {
		q.Add(requestFor(d.Name))
	}
}

// samePodToOthers reports whether an update leaves alone all that a pod's siblings wait for.
func samePodToOthers(a, b *corev1.Pod) bool {
	return a.UID == b.UID && a.Spec.NodeName == b.Spec.NodeName && a.Status.Phase == b.Status.Phase &&
		a.DeletionTimestamp.Equal(b.DeletionTimestamp) && cluster.Released(a) == cluster.Released(b) &&
		cluster.Ready(a) == cluster.Ready(b) && cluster.Unschedulable(a) == cluster.Unschedulable(b) &&
		len(a.Status.ContainerStatuses)+len(b.Status.ContainerStatuses)+len(a.Status.InitContainerStatuses)+len(b.Status.InitContainerStatuses) == 0
}
