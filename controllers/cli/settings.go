package cli

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// settings returns what spans all drains, from where the snapshot came.
func (s *source) settings(cmd *cobra.Command, snap *snapshot, namespace string) (drain.Config, error) {
	key := client.ObjectKey{Namespace: namespace, Name: v1alpha1.ConfigMapName}
	if len(s.files) > 0 {
		data, found := snap.settings[namespace]
		if !found && len(snap.settings) > 0 {
			return drain.Config{}, usagef("the dump has ConfigMap %s in namespace %s but not in %s; say with --manager-namespace where the manager runs",
				key.Name, report.List(slices.Sorted(maps.Keys(snap.settings))), namespace)
		}
		return drain.ParseConfig(data), nil
	}
	api, err := s.open()
	if err != nil {
		return drain.Config{}, err
	}
	var stored corev1.ConfigMap
	if err = api.Get(cmd.Context(), key, &stored); apierrors.IsForbidden(err) {
		say(cmd.ErrOrStderr(), "warning: you may not get ConfigMap %s, so this assumes that drains are neither paused nor capped", key)
		return drain.Config{}, nil
	}
	if client.IgnoreNotFound(err) != nil {
		return drain.Config{}, fmt.Errorf("reading ConfigMap %s: %w", key, err)
	}
	return drain.ParseConfig(stored.Data), nil
}

// heldBack returns why the settings would keep a new drain of the node from starting, or nil.
// It asks the manager's own code for that drain's first step, and takes none of it.
func heldBack(view *cluster.View, config drain.Config, node *corev1.Node, now time.Time) *blocker {
	status := drain.Decide(drain.Seen{
		Drain: &v1alpha1.NodeDrain{
			ObjectMeta: metav1.ObjectMeta{UID: "unborn", Generation: 1, CreationTimestamp: node.CreationTimestamp},
			Spec:       v1alpha1.NodeDrainSpec{Action: v1alpha1.ActionDrain, NodeNames: []v1alpha1.NodeName{v1alpha1.NodeName(node.Name)}},
		},
		View: view, Config: config, Ledger: podrules.NewLedger(), Nodes: drain.NewNodes(view),
		Peer: func(name string) *v1alpha1.NodeDrain { return cluster.Get[*v1alpha1.NodeDrain](view, "", name) },
	}, now).Status
	member := status.Member(node.Name)
	if len(status.Nodes) == 0 {
		member.Reason, member.Message = report.Summary(status.Conditions)
	}
	switch member.Reason {
	case v1alpha1.ReasonInvalidConfig, v1alpha1.ReasonPaused, v1alpha1.ReasonCapTooSmall, v1alpha1.ReasonClusterCap:
		return &blocker{Reason: member.Reason, Message: member.Message}
	}
	return nil
}
