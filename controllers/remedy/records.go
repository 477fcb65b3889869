package remedy

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/health"
)

// projectionTTL bounds how long a node's projection is trusted, and kept.
const projectionTTL = 10 * time.Hour

// recordReconciler keeps one record for each node that a policy has. Its requests name nodes.
type recordReconciler struct {
	shared
	projections *expiring.Expiring
}

func setupRecords(manager ctrl.Manager, s shared) error {
	r := &recordReconciler{s, expiring.NewExpiring()}
	return ctrl.NewControllerManagedBy(manager).Named("remedy-records").WithOptions(outlasting(8)).
		Watches(&corev1.Node{}, handler.Funcs{
			CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { r.nodeSeen(ctx, e.Object.(*corev1.Node), q) },
			UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
				r.nodeSeen(ctx, e.ObjectNew.(*corev1.Node), q)
			},
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
				r.projections.Delete(e.Object.GetName())
				q.Add(request(e.Object.GetName()))
			},
		}).
		Watches(&v1alpha1.RemedyPolicy{}, handler.EnqueueRequestsFromMapFunc(r.everyNode),
			builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.Kind(s.Records.home.GetCache(), &v1alpha1.MachineRecord{},
			handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, record *v1alpha1.MachineRecord) []ctrl.Request {
				return []ctrl.Request{request(string(record.Spec.NodeName))}
			}))).
		Complete(r)
}

// nodeSeen wakes the reconciler if a node differs from when it last did. Heartbeats end here.
func (r *recordReconciler) nodeSeen(ctx context.Context, node *corev1.Node, q queue) {
	policies, err := r.policies(ctx)
	now := health.Project(node, policies.Of(node))
	if last, known := r.projections.Get(node.Name); err != nil || !known || last != now {
		r.projections.Set(node.Name, now, projectionTTL)
		q.Add(request(node.Name))
	}
}

// everyNode wakes all nodes, since a policy may have gained or lost any.
func (r *recordReconciler) everyNode(ctx context.Context, _ client.Object) []ctrl.Request {
	policies, _ := r.policies(ctx) // Only a cache that is stopping fails.
	var requests []ctrl.Request
	for _, node := range cluster.All[*corev1.Node](r.View) {
		r.projections.Set(node.Name, health.Project(node, policies.Of(node)), projectionTTL)
		requests = append(requests, request(node.Name))
	}
	return requests
}

func (r *recordReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	policies, err := r.policies(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	var policy *health.Policy
	node := r.View.Node(req.Name)
	if node != nil {
		policy = policies.Of(node)
	}
	err = r.mirror(ctx, r.Records.home.GetClient(), req.Name, node, policy)
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		// The cache is behind, or someone has removed the label by which it finds the record.
		err = r.mirror(ctx, r.Records.home.GetAPIReader(), req.Name, node, policy)
	}
	r.vigil.note(req.Name, err == nil)
	if err != nil || policy == nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: policy.SyncPeriod()}, nil
}

func (r *recordReconciler) mirror(ctx context.Context, reader client.Reader, name string, node *corev1.Node, policy *health.Policy) error {
	records, stored := r.Records.home.GetClient(), &v1alpha1.MachineRecord{}
	err := reader.Get(ctx, r.Records.key(name), stored)
	exists := err == nil
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if exists && (policy == nil || stored.Spec.NodeUID != node.UID) {
		// What was tried on an earlier machine must not count against a new one.
		if err := records.Delete(ctx, stored, client.Preconditions{UID: &stored.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
		stored, exists = &v1alpha1.MachineRecord{}, false
	}
	if policy == nil {
		return nil
	}
	record := stored.DeepCopy()
	r.Records.describe(record, node, policy)
	record.Spec = health.Mirror(node, policy, stored.Spec, r.vigil.watch())
	switch {
	case !exists:
		return records.Create(ctx, record)
	case equality.Semantic.DeepEqual(record, stored):
		return nil
	}
	return client.IgnoreNotFound(records.Update(ctx, record))
}
