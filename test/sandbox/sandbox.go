// Package sandbox runs a Kubernetes cluster on loopback for the demo, the tests and the benchmarks.
//
// etcd, the API server, the controller manager and the scheduler are the real programs, so budgets,
// ReplicaSets and placement are Kubernetes's own. Only the kubelets are simulated.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Options choose what a sandbox runs. The zero value is a whole cluster whose pods start and stop at once.
type Options struct {
	// Audit keeps the log that Requests reads.
	Audit bool
	// NodeLifecycle runs Kubernetes's node lifecycle controller, and makes the kubelets send heartbeats.
	// A killed node is then noticed after ten seconds.
	NodeLifecycle bool
	// APIServerOnly leaves out the controllers, the scheduler and the kubelets.
	APIServerOnly bool
	// APIServerArgs are added to the API server's flags.
	APIServerArgs []string
	// Delays are those of pods that set none of their own.
	Delays Delays
}

// Sandbox is a running cluster. Its clients are administrators with no rate limit.
type Sandbox struct {
	Config     *rest.Config
	Client     client.WithWatch
	Clientset  kubernetes.Interface
	Kubeconfig string
	Kubelets   *Kubelets
	// Dir holds the logs and credentials, until Stop.
	Dir string

	options     Options
	programs    programs
	credentials credentials
	apiServer   *process
	// etcd is its URL.
	etcd string
	// ctx ends at Stop, and with it all that runs in the background.
	ctx      context.Context
	cleanups []func()
}

// Start returns once the cluster serves. ctx bounds only the start: the cluster runs until Stop.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	// The clients' own logs would only repeat the errors that they return.
	log.SetLogger(logr.Discard())
	programs, err := findPrograms()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "sluice-sandbox-")
	if err != nil {
		return nil, err
	}
	background, cancel := context.WithCancel(klog.NewContext(context.Background(), logr.Discard()))
	s := &Sandbox{Dir: dir, options: options, programs: programs, ctx: background}
	s.onStop(func() { _ = os.RemoveAll(dir) })
	err = s.start(ctx)
	s.onStop(cancel)
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context) error {
	steps := []func(context.Context) error{s.writeCredentials, s.connect, s.startAPIServer}
	if !s.options.APIServerOnly {
		steps = append(steps, s.startControllers, s.startKubelets, s.startPlacer, s.awaitControllers)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) connect(context.Context) error {
	port, err := FreePort()
	if err != nil {
		return err
	}
	s.Config = &rest.Config{
		Host:            "https://" + loopback(port),
		BearerToken:     s.credentials.token,
		TLSClientConfig: rest.TLSClientConfig{CAData: s.credentials.certificate},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	if s.Kubeconfig, err = s.WriteKubeconfig("admin", s.Config); err != nil {
		return err
	}
	if s.Clientset, err = kubernetes.NewForConfig(s.Config); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	s.Client, err = client.NewWithWatch(s.Config, client.Options{Scheme: scheme})
	return err
}

// Stop ends every process and server that the sandbox started, managers included, and removes Dir.
func (s *Sandbox) Stop() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	s.cleanups = nil
}

func (s *Sandbox) onStop(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *Sandbox) path(name string) string { return filepath.Join(s.Dir, name) }

// patience bounds every wait. It is long because a test machine may be very busy.
const patience = 3 * time.Minute

// Await calls check until it returns nil. If that takes too long it returns check's last error.
func Await(ctx context.Context, check func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = check()
		if errors.Is(last, errExited) {
			return false, last
		}
		return last == nil, nil
	})
	if wait.Interrupted(err) {
		return errors.Join(last, err)
	}
	return err
}
