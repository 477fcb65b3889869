package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

type cleaner struct {
	api                  client.Client
	out                  io.Writer
	dryRun, keepCordoned bool
	// deleting has the nodes whose machines a provider was asked to delete.
	deleting map[types.UID]bool
	cleaned  int
	failures []error
}

func cleanupCommand() *cobra.Command {
	c := &cleaner{deleting: map[types.UID]bool{}}
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove every mark and finalizer of Sluice after an uninstall",
		Long: `Give back every node that Sluice holds, return released pods to their ReplicaSets, and remove Sluice's
finalizers. A cordon that someone else set stays. It refuses while a manager holds its lease.`,
		Args: cobra.NoArgs,
	}
	connection := connectionOf(cmd)
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "List what would change, and change nothing")
	cmd.Flags().BoolVar(&c.keepCordoned, "keep-cordoned", false, "Leave the cordons in place, as if kubectl had set them")
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		if c.api, err = connection.open(); err != nil {
			return err
		}
		c.out = cmd.OutOrStdout()
		return c.run(cmd.Context())
	}
	return cmd
}

func (c *cleaner) run(ctx context.Context) error {
	if c.dryRun {
		c.api = client.NewDryRunClient(c.api)
	} else if err := c.noManager(ctx); err != nil {
		return err
	}
	// Finalizers go last: a drain's status is the only record that a machine is being deleted.
	for _, step := range []func(context.Context) error{c.findDeleting, c.pods, c.nodes, c.finalizers} {
		if err := step(ctx); err != nil {
			return errors.Join(append(c.failures, err)...)
		}
	}
	if c.dryRun {
		say(c.out, "%s would be cleaned.", report.Count(c.cleaned, "object"))
	} else {
		say(c.out, "%s cleaned.", report.Count(c.cleaned, "object"))
	}
	return errors.Join(c.failures...)
}

func (c *cleaner) noManager(ctx context.Context) error {
	var leases coordinationv1.LeaseList
	if err := c.api.List(ctx, &leases, client.MatchingFields{metav1.ObjectNameField: "sluice-manager"}); err != nil {
		return fmt.Errorf("looking for a running manager: %w", err)
	}
	for _, lease := range leases.Items {
		term := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
		if ptr.Deref(lease.Spec.HolderIdentity, "") != "" && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < term {
			return fmt.Errorf("a manager is running in namespace %s; delete its Deployment first, or give nodes back with release", lease.Namespace)
		}
	}
	return nil
}

func (c *cleaner) findDeleting(ctx context.Context) error {
	return client.IgnoreNotFound(each(ctx, c.api, drainList, func(o client.Object) error {
		for _, node := range o.(*v1alpha1.NodeDrain).Status.Nodes {
			if _, asked := node.Entered[v1alpha1.NodePhaseDeleting]; asked {
				c.deleting[node.UID] = true
			}
		}
		return nil
	}))
}

// clean runs one object's clean-up, on a fresh read after each conflict. One failure does not stop the others.
func (c *cleaner) clean(ctx context.Context, kind string, object client.Object, write func() (done string, err error)) {
	var done string
	err := retry.OnError(lockedWrites, apierrors.IsConflict, func() (err error) {
		if err = c.api.Get(ctx, client.ObjectKeyFromObject(object), object); err == nil {
			done, err = write()
		}
		return err
	})
	if err == nil {
		c.cleaned++
		say(c.out, "%s/%s: %s", kind, cluster.Name(object), done)
	} else if !apierrors.IsNotFound(err) {
		c.failures = append(c.failures, fmt.Errorf("%s/%s: %w", kind, cluster.Name(object), err))
	}
}

func (c *cleaner) pods(ctx context.Context) error {
	return each(ctx, c.api, metadataOf(podKind), func(o client.Object) error {
		if _, released := o.GetAnnotations()[v1alpha1.ReleasedAnnotation]; !released {
			return nil
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName()}}
		c.clean(ctx, "pod", pod, func() (string, error) {
			restored, err := claim.RestorePod(pod)
			if err != nil {
				return "", err
			}
			return "returned to its ReplicaSet", c.api.Patch(ctx, restored, client.RawPatch(types.MergePatchType, claim.PodPatch(pod, restored)))
		})
		return nil
	})
}

func (c *cleaner) nodes(ctx context.Context) error {
	return each(ctx, c.api, nodeList, func(o client.Object) error {
		node := o.(*corev1.Node)
		bare, _ := c.unmarked(node)
		if progress, _ := claim.ProgressOf(node); progress != claim.NoProgress || !equality.Semantic.DeepEqual(node, bare) {
			c.clean(ctx, "node", node, func() (string, error) { return c.unmark(ctx, node) })
		}
		return nil
	})
}

func (c *cleaner) unmark(ctx context.Context, node *corev1.Node) (string, error) {
	bare, done := c.unmarked(node)
	if err := c.api.Patch(ctx, bare, client.RawPatch(types.MergePatchType, claim.NodePatch(node, bare))); err != nil {
		return "", err
	}
	if progress, _ := claim.ProgressOf(bare); progress == claim.NoProgress {
		return done, nil
	}
	patch := claim.ProgressPatch(bare, claim.NoProgress, "", metav1.Now())
	return done, c.api.Status().Patch(ctx, bare, client.RawPatch(types.StrategicMergePatchType, patch))
}

// unmarked returns a copy of a node without Sluice's marks, and what that comes to.
func (c *cleaner) unmarked(node *corev1.Node) (*corev1.Node, string) {
	record, unreadable := claim.Read(node)
	if unreadable != nil {
		node = node.DeepCopy()
		delete(node.Annotations, v1alpha1.ClaimAnnotation)
	}
	var holders []types.UID
	for _, holder := range record.Holders {
		holders = append(holders, holder.UID)
	}
	bare, _ := claim.Release(node, c.keepCordoned || c.deleting[node.UID], holders...) // What is left can be read.
	switch {
	case unreadable != nil:
		return bare, "marks removed; its claim could not be read, so check its cordon, labels and annotations yourself"
	case c.deleting[node.UID]:
		return bare, "marks removed; it stays cordoned, because its machine is being deleted"
	case bare.Spec.Unschedulable:
		return bare, "marks removed; it stays cordoned"
	case node.Spec.Unschedulable:
		return bare, "marks removed, and uncordoned"
	}
	return bare, "marks removed"
}

func (c *cleaner) finalizers(ctx context.Context) error {
	ours := func(finalizer string) bool { return strings.HasPrefix(finalizer, v1alpha1.GroupVersion.Group+"/") }
	for _, kind := range []string{"NodeDrain", "ScaleDownPolicy", "RemedyPolicy", "MachineRecord"} {
		err := each(ctx, c.api, metadataOf(v1alpha1.GroupVersion.WithKind(kind)), func(o client.Object) error {
			if slices.ContainsFunc(o.GetFinalizers(), ours) {
				c.clean(ctx, strings.ToLower(kind), o, func() (string, error) {
					before := o.DeepCopyObject().(client.Object)
					o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), ours))
					return "finalizer removed", c.api.Patch(ctx, o, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
				})
			}
			return nil
		})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
