package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/members"
)

func releaseCommand() *cobra.Command {
	var (
		p    patience
		wait bool
	)
	cmd := &cobra.Command{
		Use:   "release (NODEDRAIN | NODE)...",
		Short: "Give nodes back: cancel a drain, or take some nodes out of it",
		Long: `Delete a NodeDrain, which gives all its nodes back, or give a node back from every drain that has it.

Where a name could mean either, write nodedrain/NAME or node/NAME.`,
		Example: "  sluice release drain-worker-1\n  sluice release worker-2 worker-3",
		Args:    cobra.MinimumNArgs(1),
	}
	connection := connectionOf(cmd)
	cmd.ValidArgsFunction = connection.completeNames(drainKind, nodeKind)
	p.addFlags(cmd)
	cmd.Flags().BoolVar(&wait, "wait", true, "Wait until the nodes are back")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		api, err := connection.open()
		if err != nil {
			return err
		}
		ctx, cancel := p.bound(cmd.Context())
		defer cancel()
		var drains v1alpha1.NodeDrainList
		if err := api.List(ctx, &drains); err != nil {
			return installed(err)
		}
		nodes, err := nodesOf(ctx, api)
		if err != nil {
			return err
		}
		releases, err := releasesFor(args, drains.Items, nodes)
		if err != nil {
			return err
		}
		for _, r := range releases {
			if err := r.ask(ctx, api, cmd.OutOrStdout()); err != nil {
				return err
			}
		}
		if !wait {
			return nil
		}
		return awaitReleases(ctx, api, p, cmd, releases)
	}
	return cmd
}

// release is what one drain is asked to give back.
type release struct {
	drain *v1alpha1.NodeDrain
	nodes []string
	// whole deletes the drain.
	whole bool
}

// releasesFor resolves every argument before anything is written, so that one typing error changes nothing.
func releasesFor(args []string, drains []v1alpha1.NodeDrain, nodes *cluster.View) ([]*release, error) {
	all, held := make([]*release, len(drains)), map[*release][]string{}
	for i := range drains {
		all[i] = &release{drain: &drains[i]}
		held[all[i]] = members.Of(cmp.Or(nodes, presumedNodes(&drains[i])), &drains[i])
	}
	for _, arg := range args {
		var named *release
		var holders []*release
		node := nodeName(arg)
		for _, r := range all {
			if r.drain.Name == drainName(arg) {
				named = r
			}
			if slices.Contains(held[r], node) {
				holders = append(holders, r)
			}
		}
		switch {
		case named != nil && len(holders) > 0 && (len(holders) > 1 || holders[0] != named || len(held[named]) > 1):
			return nil, usagef("%s is both a NodeDrain and a node in a drain; write nodedrain/%[1]s or node/%[1]s", arg)
		case named != nil:
			named.whole = true
			continue
		case len(holders) == 0:
			return nil, fmt.Errorf("%s is neither a NodeDrain nor a node that one holds; a cordon that is not Sluice's ends with kubectl uncordon", arg)
		}
		for _, r := range holders {
			if r.drain.Status.Member(node).Phase == v1alpha1.NodePhaseDeleting {
				return nil, tooLate(node, r.drain)
			}
			r.nodes = append(r.nodes, node)
		}
	}
	for _, r := range all {
		rest := slices.DeleteFunc(slices.Clone(held[r]), func(node string) bool { return slices.Contains(r.nodes, node) })
		// A drain that someone applied stays: were it deleted, the next apply would take the nodes again.
		if r.whole = r.whole || len(r.nodes) > 0 && len(rest) == 0 && r.drain.Labels[managedByLabel] == managedByCLI; r.whole {
			r.nodes = held[r]
		}
	}
	return slices.DeleteFunc(all, func(r *release) bool { return !r.whole && len(r.nodes) == 0 }), nil
}

// nodesOf returns a view of the nodes' metadata, which has their claims. It is nil for the editor role, which has no
// rights on nodes.
func nodesOf(ctx context.Context, api client.Reader) (*cluster.View, error) {
	view := cluster.Of()
	err := each(ctx, api, metadataOf(nodeKind), func(o client.Object) error {
		view.Put(&corev1.Node{ObjectMeta: o.(*metav1.PartialObjectMetadata).ObjectMeta})
		return nil
	})
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return view, err
}

