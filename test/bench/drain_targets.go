package main

// A target is judged only if every contender that it names has run.

var (
	everySluice = []string{sluiceBudgetsOnly, sluiceDefaults, sluiceCLI}
	safeSluice  = []string{sluiceDefaults, sluiceCLI}
)

// forEach calls judge for those of the contenders that ran.
func forEach(results map[string]drainResult, contenders []string, judge func(name string, result drainResult)) {
	for _, name := range contenders {
		if result, ran := results[name]; ran {
			judge(name, result)
		}
	}
}

func budgetTargets(b *bench, _ drainScenario, results map[string]drainResult) {
	forEach(results, everySluice, func(name string, result drainResult) {
		if rival, ran := results[kubectl]; ran {
			b.atLeast(name+": speed over kubectl's", rival.elapsed.Seconds()/result.elapsed.Seconds(), 4, "x")
		}
		if best, ran := results[floor]; ran {
			b.atMost(name+": time over the floor's", result.elapsed.Seconds()/best.elapsed.Seconds(), 1.2, "x")
		}
		b.atMost(name+": refused evictions", float64(result.refused), 2, "")
	})
}

func fleetBudgetTargets(b *bench, _ drainScenario, results map[string]drainResult) {
	forEach(results, everySluice, func(name string, result drainResult) {
		if rival, ran := results[kubectl]; ran {
			b.atLeast(name+": speed over kubectl's", rival.elapsed.Seconds()/result.elapsed.Seconds(), 3, "x")
			b.atMost(name+": requests over kubectl's", float64(result.requests)/float64(rival.requests), 1.0/3, "x")
		}
	})
}

func fleetTargets(b *bench, s drainScenario, results map[string]drainResult) {
	forEach(results, []string{sluiceBudgetsOnly, sluiceDefaults}, func(name string, result drainResult) {
		if best, ran := results[floor]; ran {
			b.atMost(name+": time over the floor's", result.elapsed.Seconds()/best.elapsed.Seconds(), 1.25, "x")
		}
		b.atMost(name+": requests, at one a pod and 15 a node", float64(result.requests), float64(s.workloads*s.replicas+15*s.nodes), "")
	})
	availabilityTargets(b, s, results)
}

func availabilityTargets(b *bench, _ drainScenario, results map[string]drainResult) {
	forEach(results, safeSluice, func(name string, result drainResult) {
		b.target(name+": the drain", "finishes", map[bool]string{true: "finished", false: "was stopped"}[result.finished], result.finished)
		b.atMost(name+": dark workloads", float64(result.dark), 0, "")
		if unsafe := results[sluiceBudgetsOnly]; unsafe.finished {
			b.atMost(name+": time added to BudgetsOnly", (result.elapsed-unsafe.elapsed).Seconds()/podDelays.Start.Seconds(), 2, " pod start-ups")
		}
	})
}
