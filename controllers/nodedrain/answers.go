package nodedrain

import (
	"errors"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

// retrySoon is the pause after a failure that should pass by itself.
const retrySoon = time.Second

// answerOf says what the API server's reply to a call means.
func answerOf(action podrules.Action, err error, retry time.Duration, now time.Time) podrules.Answer {
	if err == nil {
		return podrules.Answer{Effect: podrules.Accepted, Reason: v1alpha1.ReasonEvicted}
	}
	var status metav1.Status
	if replied := apierrors.APIStatus(nil); errors.As(err, &replied) {
		status = replied.Status()
	}
	refused := func(reason v1alpha1.Reason, after time.Duration, message string) podrules.Answer {
		return podrules.Answer{Effect: podrules.Refused, Reason: reason, Message: message, RetryAt: now.Add(after)}
	}
	onBudget := func(reason v1alpha1.Reason, after time.Duration, message string) podrules.Answer {
		answer := refused(reason, after, message)
		answer.RetryOnBudget = true
		return answer
	}
	budget, fromBudget := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
	namesBudget := status.Details != nil && strings.HasPrefix(status.Details.Kind, "poddisruptionbudget")
	seconds, _ := apierrors.SuggestsClientDelay(err)

	switch {
	case action == podrules.Release && denied(err):
		return podrules.Answer{Effect: podrules.Denied, Reason: v1alpha1.ReasonForbidden, Message: err.Error()}
	case strings.HasPrefix(status.Message, `admission webhook "`):
		// A webhook picks any code it likes. The prefix, which the API server adds, is all that marks its answer.
		return refused(v1alpha1.ReasonWebhookDenied, retry, status.Message+"; trying again until it agrees or the pod is gone")
	case status.Code == http.StatusTooManyRequests && fromBudget && seconds > 0:
		return onBudget(v1alpha1.ReasonBudgetStale, retrySoon, budget.Message)
	case status.Code == http.StatusTooManyRequests && fromBudget:
		return onBudget(v1alpha1.ReasonDisruptionBudget, retry, budget.Message)
	case status.Code == http.StatusTooManyRequests:
		return refused(v1alpha1.ReasonThrottled, max(time.Duration(seconds)*time.Second, retrySoon),
			"the API server asked for fewer requests; waiting as long as it said")
	case status.Code == http.StatusNotFound && !apierrors.IsUnexpectedServerError(err):
		return podrules.Answer{Effect: podrules.Accepted, Reason: v1alpha1.ReasonPodGone}
	case status.Code == http.StatusConflict && namesBudget:
		return refused(v1alpha1.ReasonBudgetConflict, retrySoon, "budget "+status.Details.Name+" is being written by others; trying again")
	case status.Code == http.StatusConflict:
		return refused(v1alpha1.ReasonPodChanged, retrySoon, "the pod has changed or been replaced; waiting for the watch to show how")
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return refused(v1alpha1.ReasonNamespaceTerminating, retry, "its namespace is being deleted; waiting for the pod to go with it")
	case status.Code == http.StatusForbidden && (fromBudget || namesBudget):
		return onBudget(v1alpha1.ReasonBudgetOverloaded, retry, status.Message+"; waiting for the disruption controller to catch up")
	case status.Code == http.StatusForbidden:
		return refused(v1alpha1.ReasonForbidden, retry, status.Message+"; allow it in RBAC or in the admission policy")
	case denied(err):
		return refused(v1alpha1.ReasonInvalidRequest, retry, status.Message)
	case status.Code == http.StatusInternalServerError && strings.Contains(status.Message, "more than one PodDisruptionBudget"):
		// This answer has no reason and no cause to go by.
		return onBudget(v1alpha1.ReasonMultipleBudgets, retry, "more than one budget selects it, so Kubernetes refuses its eviction; narrow one of them")
	}
	return podrules.Answer{Effect: podrules.Unknown, Reason: v1alpha1.ReasonAPIError, Message: err.Error() + "; trying again", RetryAt: now.Add(retrySoon)}
}

// denied reports whether authorization, admission or validation refused a request.
func denied(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsInvalid(err)
}
