package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/test/sandbox"
)

// drainScenario has every pod on the nodes to drain, and spare nodes with room for all of them.
type drainScenario struct {
	nodes, workloads, replicas int
	budget                     func(*sandbox.BudgetBuilder) *sandbox.BudgetBuilder
	// limit is when a contender is stopped.
	limit   time.Duration
	targets func(*bench, drainScenario, map[string]drainResult)
}

func init() {
	oneAtATime := func(b *sandbox.BudgetBuilder) *sandbox.BudgetBuilder { return b.MaxUnavailable(1) }
	keepOne := func(b *sandbox.BudgetBuilder) *sandbox.BudgetBuilder { return b.MinAvailable(1) }
	const long = 150 * time.Second
	add := func(name, about string, s drainScenario) { register(scenario{name: name, about: about, run: s.run}) }

	add("budget", "one node, one workload with maxUnavailable: 1", drainScenario{1, 1, 8, oneAtATime, long, budgetTargets})
	add("fleet-budget", "many nodes, each workload with maxUnavailable: 1", drainScenario{10, 20, 10, oneAtATime, long, fleetBudgetTargets})
	add("fleet", "many nodes, no budgets", drainScenario{20, 60, 10, nil, long, fleetTargets})
	add("node", "one full node, no budgets", drainScenario{1, 11, 10, nil, long, availabilityTargets})
	add("singleton", "one node, lone replicas", drainScenario{1, 3, 1, nil, long, availabilityTargets})
	add("deadlock", "a lone replica with minAvailable: 1", drainScenario{1, 1, 1, keepOne, 11 * time.Second, availabilityTargets})
}

func (s drainScenario) run(ctx context.Context, b *bench) error {
	s.nodes, s.workloads = b.scaled(s.nodes), b.scaled(s.workloads)
	b.note("Nodes to drain: %d. Workloads: %d. Replicas of each: %d.", s.nodes, s.workloads, s.replicas)
	results, err := b.race(drainers, func(contender drainer) (drainResult, error) { return s.measure(ctx, b, contender) })
	if err == nil {
		s.targets(b, s, results)
	}
	return err
}

func (s drainScenario) objects(b *bench, nodes []string) []client.Object {
	var objects []client.Object
	spares := max(len(nodes), s.workloads*s.replicas/100) + 2
	for i, name := range slices.Concat(nodes, sandbox.Names("spare", spares)) {
		objects = append(objects, sandbox.Node(name).Zone(fmt.Sprint("zone-", i%3)).Obj())
	}
	random := b.random()
	for _, name := range sandbox.Names("app", s.workloads) {
		order := slices.Clone(nodes)
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		objects = append(objects, sandbox.Deployment(name).Replicas(s.replicas).On(order...).Obj())
	}
	// Budgets come last, so that their controller does not recount at every pod of the set-up.
	for _, name := range sandbox.Names("app", s.workloads) {
		if s.budget != nil {
			objects = append(objects, s.budget(sandbox.Budget(name)).Obj())
		}
	}
	return objects
}

// prepare gives a contender a fresh cluster that runs the objects.
func (b *bench) prepare(ctx context.Context, contender drainer, objects []client.Object) (*sandbox.Sandbox, error) {
	sb, err := b.cluster(ctx)
	if err != nil {
		return nil, err
	}
	if err := sb.Run(ctx, objects...); err != nil {
		return nil, err
	}
	sb.Kubelets.SetDelays(podDelays)
	if contender.needsManager {
		_, err = b.manager(ctx, sandbox.ManagerOptions{})
	}
	time.Sleep(time.Second) // The set-up's last writes, and a manager's start, are no part of the job.
	return sb, err
}

// measure times one contender, from its request until the last pod is gone.
func (s drainScenario) measure(ctx context.Context, b *bench, contender drainer) (drainResult, error) {
	nodes := sandbox.Names("node", s.nodes)
	sb, err := b.prepare(ctx, contender, s.objects(b, nodes))
	if err != nil {
		return drainResult{}, err
	}
	watcher, err := sb.Watch(ctx)
	if err != nil {
		return drainResult{}, err
	}
	defer watcher.Stop()

	limited, cancel := context.WithTimeout(ctx, s.limit)
	defer cancel()
	mark, start := sb.Mark(), time.Now()
	if err := contender.drain(limited, sb, nodes); err != nil && limited.Err() == nil {
		return drainResult{}, err
	}
	end, unfinished := watcher.AwaitEmpty(limited, nodes...)

	seen, watchErr := watcher.Report(ctx)
	requests, auditErr := requestsSince(sb, mark)
	result := drainResult{
		finished: unfinished == nil, elapsed: end.Sub(start), dark: len(seen.Dark),
		requests: len(requests), refused: len(requests.To("pods/eviction").Refused()),
	}
	if !result.finished {
		result.elapsed = s.limit
	}
	return result, errors.Join(watchErr, auditErr)
}

// requestsSince returns the contender's and the manager's requests.
func requestsSince(sb *sandbox.Sandbox, mark sandbox.AuditMark) (sandbox.Requests, error) {
	time.Sleep(300 * time.Millisecond) // The manager sends its last Events after its last status.
	requests, err := sb.Requests(mark)
	return requests.By(contenderUser, sandbox.ManagerUser), err
}
