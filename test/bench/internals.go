package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/test/sandbox"
)

// These scenarios measure packages under controllers/internal, which only code beside them may import. So they are
// Go benchmarks there, and are run and reported from here.
func init() {
	register(scenario{name: "plan", about: "one full plan in memory, at 500 and at 5,000 nodes", run: runPlan})
	register(scenario{name: "placement", about: "the simulator's verdicts against kube-scheduler's", run: runPlacement})
}

// goBenchmark returns the metrics of each result, by unit.
func goBenchmark(ctx context.Context, pkg, name, iterations string, args ...string) ([]map[string]float64, error) {
	cmd := exec.CommandContext(ctx, "go", append([]string{"test", pkg, "-run=^$", "-bench=^" + name + "$", "-benchtime=" + iterations, "-timeout=30m", "-args"}, args...)...)
	cmd.Dir = sandbox.Root()
	output, err := cmd.CombinedOutput()
	var results []map[string]float64
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); strings.HasPrefix(line, name) && len(fields) > 3 {
			metrics := map[string]float64{}
			for i := 2; i+1 < len(fields); i += 2 {
				metrics[fields[i+1]], _ = strconv.ParseFloat(fields[i], 64) // The testing package wrote the number.
			}
			results = append(results, metrics)
		}
	}
	if err != nil || len(results) == 0 {
		return nil, fmt.Errorf("%s gave %d results (%w):\n%s", name, len(results), err, output)
	}
	return results, nil
}

func runPlan(ctx context.Context, b *bench) error {
	results, err := goBenchmark(ctx, "./controllers/internal/surplus", "BenchmarkPlan", "3x", fmt.Sprint("-seed=", b.seed), fmt.Sprint("-nodes=", b.scaled(5000)))
	if err != nil {
		return err
	}
	b.note("Mixed nodes and pods at 40%% load, with nothing kept spare. Each time is the mean of three plans.")
	b.table("Nodes", "Pods", "Nodes removed", "Moves", "Seconds")
	for _, r := range results {
		b.row(figure(r["nodes"]), figure(r["pods"]), figure(r["removed"]), figure(r["moves"]), figure(r["ns/op"]/1e9))
	}
	small, large := results[0]["ns/op"], results[len(results)-1]["ns/op"]
	b.atMost("time for the large plan", large/1e9, 60, " s")
	b.atMost("time over that for a tenth of the size", large/small, 15, "x")
	return nil
}

func runPlacement(ctx context.Context, b *bench) error {
	b.discardCluster()
	results, err := goBenchmark(ctx, "./controllers/internal/placement", "BenchmarkAgreement", "1x",
		fmt.Sprint("-seed=", b.seed), fmt.Sprint("-placements=", b.scaled(2000)))
	if err != nil {
		return err
	}
	r := results[0]
	b.note("Random pods arrive one at a time on random clusters, until these are full. The simulator is asked first.")
	b.table("Placements", "Scheduler bound", "Scheduler refused", "False fits", "False refusals", "Same node")
	b.row(figure(r["placements"]), figure(r["bound"]), figure(r["placements"]-r["bound"]), figure(r["false-fits"]), figure(r["false-refusals"]), figure(r["same-node"]))
	b.atMost("fits where the scheduler refuses", r["false-fits"], 0, "")
	b.atMost("refuses where the scheduler binds", 100*r["false-refusals"]/r["placements"], 1, "%")
	return nil
}
