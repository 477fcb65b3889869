package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// watcher shows a drain until it ends, for drain and for status --watch.
type watcher struct {
	cmd    *cobra.Command
	format format
	// out takes the text for people. With -o that is standard error, which leaves standard output to the object.
	out io.Writer
}

func newWatcher(cmd *cobra.Command, f format) watcher {
	if f != "" {
		return watcher{cmd, f, cmd.ErrOrStderr()}
	}
	return watcher{cmd, f, cmd.OutOrStdout()}
}

// watch returns the last state that a manager wrote, if any, and an exit unless the drain succeeded.
func (w watcher) watch(ctx context.Context, api client.WithWatch, p patience, drain *v1alpha1.NodeDrain) (*v1alpha1.NodeDrain, error) {
	display := displayOn(w.out)
	var last *v1alpha1.NodeDrain
	err := p.follow(ctx, api, display, drain, func(state *v1alpha1.NodeDrain) bool {
		last = state
		if state.Spec.DryRun {
			return true
		}
		display.show(state)
		return state.DeletionTimestamp != nil || state.Status.Phase.Finished() || stalled(state)
	})
	if errors.Is(err, errGone) || err == nil && last.DeletionTimestamp != nil {
		return last, exitf(exitNotDrained, "NodeDrain %s is %w: someone has deleted it, which gives its nodes back", drain.Name, errGone)
	}
	if err != nil {
		return last, err
	}
	if last.Spec.DryRun {
		printLines(w.out, describeDrain(last, everyPod))
	}
	if err := w.printObject(last); err != nil {
		return last, err
	}
	return last, verdict(last)
}

func (w watcher) printObject(drain *v1alpha1.NodeDrain) error {
	if w.format == "" {
		return nil
	}
	return w.format.print(w.cmd.OutOrStdout(), printable(drain))
}

// advise says what the user can do next with a drain that still exists.
func (w watcher) advise(drain *v1alpha1.NodeDrain, err error) error {
	release := typed(w.cmd, "release", drain.Name)
	ended, _ := errors.AsType[exit](err)
	switch {
	case err == nil && drain.Spec.Action != v1alpha1.ActionDelete && !drain.Spec.DryRun:
		say(w.out, "To give the nodes back: %s", release)
	case ended.code == exitStillGoing || ended.code == exitInterrupted:
		return fmt.Errorf("%w\nThe drain stays in force. To follow it: %s\nTo cancel it: %s", err, typed(w.cmd, "status", drain.Name, "--watch"), release)
	case ended.code == exitNotDrained && !drain.Spec.DryRun && !errors.Is(err, errGone):
		if drain.Status.Phase.Finished() {
			return fmt.Errorf("%w\nTo give its nodes back: %s", err, release)
		}
		return fmt.Errorf("%w\nThe drain stays in force, and goes on by itself once the cause is gone. To cancel it: %s", err, release)
	}
	return err
}

func stalled(drain *v1alpha1.NodeDrain) bool {
	return meta.IsStatusConditionTrue(drain.Status.Conditions, v1alpha1.ConditionStalled)
}

// verdict is nil only if a script may go on to work on every node that it named.
func verdict(drain *v1alpha1.NodeDrain) error {
	if stalled(drain) || drain.Status.Phase == v1alpha1.DrainFailed {
		return exitf(exitNotDrained, "%s", report.Line(summary(drain.Status.Conditions)))
	}
	for _, node := range drain.Status.Nodes {
		if node.Phase == v1alpha1.NodePhaseReleased {
			return exitf(exitNotDrained, "node %s was given back, and is not held", node.Name)
		}
		if drain.Spec.DryRun && needsAPerson(node) {
			return exitf(exitNotDrained, "node %s would be blocked", node.Name)
		}
	}
	return nil
}

func needsAPerson(node v1alpha1.NodeStatus) bool {
	return node.Reason.NeedsAttention() || slices.ContainsFunc(node.PodEvictionResults, func(pod v1alpha1.PodEvictionResult) bool {
		return pod.Outcome == v1alpha1.OutcomeBlocked || pod.Reason.NeedsAttention()
	})
}
