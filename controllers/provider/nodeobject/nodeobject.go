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
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=delete

const group = "Node objects"

// Provider deletes Nodes.
type Provider struct {
	View   *cluster.View
	Client client.Writer
}

// Inspect answers from the view, without a request.
func (p Provider) Inspect(_ context.Context, machines []provider.Machine, _ bool) []provider.Report {
	reports := make([]provider.Report, len(machines))
	for i, machine := range machines {
		reports[i] = provider.Report{State: provider.Present, Group: group}
		switch node := p.View.Node(machine.NodeName); {
		case node == nil || node.UID != machine.NodeUID:
			reports[i].State = provider.Gone
		case node.DeletionTimestamp != nil:
			reports[i].State = provider.Deleting
		}
	}
	return reports
}

// Delete deletes each Node, unless a later one has taken its name.
func (p Provider) Delete(ctx context.Context, machines []provider.Machine, _ bool) []error {
	return provider.Each(machines, func(machine provider.Machine) error {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.NodeName}}
		err := p.Client.Delete(ctx, node, client.Preconditions{UID: &machine.NodeUID})
		if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return nil
		}
		return fmt.Errorf("deleting node %s: %w", machine.NodeName, err)
	})
}
