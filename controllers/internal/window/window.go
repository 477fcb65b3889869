// Package window knows when maintenance windows are open.
package window

import (
	"errors"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// horizon bounds the search. A window and a blackout in different zones may part for only one season of the year.
const horizon = 372 * 24 * time.Hour

// Next returns the first moment from now on at which a node may start: outside every blackout, and inside one of the
// other windows if there are any. Windows that cannot be read or never open are an error, which callers treat as closed.
func Next(windows []v1alpha1.Window, now time.Time) (time.Time, error) {
	var allowed, blackouts []*series
	for i, w := range windows {
		s, err := newSeries(w, now)
		switch {
		case err != nil:
			return time.Time{}, fmt.Errorf("windows[%d]: %w", i, err)
		case w.Blackout:
			blackouts = append(blackouts, s)
		default:
			allowed = append(allowed, s)
		}
	}
	for t := now; t.Sub(now) < horizon; {
		opening := firstInside(allowed, t)
		t = opening
		for _, s := range blackouts {
			if s.advance(t); !s.begins.After(t) {
				t = s.ends
			}
		}
		if t.Equal(opening) {
			return t, nil
		}
	}
	return time.Time{}, errors.New("windows: the blackouts leave no time open; shorten one, or add a window outside them")
}

// firstInside returns the first moment from t on that lies in one of the windows, or t if there are none.
func firstInside(windows []*series, t time.Time) time.Time {
	first := t
	for i, s := range windows {
		if s.advance(t); !s.begins.After(t) {
			return t
		}
		if i == 0 || s.begins.Before(first) {
			first = s.begins
		}
	}
	return first
}

// series steps through the occurrences of a window.
type series struct {
	days       [7]bool
	start, end time.Time
	zone       *time.Location
	// begins and ends bound the present occurrence, and day is the date after it.
	begins, ends, day time.Time
}

func newSeries(w v1alpha1.Window, now time.Time) (s *series, err error) {
	s = &series{}
	if s.zone, err = time.LoadLocation(w.TimeZone); err != nil {
		return nil, err
	}
	if s.start, err = time.Parse("15:04", string(w.Start)); err != nil {
		return nil, fmt.Errorf("start %q is not HH:MM", w.Start)
	}
	if s.end, err = time.Parse("15:04", string(w.End)); err != nil {
		return nil, fmt.Errorf("end %q is not HH:MM", w.End)
	}
	for day := range s.days {
		s.days[day] = len(w.Days) == 0 || slices.Contains(w.Days, v1alpha1.Weekday(time.Weekday(day).String()[:3]))
	}
	if s.days == [7]bool{} {
		return nil, fmt.Errorf("days %q name no day of the week", w.Days)
	}
	// Yesterday's occurrence may not be over.
	year, month, today := now.In(s.zone).Date()
	s.day = time.Date(year, month, today-1, 0, 0, 0, 0, time.UTC)
	return s, nil
}

// advance goes on to the first occurrence that ends after t. Daylight saving may swallow one whole.
func (s *series) advance(t time.Time) {
	for !s.ends.After(t) || !s.ends.After(s.begins) {
		day := s.day
		if s.day = day.AddDate(0, 0, 1); !s.days[day.Weekday()] {
			continue
		}
		s.begins = at(day, s.start, s.zone)
		if !s.end.After(s.start) {
			day = s.day
		}
		s.ends = at(day, s.end, s.zone)
	}
}

// at returns the first moment of a day at which the zone's clocks show this time or a later one. time.Date leaves
// that open for times that daylight saving skips or repeats.
func at(day, clock time.Time, zone *time.Location) time.Time {
	wall := day.Add(time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute)
	for probe := wall.Add(-24 * time.Hour).In(zone); ; {
		_, offset := probe.Zone()
		from, until := probe.ZoneBounds()
		if !until.IsZero() && !until.After(probe) {
			until = until.Add(24 * time.Hour) // ZoneBounds ends a leap year one day early, in a zone that follows a rule.
		}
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
