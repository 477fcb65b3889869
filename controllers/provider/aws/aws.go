// Package aws is the provider for EC2 instances in Auto Scaling groups.
package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/sluice-operator/sluice/controllers/provider"
)

// Limits of the API.
const (
	describeBatch  = 50
	terminateBatch = 100
	standbyBatch   = 20
	activityPage   = 100
)

// activityPages bounds the search for a termination. It covers the largest drain and its replacements.
const activityPages = 20

var (
	providerID = regexp.MustCompile(`^aws:///(?:([a-z]+(?:-[a-z]+)+-[0-9]+)[-a-z0-9]*/|/)?(i-[0-9a-f]{8,17})$`)
	// An activity has no field for its instance.
	termination = regexp.MustCompile(`^Terminating EC2 instance: (i-[0-9a-f]+)`)
)

// Provider terminates instances through their Auto Scaling groups.
type Provider struct {
	api           *autoscaling.Client
	defaultRegion string
}

type instance struct {
	provider.Case
	region, id, groupName string
	// parked is an instance that a deletion has put on standby. The desired capacity no longer counts it.
	parked bool
}

// Inspect implements provider.Provider.
func (p *Provider) Inspect(ctx context.Context, machines []provider.Machine, replace bool) []provider.Report {
	return provider.Reports(p.inspect(ctx, machines, replace))
}

func (p *Provider) inspect(ctx context.Context, machines []provider.Machine, replace bool) []*instance {
	all := make([]*instance, len(machines))
	for i, machine := range machines {
		all[i] = p.parse(machine)
	}
	for _, region := range provider.GroupBy(all, func(i *instance) string { return i.region }) {
		provider.Fail(p.describe(ctx, region, replace), region...)
		for _, group := range provider.GroupBy(region, func(i *instance) string { return i.groupName }) {
			switch {
			case group[0].groupName == "":
				provider.Fail(p.trace(ctx, group), group...)
			case !replace && slices.ContainsFunc(group, func(i *instance) bool { return !i.Leaving() }):
				provider.Fail(p.measure(ctx, group), group...)
			}
		}
	}
	return all
}

func (p *Provider) parse(machine provider.Machine) *instance {
	i := &instance{Case: provider.Case{Machine: machine}}
	parts := providerID.FindStringSubmatch(machine.ProviderID)
	if parts == nil {
		i.Err = provider.Foreign(machine, "aws:///ZONE/INSTANCE")
		return i
	}
	i.region, i.id = cmp.Or(parts[1], p.defaultRegion), parts[2]
	if i.region == "" {
		i.Err = fmt.Errorf("the provider ID of node %s names no zone; set AWS_REGION beside the credentials", machine.NodeName)
	}
	return i
}

// describe finds the group and state of the instances of one region. It passes over those that no group lists.
func (p *Provider) describe(ctx context.Context, instances []*instance, replace bool) error {
	for batch := range slices.Chunk(instances, describeBatch) {
		wanted := byID(batch)
		pages := autoscaling.NewDescribeAutoScalingInstancesPaginator(p.api,
			&autoscaling.DescribeAutoScalingInstancesInput{InstanceIds: slices.Sorted(maps.Keys(wanted))})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx, in(batch[0].region))
			if err != nil {
				return explain("DescribeAutoScalingInstances", err)
			}
			for _, found := range page.AutoScalingInstances {
				for _, i := range wanted[sdk.ToString(found.InstanceId)] {
					i.join(found.AutoScalingGroupName)
					i.read(sdk.ToString(found.LifecycleState), replace)
				}
			}
		}
	}
	return nil
}

func (i *instance) join(group *string) {
	i.groupName = sdk.ToString(group)
	i.Group = fmt.Sprintf("Auto Scaling group %s in %s", i.groupName, i.region)
}

