// Package window knows when maintenance windows are open.
package window

import (
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Next returns now if a window is open or there are none, and otherwise the next opening. A window that cannot be
// read is an error, which callers treat as closed.
func Next(windows []v1alpha1.Window, now time.Time) (time.Time, error) {
	next := now
	for i, w := range windows {
		opening, err := nextOf(w, now)
		if err != nil {
			return time.Time{}, fmt.Errorf("windows[%d]: %w", i, err)
		}
		if i == 0 || opening.Before(next) {
			next = opening
		}
	}
	return next, nil
}

func nextOf(w v1alpha1.Window, now time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil {
		return time.Time{}, err
	}
	start, err := time.Parse("15:04", string(w.Start))
	if err != nil {
		return time.Time{}, fmt.Errorf("start %q is not HH:MM", w.Start)
	}
	end, err := time.Parse("15:04", string(w.End))
	if err != nil {
		return time.Time{}, fmt.Errorf("end %q is not HH:MM", w.End)
	}
	year, month, today := now.In(zone).Date()
	// Yesterday's window may still be open. Daylight saving may swallow one opening, so look two weeks ahead.
	for offset := -1; offset <= 15; offset++ {
		day := time.Date(year, month, today+offset, 0, 0, 0, 0, time.UTC)
		if len(w.Days) > 0 && !slices.Contains(w.Days, v1alpha1.Weekday(day.Format("Mon"))) {
			continue
		}
		opens := at(day, start, zone)
		if !end.After(start) {
			day = day.AddDate(0, 0, 1)
		}
		switch closes := at(day, end, zone); {
		case !closes.After(opens) || !closes.After(now):
		case opens.After(now):
			return opens, nil
		default:
			return now, nil
		}
	}
	return time.Time{}, fmt.Errorf("days %q name no day of the week", w.Days)
}

// at returns the first moment of a day at which the zone's clocks show this time or a later one. time.Date leaves
// that open for times that daylight saving skips or repeats.
func at(day, clock time.Time, zone *time.Location) time.Time {
	wall := day.Add(time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute)
	for probe := wall.Add(-24 * time.Hour).In(zone); ; {
		_, offset := probe.Zone()
		from, until := probe.ZoneBounds()
		moment := wall.Add(-time.Duration(offset) * time.Second)
		switch {
		case !from.IsZero() && moment.Before(from):
			return from
		case until.IsZero() || moment.Before(until):
			return moment
		}
		probe = until
	}
}
