package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var autoscalerPath = flag.String("cluster-autoscaler", "", "`path` of a Cluster Autoscaler with the kwok provider, to run beside Sluice")

// The contenders of the scenarios that shrink a cluster, besides sluiceDefaults.
const (
	reference         = "reference"
	clusterAutoscaler = "cluster-autoscaler"
)

// shrinker removes nodes. start sets the job's began and returns, and done is then asked now and again.
type shrinker struct {
	name  string
	start func(context.Context, *shrinkJob) error
	done  func(context.Context, *shrinkJob) (bool, error)
}

func shrinkers() []shrinker {
	all := []shrinker{{sluiceDefaults, startPolicy, policyDone}, newReference()}
	if *autoscalerPath != "" {
		all = append(all, shrinker{clusterAutoscaler, startTunedAutoscaler, autoscalerDone})
	}
	return all
}

const benchPolicy = "bench"

func startPolicy(ctx context.Context, j *shrinkJob) error {
	if _, err := j.manager(ctx, sandbox.ManagerOptions{}); err != nil {
		return err
	}
	j.began = time.Now()
	return j.sandbox.Create(ctx, fleet.Policy(benchPolicy, v1alpha1.ActionDelete))
}

// policyDone waits some seconds past the last removal, for budgets to reopen and a further round to show.
func policyDone(ctx context.Context, j *shrinkJob) (bool, error) {
	if time.Since(j.lastRemoval) < 5*time.Second {
		return false, nil
	}
	var policy v1alpha1.ScaleDownPolicy
	err := j.sandbox.Client.Get(ctx, client.ObjectKey{Name: benchPolicy}, &policy)
	return policy.Status.Result == v1alpha1.ScaleDownNoNodeDeleted && policy.Status.RemovableCount == 0, err
}

// explainPolicy prints the rounds, the nodes that were given back, and why the others stay. It only adds to the
// report, so its errors are dropped.
func explainPolicy(ctx context.Context, sb *sandbox.Sandbox) {
	events, _ := sb.Kubectl(ctx, "get", "events", "--field-selector=involvedObject.kind=ScaleDownPolicy", `--output=jsonpath={range .items[*]}{.message}{"\n"}{end}`)
	reasons, _ := sb.Kubectl(ctx, "get", "scaledownpolicy", benchPolicy, "--output=jsonpath={.status.unremovableReasons}")
	fmt.Fprintf(os.Stderr, "%sNodes stay for: %s\n", events, reasons)
}

var stallAfter = flag.Duration("stall-after", 30*time.Second, "how long without removing a node Cluster Autoscaler is taken to have ended")

// prepareForAutoscaler makes nodes those of kwok's groups. Every contender gets the same nodes.
func prepareForAutoscaler(nodes []*corev1.Node) {
	for _, node := range nodes {
		node.Spec.ProviderID = "kwok:" + node.Name
		node.Annotations = map[string]string{
			"kwok.x-k8s.io/node":                          "fake",
			"cluster-autoscaler.kwok.nodegroup/name":      node.Labels[fleet.ShapeLabel],
			"cluster-autoscaler.kwok.nodegroup/max-count": fmt.Sprint(len(nodes)),
		}
	}
}

// tunedForSpeed has Cluster Autoscaler wait for nothing, and take any node whose pods fit elsewhere.
var tunedForSpeed = []string{
	"--scale-down-unneeded-time=0s", "--scale-down-delay-after-add=0s", "--scale-down-delay-after-delete=0s",
	"--scale-down-delay-after-failure=0s", "--scale-down-utilization-threshold=1", "--scan-interval=1s",
	"--max-drain-parallelism=100", "--max-scale-down-parallelism=100", "--kube-client-qps=500", "--kube-client-burst=500",
	"--node-delete-delay-after-taint=1s", "--unremovable-node-recheck-timeout=5s",
}

func startTunedAutoscaler(ctx context.Context, j *shrinkJob) error {
	_, err := startAutoscaler(ctx, j.sandbox, j.background, tunedForSpeed...)
	// Its status is written by its first loop, so its time to start is not held against it, as Sluice's is not.
	j.began = time.Now()
	return err
}

func autoscalerDone(_ context.Context, j *shrinkJob) (bool, error) {
	return j.left < len(j.fleet.Nodes) && time.Since(j.lastRemoval) > *stallAfter, nil
}

// startAutoscaler returns once Cluster Autoscaler is running. It is killed when ctx ends: on SIGTERM the kwok provider
// would delete every node.
func startAutoscaler(ctx context.Context, sb *sandbox.Sandbox, background *sync.WaitGroup, args ...string) (*exec.Cmd, error) {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kwok-provider-config"}, Data: map[string]string{
		"config": "{\"apiVersion\": \"v1alpha1\", \"readNodesFrom\": \"cluster\", \"nodegroups\": {\"fromNodeLabelKey\": \"" + fleet.ShapeLabel +
			"\"}, \"nodes\": {\"skipTaint\": true}}",
	}}
	port, portErr := sandbox.FreePort()
	log, logErr := os.Create(filepath.Join(sb.Dir, "cluster-autoscaler.log"))
	if err := errors.Join(portErr, logErr, sb.Create(ctx, config)); err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := sb.Command(ctx, *autoscalerPath, append(args, "--cloud-provider=kwok", "--kubeconfig="+sb.Kubeconfig, "--leader-elect=false",
		"--namespace="+config.Namespace, fmt.Sprint("--address=127.0.0.1:", port))...)
	cmd.Env = append(cmd.Env, "KWOK_PROVIDER_MODE=local", "POD_NAMESPACE="+config.Namespace)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	background.Go(func() { _ = cmd.Wait() }) // It only ever ends by being killed, or it fails the wait below.
	err := sandbox.Await(ctx, func() error {
		var status corev1.ConfigMap
		err := sb.Client.Get(ctx, client.ObjectKey{Namespace: config.Namespace, Name: "cluster-autoscaler-status"}, &status)
		if err == nil && !strings.Contains(status.Data["status"], "autoscalerStatus: Running") {
			return errors.New("it is still initializing")
		}
		return err
	})
	if err != nil {
		output, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("starting Cluster Autoscaler: %w\n%s", err, output[max(len(output)-2000, 0):])
	}
	return cmd, nil
}
