package nodedrain

import (
	"cmp"
	"slices"
	"time"
)

const (
	minSettle  = 20 * time.Millisecond
	maxSettle  = 30 * time.Second
	maxSamples = 128
	// latencyMemory is how long a slow watch keeps drains careful.
	latencyMemory = 5 * time.Minute
)

// taintLatency measures the time from writing a taint to seeing it in the manager's own watch.
type taintLatency struct {
	sent   map[string]time.Time
	recent []sample
}

type sample struct {
	at      time.Time
	latency time.Duration
}

func (t *taintLatency) seen(node string, now time.Time) {
	sent, ok := t.sent[node]
	if !ok {
		return
	}
	delete(t.sent, node)
	latency := now.Sub(sent)
	taintLatencies.Observe(latency.Seconds())
	t.recent = append(t.recent[max(len(t.recent)+1-maxSamples, 0):], sample{now, latency})
}

// settle is how long the scheduler may take to see a taint: twice what the manager's own watch has lately needed
// for nine in ten. In a large batch the slowest is a slow write, which says little about watches.
func (t *taintLatency) settle(now time.Time) time.Duration {
	t.recent = slices.DeleteFunc(t.recent, func(s sample) bool { return now.Sub(s.at) > latencyMemory })
	if len(t.recent) == 0 {
		return minSettle
	}
	sorted := slices.SortedFunc(slices.Values(t.recent), func(a, b sample) int { return cmp.Compare(a.latency, b.latency) })
	return min(max(2*sorted[len(sorted)*9/10].latency, minSettle), maxSettle)
}
