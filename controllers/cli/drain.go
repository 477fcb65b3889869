package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// The label of the NodeDrains that drain makes. Only those does it change, and only those does release delete unasked.
const (
	managedByLabel = "app.kubernetes.io/managed-by"
	managedByCLI   = "sluice-cli"
)

type drainer struct {
	cmd        *cobra.Command
	connection connection
	flags      drainFlags
	patience   patience
	format     format
	wait       bool
}

func drainCommand() *cobra.Command {
	d := &drainer{}
	d.cmd = &cobra.Command{
		Use:   "drain (NODE... | -l SELECTOR)",
		Short: "Move the pods off nodes, and hold the nodes until they are released",
		Long: `Create a NodeDrain and show its progress. Ctrl-C detaches, and the drain goes on.

Running the command again joins the unfinished drain of the same nodes, and applies the flags given.`,
		Example: `  sluice drain worker-1 --reason "kernel upgrade"
  sluice drain -l pool=old --max-concurrent 20% --dry-run
  sluice drain worker-1 --action Delete --provider AWS`,
		RunE: func(_ *cobra.Command, nodes []string) error { return d.run(nodes) },
	}
	d.connection = connectionOf(d.cmd)
	d.cmd.ValidArgsFunction = d.connection.completeNames(nodeKind)
	d.flags.addTo(d.cmd)
	d.patience.addFlags(d.cmd)
	formatFlag(d.cmd, &d.format)
	d.cmd.Flags().BoolVar(&d.wait, "wait", true, "Wait for the drain to end")
	return d.cmd
}

func (d *drainer) run(nodes []string) error {
	if err := d.flags.check(nodes); err != nil {
		return err
	}
	drain := &v1alpha1.NodeDrain{Spec: d.flags.target(nodes, time.Now())}
	drain.Name, drain.Labels = cmp.Or(d.flags.name, nameFor(&drain.Spec)), map[string]string{managedByLabel: managedByCLI}
	d.flags.tune(&drain.Spec)
	if d.flags.dryRun == dryRunClient {
		return d.format.print(d.cmd.OutOrStdout(), printable(drain))
	}
	api, err := d.connection.open()
	if err != nil {
		return err
	}
	ctx, cancel := d.patience.bound(d.cmd.Context())
	defer cancel()
	watcher := newWatcher(d.cmd, d.format)
	verb, err := d.submit(ctx, api, drain)
	if err != nil {
		return err
	}
	say(watcher.out, "nodedrain/%s %s", drain.Name, verb)
	if !d.wait && !drain.Spec.DryRun {
		return watcher.printObject(drain)
	}
	last, err := watcher.watch(ctx, api, d.patience, drain)
	// Neither a dry run nor a drain that found no members has touched a node, so nothing is lost with them.
	if drain.Spec.DryRun || verb == created && last != nil && stalled(last) && len(last.Status.Nodes) == 0 {
		return errors.Join(err, client.IgnoreNotFound(api.Delete(d.cmd.Context(), drain, client.Preconditions{UID: &drain.UID})))
	}
	return watcher.advise(cmp.Or(last, drain), err)
}

const created = "created"

// submit stores the drain, or joins the unfinished one that the same command made. It returns which it did.
func (d *drainer) submit(ctx context.Context, api client.Client, drain *v1alpha1.NodeDrain) (string, error) {
	var earlier v1alpha1.NodeDrainList
	if err := api.List(ctx, &earlier, client.MatchingLabels(drain.Labels)); err != nil {
		return "", installed(err)
	}
	i := slices.IndexFunc(earlier.Items, func(e v1alpha1.NodeDrain) bool {
		return (d.flags.name == "" || d.flags.name == e.Name) && joinable(&e, &drain.Spec)
	})
	if i < 0 {
		err := api.Create(ctx, drain)
		if apierrors.IsAlreadyExists(err) && d.flags.name == "" {
			drain.GenerateName, drain.Name = drain.Name+"-", ""
			err = api.Create(ctx, drain)
		}
		return created, err
	}
	before := &earlier.Items[i]
	before.DeepCopyInto(drain)
	if d.flags.tune(&drain.Spec); equality.Semantic.DeepEqual(before.Spec, drain.Spec) {
		return "is under way already", nil
	}
	return "configured", api.Patch(ctx, drain, client.MergeFrom(before))
}

// joinable reports whether an earlier drain is still on its way to what the spec asks for.
func joinable(earlier *v1alpha1.NodeDrain, spec *v1alpha1.NodeDrainSpec) bool {
	have := &earlier.Spec
	failing := slices.ContainsFunc(earlier.Status.Nodes, func(n v1alpha1.NodeStatus) bool { return n.Phase == v1alpha1.NodePhaseFailed })
	if earlier.Status.Phase.Finished() || failing || earlier.DeletionTimestamp != nil || have.DryRun || spec.DryRun || len(have.ReleaseNodes) > 0 {
		return false
	}
	return have.Action == spec.Action && slices.Equal(have.NodeNames, spec.NodeNames) && equality.Semantic.DeepEqual(have.NodeSelector, spec.NodeSelector) &&
		(spec.Deletion == nil || have.Deletion.Provider.Type == spec.Deletion.Provider.Type && have.Deletion.Replace == spec.Deletion.Replace)
}

// nameFor returns a name such as drain-worker-1, drain-worker-1-and-2-more or delete-old.
func nameFor(spec *v1alpha1.NodeDrainSpec) string {
	subject, more := "nodes", ""
	if len(spec.NodeNames) > 0 {
		subject, _, _ = strings.Cut(string(spec.NodeNames[0]), ".")
	} else if len(spec.NodeSelector.MatchLabels) == 1 {
		for _, value := range spec.NodeSelector.MatchLabels {
			subject = strings.ToLower(string(value))
		}
	}
	if len(validation.IsDNS1123Label(subject)) > 0 {
		subject = "nodes"
	}
	if len(spec.NodeNames) > 1 {
		more = fmt.Sprintf("-and-%d-more", len(spec.NodeNames)-1)
	}
	if spec.DryRun {
		more += "-dry-run"
	}
	return strings.ToLower(string(spec.Action)) + "-" + subject + more
}
