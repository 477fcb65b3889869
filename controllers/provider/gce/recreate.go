package gce

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/compute/v1"
)

// attemptDigits is the length of the last part of a UUID.
const attemptDigits = 12

// recreation is what the operations of one replacement say. A recreated instance keeps its name, and may keep its ID
// and its creation time. What the API does promise is that an operation carries its request's ID, that it is DONE
// once the instance is flagged, and that the instance's action is RECREATING from then until the old one has ended.
type recreation struct {
	// accepted is set while an operation has not failed, and flagged is when one that has succeeded was asked for.
	accepted bool
	flagged  time.Time
	failures int
}

// recreated also wants a later start, in case the action is an old one. That alone would prove nothing: an instance
// that merely restarted runs its pods again.
func (i *instance) recreated(action string) bool {
	return !i.flagged.IsZero() && i.started.After(i.flagged) && (action == "NONE" || action == "VERIFYING")
}

// requestStem starts the UUID of each request of one replacement. Any manager works out the same.
func (i *instance) requestStem() string {
	sum := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %d", i.NodeUID, i.DeletingSince.Unix())))
	return fmt.Sprintf("%s-%s-4%s-8%s-", sum[:8], sum[8:12], sum[12:15], sum[15:18])
}

// readRecreations also asks about instances that nobody is replacing yet, so that a missing permission shows early.
func readRecreations(ctx context.Context, members []*instance) error {
	g := members[0].group
	for batch := range slices.Chunk(members, listBatch) {
		stems := make([]string, len(batch))
		for n, i := range batch {
			stems[n] = i.requestStem()
		}
		collect := func(page *compute.OperationList) error {
			for _, operation := range page.Items {
				if n := slices.IndexFunc(stems, func(stem string) bool { return strings.HasPrefix(operation.ClientOperationId, stem) }); n >= 0 {
					batch[n].add(operation)
				}
			}
			return nil
		}
		var err error
		if filter := fmt.Sprintf(`clientOperationId eq "(%s).*"`, strings.Join(stems, "|")); g.regional {
			err = g.api.RegionOperations.List(g.project, g.location).Filter(filter).Pages(ctx, collect)
		} else {
			err = g.api.ZoneOperations.List(g.project, g.location).Filter(filter).Pages(ctx, collect)
		}
		if err != nil {
			return explain("listing the operations of "+g.String(), err)
		}
	}
	return nil
}

func (r *recreation) add(operation *compute.Operation) {
	switch {
	case operation.Status != "DONE":
		r.accepted = true
	case operation.Error != nil:
		r.failures++
	default:
		r.accepted, r.flagged = true, timeOf(operation.InsertTime)
	}
}

// recreate repeats a request's ID until that request is seen to have failed, so that the API ignores a repeat.
func (i *instance) recreate(ctx context.Context) error {
	g, urls, id := i.group, []string{i.url()}, fmt.Sprintf("%s%0*x", i.requestStem(), attemptDigits, i.failures)
	var operation *compute.Operation
	var err error
	if g.regional {
		operation, err = g.api.RegionInstanceGroupManagers.RecreateInstances(g.project, g.location, g.name,
			&compute.RegionInstanceGroupManagersRecreateRequest{Instances: urls}).RequestId(id).Context(ctx).Do()
	} else {
		operation, err = g.api.InstanceGroupManagers.RecreateInstances(g.project, g.location, g.name,
			&compute.InstanceGroupManagersRecreateInstancesRequest{Instances: urls}).RequestId(id).Context(ctx).Do()
	}
	return explain(fmt.Sprintf("recreating instance %s of %s", i.name, g), failure(operation, err))
}
