package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

type drainResult struct {
	finished                bool
	elapsed                 time.Duration
	requests, refused, dark int
}

func (r drainResult) time() string {
	if !r.finished {
		return "stopped at " + seconds(r.elapsed)
	}
	return seconds(r.elapsed)
}

// race has the contenders take turns, so that a slow spell of the machine falls on all alike, and prints their table.
// A contender's result is its run with the median time, but with the worst of any run for what must never happen.
func (b *bench) race(contenders []drainer, measure func(drainer) (drainResult, error)) (map[string]drainResult, error) {
	contenders = slices.DeleteFunc(slices.Clone(contenders), func(c drainer) bool { return !b.wants(c.name) })
	runs := map[string][]drainResult{}
	for range b.runs {
		for _, contender := range contenders {
			result, err := measure(contender)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contender.name, err)
			}
			runs[contender.name] = append(runs[contender.name], result)
		}
	}
	b.table("Contender", "Seconds", "Each run", "Requests", "Refused evictions", "Dark workloads")
	results := map[string]drainResult{}
	for _, contender := range contenders {
		median := slices.SortedFunc(slices.Values(runs[contender.name]), func(a, b drainResult) int { return cmp.Compare(a.elapsed, b.elapsed) })[b.runs/2]
		var each []string
		for _, run := range runs[contender.name] {
			each = append(each, run.time())
			median.finished, median.refused, median.dark = median.finished && run.finished, max(median.refused, run.refused), max(median.dark, run.dark)
		}
		b.row(contender.name, median.time(), strings.Join(each, ", "), figure(median.requests), figure(median.refused), figure(median.dark))
		results[contender.name] = median
	}
	return results, nil
}
