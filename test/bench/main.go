// Bench measures Sluice beside its rivals on the sandbox, and prints Markdown: the figures, and each
// target beside what was measured. Compare figures within one run only.
//
// A scenario is a file of its own that calls register from init.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-operator/sluice/test/sandbox"
)

type scenario struct {
	name string
	// about is one line for -list.
	about string
	// slow scenarios run only when they are named.
	slow bool
	run  func(context.Context, *bench) error
}

var scenarios = map[string]scenario{}

func register(s scenario) { scenarios[s.name] = s }

// podDelays are those of every timed run.
var podDelays = sandbox.Delays{Start: time.Second, Stop: 200 * time.Millisecond}

// bench is what a scenario runs with.
type bench struct {
	report
	seed       uint64
	scale      float64
	runs       int
	contenders []string

	sandbox  *sandbox.Sandbox
	managers []*sandbox.Manager
}

// scaled applies -scale to a size, and gives at least one.
func (b *bench) scaled(n int) int { return max(1, int(math.Round(float64(n)*b.scale))) }

// random starts the seed's sequence afresh, so that each contender gets the same cluster.
func (b *bench) random() *rand.Rand { return rand.New(rand.NewPCG(b.seed, 0)) }

// wants tells whether -contenders includes a name.
func (b *bench) wants(contender string) bool {
	return len(b.contenders) == 0 || slices.Contains(b.contenders, contender)
}

// cluster returns an empty cluster with an audit log, Sluice installed and no manager running. Its pods start
// and stop at once, which suits a set-up: call Kubelets.SetDelays(podDelays) before timing.
func (b *bench) cluster(ctx context.Context) (*sandbox.Sandbox, error) {
	b.killManagers()
	if b.sandbox != nil {
		return b.sandbox, b.sandbox.Reset(ctx)
	}
	var err error
	if b.sandbox, err = sandbox.Start(ctx, sandbox.Options{Audit: true}); err != nil {
		return nil, err
	}
	return b.sandbox, b.sandbox.Install(ctx)
}

// manager starts a manager that runs until the next call of cluster, or the end of the scenario.
func (b *bench) manager(ctx context.Context, options sandbox.ManagerOptions) (*sandbox.Manager, error) {
	manager, err := b.sandbox.StartManager(ctx, options)
	if err == nil {
		b.managers = append(b.managers, manager)
	}
	return manager, err
}

func (b *bench) killManagers() {
	for _, manager := range b.managers {
		manager.Kill()
	}
	b.managers = nil
}

// discardCluster stops the cluster. After a very large scenario a new one is quicker than a reset.
func (b *bench) discardCluster() {
	if b.sandbox != nil {
		b.sandbox.Stop()
	}
	b.sandbox, b.managers = nil, nil
}

func main() {
	b := &bench{}
	var names []string
	list := func(into *[]string) func(string) error {
		return func(value string) error { *into = strings.Split(value, ","); return nil }
	}
	flag.Func("scenarios", "comma-separated `names` to run (default: all but the slow ones)", list(&names))
	flag.Func("contenders", "comma-separated `names`, as in a table's first column (default: all)", list(&b.contenders))
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the generated clusters")
	flag.Float64Var(&b.scale, "scale", 1, "multiplies the size of every scenario; targets are meant for 1")
	flag.IntVar(&b.runs, "runs", 1, "how often the contenders of a drain scenario take turns; the run with the median time is reported")
	describe := flag.Bool("list", false, "list the scenarios")
	flag.Parse()

	if *describe {
		for _, name := range slices.Sorted(maps.Keys(scenarios)) {
			s := scenarios[name]
			fmt.Printf("%-16s%s%s\n", name, s.about, map[bool]string{true: " (slow: runs only when named)"}[s.slow])
		}
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, names)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func choose(names []string) ([]string, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(scenarios)), func(name string) bool { return scenarios[name].slow }), nil
	}
	for _, name := range names {
		if _, known := scenarios[name]; !known {
			return nil, fmt.Errorf("there is no scenario %q; -list names them", name)
		}
	}
	return names, nil
}

// run goes on past a scenario that breaks, since the others' figures are still worth their minutes.
func (b *bench) run(ctx context.Context, names []string) error {
	names, err := choose(names)
	if err != nil {
		return err
	}
	if !(b.scale > 0 && b.scale <= 100) {
		return fmt.Errorf("-scale is %v; it must be above 0 and at most 100", b.scale)
	}
	if b.runs < 1 {
		return fmt.Errorf("-runs is %d; it must be at least 1", b.runs)
	}
	defer b.discardCluster()
	fmt.Printf("Seed %d, scale %g, %d CPUs.\n", b.seed, b.scale, runtime.NumCPU())
	var failures []error
	for _, name := range names {
		if ctx.Err() != nil {
			break
		}
		b.begin(name)
		if err := scenarios[name].run(ctx, b); err != nil {
			b.note("The scenario broke off: %v", err)
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
			b.discardCluster()
		}
		b.killManagers()
		b.printTargets()
	}
	return errors.Join(append(failures, ctx.Err(), b.missed())...)
}
