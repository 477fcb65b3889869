package azure

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/controllers/provider"
)

const (
	// minimumTag is where Cluster Autoscaler reads a scale set's minimum size. A scale set has none of its own.
	minimumTag = "min"
	// replacedTag lists the latest nodes for which the capacity has been raised.
	replacedTag = "sluice-replaced"
	markLength  = 8
	// maxMarks is what fits in the 256 characters of a tag.
	maxMarks = 28
)

// inspectSet reads one scale set, and those of its members that are not resources of their own.
func inspectSet(ctx context.Context, members []*vm, replace bool) error {
	first := members[0]
	set, err := first.api.sets.Get(ctx, first.resourceGroup, first.set, nil)
	if err != nil {
		for _, v := range members {
			provider.Fail(v.missing("reading "+v.String(), false, v.uniform && (absent(err) || parentAbsent(err)), err), v)
		}
		return nil
	}
	if set.SKU == nil || set.SKU.Capacity == nil {
		// A flexible set without a profile only spreads VMs that others make.
		for _, v := range members {
			if v.uniform {
				return fmt.Errorf("%s has no capacity, so it is not the uniform set that the provider ID of node %s names", v.place, v.NodeName)
			}
			v.set = ""
		}
		return nil
	}
	minimum, unreadable := strconv.Atoi(ptr.Deref(set.Tags[minimumTag], "0"))
	if unreadable != nil && !replace {
		return fmt.Errorf("tag %s of %s is not a whole number; correct it", minimumTag, first.place)
	}
	bounded, staying := !replace && minimum > 0, 0
	switch {
	case first.uniform:
		staying, err = listInstances(ctx, members)
	case bounded:
		staying, err = first.countVMs(ctx, ptr.Deref(set.ID, ""))
	}
	if err != nil {
		return err
	}
	// The capacity may still count instances that are being deleted.
	size := min(int(*set.SKU.Capacity), staying)
	for _, v := range members {
		v.model = &set.VirtualMachineScaleSet
		if bounded && v.Err == nil {
			v.Spare = provider.Above(size, minimum)
		}
	}
	return nil
}

// listInstances reads members of a uniform scale set, and counts the set's instances that are not being deleted.
func listInstances(ctx context.Context, members []*vm) (staying int, err error) {
	first := members[0]
	listed := map[string]*armcompute.VirtualMachineScaleSetVMProperties{}
	for pager := first.api.instances.NewListPager(first.resourceGroup, first.set, nil); pager.More(); {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return 0, explain("listing "+first.String(), err)
		}
		for _, instance := range page.Value {
			properties := ptr.Deref(instance.Properties, armcompute.VirtualMachineScaleSetVMProperties{})
			listed[ptr.Deref(instance.InstanceID, "")] = &properties
			if stateOf(properties.ProvisioningState) != provider.Deleting {
				staying++
			}
		}
	}
	provider.Try(members, func(v *vm) error {
		if properties, ok := listed[v.name]; ok {
			v.readInstance(properties)
			return nil
		}
		// An instance can slip between two pages while others are deleted.
		return v.getInstance(ctx)
	})
	return staying, nil
}

// countVMs counts the VMs of a flexible scale set that are not being deleted. They are resources of their own.
func (v *vm) countVMs(ctx context.Context, setID string) (staying int, err error) {
	options := &armcompute.VirtualMachinesClientListOptions{Filter: new(fmt.Sprintf("'virtualMachineScaleSet/id' eq '%s'", setID))}
	for pager := v.api.vms.NewListPager(v.resourceGroup, options); pager.More(); {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return 0, explain("listing the VMs of "+v.String(), err)
		}
		for _, found := range page.Value {
			if found.Properties == nil || stateOf(found.Properties.ProvisioningState) != provider.Deleting {
				staying++
			}
		}
	}
	return staying, nil
}

func (v *vm) getInstance(ctx context.Context) error {
	found, err := v.api.instances.Get(ctx, v.resourceGroup, v.set, v.name, nil)
	if err != nil {
		return v.missing(fmt.Sprintf("reading instance %s of %s", v.name, v.place), absent(err), parentAbsent(err), err)
	}
	v.readInstance(new(ptr.Deref(found.Properties, armcompute.VirtualMachineScaleSetVMProperties{})))
	return nil
}

func (v *vm) readInstance(properties *armcompute.VirtualMachineScaleSetVMProperties) {
	v.read(properties.ProvisioningState, properties.TimeCreated)
	v.outdated = !ptr.Deref(properties.LatestModelApplied, false)
	if policy := properties.ProtectionPolicy; policy != nil && ptr.Deref(policy.ProtectFromScaleSetActions, false) {
		v.Obstacle = fmt.Sprintf("instance %s of %s is protected from scale set actions; remove the protection", v.name, v.place)
	}
}

func deleteInstances(ctx context.Context, members []*vm, replace bool) error {
	first := members[0]
	if replace {
		// The rest stay Present, and so come back in a later call.
		members = members[:min(len(members), maxMarks)]
		if err := makeRoom(ctx, members); err != nil {
			return err
		}
	}
	_, err := first.api.sets.BeginDeleteInstances(ctx, first.resourceGroup, first.set, instanceIDs(members), nil)
	return explain("deleting instances of "+first.String(), err)
}

// makeRoom raises the capacity by one for each member, because deleting an instance always lowers it. The same
// conditional write records the members in a tag, so that a repeat raises nothing.
func makeRoom(ctx context.Context, members []*vm) error {
	first, set := members[0], members[0].model
	marks := strings.Fields(ptr.Deref(set.Tags[replacedTag], ""))
	added := int64(0)
	for _, v := range members {
		mark := string(v.NodeUID)[:min(len(v.NodeUID), markLength)]
		if at := slices.Index(marks, mark); at >= 0 {
			marks = slices.Delete(marks, at, at+1)
		} else {
			added++
		}
		marks = append(marks, mark)
	}
	if added == 0 {
		return nil
	}
	// An update replaces all tags.
	tags := map[string]*string{}
	maps.Copy(tags, set.Tags)
	tags[replacedTag] = new(strings.Join(marks[max(len(marks)-maxMarks, 0):], " "))
	sku := *set.SKU
	sku.Capacity = new(*sku.Capacity + added)
	_, err := first.api.sets.BeginUpdate(ctx, first.resourceGroup, first.set, armcompute.VirtualMachineScaleSetUpdate{SKU: &sku, Tags: tags},
		&armcompute.VirtualMachineScaleSetsClientBeginUpdateOptions{IfMatch: set.Etag})
	return explain("raising the capacity of "+first.String(), err)
}

func instanceIDs(members []*vm) armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs {
	var ids armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs
	for _, v := range members {
		ids.InstanceIDs = append(ids.InstanceIDs, &v.name)
	}
	return ids
}
