package gce

import (
	"context"
	"fmt"
	"path"

	"google.golang.org/api/compute/v1"
)

// group is a managed instance group. The API has one set of calls for zonal groups and another for regional ones.
type group struct {
	api                     *compute.Service
	project, location, name string
	regional                bool
}

func (g group) String() string {
	return fmt.Sprintf("instance group %s/%s/%s", g.project, g.location, g.name)
}

// actions returns what the group is doing with each of its instances, by "ZONE/NAME".
func (g group) actions(ctx context.Context) (map[string]string, error) {
	actions := map[string]string{}
	collect := func(members []*compute.ManagedInstance) error {
		for _, member := range members {
			if parts := instanceURL.FindStringSubmatch(member.Instance); parts != nil {
				actions[parts[1]+"/"+parts[2]] = member.CurrentAction
			}
		}
		return nil
	}
	var err error
	if g.regional {
		err = g.api.RegionInstanceGroupManagers.ListManagedInstances(g.project, g.location, g.name).Pages(ctx,
			func(page *compute.RegionInstanceGroupManagersListInstancesResponse) error {
				return collect(page.ManagedInstances)
			})
	} else {
		err = g.api.InstanceGroupManagers.ListManagedInstances(g.project, g.location, g.name).Pages(ctx,
			func(page *compute.InstanceGroupManagersListManagedInstancesResponse) error {
				return collect(page.ManagedInstances)
			})
	}
	return actions, explain("listing "+g.String(), err)
}

// bounds returns the group's target size, and the minimum of its autoscaler, if it has one that is on.
func (g group) bounds(ctx context.Context) (size, minimum int, err error) {
	var manager *compute.InstanceGroupManager
	if g.regional {
		manager, err = g.api.RegionInstanceGroupManagers.Get(g.project, g.location, g.name).Context(ctx).Do()
	} else {
		manager, err = g.api.InstanceGroupManagers.Get(g.project, g.location, g.name).Context(ctx).Do()
	}
	if err != nil {
		return 0, 0, explain("reading "+g.String(), err)
	}
	if manager.Status == nil || manager.Status.Autoscaler == "" {
		return int(manager.TargetSize), 0, nil
	}
	var autoscaler *compute.Autoscaler
	if name := path.Base(manager.Status.Autoscaler); g.regional {
		autoscaler, err = g.api.RegionAutoscalers.Get(g.project, g.location, name).Context(ctx).Do()
	} else {
		autoscaler, err = g.api.Autoscalers.Get(g.project, g.location, name).Context(ctx).Do()
	}
	if err != nil {
		return 0, 0, explain("reading the autoscaler of "+g.String(), err)
	}
	if policy := autoscaler.AutoscalingPolicy; policy != nil && policy.Mode != "OFF" {
		minimum = int(policy.MinNumReplicas)
	}
	return int(manager.TargetSize), minimum, nil
}

// remove deletes instances. Those that are already being deleted are skipped, so a repeat does not lower the target
// size again.
func (g group) remove(ctx context.Context, urls []string) error {
	var operation *compute.Operation
	var err error
	if g.regional {
		operation, err = g.api.RegionInstanceGroupManagers.DeleteInstances(g.project, g.location, g.name,
			&compute.RegionInstanceGroupManagersDeleteInstancesRequest{Instances: urls, SkipInstancesOnValidationError: true}).Context(ctx).Do()
	} else {
		operation, err = g.api.InstanceGroupManagers.DeleteInstances(g.project, g.location, g.name,
			&compute.InstanceGroupManagersDeleteInstancesRequest{Instances: urls, SkipInstancesOnValidationError: true}).Context(ctx).Do()
	}
	return explain("deleting instances of "+g.String(), failure(operation, err))
}

// failure returns why a call, or the operation that it started, has failed.
func failure(operation *compute.Operation, err error) error {
	if err == nil && operation.Error != nil && len(operation.Error.Errors) > 0 {
		return fmt.Errorf("%s: %s", operation.Error.Errors[0].Code, operation.Error.Errors[0].Message)
	}
	return err
}
