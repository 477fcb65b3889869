package timing

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAlarmKeepsTheFirstMomentToCome(t *testing.T) {
	g, now := NewWithT(t), time.Unix(1000, 0)
	alarm := NewAlarm(now)
	alarm.Set(time.Time{})
	g.Expect(alarm.Reached(now)).To(BeTrue())
	g.Expect(alarm.Next()).To(BeZero())

	alarm.Set(now.Add(time.Hour))
	g.Expect(alarm.Reached(now.Add(time.Second))).To(BeFalse())
	alarm.Set(now.Add(time.Minute))
	g.Expect(alarm.Next()).To(Equal(now.Add(time.Second)))
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	for failures, minutes := range map[int32]time.Duration{math.MinInt32: 1, 0: 1, 1: 1, 2: 2, 6: 32, 7: 60, 40: 60, math.MaxInt32: 60} {
		NewWithT(t).Expect(Backoff(time.Minute, time.Hour, failures)).To(Equal(minutes*time.Minute), "after %d failures", failures)
	}
}
