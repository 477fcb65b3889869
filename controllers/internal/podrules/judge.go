// Package podrules decides what becomes of each pod on a node that is drained: evict, wait, skip or block, and in
// what order. A real drain, a dry run, a policy and the CLI all ask here.
package podrules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/placement"
)

// Action is what to do about a pod.
type Action string

const (
	Evict Action = "Evict"
	Wait  Action = "Wait"
	Skip  Action = "Skip"
	Block Action = "Block"
	// Abandon gives up on a pod whose node is down.
	Abandon Action = "Abandon"
	// Release takes a pod from its ReplicaSet, so that its replacement starts first. Only Turn returns it.
	Release Action = "Release"
	// Restore undoes Release. Only Turn returns it.
	Restore Action = "Restore"
)

// Verdict is an action with its explanation.
type Verdict struct {
	Action  Action
	Reason  v1alpha1.Reason
	Message string
	// Until is when time alone will change the verdict, if it will.
	Until time.Time
	// Interrupts says that the pod's workload will have no ready pod until the replacement is up.
	Interrupts bool
}

func verdict(action Action, reason v1alpha1.Reason, format string, args ...any) Verdict {
	return Verdict{Action: action, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (v Verdict) until(t time.Time) Verdict {
	v.Until = t
	return v
}

// Judge gives the verdicts of one drain spec on one state of the cluster. It remembers what it has worked out, so
// make a new one when the cluster has changed.
type Judge struct {
	// Ledger has the calls that the view may not show yet. It starts empty.
	Ledger *Ledger
	// Self is the manager's own pod.
	Self types.NamespacedName
	// Asked is when the drain was asked for. It starts as now.
	Asked time.Time

	view     *cluster.View
	now      time.Time
	action   v1alpha1.Action
	rules    v1alpha1.Eviction
	deletion *v1alpha1.Deletion
	selected labels.Selector
	waitFor  labels.Selector
	last     labels.Selector

	namespaces   map[string]*namespace
	workloads    map[types.UID]*workload
	simulator    *placement.Simulator
	releasedPods []*corev1.Pod
	// scoutsOut says whether a first replacement has yet to be placed. It is nil until asked.
	scoutsOut *bool
}

// New returns the judge for a spec. It fails only on a selector that is not valid.
func New(view *cluster.View, spec *v1alpha1.NodeDrainSpec, now time.Time) (*Judge, error) {
	j := &Judge{
		Ledger: NewLedger(), Asked: now, view: view, now: now, simulator: placement.New(view),
		action: spec.Action, rules: withDefaults(spec.Eviction),
		namespaces: map[string]*namespace{}, workloads: map[types.UID]*workload{},
	}
	if spec.Action == v1alpha1.ActionDelete {
		j.deletion = cmp.Or(spec.Deletion, &v1alpha1.Deletion{})
	}
	var err error
	compile := func(field string, selector *v1alpha1.Selector, absent labels.Selector) labels.Selector {
		if selector == nil {
			return absent
		}
		compiled, invalid := selector.Compile()
		if invalid != nil {
			err = fmt.Errorf("eviction.%s: %w", field, invalid)
		}
		return compiled
	}
	j.selected = compile("podSelector", j.rules.PodSelector, labels.Everything())
	j.waitFor = compile("waitFor", j.rules.WaitFor, labels.Nothing())
	j.last = compile("evictLast", j.rules.EvictLast, labels.Nothing())
	if err != nil {
		return nil, err
	}
	return j, nil
}

func withDefaults(e v1alpha1.Eviction) v1alpha1.Eviction {
	e.Availability = cmp.Or(e.Availability, v1alpha1.AvailabilitySurge)
	e.BarePods = cmp.Or(e.BarePods, v1alpha1.Block)
	e.LocalStorage = cmp.Or(e.LocalStorage, v1alpha1.Block)
	e.PriorityBands = slices.SortedFunc(slices.Values(e.PriorityBands), func(a, b v1alpha1.PriorityBand) int {
		return cmp.Compare(a.Priority, b.Priority)
	})
	return e
}

func (j *Judge) onDownNode(pod *corev1.Pod) bool {
	node := j.view.Node(pod.Spec.NodeName)
	return node == nil || cluster.Down(node)
}

// deadAfter is how long Kubernetes itself lets pods stay on a node that is down.
const deadAfter = 5 * time.Minute

// Dead reports whether a Delete may take a node's machine without waiting for its pods and volumes, or else when it
// may if the node stays down. One that was up when the drain was asked for may only be flapping.
func (j *Judge) Dead(node *corev1.Node) (dead bool, at time.Time) {
	if j.deletion == nil || node == nil || !cluster.Down(node) {
		return false, time.Time{}
	}
	since := cluster.NodeCondition(node, corev1.NodeReady).LastTransitionTime
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeUnreachable && taint.TimeAdded != nil && taint.TimeAdded.After(since.Time) {
			since = *taint.TimeAdded
		}
	}
	at = since.Add(deadAfter)
	if j.deletion.OnlyIfDown || cluster.HasTaint(node, corev1.TaintNodeOutOfService) || !since.After(j.Asked) || !at.After(j.now) {
		return true, time.Time{}
	}
	return false, at
}
