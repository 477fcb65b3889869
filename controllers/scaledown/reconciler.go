// Package scaledown runs ScaleDownPolicies. It acts only by creating NodeDrains and taking nodes out of them.
package scaledown

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/surplus"
)

// +kubebuilder:rbac:groups=sluice.dev,resources=scaledownpolicies/status,verbs=update
// +kubebuilder:rbac:groups=sluice.dev,resources=nodedrains,verbs=create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// reconciler has a single worker for all policies, so that each plans on what the one before it has done.
type reconciler struct {
	client    client.Client
	recorder  events.EventRecorder
	view      *cluster.View
	namespace string
	pace      *pace
	// unseen has the writes to drains that the view may not show yet. A restart fills the view anew.
	unseen map[string]write
}

type write struct {
	generation int64
	// expires ends the wait for a write that failed, or whose drain was deleted at once.
	expires time.Time
}

const (
	// watchLag is the longest that the watch is taken to be behind.
	watchLag = 15 * time.Second
	// lagRecheck is the pause while it is.
	lagRecheck = 200 * time.Millisecond
)

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	policy := cluster.Get[*v1alpha1.ScaleDownPolicy](r.view, "", request.Name)
	if policy == nil || policy.DeletionTimestamp != nil {
		return ctrl.Result{}, nil
	}
	now := time.Now()
	if r.viewIsBehind(now) {
		return ctrl.Result{RequeueAfter: lagRecheck}, nil
	}
	options, err := r.options(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}

	decision := surplus.Decide(r.view, policy, now, options)
	r.pace.took(time.Since(now))

	if err := r.giveBack(ctx, policy, decision.GiveBack); err != nil {
		return ctrl.Result{}, err
	}
	if err := r.create(ctx, policy, decision.Create); err != nil {
		return ctrl.Result{}, errors.Join(err, r.store(ctx, policy, surplus.Failed(policy, v1alpha1.ReasonDrainNotMade, err, now)))
	}
	if err := r.store(ctx, policy, decision.Status); apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return ctrl.Result{RequeueAfter: max(r.pace.delay(), lagRecheck)}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	if err := r.prune(ctx, decision.Delete); err != nil || decision.Wake.IsZero() {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: max(time.Until(decision.Wake), r.pace.delay())}, nil
}

func (r *reconciler) viewIsBehind(now time.Time) bool {
	maps.DeleteFunc(r.unseen, func(name string, w write) bool {
		seen := cluster.Get[*v1alpha1.NodeDrain](r.view, "", name)
		return seen != nil && seen.Generation >= w.generation || now.After(w.expires)
	})
	return len(r.unseen) > 0
}

// expect notes a write, unless the API server has said that it did not happen.
func (r *reconciler) expect(name string, generation int64, err error) {
	if status, answered := errors.AsType[*apierrors.StatusError](err); !answered || apierrors.IsAlreadyExists(status) || apierrors.IsTimeout(status) {
		r.unseen[name] = write{generation, time.Now().Add(watchLag)}
	}
}

func (r *reconciler) options(ctx context.Context) (surplus.Options, error) {
	var settings corev1.ConfigMap
	err := r.client.Get(ctx, types.NamespacedName{Namespace: r.namespace, Name: v1alpha1.ConfigMapName}, &settings)
	config := drain.ParseConfig(settings.Data)
	// Settings that cannot be read stop every drain, so there is no use in making one.
	return surplus.Options{Paused: config.Paused || config.Err != nil, MaxUnavailableNodes: config.MaxUnavailableNodes}, client.IgnoreNotFound(err)
}

func (r *reconciler) giveBack(ctx context.Context, policy *v1alpha1.ScaleDownPolicy, nodes []surplus.GiveBack) error {
	for len(nodes) > 0 {
		from := nodes[0].Drain
		var batch, others []surplus.GiveBack
		changed := from.DeepCopy()
		for _, n := range nodes {
			if n.Drain == from {
				batch, changed.Spec.ReleaseNodes = append(batch, n), append(changed.Spec.ReleaseNodes, v1alpha1.NodeName(n.Node))
			} else {
				others = append(others, n)
			}
		}
		// No lock: the drain's status changes all the time, and a node that has been given back stays so.
		err := r.client.Patch(ctx, changed, client.MergeFrom(from))
		if r.expect(from.Name, from.Generation+1, err); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("giving back nodes of NodeDrain %s: %w", from.Name, err)
		}
		for _, n := range batch {
			// The node is the related object, or the recorder would fold these events into one.
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Node}}
			r.recorder.Eventf(policy, node, corev1.EventTypeNormal, "NodeGivenBack", "GiveBack",
				"node %s is given back (%s): %s", n.Node, n.Reason, n.Message)
		}
		nodes = others
	}
	return nil
}

func (r *reconciler) create(ctx context.Context, policy *v1alpha1.ScaleDownPolicy, round *v1alpha1.NodeDrain) error {
	if round == nil {
		return nil
	}
	err := r.client.Create(ctx, round)
	if r.expect(round.Name, 1, err); err != nil {
		return fmt.Errorf("creating NodeDrain %s: %w", round.Name, err)
	}
	r.recorder.Eventf(policy, round, corev1.EventTypeNormal, "RoundStarted", "CreateNodeDrain",
		"NodeDrain %s takes %s", round.Name, report.Count(len(round.Spec.NodeNames), "node"))
	return nil
}

func (r *reconciler) store(ctx context.Context, policy *v1alpha1.ScaleDownPolicy, status v1alpha1.ScaleDownPolicyStatus) error {
	if equality.Semantic.DeepEqual(policy.Status, status) {
		return nil
	}
	changed := policy.DeepCopy()
	changed.Status = status
	return r.client.Status().Update(ctx, changed)
}

func (r *reconciler) prune(ctx context.Context, drains []*v1alpha1.NodeDrain) error {
	for _, old := range drains {
		err := r.client.Delete(ctx, old.DeepCopy(), client.Preconditions{UID: &old.UID, ResourceVersion: &old.ResourceVersion})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("deleting NodeDrain %s: %w", old.Name, err)
		}
	}
	return nil
}
