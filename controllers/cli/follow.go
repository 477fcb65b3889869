package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

var errGone = errors.New("gone")

// patience is how long a command waits on a drain.
type patience struct {
	timeout        time.Duration
	managerTimeout time.Duration
}

func (p *patience) addFlags(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&p.timeout, "timeout", 0, "Stop waiting after this long; the manager goes on. 0 waits until the end")
	cmd.Flags().DurationVar(&p.managerTimeout, "manager-timeout", 30*time.Second, "Stop waiting if no manager answers for this long")
}

// bound returns a context that ends at Ctrl-C or at the timeout.
func (p patience) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	if p.timeout <= 0 {
		return ctx, stop
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, exitf(exitStillGoing, "stopped waiting after --timeout=%s", p.timeout))
	return ctx, func() { cancel(); stop() }
}

// answered reports whether a manager has seen the drain's present spec.
func answered(drain *v1alpha1.NodeDrain) bool {
	return drain.Status.ObservedGeneration >= drain.Generation
}

// follow calls done with each state of a drain that a manager has answered, until done returns true. It returns
// errGone when the drain is deleted, and an exit when the wait ends first.
func (p patience) follow(ctx context.Context, api client.WithWatch, notices io.Writer, drain *v1alpha1.NodeDrain, done func(*v1alpha1.NodeDrain) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	states, ended := make(chan *v1alpha1.NodeDrain), make(chan error, 1)
	go func() {
		ended <- watchObject(ctx, api, drainList, drain, func(state *v1alpha1.NodeDrain) {
			select {
			case states <- state:
			case <-ctx.Done():
			}
		})
	}()

	// A change of leader takes some seconds, so say early what is wrong, and give up late.
	const noticeAfter = 3 * time.Second
	var notice, giveUp <-chan time.Time
	for {
		select {
		case state := <-states:
			switch {
			case state.Generation < drain.Generation:
			case answered(state):
				notice, giveUp = nil, nil
				if done(state) {
					return nil
				}
			case giveUp == nil:
				notice, giveUp = time.After(noticeAfter), time.After(p.managerTimeout)
			}
		case <-notice:
			say(notices, "Waiting for a Sluice manager to answer...")
		case <-giveUp:
			return exitf(exitStillGoing, "no Sluice manager has answered in %s; see if one runs with: kubectl get pods --all-namespaces -l app.kubernetes.io/name=sluice", p.managerTimeout)
		case err := <-ended:
			if ctx.Err() != nil {
				return whyEnded(ctx)
			}
			return err
		}
	}
}

// watchObject sends each state of an object until it is gone, or until the context ends. emptyList returns a list
// of its kind.
func watchObject[T client.Object](ctx context.Context, api client.WithWatch, emptyList func() client.ObjectList, object T, send func(T)) error {
	named := client.MatchingFields{metav1.ObjectNameField: object.GetName()}
	source := &cache.ListWatch{WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		return api.Watch(ctx, emptyList(), named, &client.ListOptions{Raw: &options})
	}}
	// The watcher reconnects by itself. Only a history that has expired needs another list.
	for ctx.Err() == nil {
		list := emptyList()
		if err := api.List(ctx, list, named); err != nil {
			return err
		}
		items, _ := meta.ExtractList(list) // It is a list.
		if len(items) == 0 || items[0].(T).GetUID() != object.GetUID() {
			return errGone
		}
		send(items[0].(T))
		watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), source)
		if err != nil {
			return err
		}
		for event := range watcher.ResultChan() {
			switch event.Type {
			case watch.Deleted:
				return errGone
			case watch.Error:
				if err := apierrors.FromObject(event.Object); !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
					return fmt.Errorf("watching %s: %w", object.GetName(), err)
				}
			default:
				send(event.Object.(T))
			}
		}
	}
	return ctx.Err()
}

// whyEnded turns the end of a context from bound into an exit.
func whyEnded(ctx context.Context) error {
	if timeout, ok := errors.AsType[exit](context.Cause(ctx)); ok {
		return timeout
	}
	return exitf(exitInterrupted, "Detached.")
}
