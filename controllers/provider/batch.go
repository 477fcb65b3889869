package provider

import (
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// inFlight bounds the requests of one call, where an API takes one machine at a time.
const inFlight = 16

// Each calls do for several items at a time, and returns the results in order.
func Each[Item, Result any](items []Item, do func(Item) Result) []Result {
	results := make([]Result, len(items))
	var workers errgroup.Group
	workers.SetLimit(inFlight)
	for i, item := range items {
		workers.Go(func() error {
			results[i] = do(item)
			return nil
		})
	}
	_ = workers.Wait() // No worker fails.
	return results
}

// Case is one machine on its way through a provider. Providers embed it, and add what their API needs.
type Case struct {
	Machine
	Report
}

// Cased is a type that embeds Case.
type Cased interface{ base() *Case }

func (c *Case) base() *Case { return c }

// Fail gives each case this error as its whole report. A nil error changes nothing.
func Fail[C Cased](err error, cases ...C) {
	if err == nil {
		return
	}
	for _, c := range cases {
		c.base().Report = Report{Err: err}
	}
}

// Try calls do for the cases that have not failed, several at a time, and fails those for which it does.
func Try[C Cased](cases []C, do func(C) error) {
	Each(cases, func(c C) error {
		if c.base().Err == nil {
			Fail(do(c), c)
		}
		return c.base().Err
	})
}

// GroupBy sorts the cases that have not failed under their keys, in order of first appearance.
func GroupBy[C Cased, Key comparable](cases []C, key func(C) Key) [][]C {
	var groups [][]C
	positions := map[Key]int{}
	for _, c := range cases {
		if c.base().Err != nil {
			continue
		}
		k := key(c)
		if _, known := positions[k]; !known {
			positions[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[k]] = append(groups[positions[k]], c)
	}
	return groups
}

// Reports returns what Inspect returns.
func Reports[C Cased](cases []C) []Report {
	reports := make([]Report, len(cases))
	for i, c := range cases {
		reports[i] = c.base().Report
	}
	return reports
}

// Remove is the body of Delete. From cases that were just inspected it calls remove once for each group, with the
// machines that still have to go and that the group can spare. An error of remove fails them all.
func Remove[C Cased](cases []C, remove func(group []C) error) []error {
	for _, c := range cases {
		Fail(Refuse(c.base().Err), c)
	}
	for _, group := range GroupBy(cases, func(c C) string { return c.base().Group }) {
		if admitted := admit(group); len(admitted) > 0 {
			Fail(remove(admitted), admitted...)
		}
	}
	errs := make([]error, len(cases))
	for i, c := range cases {
		if !c.base().CountOnly {
			errs[i] = c.base().Err
		}
	}
	return errs
}

// admit returns the machines of a group that are to be removed now, and fails those that may not be.
func admit[C Cased](group []C) []C {
	taken := 0
	for _, c := range group {
		if m := c.base(); m.CountOnly && !m.Leaving() && m.Spare != nil {
			taken++
		}
	}
	var admitted []C
	for _, c := range group {
		switch m := c.base(); {
		case m.CountOnly || m.Leaving():
		case m.Obstacle != "":
			Fail(Refuse(errors.New(m.Obstacle)), c)
		case m.Spare == nil:
			admitted = append(admitted, c)
		case taken < *m.Spare:
			admitted, taken = append(admitted, c), taken+1
		default:
			Fail(Refuse(fmt.Errorf("%s would fall below its minimum size; lower the minimum", m.Group)), c)
		}
	}
	return admitted
}

// Above returns the Spare of a group with this size and minimum.
func Above(size, minimum int) *int { return new(max(size-minimum, 0)) }