func (i *instance) read(lifecycle string, replace bool) {
	switch stage, _, _ := strings.Cut(lifecycle, ":"); types.LifecycleState(stage) {
	case types.LifecycleStateInService, types.LifecycleStateRootVolumeReplaced:
		i.State = provider.Present
	case types.LifecycleStatePending, types.LifecycleStateReplacingRootVolume:
		i.State = provider.Changing
	case types.LifecycleStateTerminating:
		i.State = provider.Deleting
	case types.LifecycleStateTerminated:
		i.State = provider.Gone
	default:
		i.State = provider.Present
		i.readOutOfService(types.LifecycleState(lifecycle), !replace && !i.DeletingSince.IsZero() && !i.Untried)
	}
}

// readOutOfService settles an instance that is on standby, detaching or in a warm pool. It is no part of the desired
// capacity, so lowering that would end another instance.
func (i *instance) readOutOfService(lifecycle types.LifecycleState, resumed bool) {
	switch {
	case resumed && lifecycle == types.LifecycleStateStandby:
		i.parked = true
	case resumed && lifecycle == types.LifecycleStateEnteringStandby:
		i.parked, i.Obstacle = true, fmt.Sprintf("instance %s is entering standby in %s; it is terminated once it is there", i.id, i.Group)
	default:
		i.Obstacle = fmt.Sprintf("instance %s is %s in %s; put it back in service first", i.id, lifecycle, i.Group)
	}
}

// measure finds how many instances their group can spare.
func (p *Provider) measure(ctx context.Context, members []*instance) error {
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(p.api, &autoscaling.DescribeAutoScalingGroupsInput{
		AutoScalingGroupNames: []string{members[0].groupName}, IncludeInstances: new(false),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx, in(members[0].region))
		if err != nil {
			return explain("DescribeAutoScalingGroups", err)
		}
		if len(page.AutoScalingGroups) == 0 {
			continue
		}
		group := page.AutoScalingGroups[0]
		for _, i := range members {
			if !i.parked {
				i.Spare = provider.Above(int(sdk.ToInt32(group.DesiredCapacity)), int(sdk.ToInt32(group.MinSize)))
			}
		}
		return nil
	}
	return fmt.Errorf("%s was not found", members[0].Group)
}

// trace looks for the end of instances that no group lists. Being unlisted proves nothing: so is an instance that
// was detached, or that runs in another account. Only a termination in the account's history does.
func (p *Provider) trace(ctx context.Context, instances []*instance) error {
	open := byID(instances)
	pages := autoscaling.NewDescribeScalingActivitiesPaginator(p.api,
		&autoscaling.DescribeScalingActivitiesInput{MaxRecords: new(int32(activityPage)), IncludeDeletedGroups: new(true)})
	for n := 0; n < activityPages && len(open) > 0 && pages.HasMorePages(); n++ {
		page, err := pages.NextPage(ctx, in(instances[0].region))
		if err != nil {
			return explain("DescribeScalingActivities", err)
		}
		for _, activity := range page.Activities {
			id := terminated(activity)
			if failed(activity) {
				continue
			}
			for _, i := range open[id] {
				i.join(activity.AutoScalingGroupName)
				i.State = provider.Deleting
				if activity.StatusCode == types.ScalingActivityStatusCodeSuccessful {
					i.State = provider.Gone
				}
			}
			delete(open, id)
		}
	}
	for id, same := range open {
		provider.Fail(fmt.Errorf("no Auto Scaling group that these credentials see in %s has instance %s or has lately terminated it; "+
			"check the account, or choose provider NodeObject if the instance has no group", same[0].region, id), same...)
	}
	return nil
}

// byID keeps every case of an instance, since two Nodes can name the same one.
func byID(instances []*instance) map[string][]*instance {
	index := make(map[string][]*instance, len(instances))
	for _, i := range instances {
		index[i.id] = append(index[i.id], i)
	}
	return index
}

// terminated returns the instance that an activity terminates, or the empty string.
func terminated(activity types.Activity) string {
	if parts := termination.FindStringSubmatch(sdk.ToString(activity.Description)); parts != nil {
		return parts[1]
	}
	return ""
}

func failed(activity types.Activity) bool {
	return activity.StatusCode == types.ScalingActivityStatusCodeFailed ||
		activity.StatusCode == types.ScalingActivityStatusCodeCancelled
}
