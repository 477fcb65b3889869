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
	for _, group := range GroupBy(cases, func(c C) string { return c.base().Group }) {
		var admitted []C
		for _, c := range group {
			switch r := c.base().Report; {
			case r.Leaving():
			case r.Obstacle != "":
				Fail(errors.New(r.Obstacle), c)
			case r.Spare != nil && len(admitted) >= *r.Spare:
				Fail(fmt.Errorf("%s would fall below its minimum size; lower the minimum", r.Group), c)
			default:
				admitted = append(admitted, c)
			}
		}
		if len(admitted) > 0 {
			Fail(remove(admitted), admitted...)
		}
	}
	errs := make([]error, len(cases))
	for i, c := range cases {
		errs[i] = c.base().Err
	}
	return errs
}

// Above returns the Spare of a group with this size and minimum.
func Above(size, minimum int) *int { return new(max(size-minimum, 0)) }
