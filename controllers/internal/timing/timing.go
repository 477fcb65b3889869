// Package timing works out when waits end. It reads no clock: the present is given to it.
package timing

import "time"

// Alarm finds the first moment at which time alone would change a decision.
type Alarm struct{ now, next time.Time }

// NewAlarm returns an alarm that is not set, for a decision made at now.
func NewAlarm(now time.Time) Alarm { return Alarm{now: now} }

// Set asks for another decision no later than t. A moment that has come, or the zero time, asks for nothing.
func (a *Alarm) Set(t time.Time) {
	if t.After(a.now) && (a.next.IsZero() || t.Before(a.next)) {
		a.next = t
	}
}

// Reached reports whether t has come, and otherwise sets the alarm for it.
func (a *Alarm) Reached(t time.Time) bool {
	a.Set(t)
	return !t.After(a.now)
}

// Next returns when to decide again, or zero if nothing waits.
func (a *Alarm) Next() time.Time { return a.next }

// Backoff returns the wait after a number of failures: first after one, twice as long after each further one, and
// never more than limit.
func Backoff(first, limit time.Duration, failures int32) time.Duration {
	doublings := max(failures, 1) - 1
	if first > limit>>doublings {
		return limit
	}
	return first << doublings
}
