package nodedrain

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestSettlingFollowsRecentWatches(t *testing.T) {
	g, start := NewWithT(t), time.Unix(0, 0)
	l := taintLatency{sent: map[string]time.Time{"slow": start, "quick": start.Add(time.Minute)}}
	g.Expect(l.settle(start)).To(Equal(minSettle))
	l.seen("slow", start.Add(3*time.Second))
	l.seen("quick", start.Add(time.Minute+time.Second))
	l.seen("not ours", start.Add(2*time.Minute))
	g.Expect(l.settle(start.Add(2 * time.Minute))).To(Equal(6 * time.Second))
	g.Expect(l.settle(start.Add(latencyMemory + 30*time.Second))).To(Equal(2 * time.Second))
}
