// Package nodeobject is the provider for which deleting the Node is the whole act: bare metal, where people take the
// machine away, and Karpenter, whose finalizer ends the instance.
package nodeobject

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/controllers/provider/access"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=delete

const group = "Node objects"

// Provider deletes Nodes.
type Provider struct {
	view   *cluster.View
	client client.Writer
	access *access.Reviewer
}

// New returns the provider for the manager's own cluster.
func New(c client.Writer, view *cluster.View) Provider { return Provider{view, c, access.New(c)} }

// Inspect answers from the view, and asks only whether the Node may be deleted.
func (p Provider) Inspect(ctx context.Context, machines []provider.Machine, _ bool) []provider.Report {
	reports := make([]provider.Report, len(machines))
	for i, machine := range machines {
		reports[i] = p.inspect(ctx, machine)
	}
	return reports
}

func (p Provider) inspect(ctx context.Context, machine provider.Machine) provider.Report {
	switch node := p.view.Node(machine.NodeName); {
	case node == nil || node.UID != machine.NodeUID:
		return provider.Report{State: provider.Gone, Group: group}
	case node.DeletionTimestamp != nil:
		return provider.Report{State: provider.Deleting, Group: group}
	}
	obstacle, err := p.access.Obstacle(ctx,
		access.Request{Verb: "delete", Resource: corev1.Resource("nodes"), Object: client.ObjectKey{Name: machine.NodeName}})
	if err != nil {
		return provider.Report{Err: fmt.Errorf("asking whether node %s may be deleted: %w", machine.NodeName, provider.Unanswered(err))}
	}
	return provider.Report{State: provider.Present, Group: group, Obstacle: obstacle}
}

// Delete deletes each Node, unless a later one has taken its name.
func (p Provider) Delete(ctx context.Context, machines []provider.Machine, _ bool) []error {
	return provider.Each(machines, func(machine provider.Machine) error {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.NodeName}}
		err := p.client.Delete(ctx, node, client.Preconditions{UID: &machine.NodeUID})
		if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return nil
		}
		return fmt.Errorf("deleting node %s: %w", machine.NodeName, err)
	})
}
