package provider

import "golang.org/x/sync/errgroup"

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
