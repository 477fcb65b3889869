package scaledown

import (
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Setup adds the reconciler to a manager. namespace is where the manager's settings are.
func Setup(manager ctrl.Manager, view *cluster.View, namespace string) error {
	r := &reconciler{
		client: manager.GetClient(), recorder: manager.GetEventRecorder("sluice"), view: view, namespace: namespace,
		pace: &pace{}, unseen: map[string]write{},
	}
	// Anything in the view can change any policy's plan.
	wake := func(q queue, after time.Duration) {
		for _, policy := range cluster.All[*v1alpha1.ScaleDownPolicy](view) {
			q.AddAfter(ctrl.Request{NamespacedName: types.NamespacedName{Name: policy.Name}}, after)
		}
	}
	changes := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { wake(q, r.pace.after(nil, e.Object)) },
		DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q queue) { wake(q, r.pace.delay()) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			if !cluster.SameButForVersion(e.ObjectOld, e.ObjectNew) {
				wake(q, r.pace.after(e.ObjectOld, e.ObjectNew))
			}
		},
	}
	builder := ctrl.NewControllerManagedBy(manager).Named("scaledown").WithOptions(controller.Options{
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](minDelay, maxDelay),
	})
	for _, kind := range append(cluster.Kinds(), &corev1.ConfigMap{}) {
		builder = builder.Watches(kind, changes)
	}
	return builder.Complete(r)
}

// pace gathers changes for longer the more a decision costs, which keeps planning to a twentieth of a core however
// busy the cluster is.
type pace struct{ last atomic.Int64 }

const (
	minDelay = 250 * time.Millisecond
	maxDelay = 2 * time.Minute
	// urgentDelay bounds how long a pod with no room waits for a node to be given back.
	urgentDelay = 2 * time.Second
)

func (p *pace) took(d time.Duration) { p.last.Store(int64(d)) }

func (p *pace) delay() time.Duration {
	return min(max(20*time.Duration(p.last.Load()), minDelay), maxDelay)
}

// after says how soon a change must be looked at. before is nil for a new object.
func (p *pace) after(before, now client.Object) time.Duration {
	switch now := now.(type) {
	case *v1alpha1.ScaleDownPolicy:
		if before == nil || before.GetGeneration() != now.Generation {
			return 0
		}
	case *v1alpha1.NodeDrain:
		if was, ok := before.(*v1alpha1.NodeDrain); ok && was.Status.Phase != now.Status.Phase {
			return min(p.delay(), urgentDelay)
		}
	case *corev1.Pod:
		if was, ok := before.(*corev1.Pod); cluster.Unschedulable(now) && (!ok || !cluster.Unschedulable(was)) {
			return min(p.delay(), urgentDelay)
		}
	}
	return p.delay()
}
