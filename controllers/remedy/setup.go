// Package remedy runs RemedyPolicies. One reconciler mirrors nodes into MachineRecords, one asks the provider about
// their machines and repairs them, and one asks for replacements by creating NodeDrains.
package remedy

import (
	"context"
	"errors"
	"math"
	"time"

	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/health"
	"github.com/sluice-operator/sluice/controllers/provider"
)

// +kubebuilder:rbac:groups=sluice.dev,resources=remedypolicies,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// gather lets a burst of events end in one pass over a policy's nodes.
const gather = 200 * time.Millisecond

// Options are what the reconcilers are built from.
type Options struct {
	View      *cluster.View
	Providers provider.Source
	Records   *Store
}

// shared is what all three reconcilers read.
type shared struct {
	Options
	client client.Client
	events events.EventRecorder
	vigil  *vigil
}

// Setup adds the reconcilers and their metrics to a manager.
func Setup(manager ctrl.Manager, options Options) error {
	s := shared{options, manager.GetClient(), manager.GetEventRecorder("sluice"), &vigil{}}
	return errors.Join(
		manager.Add(s.Records.home), setupRecords(manager, s), setupMachines(manager, s), setupPolicies(manager, s),
		metrics.Registry.Register(collector{s}),
	)
}

// outlasting keeps a control cluster that is down from ending the manager, and notices soon when it is back.
func outlasting(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers, CacheSyncTimeout: math.MaxInt64,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](100*time.Millisecond, time.Minute),
	}
}

// policies are shared with the cache: never change one.
func (s shared) policies(ctx context.Context) (health.Policies, error) {
	var list v1alpha1.RemedyPolicyList
	err := s.client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	return health.Compile(list.Items), err
}

// standing is one policy, with what a pass over it reads.
type standing struct {
	policy   *health.Policy
	policies health.Policies
	// records are those of all policies, by node name.
	records map[string]*v1alpha1.MachineRecord
}

// perPolicy returns a reconciler for requests that name policies.
func (s shared) perPolicy(pass func(context.Context, standing) (ctrl.Result, error)) reconcile.Func {
	return func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		policies, err := s.policies(ctx)
		policy := policies.Named(req.Name)
		if policy == nil {
			return ctrl.Result{}, err
		}
		records, err := s.Records.all(ctx)
		if err != nil {
			return ctrl.Result{}, err
		}
		return pass(ctx, standing{policy, policies, records})
	}
}

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

func request(name string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Name: name}}
}

// wakePolicies wakes every policy, since a node that leaves one may join another.
func wakePolicies[T client.Object](s shared) handler.TypedEventHandler[T, ctrl.Request] {
	wake := func(ctx context.Context, q queue) {
		policies, _ := s.policies(ctx) // Only a cache that is stopping fails.
		for _, policy := range policies {
			q.AddAfter(request(policy.Name), gather)
		}
	}
	return handler.TypedFuncs[T, ctrl.Request]{
		CreateFunc: func(ctx context.Context, _ event.TypedCreateEvent[T], q queue) { wake(ctx, q) },
		UpdateFunc: func(ctx context.Context, _ event.TypedUpdateEvent[T], q queue) { wake(ctx, q) },
		DeleteFunc: func(ctx context.Context, _ event.TypedDeleteEvent[T], q queue) { wake(ctx, q) },
	}
}

// until returns a result that comes back at a moment, or at once if that has passed.
func until(moment time.Time) ctrl.Result {
	return ctrl.Result{RequeueAfter: max(time.Until(moment), time.Millisecond)}
}
