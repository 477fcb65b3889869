package main

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// The contenders of the drain scenarios.
const (
	kubectl           = "kubectl"
	floor             = "floor"
	sluiceBudgetsOnly = "sluice-budgets-only"
	sluiceDefaults    = "sluice"
	sluiceCLI         = "sluice-cli"
)

// contenderUser keeps a contender's requests apart from the benchmark's own in the audit log.
const contenderUser = "contender"

// drainer drains nodes all at once, and returns when it has no more requests to make.
type drainer struct {
	name         string
	needsManager bool
	drain        func(ctx context.Context, sb *sandbox.Sandbox, nodes []string) error
}

var drainers = []drainer{
	{kubectl, false, drainWithKubectl},
	{floor, false, drainAtFloor},
	{sluiceBudgetsOnly, true, drainWithResource(v1alpha1.AvailabilityBudgetsOnly)},
	{sluiceDefaults, true, drainWithResource("")},
	{sluiceCLI, true, drainWithCLI},
}

func runAsContender(ctx context.Context, sb *sandbox.Sandbox, program string, args ...string) error {
	args = slices.Concat(args, []string{"--as=" + contenderUser, "--as-group=system:masters"})
	if output, err := sb.Command(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// drainWithKubectl cordons every node first, so that no pod moves twice, and then runs a process for each.
func drainWithKubectl(ctx context.Context, sb *sandbox.Sandbox, nodes []string) error {
	if len(nodes) > 1 {
		if err := runAsContender(ctx, sb, sb.KubectlPath(), append([]string{"cordon"}, nodes...)...); err != nil {
			return err
		}
	}
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error { return runAsContender(ctx, sb, sb.KubectlPath(), "drain", node) })
	}
	return group.Wait()
}

func drainWithCLI(ctx context.Context, sb *sandbox.Sandbox, nodes []string) error {
	binary, err := sandbox.Binary()
	if err != nil {
		return err
	}
	return runAsContender(ctx, sb, binary, append([]string{"drain", "--max-concurrent=100%"}, nodes...)...)
}

func drainWithResource(availability v1alpha1.Availability) func(context.Context, *sandbox.Sandbox, []string) error {
	return func(ctx context.Context, sb *sandbox.Sandbox, nodes []string) error {
		drain := sandbox.NodeDrain("bench", v1alpha1.ActionDrain, nodes...)
		drain.Spec.MaxConcurrent = new(intstr.FromString("100%"))
		drain.Spec.Eviction.Availability = availability
		_, err := runDrains(ctx, sb, drain)
		return err
	}
}

func contenderClient(sb *sandbox.Sandbox) (client.WithWatch, error) {
	return client.NewWithWatch(sb.ConfigFor(contenderUser), client.Options{Scheme: sb.Client.Scheme(), Mapper: sb.Client.RESTMapper()})
}
