// Package clusterapi is the provider for Cluster API's Machines, which may live in another cluster.
package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/controllers/provider/access"
)

// Provider deletes Machines, and lowers the replicas of what owns them.
type Provider struct {
	client client.Client
	access *access.Reviewer
	view   *cluster.View
	// namespace is where to look for a Machine whose Node does not say. Empty means everywhere.
	namespace string
}

type member struct {
	provider.Case
	// home is the Cluster that the Node names. Its name is empty if the Node is gone or names none.
	home   types.NamespacedName
	object *clusterv1.Machine
	// lookalike has the node's provider ID, but not its name or not its age.
	lookalike *clusterv1.Machine
	owner     *owner
}

// Inspect implements provider.Provider.
func (p *Provider) Inspect(ctx context.Context, machines []provider.Machine, replace bool) []provider.Report {
	all := p.inspect(ctx, machines, replace)
	p.withdraw(ctx, all)
	for _, m := range all {
		if m.Err == nil && !m.Leaving() && m.Obstacle == "" && m.DeletingSince.IsZero() {
			var err error
			m.Obstacle, err = p.access.Obstacle(ctx, m.writes(replace)...)
			provider.Fail(explain("asking whether Machine "+cluster.Name(m.object)+" may be deleted", err), m)
		}
	}
	return provider.Reports(all)
}

// writes returns the requests that deleting a member takes.
func (m *member) writes(replace bool) []access.Request {
	request := func(verb, kind string, object client.Object) access.Request {
		resource := clusterv1.GroupVersion.WithResource(strings.ToLower(kind) + "s").GroupResource()
		return access.Request{Verb: verb, Resource: resource, Object: client.ObjectKeyFromObject(object)}
	}
	writes := []access.Request{request("delete", "Machine", m.object)}
	if !replace && m.owner != nil {
		writes = append(writes, request("patch", "Machine", m.object), request("patch", m.owner.kind, m.owner))
	}
	return writes
}

// Delete implements provider.Provider. Lowering the replicas alone would let a Machine that is already being deleted
// stand in for ours, so each Machine is deleted as well.
func (p *Provider) Delete(ctx context.Context, machines []provider.Machine, replace bool) []error {
	errs := provider.Remove(p.inspect(ctx, machines, replace), func(group []*member) error {
		if !replace && group[0].owner != nil {
			if err := p.shrink(ctx, group); err != nil {
				return err
			}
		}
		provider.Try(group, func(m *member) error {
			err := p.client.Delete(ctx, m.object, client.Preconditions{UID: &m.object.UID})
			return explain("deleting Machine "+cluster.Name(m.object), client.IgnoreNotFound(err))
		})
		return nil
	})
	if !replace && errors.Join(errs...) != nil {
		// The drain may end before it asks again. If this fails too, its next Inspect says so.
		p.withdraw(ctx, p.inspect(ctx, machines, replace))
	}
	return errs
}

func (p *Provider) inspect(ctx context.Context, machines []provider.Machine, replace bool) []*member {
	all := make([]*member, len(machines))
	for i, machine := range machines {
		all[i] = &member{Case: provider.Case{Machine: machine}, home: types.NamespacedName{Namespace: p.namespace}}
		if machine.ProviderID == "" {
			all[i].Err = provider.Foreign(machine, "")
		}
		if node := p.view.Node(machine.NodeName); node != nil && node.UID == machine.NodeUID {
			home := types.NamespacedName{
				Namespace: node.Annotations[clusterv1.ClusterNamespaceAnnotation], Name: node.Annotations[clusterv1.ClusterNameAnnotation],
			}
			if home.Namespace != "" && home.Name != "" {
				all[i].home = home
			}
		}
	}
	for _, members := range provider.GroupBy(all, func(m *member) types.NamespacedName { return m.home }) {
		provider.Fail(p.find(ctx, members, replace), members...)
	}
	return all
}

// find looks for the Machines of nodes that name the same Cluster.
func (p *Provider) find(ctx context.Context, members []*member, replace bool) error {
	home := members[0].home
	options := []client.ListOption{client.InNamespace(home.Namespace)}
	if home.Name != "" {
		options = append(options, client.MatchingLabels{clusterv1.ClusterNameLabel: home.Name})
	}
	var list clusterv1.MachineList
	if err := p.client.List(ctx, &list, options...); apierrors.IsNotFound(err) {
		return fmt.Errorf("the cluster does not serve %s; name a Secret with the management cluster's kubeconfig", clusterv1.GroupVersion)
	} else if err != nil {
		return explain("listing Machines", err)
	}
	byID := map[string][]*clusterv1.Machine{}
	for i, machine := range list.Items {
		byID[machine.Spec.ProviderID] = append(byID[machine.Spec.ProviderID], &list.Items[i])
	}
	for _, m := range members {
		for _, machine := range byID[m.ProviderID] {
			// Bare metal and some clouds give a new Machine the provider ID of an old one.
			if machine.Status.NodeRef.Name == m.NodeName && !m.SupersededBy(machine.CreationTimestamp.Time) {
				m.object = machine
			} else {
				m.lookalike = machine
			}
		}
	}
	for _, group := range provider.GroupBy(members, (*member).controller) {
		if group[0].object == nil {
			provider.Fail(p.confirmGone(ctx, group), group...)
		} else {
			provider.Fail(p.inspectGroup(ctx, group, list.Items, replace), group...)
		}
	}
	return nil
}

