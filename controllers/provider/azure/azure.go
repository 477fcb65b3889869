// Package azure is the provider for Azure VMs: those of uniform and flexible scale sets, and single ones.
package azure

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/controllers/provider"
)

var providerID = regexp.MustCompile(`(?i)^azure:///subscriptions/([0-9a-f-]{36})/resourceGroups/([-_.()\pL\pN]*[-_()\pL\pN])` +
	`/providers/Microsoft\.Compute/(?:virtualMachineScaleSets/(\w[-.\w]*)/)?virtualMachines/(\w[-.\w]*)$`)

// Provider deletes and reapplies VMs.
type Provider struct {
	credential    azcore.TokenCredential
	options       arm.ClientOptions
	subscriptions sync.Map
}

// place is a scale set, or with no set the single VMs of a resource group. Azure ignores case, and the IDs of one
// cluster's nodes differ in it, so all parts are lower case.
type place struct{ subscription, resourceGroup, set string }

func (p place) String() string {
	if p.set == "" {
		return fmt.Sprintf("single VMs of %s/%s", p.subscription, p.resourceGroup)
	}
	return fmt.Sprintf("scale set %s/%s/%s", p.subscription, p.resourceGroup, p.set)
}

type vm struct {
	provider.Case
	place
	api *clients
	// name is a VM's name, or its instance ID in a uniform scale set.
	name    string
	uniform bool
	// outdated is an instance that does not have its scale set's latest model.
	outdated bool
	model    *armcompute.VirtualMachineScaleSet
}

// Inspect implements provider.Provider.
func (p *Provider) Inspect(ctx context.Context, machines []provider.Machine, replace bool) []provider.Report {
	return provider.Reports(p.inspect(ctx, machines, replace))
}

// Delete implements provider.Provider.
func (p *Provider) Delete(ctx context.Context, machines []provider.Machine, replace bool) []error {
	return provider.Remove(p.inspect(ctx, machines, replace), func(group []*vm) error {
		if group[0].set != "" {
			return deleteInstances(ctx, group, replace)
		}
		provider.Try(group, func(v *vm) error { return v.delete(ctx) })
		return nil
	})
}

// Repair reapplies a VM. An instance of a uniform scale set has no such call, and gets its model applied again.
func (p *Provider) Repair(ctx context.Context, machine provider.Machine) error {
	v := p.parse(machine)
	if v.Err != nil {
		return v.Err
	}
	if !v.uniform {
		_, err := v.api.vms.BeginReapply(ctx, v.resourceGroup, v.name, nil)
		return explain("reapplying VM "+v.name, err)
	}
	if err := v.getInstance(ctx); err != nil {
		return err
	}
	if v.outdated {
		return fmt.Errorf("instance %s of %s is not on the latest model, and applying that could reimage a node that was not drained; "+
			"upgrade or replace it", v.name, v.place)
	}
	_, err := v.api.sets.BeginUpdateInstances(ctx, v.resourceGroup, v.set, instanceIDs([]*vm{v}), nil)
	return explain(fmt.Sprintf("updating instance %s of %s", v.name, v.place), err)
}

func (p *Provider) inspect(ctx context.Context, machines []provider.Machine, replace bool) []*vm {
	all := provider.Each(machines, func(machine provider.Machine) *vm {
		v := p.parse(machine)
		if v.Err == nil && !v.uniform {
			provider.Fail(v.get(ctx), v)
		}
		return v
	})
	for _, group := range provider.GroupBy(all, func(v *vm) place { return v.place }) {
		if group[0].set != "" {
			provider.Fail(inspectSet(ctx, group, replace), group...)
		}
	}
	for _, v := range all {
		if v.Err != nil {
			continue
		}
		v.Group = v.String()
		if replace && v.set == "" && !v.Leaving() {
			v.Obstacle = fmt.Sprintf("VM %s is in no scale set that could make a new one; choose the provider of whatever made it", v.name)
		}
	}
	return all
}

func (p *Provider) parse(machine provider.Machine) *vm {
	v := &vm{Case: provider.Case{Machine: machine}}
	parts := providerID.FindStringSubmatch(machine.ProviderID)
	if parts == nil {
		v.Err = provider.Foreign(machine, "azure:///subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.Compute/.../virtualMachines/NAME")
		return v
	}
	v.place = place{strings.ToLower(parts[1]), strings.ToLower(parts[2]), strings.ToLower(parts[3])}
	v.name, v.uniform = parts[4], v.set != ""
	v.api, v.Err = p.clientsOf(v.subscription)
	return v
}

// get reads a VM that is a resource of its own, and learns whether a flexible scale set has it.
func (v *vm) get(ctx context.Context) error {
	found, err := v.api.vms.Get(ctx, v.resourceGroup, v.name, nil)
	if err != nil {
		return v.missing("reading VM "+v.name, absent(err), parentAbsent(err), err)
	}
	properties := ptr.Deref(found.Properties, armcompute.VirtualMachineProperties{})
	v.read(properties.ProvisioningState, properties.TimeCreated)
	if owner := properties.VirtualMachineScaleSet; owner != nil && v.State != provider.Gone {
		id, err := arm.ParseResourceID(ptr.Deref(owner.ID, ""))
		if err != nil {
			return fmt.Errorf("reading the scale set of VM %s: %w", v.name, err)
		}
		v.set = strings.ToLower(id.Name)
	}
	return nil
}

// missing settles a read that failed. Where the whole scale set or resource group is absent, the provider ID may
// simply be wrong, so that proves an end only for a machine that was seen before.
func (v *vm) missing(action string, itself, parent bool, err error) error {
	if itself || parent && !v.DeletingSince.IsZero() {
		v.State = provider.Gone
		return nil
	}
	return explain(action, err)
}

func (v *vm) read(provisioning *string, created *time.Time) {
	if v.State = stateOf(provisioning); created != nil && v.SupersededBy(*created) {
		v.State = provider.Gone
	}
}

func stateOf(provisioning *string) provider.State {
	switch strings.ToLower(ptr.Deref(provisioning, "")) {
	case "succeeded":
		return provider.Present
	case "failed":
		return provider.Failed
	case "deleting":
		return provider.Deleting
	}
	return provider.Changing
}

func (v *vm) delete(ctx context.Context) error {
	_, err := v.api.vms.BeginDelete(ctx, v.resourceGroup, v.name, nil)
	return explain("deleting VM "+v.name, err)
}
