// Package gce is the provider for Compute Engine instances in zonal and regional managed instance groups.
package gce

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/compute/v1"

	"github.com/sluice-operator/sluice/controllers/provider"
)

const (
	// removeBatch is a limit of the API.
	removeBatch = 1000
	// listBatch keeps the URL that names the instances short.
	listBatch = 50
)

var (
	providerID  = regexp.MustCompile(`^gce://([a-z][-a-z0-9.:]*)/([a-z][-a-z0-9]*)/([a-z][-a-z0-9]*)$`)
	createdBy   = regexp.MustCompile(`^projects/[^/]+/(zones|regions)/([a-z][-a-z0-9]*)/instanceGroupManagers/([a-z][-a-z0-9]*)$`)
	instanceURL = regexp.MustCompile(`zones/([^/]+)/instances/([^/]+)$`)
)

// Provider deletes and recreates instances through their groups.
type Provider struct{ api *compute.Service }

type instance struct {
	provider.Case
	project, zone, name string
	group               group
	started             time.Time
	recreation
}

func (i *instance) url() string { return fmt.Sprintf("zones/%s/instances/%s", i.zone, i.name) }

// Inspect implements provider.Provider.
func (p *Provider) Inspect(ctx context.Context, machines []provider.Machine, replace bool) []provider.Report {
	return provider.Reports(p.inspect(ctx, machines, replace))
}

// Delete implements provider.Provider.
func (p *Provider) Delete(ctx context.Context, machines []provider.Machine, replace bool) []error {
	return provider.Remove(p.inspect(ctx, machines, replace), func(members []*instance) error {
		if replace {
			provider.Try(members, func(i *instance) error { return i.recreate(ctx) })
			return nil
		}
		for batch := range slices.Chunk(members, removeBatch) {
			urls := make([]string, len(batch))
			for n, i := range batch {
				urls[n] = i.url()
			}
			provider.Fail(batch[0].group.remove(ctx, urls), batch...)
		}
		return nil
	})
}

func (p *Provider) inspect(ctx context.Context, machines []provider.Machine, replace bool) []*instance {
	all := make([]*instance, len(machines))
	for n, machine := range machines {
		all[n] = parse(machine)
	}
	for _, zone := range provider.GroupBy(all, func(i *instance) string { return i.project + "/" + i.zone }) {
		for batch := range slices.Chunk(zone, listBatch) {
			provider.Fail(p.list(ctx, batch), batch...)
		}
	}
	for _, members := range provider.GroupBy(all, func(i *instance) group { return i.group }) {
		if members[0].State != provider.Gone {
			provider.Fail(inspectGroup(ctx, members, replace), members...)
		}
	}
	return all
}

func parse(machine provider.Machine) *instance {
	i := &instance{Case: provider.Case{Machine: machine}}
	if parts := providerID.FindStringSubmatch(machine.ProviderID); parts != nil {
		i.project, i.zone, i.name = parts[1], parts[2], parts[3]
	} else {
		i.Err = provider.Foreign(machine, "gce://PROJECT/ZONE/NAME")
	}
	return i
}

// list finds the groups of instances of one zone. A project that does not exist fails the list, so that a 404 after
// it is about the instance.
func (p *Provider) list(ctx context.Context, batch []*instance) error {
	names := make([]string, len(batch))
	for n, i := range batch {
		names[n] = i.name
	}
	listed := map[string]*compute.Instance{}
	err := p.api.Instances.List(batch[0].project, batch[0].zone).Filter(fmt.Sprintf(`name eq "(%s)"`, strings.Join(names, "|"))).
		Fields("nextPageToken", "items(name,creationTimestamp,lastStartTimestamp,metadata/items)").
		Pages(ctx, func(page *compute.InstanceList) error {
			for _, found := range page.Items {
				listed[found.Name] = found
			}
			return nil
		})
	if err != nil {
		return explain(fmt.Sprintf("listing the instances of %s/%s", batch[0].project, batch[0].zone), err)
	}
	provider.Try(batch, func(i *instance) error { return p.read(ctx, i, listed[i.name]) })
	return nil
}

// read asks by name for an instance that was not listed, since it may have slipped between two pages.
func (p *Provider) read(ctx context.Context, i *instance, found *compute.Instance) error {
	if found == nil {
		var err error
		if found, err = p.api.Instances.Get(i.project, i.zone, i.name).Context(ctx).Do(); err != nil && !absent(err) {
			return explain("reading instance "+i.name, err)
		}
	}
	if found == nil || i.superseded(found) {
		i.State = provider.Gone
		return nil
	}
	i.started = timeOf(found.LastStartTimestamp)
	return p.join(i, found)
}

// superseded reports whether the instance is the one that its group made in place of ours, under the same name. A
// recreated instance need not have a new creation time, so false proves nothing.
func (i *instance) superseded(found *compute.Instance) bool {
	return i.SupersededBy(timeOf(found.CreationTimestamp))
}

// timeOf returns the zero time for a field that the API left out.
func timeOf(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

func (p *Provider) join(i *instance, found *compute.Instance) error {
	if found.Metadata != nil {
		for _, item := range found.Metadata.Items {
			if item.Key != "created-by" || item.Value == nil {
				continue
			}
			if parts := createdBy.FindStringSubmatch(*item.Value); parts != nil {
				i.group = group{api: p.api, project: i.project, regional: parts[1] == "regions", location: parts[2], name: parts[3]}
				i.Group = i.group.String()
				return nil
			}
		}
	}
	return fmt.Errorf("instance %s/%s/%s is in no managed instance group; choose provider NodeObject, and delete it yourself",
		i.project, i.zone, i.name)
}

func inspectGroup(ctx context.Context, members []*instance, replace bool) error {
	g := members[0].group
	if replace {
		// This comes first: an action proves the end of a recreation only if it was read after that was scheduled.
		if err := readRecreations(ctx, members); err != nil {
			return err
		}
	}
	actions, err := g.actions(ctx)
	if err != nil {
		return err
	}
	var spare *int
	if !replace {
		size, minimum, err := g.bounds(ctx)
		if err != nil {
			return err
		}
		if minimum > 0 {
			// The target size may still count instances that are being deleted.
			spare = provider.Above(min(size, staying(actions)), minimum)
		}
	}
	for _, i := range members {
		i.Spare = spare
		switch action, managed := actions[i.zone+"/"+i.name]; {
		case !managed || action == "ABANDONING":
			provider.Fail(fmt.Errorf("%s made instance %s but no longer manages it", g, i.name), i)
		case action == "DELETING", action == "RECREATING" && replace && !i.DeletingSince.IsZero():
			i.State = provider.Deleting
		case i.recreated(action):
			i.State = provider.Gone
		case i.accepted:
			i.State = provider.Deleting
		case action == "NONE":
			i.State = provider.Present
		default:
			i.State = provider.Changing
		}
	}
	return nil
}

func staying(actions map[string]string) (count int) {
	for _, action := range actions {
		if action != "DELETING" && action != "ABANDONING" {
			count++
		}
	}
	return count
}
