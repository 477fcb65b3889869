package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

const heartbeatRounds = 5

func init() {
	register(scenario{name: "heartbeats", about: "heartbeats of nodes that a RemedyPolicy watches", run: runHeartbeats})
}

func runHeartbeats(ctx context.Context, b *bench) error {
	nodes := sandbox.Names("node", b.scaled(1000))
	sb, address, err := watchWithRemedy(ctx, b, nodes)
	if err != nil {
		return err
	}
	b.note("Nodes, each with a MachineRecord: %d. The last row shows that the counts can move.", len(nodes))
	b.table("Change", "Node updates", "Reconciles", "Writes")
	report := func(name string, changed []string, status corev1.ConditionStatus, rounds int) (reconciles float64, writes int, err error) {
		before, err := restingReconciles(ctx, address)
		if err != nil {
			return 0, 0, err
		}
		mark := sb.Mark()
		for round := range rounds {
			patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil,
				`{"status": {"conditions": [{"type": "Ready", "status": %q, "lastHeartbeatTime": %q}]}}`,
				status, v1alpha1.TimestampOf(time.Now().Add(time.Duration(round+1)*time.Minute))))
			if err := sandbox.InParallel(changed, func(node string) error {
				return sb.Client.Status().Patch(ctx, sandbox.Node(node).Obj(), patch)
			}); err != nil {
				return 0, 0, err
			}
		}
		after, err := restingReconciles(ctx, address)
		if err != nil {
			return 0, 0, err
		}
		requests, err := sb.Requests(mark)
		reconciles, writes = after-before, len(requests.By(sandbox.ManagerUser).Writes())
		b.row(name, figure(len(changed)*rounds), figure(reconciles), figure(writes))
		return reconciles, writes, err
	}
	reconciles, writes, err := report("heartbeats", nodes, corev1.ConditionTrue, heartbeatRounds)
	if err != nil {
		return err
	}
	b.atMost("reconciles of any controller caused by heartbeats", reconciles, 0, "")
	b.atMost("writes caused by heartbeats", float64(writes), 0, "")
	reconciles, _, err = report("one node goes down", nodes[:1], corev1.ConditionFalse, 1)
	b.atLeast("reconciles caused by a node going down", reconciles, 1, "")
	return err
}

// watchWithRemedy returns a cluster, and the address of its manager's metrics, once every machine has been checked.
func watchWithRemedy(ctx context.Context, b *bench, nodes []string) (*sandbox.Sandbox, string, error) {
	sb, err := b.cluster(ctx)
	if err != nil {
		return nil, "", err
	}
	policy := &v1alpha1.RemedyPolicy{ObjectMeta: metav1.ObjectMeta{Name: "bench"}, Spec: v1alpha1.RemedyPolicySpec{
		NodeSelector: v1alpha1.Selector{MatchExpressions: []v1alpha1.Requirement{{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpExists}}},
		Provider:     v1alpha1.Provider{Type: v1alpha1.ProviderNodeObject}, ReplaceAfter: "1h",
	}}
	if err := sb.Run(ctx, append(sandbox.Nodes(nodes...), policy)...); err != nil {
		return nil, "", err
	}
	port, err := sandbox.FreePort()
	if err != nil {
		return nil, "", err
	}
	address := fmt.Sprint("127.0.0.1:", port)
	if _, err := b.manager(ctx, sandbox.ManagerOptions{Args: []string{"--metrics-bind-address=" + address, "--metrics-secure=false"}}); err != nil {
		return nil, "", err
	}
	return sb, address, sandbox.Await(ctx, func() error {
		present, err := sumSeries(address, `sluice_remedy_machines{policy="bench",state="Present"}`)
		if err == nil && int(present) != len(nodes) {
			err = fmt.Errorf("%v of %d machines have been checked", present, len(nodes))
		}
		return err
	})
}

// restingReconciles returns the count of all reconciles, once it has stood still for three seconds.
func restingReconciles(ctx context.Context, address string) (count float64, err error) {
	moved := time.Now()
	err = sandbox.Await(ctx, func() error {
		now, err := sumSeries(address, "controller_runtime_reconcile_total{")
		if now != count {
			count, moved = now, time.Now()
		}
		if err == nil && time.Since(moved) < 3*time.Second {
			err = fmt.Errorf("the manager is still reconciling, %v times so far", count)
		}
		return err
	})
	return count, err
}

// sumSeries adds up the series whose lines start with a prefix.
func sumSeries(address, prefix string) (sum float64, err error) {
	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if line := lines.Text(); strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(line[strings.LastIndex(line, " ")+1:], 64)
			if err != nil {
				return 0, err
			}
			sum += value
		}
	}
	return sum, lines.Err()
}
