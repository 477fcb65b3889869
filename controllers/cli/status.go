package cli

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

func statusCommand() *cobra.Command {
	var (
		f              format
		p              patience
		watch, allPods bool
	)
	cmd := &cobra.Command{
		Use:     "status [NODEDRAIN]",
		Short:   "List the drains and policies, or show one drain's nodes and what blocks them",
		Example: "  sluice status\n  sluice status drain-worker-1 --watch",
		Args:    cobra.MaximumNArgs(1),
	}
	connection := connectionOf(cmd)
	cmd.ValidArgsFunction = connection.completeNames(drainKind)
	formatFlag(cmd, &f)
	p.addFlags(cmd)
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "Follow the drain until it ends, with the exit codes of drain")
	cmd.Flags().BoolVar(&allPods, "all-pods", false, "Show every pod, not only those in the way")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 && watch {
			return usagef("--watch needs the name of a NodeDrain")
		}
		api, err := connection.open()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return listAll(cmd.Context(), api, cmd.OutOrStdout(), f)
		}
		drain := &v1alpha1.NodeDrain{}
		if err := api.Get(cmd.Context(), client.ObjectKey{Name: drainName(args[0])}, drain); err != nil {
			return err
		}
		watcher := newWatcher(cmd, f)
		switch {
		case watch:
			ctx, cancel := p.bound(cmd.Context())
			defer cancel()
			last, err := watcher.watch(ctx, api, p, drain)
			return watcher.advise(cmp.Or(last, drain), err)
		case f != "":
			return watcher.printObject(drain)
		case allPods || drain.Spec.DryRun:
			printLines(watcher.out, describeDrain(drain, everyPod))
		default:
			printLines(watcher.out, describeDrain(drain, report.InTheWay))
		}
		return nil
	}
	return cmd
}

func listAll(ctx context.Context, api client.Reader, out io.Writer, f format) error {
	var (
		drains     v1alpha1.NodeDrainList
		scaleDowns v1alpha1.ScaleDownPolicyList
		remedies   v1alpha1.RemedyPolicyList
	)
	for _, list := range []client.ObjectList{&drains, &scaleDowns, &remedies} {
		if err := api.List(ctx, list); err != nil {
			return installed(err)
		}
	}
	objects := []client.Object{}
	t := newTable("NAME", "STATE", "AGE", "STATUS")
	add := func(o client.Object, kind, state string, observed int64, conditions []metav1.Condition) {
		objects = append(objects, printable(o))
		status := summary(conditions)
		if observed >= 0 && observed < o.GetGeneration() {
			status = "(no manager has seen the last change) " + status
		}
		t.row(kind+"/"+o.GetName(), cmp.Or(state, "-"), duration.HumanDuration(time.Since(o.GetCreationTimestamp().Time)), status)
	}
	for _, d := range drains.Items {
		add(&d, "nodedrain", joined(" ", string(d.Status.Phase), d.Status.Progress), d.Status.ObservedGeneration, d.Status.Conditions)
	}
	for _, p := range scaleDowns.Items {
		add(&p, "scaledownpolicy", string(p.Status.Result), p.Status.ObservedGeneration, p.Status.Conditions)
	}
	for _, p := range remedies.Items {
		reason, _ := report.Summary(p.Status.Conditions)
		add(&p, "remedypolicy", string(reason), p.Status.ObservedGeneration, p.Status.Conditions)
	}
	switch {
	case f != "":
		return f.print(out, struct {
			metav1.TypeMeta `json:",inline"`
			Items           []client.Object `json:"items"`
		}{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, objects})
	case len(objects) == 0:
		say(out, "There are no drains and no policies.")
	default:
		t.print(out)
	}
	return nil
}