// controller returns a key that Machines with the same controller share. It is empty where there is no Machine.
func (m *member) controller() string {
	if m.object == nil {
		return ""
	}
	ref := ptr.Deref(metav1.GetControllerOf(m.object), metav1.OwnerReference{})
	return fmt.Sprintf("%s/%s/%s", m.object.Namespace, m.object.Spec.ClusterName, ref.UID)
}

// confirmGone settles nodes that have no Machine. That is also how the wrong management cluster looks, or one that
// the Cluster is being moved out of, so it proves an end only for a Machine that was seen before.
func (p *Provider) confirmGone(ctx context.Context, members []*member) error {
	if home := members[0].home; home.Name != "" {
		var parent clusterv1.Cluster
		if err := p.client.Get(ctx, home, &parent); err != nil {
			return explain("no Machine was found; reading its Cluster "+home.String(), err)
		}
		if ptr.Deref(parent.Spec.Paused, false) {
			return fmt.Errorf("no Machine was found, and Cluster %s is paused, as during a move; unpause it, or update the kubeconfig", home)
		}
	}
	for _, m := range members {
		switch {
		case m.DeletingSince.IsZero():
			m.Err = fmt.Errorf("no Machine has node %s and its provider ID; check the management cluster, or choose provider NodeObject", m.NodeName)
		case m.lookalike != nil && m.home.Name != "":
			// A move or a restore makes a new Machine, without its status, for a machine that never stopped.
			m.Err = fmt.Errorf("node %s may still run, since Machine %s has its provider ID; if that was moved or restored, make a new NodeDrain",
				m.NodeName, cluster.Name(m.lookalike))
		default:
			m.State = provider.Gone
		}
	}
	return nil
}

func (p *Provider) inspectGroup(ctx context.Context, members []*member, all []clusterv1.Machine, replace bool) error {
	first := members[0].object
	var parent clusterv1.Cluster
	if err := p.client.Get(ctx, types.NamespacedName{Namespace: first.Namespace, Name: first.Spec.ClusterName}, &parent); err != nil {
		return explain("reading the Cluster of Machine "+cluster.Name(first), err)
	}
	ref := metav1.GetControllerOf(first)
	var scaler *owner
	if ref != nil && ref.Kind == kindSet {
		var err error
		if scaler, err = p.readOwner(ctx, first.Namespace, ref.Name, all); err != nil {
			return err
		}
	}
	report := provider.Report{State: provider.Present, Group: "Machines without an owner in " + first.Namespace}
	switch {
	case scaler != nil:
		report.Group = scaler.String()
		if !replace {
			report.Spare, report.Obstacle = scaler.room(&parent)
		}
	case ref != nil:
		report.Group = fmt.Sprintf("%s %s/%s", ref.Kind, first.Namespace, ref.Name)
		report.Obstacle = report.Group + " chooses for itself which Machines go; scale it yourself, or choose its cloud's provider"
	case replace:
		report.Obstacle = "the Machine has no MachineSet that could make a new one"
	}
	if ptr.Deref(parent.Spec.Paused, false) {
		report.Obstacle = fmt.Sprintf("Cluster %s is paused; unpause it", cluster.Name(&parent))
	}
	for _, m := range members {
		m.Report, m.owner = report, scaler
		m.read(replace)
	}
	return nil
}

func (m *member) read(replace bool) {
	counted := m.owner != nil && m.owner.counted[m.object.UID]
	_, controlPlane := m.object.Labels[clusterv1.MachineControlPlaneLabel]
	switch {
	case m.object.DeletionTimestamp != nil && (replace || counted || m.owner == nil || !ours(m.object)):
		// A Machine that we marked and did not count was taken in place of another of ours, and is still owed.
		m.State = provider.Deleting
	case counted:
		m.Spare, m.Obstacle = nil, ""
	case controlPlane:
		m.Obstacle = fmt.Sprintf("Machine %s is part of the control plane; scale that through its own provider", cluster.Name(m.object))
	}
}
