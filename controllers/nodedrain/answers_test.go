package nodedrain

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

func TestEveryAnswerToAnEviction(t *testing.T) {
	const retry = time.Minute
	pods, budgets, cause := corev1.Resource("pods"), policyv1.Resource("poddisruptionbudgets"), errors.New("why")
	because := func(err *apierrors.StatusError, kind metav1.CauseType) error {
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: kind, Message: "why"}}
		return err
	}
	bare := func(code int32, message string) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
	}
	for name, c := range map[string]struct {
		err      error
		effect   podrules.Effect
		reason   v1alpha1.Reason
		after    time.Duration
		onBudget bool
	}{
		"201":                  {nil, podrules.Accepted, v1alpha1.ReasonEvicted, 0, false},
		"404":                  {apierrors.NewNotFound(pods, "p"), podrules.Accepted, v1alpha1.ReasonPodGone, 0, false},
		"404 from a proxy":     {apierrors.NewGenericServerResponse(404, "POST", pods, "p", "no route", 0, true), podrules.Unknown, v1alpha1.ReasonAPIError, retrySoon, false},
		"409 for the pod":      {apierrors.NewConflict(pods, "p", cause), podrules.Refused, v1alpha1.ReasonPodChanged, retrySoon, false},
		"409 for the budget":   {apierrors.NewConflict(budgets, "b", cause), podrules.Refused, v1alpha1.ReasonBudgetConflict, retrySoon, false},
		"429 budget spent":     {because(apierrors.NewTooManyRequests("no", 0), policyv1.DisruptionBudgetCause), podrules.Refused, v1alpha1.ReasonDisruptionBudget, retry, true},
		"429 budget behind":    {because(apierrors.NewTooManyRequests("no", 10), policyv1.DisruptionBudgetCause), podrules.Refused, v1alpha1.ReasonBudgetStale, retrySoon, true},
		"429 fairness":         {apierrors.NewGenericServerResponse(429, "POST", pods, "p", "Too many requests", 4, true), podrules.Refused, v1alpha1.ReasonThrottled, 4 * time.Second, false},
		"429 from a webhook":   {bare(429, `admission webhook "w" denied the request: migrating`), podrules.Refused, v1alpha1.ReasonWebhookDenied, retry, false},
		"404 from a webhook":   {bare(404, `admission webhook "w" denied the request`), podrules.Refused, v1alpha1.ReasonWebhookDenied, retry, false},
		"403 namespace":        {because(apierrors.NewForbidden(pods, "p", cause), corev1.NamespaceTerminatingCause), podrules.Refused, v1alpha1.ReasonNamespaceTerminating, retry, false},
		"403 budget":           {because(apierrors.NewForbidden(pods, "p", cause), policyv1.DisruptionBudgetCause), podrules.Refused, v1alpha1.ReasonBudgetOverloaded, retry, true},
		"403 budget, no cause": {apierrors.NewForbidden(policyv1.Resource("poddisruptionbudget"), "b", cause), podrules.Refused, v1alpha1.ReasonBudgetOverloaded, retry, true},
		"403 RBAC":             {apierrors.NewForbidden(pods, "p", cause), podrules.Refused, v1alpha1.ReasonForbidden, retry, false},
		"400":                  {apierrors.NewBadRequest("name differs"), podrules.Refused, v1alpha1.ReasonInvalidRequest, retry, false},
		"500 two budgets":      {bare(500, "This pod has more than one PodDisruptionBudget"), podrules.Refused, v1alpha1.ReasonMultipleBudgets, retry, true},
		"500 storage":          {bare(500, "etcdserver: request timed out"), podrules.Unknown, v1alpha1.ReasonAPIError, retrySoon, false},
		"no reply":             {context.DeadlineExceeded, podrules.Unknown, v1alpha1.ReasonAPIError, retrySoon, false},
	} {
		t.Run(name, func(t *testing.T) {
			answer := answerOf(podrules.Evict, c.err, retry, time.Time{})
			answer.Message = ""
			NewWithT(t).Expect(answer).To(Equal(podrules.Answer{Effect: c.effect, Reason: c.reason, RetryAt: time.Time{}.Add(c.after), RetryOnBudget: c.onBudget}))
		})
	}
}
