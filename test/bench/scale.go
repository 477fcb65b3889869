package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func init() {
	register(scenario{name: "scale", about: "100 and 1,000 nodes, in one NodeDrain and in one each", slow: true, run: runScale})
	register(scenario{name: "rounds", about: "the manager's memory and goroutines over repeated drains", run: runRounds})
}

// objectLimit is etcd's default limit on a request, and so on an object.
const objectLimit = 1536 << 10

// drainShape is a way to ask for the same nodes.
type drainShape struct {
	name   string
	drains func(nodes []string) []*v1alpha1.NodeDrain
}

func oneDrain(action v1alpha1.Action, concurrent intstr.IntOrString) func([]string) []*v1alpha1.NodeDrain {
	return func(nodes []string) []*v1alpha1.NodeDrain {
		drain := sandbox.NodeDrain("all", action, nodes...)
		drain.Spec.MaxConcurrent = &concurrent
		return []*v1alpha1.NodeDrain{drain}
	}
}

func aDrainEach(nodes []string) []*v1alpha1.NodeDrain {
	var drains []*v1alpha1.NodeDrain
	for _, node := range nodes {
		drains = append(drains, sandbox.NodeDrain(node, v1alpha1.ActionDrain, node))
	}
	return drains
}

// onePodEach fills nodes with Deployments of ten, beside spare nodes that have room for them.
// Replacements go only there, so that the work is the same however the drains overlap.
func onePodEach(nodes []string) []client.Object {
	objects := sandbox.Nodes(nodes...)
	for _, name := range sandbox.Names("spare", len(nodes)/100+2) {
		objects = append(objects, sandbox.Node(name).Label("pool", "spare").Obj())
	}
	for some := range slices.Chunk(nodes, 10) {
		objects = append(objects, sandbox.Deployment("app-"+some[0]).On(some...).NodeSelector("pool", "spare").Obj())
	}
	return objects
}

func runScale(ctx context.Context, b *bench) error {
	b.note("Each node has one pod, which starts and stops at once. A write to a NodeDrain stores the whole object again. " +
		"Ten at a time makes the number of waves grow with the nodes, which is the hard case for bytes stored.")
	b.table("Contender", "Nodes", "Seconds", "Requests", "Largest NodeDrain, KiB", "NodeDrains stored, MiB", "Peak memory, MiB")
	small, large := b.scaled(100), b.scaled(1000)
	for _, shape := range []drainShape{
		{"one-drain-by-tenths", oneDrain(v1alpha1.ActionDrain, intstr.FromString("10%"))},
		{"one-drain-by-tens", oneDrain(v1alpha1.ActionDrain, intstr.FromInt32(10))},
		{"one-delete-by-tens", oneDrain(v1alpha1.ActionDelete, intstr.FromInt32(10))},
		{"a-drain-each", aDrainEach},
	} {
		if !b.wants(shape.name) {
			continue
		}
		few, err := measureScale(ctx, b, shape, small)
		if err != nil {
			return err
		}
		many, err := measureScale(ctx, b, shape, large)
		if err != nil {
			return err
		}
		b.discardCluster()
		b.atMost(shape.name+": largest NodeDrain, of the object limit", 100*float64(many.largest)/objectLimit, 50, "%")
		growth := float64(many.total) / float64(large) / (float64(few.total) / float64(small))
		b.atMost(fmt.Sprintf("%s: bytes stored for a node, at %d nodes over %d", shape.name, large, small), growth, 1.5, "x")
	}
	return nil
}

func measureScale(ctx context.Context, b *bench, shape drainShape, n int) (stored, error) {
	nodes := sandbox.Names("node", n)
	sb, err := b.cluster(ctx)
	if err != nil {
		return stored{}, err
	}
	if err := sb.Run(ctx, onePodEach(nodes)...); err != nil {
		return stored{}, err
	}
	manager, err := b.manager(ctx, sandbox.ManagerOptions{})
	if err != nil {
		return stored{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	mark, start := sb.Mark(), time.Now()
	size, err := runDrains(ctx, sb, shape.drains(nodes)...)
	if err != nil {
		return stored{}, fmt.Errorf("%s of %d nodes: %w", shape.name, n, err)
	}
	elapsed := time.Since(start)
	requests, err := requestsSince(sb, mark)
	if err != nil {
		return stored{}, err
	}
	used, err := usageOf(manager.PID())
	b.row(shape.name, figure(n), seconds(elapsed), figure(len(requests)), figure(size.largest>>10), mebibytes(size.total), mebibytes(used.peakMemory))
	return size, err
}

// runRounds gives one manager new nodes, pods and drains again and again.
func runRounds(ctx context.Context, b *bench) error {
	const rounds, warmUp = 8, 3
	sb, err := b.cluster(ctx)
	if err != nil {
		return err
	}
	port, err := sandbox.FreePort()
	if err != nil {
		return err
	}
	address := fmt.Sprint("127.0.0.1:", port)
	manager, err := b.manager(ctx, sandbox.ManagerOptions{Args: []string{"--metrics-bind-address=" + address, "--metrics-secure=false"}})
	if err != nil {
		return err
	}
	b.note("Nodes in each round, with a pod and a NodeDrain each: %d. Readings are taken once they are all gone.", b.scaled(50))
	b.table("Round", "Resident memory, MiB", "Goroutines")
	var memory, goroutines [rounds + 1]float64
	for round := 1; round <= rounds; round++ {
		if err := drainAndForget(ctx, sb, sandbox.Names(fmt.Sprint("round-", round), b.scaled(50))); err != nil {
			return err
		}
		used, err := usageOf(manager.PID())
		if err != nil {
			return err
		}
		memory[round] = float64(used.memory)
		if goroutines[round], err = readGauge(address, "go_goroutines"); err != nil {
			return err
		}
		b.row(figure(round), mebibytes(used.memory), figure(goroutines[round]))
	}
	between := fmt.Sprintf(", round %d over round %d", rounds, warmUp)
	b.atMost("memory"+between, memory[rounds]/memory[warmUp], 1.1, "x")
	b.atMost("goroutines"+between, goroutines[rounds]/goroutines[warmUp], 1.05, "x")
	return nil
}

func drainAndForget(ctx context.Context, sb *sandbox.Sandbox, nodes []string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	if err := sb.Run(ctx, onePodEach(nodes)...); err != nil {
		return err
	}
	if _, err := runDrains(ctx, sb, aDrainEach(nodes)...); err != nil {
		return err
	}
	// The manager gives the nodes back itself, as in use. Reset would strip its finalizers.
	err := sandbox.Await(ctx, func() error {
		var left v1alpha1.NodeDrainList
		if err := errors.Join(sb.Client.DeleteAllOf(ctx, &v1alpha1.NodeDrain{}), sb.Client.List(ctx, &left)); err != nil || len(left.Items) == 0 {
			return err
		}
		return fmt.Errorf("%d NodeDrains outlive their deletion", len(left.Items))
	})
	if err != nil {
		return err
	}
	return sb.Reset(ctx)
}

func readGauge(address, name string) (float64, error) {
	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return 0, err
	}
	metrics := families[name].GetMetric()
	if len(metrics) == 0 {
		return 0, fmt.Errorf("the manager exports no metric %s", name)
	}
	return metrics[0].GetGauge().GetValue(), nil
}
