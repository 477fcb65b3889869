package nodedrain

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/drain"
)

// maxOperations is well below the 10,000 that the API server takes in a JSON patch.
const maxOperations = 2000

// commit stores what must be stored before the plan is acted on, and makes its status the one to go on from.
func (r *reconciler) commit(ctx context.Context, run *run, plan *drain.Plan) error {
	if plan.Finalize && run.stored.DeletionTimestamp == nil {
		if err := r.setFinalizer(ctx, run, true); err != nil {
			return err
		}
	}
	if plan.StoreFirst {
		if err := r.store(ctx, run, plan.Status); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	run.drain = withStatus(run.stored, plan.Status)
	return nil
}

// report stores the status when it is due, and lets the object go once it has nothing left to undo.
func (r *reconciler) report(ctx context.Context, run *run, plan *drain.Plan) error {
	stored := &run.stored.Status
	due := run.storedAt.Add(storeInterval(stored))
	switch {
	case stored.Phase != plan.Status.Phase && plan.Status.Phase.Finished() || stored.ObservedGeneration != plan.Status.ObservedGeneration ||
		!time.Now().Before(due):
		if err := r.store(ctx, run, plan.Status); err != nil {
			return err
		}
	case !equality.Semantic.DeepEqual(*stored, plan.Status):
		if plan.Next.IsZero() || due.Before(plan.Next) {
			plan.Next = due
		}
	}
	if !plan.Finalize && plan.Status.ObservedGeneration == run.stored.Generation {
		return r.setFinalizer(ctx, run, false)
	}
	return nil
}

// storeInterval grows with the status. A larger drain also takes longer, so the bytes stored grow only linearly.
func storeInterval(status *v1alpha1.NodeDrainStatus) time.Duration {
	interval := 500 * time.Millisecond
	for i := range status.Nodes {
		interval += 10*time.Millisecond + time.Duration(len(status.Nodes[i].PodEvictionResults))*2*time.Millisecond
	}
	return interval
}

func (r *reconciler) store(ctx context.Context, run *run, status v1alpha1.NodeDrainStatus) error {
	before := run.stored
	if equality.Semantic.DeepEqual(before.Status, status) {
		return nil
	}
	patch, err := statusPatch(before, status)
	if err != nil {
		return err
	}
	after := &v1alpha1.NodeDrain{}
	after.Name = before.Name
	if err := r.client.Status().Patch(ctx, after, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return err
	}
	after.ManagedFields = nil
	run.stored, run.storedAt = after, time.Now()
	r.announce(before, after)
	return nil
}

// statusPatch sends only what changed, unless that is more than the whole. It is locked to the stored version.
func statusPatch(stored *v1alpha1.NodeDrain, status v1alpha1.NodeDrainStatus) ([]byte, error) {
	from, err := json.Marshal(stored.Status)
	if err != nil {
		return nil, err
	}
	to, err := json.Marshal(status)
	if err != nil {
		return nil, err
	}
	lock := jsonpatch.NewOperation("replace", "/metadata/resourceVersion", stored.ResourceVersion)
	operations, err := jsonpatch.CreatePatch(from, to)
	if err != nil {
		return nil, err
	}
	for i := range operations {
		operations[i].Path = "/status" + operations[i].Path
	}
	patch, err := json.Marshal(append(operations, lock))
	if err != nil || stored.Status.ObservedGeneration > 0 && len(operations) < maxOperations && len(patch) < len(to) {
		return patch, err
	}
	return json.Marshal([]jsonpatch.Operation{jsonpatch.NewOperation("add", "/status", json.RawMessage(to)), lock})
}

func (r *reconciler) setFinalizer(ctx context.Context, run *run, wanted bool) error {
	if slices.Contains(run.stored.Finalizers, v1alpha1.DrainFinalizer) == wanted {
		return nil
	}
	from := &v1alpha1.NodeDrain{ObjectMeta: run.stored.ObjectMeta}
	to := from.DeepCopy()
	if wanted {
		controllerutil.AddFinalizer(to, v1alpha1.DrainFinalizer)
	} else {
		controllerutil.RemoveFinalizer(to, v1alpha1.DrainFinalizer)
	}
	if err := r.client.Patch(ctx, to, client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	to.ManagedFields = nil
	run.stored = to
	return nil
}