// presumedNodes are the nodes as a drain last reported them.
func presumedNodes(drain *v1alpha1.NodeDrain) *cluster.View {
	view := cluster.Of()
	for _, m := range drain.Status.Nodes {
		if m.Phase != v1alpha1.NodePhaseReleased && m.Phase != v1alpha1.NodePhaseDeleted {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.Name, UID: m.UID}}
			node, _ = claim.Hold(node, claim.Holder{UID: drain.UID, Stage: claim.Resting}) // It has no other holder.
			view.Put(node)
		}
	}
	return view
}

func (r *release) ask(ctx context.Context, api client.Client, out io.Writer) error {
	if r.whole {
		if err := client.IgnoreNotFound(api.Delete(ctx, r.drain, client.Preconditions{UID: &r.drain.UID})); err != nil {
			return err
		}
		say(out, "nodedrain/%s deleted", r.drain.Name)
		return nil
	}
	// The patch replaces the list, so it is locked against another release. Status writes conflict with it too.
	err := retry.OnError(lockedWrites, apierrors.IsConflict, func() error {
		if err := api.Get(ctx, client.ObjectKeyFromObject(r.drain), r.drain); err != nil {
			return err
		}
		before := r.drain.DeepCopy()
		for _, node := range r.nodes {
			if name := v1alpha1.NodeName(node); !slices.Contains(r.drain.Spec.ReleaseNodes, name) {
				r.drain.Spec.ReleaseNodes = append(r.drain.Spec.ReleaseNodes, name)
			}
		}
		return api.Patch(ctx, r.drain, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if err == nil {
		say(out, "nodedrain/%s configured", r.drain.Name)
	}
	return err
}

func awaitReleases(ctx context.Context, api client.WithWatch, p patience, cmd *cobra.Command, releases []*release) error {
	leaving := map[string][]types.UID{}
	for _, r := range releases {
		last := r.drain
		err := p.follow(ctx, api, cmd.ErrOrStderr(), r.drain, func(state *v1alpha1.NodeDrain) bool { last = state; return !r.whole })
		if err != nil && !errors.Is(err, errGone) {
			return fmt.Errorf("%w\nThe manager has yet to give the nodes back. If Sluice is uninstalled, run: %s", err, typed(cmd, "cleanup"))
		}
		for _, name := range r.nodes {
			if !r.whole && last.Status.Member(name).Phase == v1alpha1.NodePhaseDeleting {
				return tooLate(name, last)
			}
			leaving[name] = append(leaving[name], r.drain.UID)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(leaving)) {
		switch node, err := awaitNode(ctx, api, name, leaving[name]); {
		case err == nil:
			say(cmd.OutOrStdout(), "node/%s %s", name, standing(node))
		case apierrors.IsNotFound(err) || errors.Is(err, errGone):
			say(cmd.OutOrStdout(), "node/%s is gone", name)
		case !apierrors.IsForbidden(err): // The editor role has no rights on nodes, and the manager has the request.
			return err
		}
	}
	return nil
}

func tooLate(node string, drain *v1alpha1.NodeDrain) error {
	return fmt.Errorf("node %s cannot be given back: NodeDrain %s is deleting its machine", node, drain.Name)
}

// awaitNode returns a node once these holders have left it. A drain's status says so a moment before that.
func awaitNode(ctx context.Context, api client.WithWatch, name string, holders []types.UID) (*corev1.Node, error) {
	left := func(node *corev1.Node) bool {
		c, _ := claim.Read(node) // A claim that cannot be read will not change.
		return !slices.ContainsFunc(holders, func(uid types.UID) bool { return c.Holder(uid).Stage != "" })
	}
	node := &corev1.Node{}
	if err := api.Get(ctx, client.ObjectKey{Name: name}, node); err != nil || left(node) {
		return node, err
	}
	watching, stop := context.WithCancel(ctx)
	defer stop()
	err := watchObject(watching, api, nodeList, node, func(state *corev1.Node) {
		if left(state) {
			node = state
			stop()
		}
	})
	switch {
	case left(node):
		return node, nil
	case ctx.Err() != nil:
		return nil, whyEnded(ctx)
	}
	return nil, err
}

// standing says whether a node takes pods, and who keeps it from that.
func standing(node *corev1.Node) string {
	c, err := claim.Read(node)
	switch taker := c.Taker(); {
	case err != nil:
		return "has a broken claim: " + err.Error()
	case taker.Stage != "":
		return fmt.Sprintf("is held by %s %s", taker.Kind, taker.Name)
	case node.Spec.Unschedulable:
		return "is cordoned, and Sluice does not hold it; kubectl uncordon ends that"
	case cluster.Down(node):
		return "is not ready"
	}
	return "is in service"
}
