package window

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Next must agree with someone who watches the clocks. Every four bytes make a window, in quarters of an hour.
// Times close to a change of the clocks have a rule of their own, which the table tests cover.
func FuzzAgainstTheClocks(f *testing.F) {
	f.Add([]byte{0b0010_0000, 88, 8, 1}, uint32(1798840800))
	f.Add([]byte{0, 0, 0, 2, 0b1111_1110, 36, 68, 3}, uint32(1711846800))
	zones := []string{"", "Europe/Berlin", "America/Los_Angeles", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Kiritimati"}
	located := map[string]*time.Location{}
	for _, zone := range zones {
		var err error
		located[zone], err = time.LoadLocation(zone)
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
	}
	clock := func(b byte) v1alpha1.TimeOfDay { return v1alpha1.TimeOfDay(fmt.Sprintf("%02d:%02d", b%96/4, b%4*15)) }
	covers := func(w v1alpha1.Window, t time.Time) bool {
		t = t.In(located[w.TimeZone])
		on := func(day time.Weekday) bool {
			return len(w.Days) == 0 || slices.Contains(w.Days, v1alpha1.Weekday(day.String()[:3]))
		}
		shown := v1alpha1.TimeOfDay(t.Format("15:04"))
		if w.Start < w.End {
			return on(t.Weekday()) && w.Start <= shown && shown < w.End
		}
		return on(t.Weekday()) && w.Start <= shown || on((t.Weekday()+6)%7) && shown < w.End
	}
	f.Fuzz(func(t *testing.T, script []byte, seconds uint32) {
		var windows []v1alpha1.Window
		for b := range slices.Chunk(script[:min(len(script)/4, 4)*4], 4) {
			w := v1alpha1.Window{Blackout: b[0]&128 != 0, Start: clock(b[1]), End: clock(b[2]), TimeZone: zones[int(b[3])%len(zones)]}
			for day := range time.Weekday(7) {
				if b[0]>>day&1 != 0 {
					w.Days = append(w.Days, v1alpha1.Weekday(day.String()[:3]))
				}
			}
			windows = append(windows, w)
		}
		g, now := NewWithT(t), time.Unix(int64(max(seconds, 1e9)), 0)
		next, err := Next(windows, now)
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("leave no time open")))
		}
		for at := now; at.Sub(now) < 8*24*time.Hour && (err != nil || !at.After(next)); at = at.Truncate(15 * time.Minute).Add(15 * time.Minute) {
			inside, restricted, barred, steady := false, false, false, true
			for _, w := range windows {
				_, before := at.Add(-3 * time.Hour).In(located[w.TimeZone]).Zone()
				_, after := at.Add(3 * time.Hour).In(located[w.TimeZone]).Zone()
				steady, restricted = steady && before == after, restricted || !w.Blackout
				inside, barred = inside || !w.Blackout && covers(w, at), barred || w.Blackout && covers(w, at)
			}
			if open := (inside || !restricted) && !barred; steady && open != at.Equal(next) {
				t.Fatalf("from %s, Next of %+v is %s (%v), but at %s the clocks say open: %t", now.UTC(), windows, next.UTC(), err, at.UTC(), open)
			}
		}
	})
}
