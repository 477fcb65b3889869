package nodedrain

import (
	"slices"
	"time"
)

const (
	minSettle = 20 * time.Millisecond
	maxSettle = 30 * time.Second
	// latencyMemory is how long one slow watch keeps drains careful.
	latencyMemory = 5 * time.Minute
)

// taintLatency measures the time from writing a taint to seeing it in the manager's own watch.
type taintLatency struct {
	sent map[string]time.Time
	// peaks are the samples that no later one has exceeded, so the first is the largest.
	peaks []sample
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
	t.peaks = append(slices.DeleteFunc(t.peaks, func(s sample) bool { return s.latency <= latency }), sample{now, latency})
}

// settle is how long the scheduler may take to see a taint: twice the longest that the manager's own watch took lately.
func (t *taintLatency) settle(now time.Time) time.Duration {
	t.peaks = slices.DeleteFunc(t.peaks, func(s sample) bool { return now.Sub(s.at) > latencyMemory })
	if len(t.peaks) == 0 {
		return minSettle
	}
	return min(max(2*t.peaks[0].latency, minSettle), maxSettle)
}
