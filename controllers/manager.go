package controllers

import (
	"context"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/nodedrain"
	"github.com/sluice-operator/sluice/controllers/provider"
)

// env is what each reconciler is built from.
type env struct {
	flags
	ctx     context.Context
	manager ctrl.Manager
	// view is full before any reconciler starts.
	view      *cluster.View
	providers provider.Source
}

func run(ctx context.Context, f flags) error {
	limitGarbage()
	if f.pprofAddress == "" {
		stopHeapProfile()
	}
	e := env{flags: f, ctx: ctx}
	var err error
	if e.manager, err = newManager(f); err != nil {
		return err
	}
	if e.view, err = watchCluster(ctx, e.manager); err != nil {
		return err
	}
	e.providers = providers(e)
	for _, setup := range []func(env) error{setupNodeDrain, setupScaleDown, setupRemedy, setupMetrics} {
		if err := setup(e); err != nil {
			return err
		}
	}
	if err := e.manager.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	if err := e.manager.AddReadyzCheck("caches", cachesFilled(e.manager.GetCache())); err != nil {
		return err
	}
	return e.manager.Start(ctx)
}

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=sluice-system,resources=leases,verbs=get;create;update
// +kubebuilder:rbac:groups="",namespace=sluice-system,resources=events,verbs=create;patch

func newManager(f flags) (ctrl.Manager, error) {
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster: %w", err)
	}
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	metrics := metricsserver.Options{BindAddress: f.metricsAddress, SecureServing: f.metricsSecure, CertDir: f.metricsCertDir}
	if f.metricsSecure {
		metrics.FilterProvider = admitScrapers
	}
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cacheOptions(f.namespace),
		Metrics:                       metrics,
		HealthProbeBindAddress:        f.probeAddress,
		PprofBindAddress:              f.pprofAddress,
		LeaderElection:                f.leaderElect,
		LeaderElectionID:              "sluice-manager",
		LeaderElectionNamespace:       f.namespace,
		LeaderElectionReleaseOnCancel: true,
		GracefulShutdownTimeout:       ptr.To(25 * time.Second),
	})
}

func setupNodeDrain(e env) error {
	return nodedrain.Setup(e.manager, nodedrain.Options{
		View:      e.view,
		Providers: e.providers,
		Self:      types.NamespacedName{Namespace: e.namespace, Name: os.Getenv("POD_NAME")},
	})
}
