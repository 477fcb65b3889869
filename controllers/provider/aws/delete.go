package aws

import (
	"context"
	"fmt"
	"maps"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/sluice-operator/sluice/controllers/provider"
)

// Delete implements provider.Provider. A termination has no idempotency token, and no read is sure to show an earlier
// one. So a termination lowers the desired capacity only on the first try. Later tries lower it by putting the instance
// on standby, which AWS refuses unless the instance is still in service, and then terminate without lowering it.
func (p *Provider) Delete(ctx context.Context, machines []provider.Machine, replace bool) []error {
	return provider.Remove(p.inspect(ctx, machines, replace), func(group []*instance) error {
		var keeping, lowering, doubtful []*instance
		for _, i := range group {
			switch {
			case replace || i.parked:
				keeping = append(keeping, i)
			case i.Untried:
				lowering = append(lowering, i)
			default:
				doubtful = append(doubtful, i)
			}
		}
		for batch := range slices.Chunk(keeping, terminateBatch) {
			provider.Fail(p.terminate(ctx, batch, false), batch...)
		}
		for batch := range slices.Chunk(lowering, terminateBatch) {
			provider.Fail(p.terminate(ctx, batch, true), batch...)
		}
		for batch := range slices.Chunk(doubtful, standbyBatch) {
			provider.Fail(p.park(ctx, batch), batch...)
		}
		return nil
	})
}

func (p *Provider) terminate(ctx context.Context, batch []*instance, decrement bool) error {
	asked := byID(batch)
	input := &autoscaling.TerminateInstanceInAutoScalingGroupInput{ShouldDecrementDesiredCapacity: &decrement}
	if len(asked) == 1 {
		input.InstanceId = &batch[0].id
	} else {
		input.AutoScalingGroupName, input.InstanceIds = &batch[0].groupName, slices.Sorted(maps.Keys(asked))
	}
	output, err := p.api.TerminateInstanceInAutoScalingGroup(ctx, input, in(batch[0].region), once)
	if err != nil {
		return explain("TerminateInstanceInAutoScalingGroup", err)
	}
	if output.Activity != nil {
		output.Activities = append(output.Activities, *output.Activity)
	}
	for _, activity := range output.Activities {
		if id := terminated(activity); failed(activity) {
			provider.Fail(fmt.Errorf("AWS did not terminate instance %s: %s", id, sdk.ToString(activity.StatusMessage)), asked[id]...)
		}
	}
	return nil
}

func (p *Provider) park(ctx context.Context, batch []*instance) error {
	_, err := p.api.EnterStandby(ctx, &autoscaling.EnterStandbyInput{
		AutoScalingGroupName: &batch[0].groupName, InstanceIds: slices.Sorted(maps.Keys(byID(batch))), ShouldDecrementDesiredCapacity: new(true),
	}, in(batch[0].region), once)
	if err != nil {
		return explain("EnterStandby", err)
	}
	return nil
}
