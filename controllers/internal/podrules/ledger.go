package podrules

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

const (
	// unseenFor bounds the wait for a budget's status to show an eviction. Past it the API server is the judge.
	unseenFor = 2 * time.Second
	// keptFor is how long an answer outlives its use.
	keptFor = time.Minute
)

// Effect is what a call did.
type Effect string

const (
	inFlight Effect = ""
	// Accepted calls changed the pod, or found it gone.
	Accepted Effect = "Accepted"
	// Refused calls changed nothing.
	Refused Effect = "Refused"
	// Denied is a release that will be refused however often it is tried.
	Denied Effect = "Denied"
	// Unknown calls may have changed the pod.
	Unknown Effect = "Unknown"
)

// Answer is how a call ended.
type Answer struct {
	Effect  Effect
	Reason  v1alpha1.Reason
	Message string
	// RetryAt is when to call again, unless the call was accepted.
	RetryAt time.Time
	// RetryOnBudget also calls again as soon as the pod's budget changes.
	RetryOnBudget bool
}

// Call is one eviction, release or restoration of a pod.
type Call struct {
	Action Action
	Pod    *corev1.Pod
	// Drain is the UID of the NodeDrain that made the call.
	Drain types.UID
	// GraceCap is the eviction's grace period in seconds, or 0 for the pod's own.
	GraceCap int64

	answer, earlier Answer
	answered        time.Time
	budget          types.UID
	budgetVersion   string
	// unseen says that the call spends its budget, and that the budget's status has not shown it yet.
	unseen bool
}

type size struct {
	pods int
	at   time.Time
}

// Ledger has the calls of all drains until the view shows what they did. It stands in for the lag of the watches and
// nothing else, so a restart, which fills the view anew, does not miss it. It is not safe for concurrent use.
type Ledger struct {
	calls    map[types.UID]*Call
	byBudget map[types.UID]map[*Call]struct{}
	// denials are kept apart, since the eviction that follows takes the call's place.
	denials map[types.UID]*Call
	// sizes are those of workloads whose controllers Sluice cannot read, from before their latest evictions.
	sizes  map[types.UID]size
	scouts map[types.UID]scout
}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger {
	return &Ledger{
		calls: map[types.UID]*Call{}, byBudget: map[types.UID]map[*Call]struct{}{},
		denials: map[types.UID]*Call{}, sizes: map[types.UID]size{}, scouts: map[types.UID]scout{},
	}
}

// Begin records a call as in flight.
func (l *Ledger) Begin(call *Call) {
	if earlier := l.calls[call.Pod.UID]; earlier != nil {
		if earlier.Action == call.Action && earlier.answer.Effect != Accepted {
			call.earlier = earlier.answer
		}
		l.Forget(earlier)
	}
	l.calls[call.Pod.UID] = call
	if call.budget != "" {
		if l.byBudget[call.budget] == nil {
			l.byBudget[call.budget] = map[*Call]struct{}{}
		}
		l.byBudget[call.budget][call] = struct{}{}
	}
}

// End records the answer to a call.
func (l *Ledger) End(call *Call, answer Answer, now time.Time) {
	call.answer, call.answered = answer, now
	call.unseen = call.unseen && (answer.Effect == Unknown || answer.Effect == Accepted && answer.Reason != v1alpha1.ReasonPodGone)
	if answer.Effect == Denied {
		l.denials[call.Pod.UID] = call
		l.Forget(call)
	}
}

// Forget drops a call, such as one that was begun and then not made.
func (l *Ledger) Forget(call *Call) {
	delete(l.calls, call.Pod.UID)
	delete(l.byBudget[call.budget], call)
	if len(l.byBudget[call.budget]) == 0 {
		delete(l.byBudget, call.budget)
	}
}

// SawBudget notes which evictions a budget's status shows. Call it for every version that the watch delivers: the
// disruption controller soon removes the entries.
func (l *Ledger) SawBudget(b *policyv1.PodDisruptionBudget) {
	for call := range l.byBudget[b.UID] {
		if _, shown := b.Status.DisruptedPods[call.Pod.Name]; shown {
			call.unseen = false
		}
	}
}

// Prune drops what the view has caught up with, and refusals that nobody came back for.
func (l *Ledger) Prune(view *cluster.View, now time.Time) {
	current := func(call *Call) *corev1.Pod {
		if pod := cluster.Get[*corev1.Pod](view, call.Pod.Namespace, call.Pod.Name); pod != nil && pod.UID == call.Pod.UID {
			return pod
		}
		return nil
	}
	for _, call := range l.calls {
		if call.answer.Effect == inFlight || call.spends(now) {
			continue
		}
		pod := current(call)
		if pod == nil || pod.DeletionTimestamp != nil || call.Action != Evict && !call.concerns(pod) ||
			call.answer.Effect != Accepted && now.Sub(call.answer.RetryAt) > keptFor {
			l.Forget(call)
		}
	}
	maps.DeleteFunc(l.denials, func(_ types.UID, call *Call) bool { return current(call) == nil || now.Sub(call.answered) > time.Hour })
	maps.DeleteFunc(l.scouts, func(_ types.UID, s scout) bool { return now.Sub(s.at) > keptFor })
	maps.DeleteFunc(l.sizes, func(_ types.UID, s size) bool { return now.Sub(s.at) > keptFor })
}

