// Package nodedrain is the only code that taints, cordons, evicts or deletes.
package nodedrain

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/provider"
)

// Deleting pods is for those of a machine that is gone. OwnerReferencesPermissionEnforcement also asks for it of
// whoever changes a pod's owner references, as a surge does.

// +kubebuilder:rbac:groups=sluice.dev,resources=nodedrains,verbs=get;patch
// +kubebuilder:rbac:groups=sluice.dev,resources=nodedrains/status,verbs=patch
// +kubebuilder:rbac:groups=sluice.dev,resources=scaledownpolicies,verbs=get
// +kubebuilder:rbac:groups="",resources=nodes,verbs=get;list;patch;delete
// +kubebuilder:rbac:groups="",resources=nodes/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;patch;delete
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

const (
	// workers only ever wait on the API server or a provider, never on a pod.
	workers = 16
	// parallelism bounds the requests that one pass has in flight for its nodes.
	parallelism = 16
	// passTimeout bounds the requests of one pass.
	passTimeout = 2 * time.Minute
)

// Options are what the reconcilers need from the manager.
type Options struct {
	View      *cluster.View
	Providers provider.Source
	// Self is the manager's own pod.
	Self types.NamespacedName
}

// shared is what the reconcilers of this package have in common.
type shared struct {
	Options
	client client.Client
	// live reads past the cache.
	live client.Reader
	core corev1client.CoreV1Interface

	// mu is held while deciding and never during a request. Each decision sees what every earlier one set in
	// motion, which is what keeps a workload's last pod, a budget and a node safe across drains.
	mu      sync.Mutex
	ledger  *podrules.Ledger
	nodes   *drain.Nodes
	latency taintLatency
	// holdCallsUntil is when the API server will take evictions again.
	holdCallsUntil time.Time
	stopping       bool
	calls          sync.WaitGroup
}

// Setup adds the reconcilers to a manager.
func Setup(manager ctrl.Manager, options Options) error {
	config := rest.CopyConfig(manager.GetConfig())
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	core, err := corev1client.NewForConfigAndClient(config, manager.GetHTTPClient())
	if err != nil {
		return err
	}
	s := &shared{
		Options: options, client: manager.GetClient(), live: manager.GetAPIReader(), core: core,
		ledger: podrules.NewLedger(), nodes: drain.NewNodes(options.View), latency: taintLatency{sent: map[string]time.Time{}},
	}
	if err := manager.Add(finishCalls{s}); err != nil {
		return err
	}
	for _, setup := range []func(ctrl.Manager, *shared) error{setupDrains, setupSweep, setupSoftTaints} {
		if err := setup(manager, s); err != nil {
			return err
		}
	}
	return nil
}

func setupDrains(manager ctrl.Manager, s *shared) error {
	r := &reconciler{shared: s, events: manager.GetEventRecorder("sluice"), runs: map[string]*run{}}
	b := ctrl.NewControllerManagedBy(manager).Named("nodedrain").WithOptions(controllerOptions()).
		WatchesRawSource(source.Func(r.keepQueue)).
		Watches(&v1alpha1.NodeDrain{}, &handler.EnqueueRequestForObject{}).
		Watches(&corev1.ConfigMap{}, onChange(r.wakeAll))
	for _, kind := range cluster.Kinds() {
		b = b.Watches(kind, onChange(r.wake))
	}
	return b.Complete(r)
}

func controllerOptions() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   passTimeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 5*time.Second),
	}
}
