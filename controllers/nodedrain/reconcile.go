package nodedrain

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
	"github.com/sluice-operator/sluice/controllers/internal/podrules"
)

type reconciler struct {
	*shared
	events events.EventRecorder
	queue  queue
	// runs is guarded by mu, as are each run's drain and watch.
	runs map[string]*run
}

// run is what is kept of a drain from one pass to the next. A restart works it out again from the stored status
// and the claims.
type run struct {
	// stored is the newest that is known of the object, and drain is the same with the latest decision's status.
	stored, drain *v1alpha1.NodeDrain
	storedAt      time.Time
	restsUntil    time.Time
	// cost is how long the last decision took.
	cost    time.Duration
	answers drain.Answers
	watch   drain.Watch
}

// Reconcile takes one drain one step.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if until := r.restsUntil(request.Name); time.Now().Before(until) {
		return requeueAt(until), nil
	}
	config, err := r.config(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	run, plan := r.decide(request.Name, config)
	if run == nil {
		return reconcile.Result{}, nil
	}
	if err := r.commit(ctx, run, &plan); err != nil {
		r.abandon(plan)
		return afterWriteError(err)
	}
	r.dispatch(ctx, plan.Calls, run.drain, func(call *podrules.Call) { r.answered(request, call) })
	r.writeMarks(ctx, run.drain.Name, plan.Marks)
	r.callProvider(ctx, run, &plan)
	readErr := r.read(ctx, run, &plan)
	if err := r.report(ctx, run, &plan); err != nil {
		return afterWriteError(err)
	}
	if readErr != nil {
		return reconcile.Result{}, readErr
	}
	if len(plan.Marks)+len(plan.Reads)+len(plan.Inspect)+len(plan.Deletes) > 0 {
		run.restsUntil = time.Time{}
		return requeueAt(time.Now()), nil
	}
	return requeueAt(plan.Next), nil
}

// A drain rests between decisions in proportion to their cost. A large one is woken by every pod of a busy
// namespace, and would otherwise keep a core busy and the other drains waiting. A small one rests for microseconds.
const (
	restFactor = 10
	maxRest    = 250 * time.Millisecond
	// leisureFactor is for changes that only a dry run or a blocked node follows, which can go on for weeks.
	leisureFactor = 50
)

func (r *reconciler) restsUntil(name string) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if run := r.runs[name]; run != nil {
		return run.restsUntil
	}
	return time.Time{}
}

func (r *reconciler) config(ctx context.Context) (drain.Config, error) {
	var settings corev1.ConfigMap
	err := r.client.Get(ctx, types.NamespacedName{Namespace: r.Self.Namespace, Name: v1alpha1.ConfigMapName}, &settings)
	return drain.ParseConfig(settings.Data), client.IgnoreNotFound(err)
}

// decide returns no run if the drain is gone.
func (r *reconciler) decide(name string, config drain.Config) (*run, drain.Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	run := r.load(name)
	if run == nil {
		return nil, drain.Plan{}
	}
	now := time.Now()
	r.ledger.Prune(r.View, now)
	plan := drain.Decide(drain.Seen{
		Drain: run.drain, View: r.View, Config: config, Ledger: r.ledger, Nodes: r.nodes, Peer: r.peer, Self: r.Self,
		Settle: r.latency.settle(now), HoldCallsUntil: r.holdCallsUntil, Answers: run.answers,
	}, now)
	run.watch, run.cost = plan.Watch, time.Since(now)
	run.restsUntil = now.Add(min(restFactor*run.cost, maxRest))
	run.answers.Age(now)
	return run, plan
}

// load brings a run up to date with the cache, which may be behind the run's own writes.
func (r *reconciler) load(name string) *run {
	cached, known := cluster.Get[*v1alpha1.NodeDrain](r.View, "", name), r.runs[name]
	switch {
	case cached == nil:
		delete(r.runs, name)
		return nil
	case known == nil || known.stored.UID != cached.UID:
		r.runs[name] = &run{stored: cached, drain: cached, answers: drain.NewAnswers()}
	case drain.Newer(cached.ResourceVersion, known.stored.ResourceVersion):
		status := known.drain.Status
		if !equality.Semantic.DeepEqual(cached.Status, known.stored.Status) {
			status = cached.Status // A write whose reply was lost, or the last leader's.
		}
		known.stored, known.drain = cached, withStatus(cached, status)
	}
	return r.runs[name]
}

func (r *reconciler) peer(name string) *v1alpha1.NodeDrain {
	if run := r.runs[name]; run != nil {
		return run.drain
	}
	return cluster.Get[*v1alpha1.NodeDrain](r.View, "", name)
}

func withStatus(object *v1alpha1.NodeDrain, status v1alpha1.NodeDrainStatus) *v1alpha1.NodeDrain {
	shallow := *object
	shallow.Status = status
	return &shallow
}

// abandon takes back what a plan reserved.
func (r *reconciler) abandon(plan drain.Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, call := range plan.Calls {
		r.ledger.Forget(call)
	}
	for _, mark := range plan.Marks {
		r.nodes.End(mark, nil, nil, time.Time{})
	}
	if len(plan.Calls)+len(plan.Marks) > 0 {
		for name := range r.runs { // Any of them may have been waiting for these.
			r.queue.AddAfter(requestFor(name), time.Second)
		}
	}
}

// afterWriteError leaves a conflict or a deletion to the watch, which is about to show it.
func afterWriteError(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	return reconcile.Result{}, err
}

func requeueAt(t time.Time) reconcile.Result {
	if t.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(time.Until(t), time.Nanosecond)}
}

func requestFor(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Name: name}}
}
