package window

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

type days = []v1alpha1.Weekday

func TestNext(t *testing.T) {
	night := v1alpha1.Window{Days: days{"Fri"}, Start: "22:00", End: "02:00", TimeZone: "Europe/Berlin"}
	berlin := func(start, end v1alpha1.TimeOfDay) v1alpha1.Window {
		return v1alpha1.Window{Days: days{"Sun"}, Start: start, End: end, TimeZone: "Europe/Berlin"}
	}
	for name, c := range map[string]struct {
		windows   []v1alpha1.Window
		now, want string
	}{
		"no windows":                   {nil, "2027-01-01T12:00:00Z", "2027-01-01T12:00:00Z"},
		"before it opens":              {[]v1alpha1.Window{night}, "2027-01-01T12:00:00Z", "2027-01-01T21:00:00Z"},
		"past midnight":                {[]v1alpha1.Window{night}, "2027-01-02T00:59:00Z", "2027-01-02T00:59:00Z"},
		"as it closes":                 {[]v1alpha1.Window{night}, "2027-01-02T01:00:00Z", "2027-01-08T21:00:00Z"},
		"the earlier of two":           {[]v1alpha1.Window{night, {Start: "13:00", End: "14:00"}}, "2027-01-01T12:00:00Z", "2027-01-01T13:00:00Z"},
		"a whole day":                  {[]v1alpha1.Window{{Days: days{"Fri"}, Start: "00:00", End: "00:00"}}, "2027-01-01T23:59:00Z", "2027-01-01T23:59:00Z"},
		"a start that spring skips":    {[]v1alpha1.Window{berlin("02:30", "04:00")}, "2027-03-27T12:00:00Z", "2027-03-28T01:00:00Z"},
		"a window that spring skips":   {[]v1alpha1.Window{berlin("02:10", "02:50")}, "2027-03-27T12:00:00Z", "2027-04-04T00:10:00Z"},
		"a start that autumn repeats":  {[]v1alpha1.Window{berlin("02:30", "04:00")}, "2027-10-30T12:00:00Z", "2027-10-31T00:30:00Z"},
		"the hour that autumn repeats": {[]v1alpha1.Window{berlin("01:00", "03:00")}, "2027-10-31T01:30:00Z", "2027-10-31T01:30:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(Next(c.windows, v1alpha1.Timestamp(c.now).Time())).To(BeTemporally("==", v1alpha1.Timestamp(c.want).Time()))
		})
	}
}

func blackout(w v1alpha1.Window) v1alpha1.Window {
	w.Blackout = true
	return w
}

func TestBlackouts(t *testing.T) {
	type windows = []v1alpha1.Window
	berlin := func(start, end v1alpha1.TimeOfDay, on ...v1alpha1.Weekday) v1alpha1.Window {
		return v1alpha1.Window{Days: on, Start: start, End: end, TimeZone: "Europe/Berlin"}
	}
	for name, c := range map[string]struct {
		windows   windows
		now, want string
	}{
		"outside the only one":         {windows{blackout(berlin("09:00", "17:00"))}, "2027-01-01T07:59:00Z", "2027-01-01T07:59:00Z"},
		"as it begins":                 {windows{blackout(berlin("09:00", "17:00"))}, "2027-01-01T08:00:00Z", "2027-01-01T16:00:00Z"},
		"past midnight":                {windows{blackout(berlin("22:00", "02:00", "Fri"))}, "2027-01-01T23:30:00Z", "2027-01-02T01:00:00Z"},
		"days on end":                  {windows{blackout(berlin("00:00", "00:00", "Fri", "Sat", "Sun"))}, "2027-01-01T12:00:00Z", "2027-01-03T23:00:00Z"},
		"inside an open window":        {windows{berlin("08:00", "18:00"), blackout(berlin("12:00", "14:00"))}, "2027-01-01T12:00:00Z", "2027-01-01T13:00:00Z"},
		"outlasting the window":        {windows{berlin("08:00", "18:00"), blackout(berlin("12:00", "09:00", "Fri"))}, "2027-01-01T12:00:00Z", "2027-01-02T08:00:00Z"},
		"an end that spring skips":     {windows{blackout(berlin("22:00", "02:30"))}, "2027-03-27T22:00:00Z", "2027-03-28T01:00:00Z"},
		"the hour that autumn repeats": {windows{blackout(berlin("22:00", "03:00"))}, "2027-10-31T00:30:00Z", "2027-10-31T02:00:00Z"},
		"open only in summer":          {windows{berlin("09:00", "10:00"), blackout(v1alpha1.Window{Start: "08:00", End: "09:00"})}, "2027-01-01T12:00:00Z", "2027-03-28T07:00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(Next(c.windows, v1alpha1.Timestamp(c.now).Time())).To(BeTemporally("==", v1alpha1.Timestamp(c.want).Time()))
		})
	}
	_, err := Next(windows{berlin("09:00", "10:00"), blackout(berlin("08:00", "11:00"))}, time.Date(2028, 6, 1, 0, 0, 0, 0, time.UTC))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("leave no time open")))
}

