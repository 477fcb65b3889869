package nodedrain

import (
	"context"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/claim"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

// callTimeout outlasts the ten seconds for which the API server retries a contended budget.
const callTimeout = 20 * time.Second

// dispatch makes calls that were entered in the ledger, without waiting for them. A call outlives the manager's
// context: one cut short between its budget and its pod closes that budget for two minutes.
func (s *shared) dispatch(ctx context.Context, calls []*podrules.Call, owner *v1alpha1.NodeDrain, answered func(*podrules.Call)) {
	retry := max(owner.Spec.Eviction.RetryInterval.Or(v1alpha1.DefaultRetryInterval), 100*time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range calls {
		if s.stopping {
			s.ledger.Forget(call)
			continue
		}
		s.calls.Go(func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
			defer cancel()
			err := s.call(ctx, call, owner)
			answer := answerOf(call.Action, err, retry, time.Now())
			log.FromContext(ctx).V(1).Info("Called", "action", call.Action, "pod", cluster.Name(call.Pod), "answer", answer.Reason, "message", answer.Message)
			if call.Action == podrules.Evict {
				evictions.WithLabelValues(string(answer.Reason)).Inc()
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.ledger.End(call, answer, time.Now())
			if answer.Reason == v1alpha1.ReasonThrottled && answer.RetryAt.After(s.holdCallsUntil) {
				s.holdCallsUntil = answer.RetryAt
			}
			answered(call)
		})
	}
}

// call goes through the REST client, since only that lets client-go's own retries be turned off. They would hold
// an eviction, and so its budget, for up to 100 seconds.
func (s *shared) call(ctx context.Context, call *podrules.Call, owner metav1.Object) error {
	pod, api := call.Pod, s.core.RESTClient()
	if call.Action == podrules.Evict {
		eviction := &policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
			DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
		}
		if call.GraceCap > 0 {
			eviction.DeleteOptions.GracePeriodSeconds = &call.GraceCap
		}
		return api.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
			Body(eviction).MaxRetries(0).Do(ctx).Error()
	}
	var patch []byte
	if call.Action == podrules.Release {
		patch = claim.PodPatch(pod, claim.ReleasePod(pod, owner))
	} else if restored, err := claim.RestorePod(pod); err == nil {
		patch = claim.PodPatch(pod, restored)
	} else {
		return err
	}
	return api.Patch(types.MergePatchType).Namespace(pod.Namespace).Resource("pods").Name(pod.Name).Body(patch).MaxRetries(0).Do(ctx).Error()
}

// finishCalls keeps the manager, and its lease, until the calls in flight are answered.
type finishCalls struct{ *shared }

func (f finishCalls) Start(ctx context.Context) error {
	<-ctx.Done()
	f.mu.Lock()
	f.stopping = true
	f.mu.Unlock()
	f.calls.Wait()
	return nil
}
