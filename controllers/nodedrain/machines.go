package nodedrain

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/controllers/internal/drain"
	"github.com/sluice-operator/sluice/controllers/provider"
)

const providerTimeout = 30 * time.Second

// callProvider deletes, buries and inspects machines. What goes wrong is recorded for each machine, and so reaches
// the status.
func (r *reconciler) callProvider(ctx context.Context, run *run, plan *drain.Plan) {
	if len(plan.Deletes)+len(plan.Burials)+len(plan.Inspect) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	deletion, machines := run.drain.Spec.Deletion, run.answers.Machines
	called := func(machine provider.Machine, err error) {
		s := machines[machine.NodeName]
		s.Called, s.CallErr = time.Now(), err
		machines[machine.NodeName] = s
	}
	owner, err := r.Providers(ctx, deletion.Provider)
	if err != nil {
		owner = unavailable{err}
	}
	for group, batch := range plan.Deletes {
		log.FromContext(ctx).Info("Deleting machines", "group", group, "count", len(batch))
		for i, err := range owner.Delete(ctx, batch, deletion.Replace) {
			called(batch[i], err)
		}
	}
	errs := make([]error, len(plan.Burials))
	_ = inParallel(len(errs), func(i int) error {
		errs[i] = r.bury(ctx, plan.Burials[i])
		return nil
	})
	for i, err := range errs {
		called(plan.Burials[i].Machine, err)
	}
	if len(plan.Inspect) > 0 {
		reports := owner.Inspect(ctx, plan.Inspect, deletion.Replace)
		now := time.Now()
		for i, report := range reports {
			s := machines[plan.Inspect[i].NodeName]
			s.Report, s.At, s.Fresh = report, now, true
			machines[plan.Inspect[i].NodeName] = s
		}
	}
}

func (r *reconciler) bury(ctx context.Context, burial drain.Burial) error {
	var errs []error
	for _, pod := range burial.Pods {
		options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
		options.GracePeriodSeconds = new(int64(0))
		errs = append(errs, r.core.Pods(pod.Namespace).Delete(ctx, pod.Name, *options))
	}
	machine := burial.Machine
	errs = append(errs, r.core.Nodes().Delete(ctx, machine.NodeName, *metav1.NewPreconditionDeleteOptions(string(machine.NodeUID))))
	// A conflict is a later object with the same name.
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsConflict(err) })...)
}

// unavailable stands for a provider that could not be set up.
type unavailable struct{ err error }

func (u unavailable) Inspect(_ context.Context, machines []provider.Machine, _ bool) []provider.Report {
	return slices.Repeat([]provider.Report{{Err: u.err}}, len(machines))
}

func (u unavailable) Delete(_ context.Context, machines []provider.Machine, _ bool) []error {
	return slices.Repeat([]error{u.err}, len(machines))
}
