package remedy

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/health"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// +kubebuilder:rbac:groups=sluice.dev,resources=remedypolicies/status,verbs=update
// +kubebuilder:rbac:groups=sluice.dev,resources=nodedrains,verbs=create;delete

// policyReconciler asks for replacements, and writes a policy's status. It hears of nodes through their records.
type policyReconciler struct{ shared }

func setupPolicies(manager ctrl.Manager, s shared) error {
	replacements := predicate.NewPredicateFuncs(func(drain client.Object) bool { return drain.GetLabels()[v1alpha1.RemedyPolicyLabel] != "" })
	news := predicate.TypedFuncs[*v1alpha1.MachineRecord]{UpdateFunc: func(e event.TypedUpdateEvent[*v1alpha1.MachineRecord]) bool {
		old, now := e.ObjectOld, e.ObjectNew
		return old.Generation != now.Generation || old.Status.State != now.Status.State || old.Status.Message != now.Status.Message
	}}
	return ctrl.NewControllerManagedBy(manager).Named("remedy-policies").WithOptions(outlasting(1)).
		Watches(&v1alpha1.RemedyPolicy{}, wakePolicies[client.Object](s), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.NodeDrain{}, wakePolicies[client.Object](s), builder.WithPredicates(replacements)).
		WatchesRawSource(source.Kind(s.Records.home.GetCache(), &v1alpha1.MachineRecord{}, wakePolicies[*v1alpha1.MachineRecord](s), news)).
		Complete(s.perPolicy(policyReconciler{s}.pass))
}

func (r policyReconciler) pass(ctx context.Context, s standing) (ctrl.Result, error) {
	policy, watch := s.policy, r.vigil.watch()
	plan := health.Decide(r.View, s.policies, policy, s.records, watch)
	refused := errors.Join(r.withdraw(ctx, policy, plan.Delete), r.replace(ctx, policy, plan.Create))
	if refused != nil {
		plan.Status.Conditions = policy.DeepCopy().Status.Conditions
		report.Set(&plan.Status.Conditions, policy.Generation, report.Stalled, v1alpha1.ReasonAPIError, refused.Error(), watch.Now)
	}
	switch err := r.publish(ctx, policy, plan.Status); {
	case apierrors.IsConflict(err):
		return ctrl.Result{RequeueAfter: gather}, nil
	case err != nil || refused != nil:
		return ctrl.Result{}, errors.Join(refused, err)
	}
	return until(plan.Again), nil
}

// withdraw deletes drains unless they have moved on, perhaps past their point of no return. Their change then
// brings another pass.
func (r policyReconciler) withdraw(ctx context.Context, policy *health.Policy, drains []*v1alpha1.NodeDrain) error {
	var errs []error
	for _, drain := range drains {
		switch err := r.client.Delete(ctx, drain.DeepCopy(), client.Preconditions{UID: &drain.UID, ResourceVersion: &drain.ResourceVersion}); {
		case err == nil && !drain.Status.Phase.Finished():
			r.events.Eventf(policy.RemedyPolicy, drain, corev1.EventTypeNormal, "ReplacementWithdrawn", "Replace",
				"withdrew NodeDrain %s of node %s", drain.Name, drain.Spec.NodeNames[0])
		case err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
			errs = append(errs, fmt.Errorf("deleting NodeDrain %s: %w", drain.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (r policyReconciler) replace(ctx context.Context, policy *health.Policy, drains []*v1alpha1.NodeDrain) error {
	var errs []error
	for _, drain := range drains {
		switch err := r.client.Create(ctx, drain); {
		case err == nil:
			replacements.WithLabelValues(policy.Name).Inc()
			r.events.Eventf(policy.RemedyPolicy, drain, corev1.EventTypeNormal, string(v1alpha1.ReasonReplacing), "Replace",
				"created NodeDrain %s to replace node %s", drain.Name, drain.Spec.NodeNames[0])
		case !apierrors.IsAlreadyExists(err):
			errs = append(errs, fmt.Errorf("creating NodeDrain %s: %w", drain.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (r policyReconciler) publish(ctx context.Context, policy *health.Policy, status v1alpha1.RemedyPolicyStatus) error {
	if equality.Semantic.DeepEqual(policy.Status, status) {
		return nil
	}
	changed := policy.DeepCopy()
	changed.Status = status
	return client.IgnoreNotFound(r.client.Status().Update(ctx, changed))
}