// InFlight counts the unanswered calls of one drain, and of all.
func (l *Ledger) InFlight(drain types.UID) (own, all int) {
	for _, call := range l.calls {
		if call.answer.Effect == inFlight {
			all++
			if call.Drain == drain {
				own++
			}
		}
	}
	return own, all
}

// Settled reports whether every call of a drain about the pods of a node has been answered, and the view shows
// those that were accepted. An empty name stands for all nodes.
func (l *Ledger) Settled(drain types.UID, node string, view *cluster.View) bool {
	for _, call := range l.calls {
		if call.Drain != drain || node != "" && call.Pod.Spec.NodeName != node {
			continue
		}
		pod := cluster.Get[*corev1.Pod](view, call.Pod.Namespace, call.Pod.Name)
		if call.answer.Effect == inFlight || call.answer.Effect == Accepted && pod != nil && call.concerns(pod) {
			return false
		}
	}
	return true
}

// concerns reports whether a patch was made for this very version of the pod. Patches are locked to a version.
func (c *Call) concerns(pod *corev1.Pod) bool { return pod.ResourceVersion == c.Pod.ResourceVersion }

func (c *Call) spends(now time.Time) bool {
	return c.unseen && (c.answer.Effect == inFlight || now.Sub(c.answered) < unseenFor)
}

func (c *Call) mayHave(action Action) bool {
	return c != nil && c.Action == action && c.answer.Effect != Refused
}

// Leaving reports whether a pod has been evicted, or may have been.
func (l *Ledger) Leaving(pod types.UID) bool { return l.calls[pod].mayHave(Evict) }

func (l *Ledger) releasing(pod *corev1.Pod) bool {
	return l.calls[pod.UID].mayHave(Release) && l.calls[pod.UID].concerns(pod)
}

func (l *Ledger) restoring(pod *corev1.Pod) bool {
	return l.calls[pod.UID].mayHave(Restore) && l.calls[pod.UID].concerns(pod)
}

func (l *Ledger) denial(pod types.UID) string {
	if call := l.denials[pod]; call != nil {
		return call.answer.Message
	}
	return ""
}

func (l *Ledger) lastSize(owner types.UID) int { return l.sizes[owner].pods }

func (l *Ledger) busy(budget types.UID) bool {
	for call := range l.byBudget[budget] {
		if call.answer.Effect == inFlight {
			return true
		}
	}
	return false
}

// unseen counts the evictions that a budget's status does not show yet, and says when the wait for one ends.
func (l *Ledger) unseen(budget types.UID, now time.Time) (count int, until time.Time) {
	for call := range l.byBudget[budget] {
		if call.spends(now) {
			count++
			if end := call.answered.Add(unseenFor); end.After(now) && (until.IsZero() || end.Before(until)) {
				until = end
			}
		}
	}
	return count, until
}

// holds returns the wait that an earlier call imposes on a pod.
func (l *Ledger) holds(pod *corev1.Pod, b *budget, now time.Time) (Verdict, bool) {
	call := l.calls[pod.UID]
	switch {
	case call == nil:
	case call.Action != Evict && !call.concerns(pod) && call.answer.Effect != inFlight:
	case call.answer.Effect == inFlight || call.answer.Effect == Accepted:
		if call.Action == Evict {
			return Verdict{Action: Wait, Reason: v1alpha1.ReasonEvicting}, true
		}
		return verdict(Wait, v1alpha1.ReasonSurging, "waiting for its ReplicaSet"), true
	case call.answer.RetryOnBudget && b.version() != call.budgetVersion:
	case now.Before(call.answer.RetryAt):
		return Verdict{Action: Wait, Reason: call.answer.Reason, Message: call.answer.Message, Until: call.answer.RetryAt}, true
	}
	return Verdict{}, false
}

// Refusal returns the latest answer about a pod if that was not an acceptance, also while the call is made again.
func (l *Ledger) Refusal(pod types.UID) (Answer, bool) {
	call := l.calls[pod]
	if call == nil {
		return Answer{}, false
	}
	answer := call.answer
	if answer.Effect == inFlight {
		answer = call.earlier
	}
	return answer, answer.Effect == Refused || answer.Effect == Unknown
}
