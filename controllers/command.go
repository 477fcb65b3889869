// Package controllers is the manager: its flags, its cache, and the wiring of the reconcilers.
package controllers

import (
	"cmp"
	"flag"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

type flags struct {
	leaderElect       bool
	metricsAddress    string
	metricsSecure     bool
	metricsCertDir    string
	probeAddress      string
	pprofAddress      string
	namespace         string
	controlKubeconfig string
}

// Command returns `sluice manager`.
func Command() *cobra.Command {
	var f flags
	var logging zap.Options
	cmd := &cobra.Command{
		Use:   "manager",
		Short: "Run the controllers",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			logger := zap.New(zap.UseFlagOptions(&logging))
			ctrl.SetLogger(logger)
			klog.SetLogger(logger)
			return run(ctrl.SetupSignalHandler(), f)
		},
	}
	set := cmd.Flags()
	set.BoolVar(&f.leaderElect, "leader-elect", false, "Work only while holding the lease. Needed with more than one replica")
	set.StringVar(&f.metricsAddress, "metrics-bind-address", "0", "Where to serve metrics, such as :8443; 0 for nowhere")
	set.BoolVar(&f.metricsSecure, "metrics-secure", true, "Serve metrics over HTTPS, to authorized callers only")
	set.StringVar(&f.metricsCertDir, "metrics-cert-path", "", "A folder with tls.crt and tls.key for metrics; self-signed if unset")
	set.StringVar(&f.probeAddress, "health-probe-bind-address", ":8081", "Where to serve /healthz and /readyz; 0 for nowhere")
	set.StringVar(&f.pprofAddress, "pprof-bind-address", "", "Where to serve Go's profiles; nowhere if unset")
	set.StringVar(&f.namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), v1alpha1.DefaultNamespace),
		"The manager's own namespace, which holds sluice-config, provider Secrets and the lease")
	set.StringVar(&f.controlKubeconfig, "control-kubeconfig", "", "The kubeconfig of a separate cluster in which to keep MachineRecords")

	standard := flag.NewFlagSet("manager", flag.ContinueOnError)
	config.RegisterFlags(standard)
	logging.BindFlags(standard)
	set.AddGoFlagSet(standard)
	return cmd
}