func TestTheLastDayOfALeapYear(t *testing.T) {
	now := time.Date(2040, 12, 31, 12, 0, 0, 0, time.UTC)
	NewWithT(t).Expect(Next([]v1alpha1.Window{{Start: "22:00", End: "23:00", TimeZone: "Europe/Berlin"}}, now)).To(BeTemporally("==", now.Add(9*time.Hour)))
}

func TestOpenAgreesWithTheWallClock(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		zone, err := time.LoadLocation([]string{"UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe"}[random.IntN(4)])
		g.Expect(err).NotTo(HaveOccurred())
		// No clock changes in these zones from May to August.
		now := time.Date(2027, 5, 10, 0, random.IntN(100*24*60), 0, 0, zone)
		start, length, day := random.IntN(1440), 1+random.IntN(1440), time.Weekday(random.IntN(7))
		clock := func(minute int) v1alpha1.TimeOfDay {
			return v1alpha1.TimeOfDay(fmt.Sprintf("%02d:%02d", minute/60%24, minute%60))
		}
		w := v1alpha1.Window{Days: days{v1alpha1.Weekday(day.String()[:3])}, Start: clock(start), End: clock(start + length), TimeZone: zone.String()}

		const week = 7 * 1440
		sinceOpening := (int(now.Weekday()-day)*1440 + now.Hour()*60 + now.Minute() - start + 2*week) % week
		want := now
		if sinceOpening >= length {
			want = now.Add(time.Duration(week-sinceOpening) * time.Minute)
		}
		g.Expect(Next([]v1alpha1.Window{w}, now)).To(BeTemporally("==", want), "%+v at %s", w, now)
	}
}

func FuzzNext(f *testing.F) {
	f.Add("Fri", "22:00", "02:00", "Europe/Berlin", uint32(1798840800))
	f.Add("Someday", "24:00", "", "../zone", uint32(0))
	f.Fuzz(func(t *testing.T, day, start, end, zone string, seconds uint32) {
		windows := []v1alpha1.Window{{
			Days:  slices.DeleteFunc(days{v1alpha1.Weekday(day)}, func(d v1alpha1.Weekday) bool { return d == "" }),
			Start: v1alpha1.TimeOfDay(start), End: v1alpha1.TimeOfDay(end), TimeZone: zone,
		}}
		now := time.Unix(int64(seconds), 0)
		next, err := Next(windows, now)
		g := NewWithT(t)
		if err != nil {
			g.Expect(err).To(MatchError(HavePrefix("windows[0]: ")))
			return
		}
		g.Expect(next).To(BeTemporally(">=", now))
		g.Expect(Next(windows, next)).To(BeTemporally("==", next), "a window is open at its opening")
	})
}
