package remedy

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/health"
	"github.com/sluice-operator/sluice/controllers/provider"
)

const (
	inspectBatch    = 250
	providerTimeout = 30 * time.Second
)

// machineReconciler asks about a policy's machines, in batches, and repairs them. Its requests name policies.
type machineReconciler struct{ shared }

// machine is a record that is due, with its node and then its finding.
type machine struct {
	record *v1alpha1.MachineRecord
	node   *corev1.Node
	found  health.Finding
}

func (m *machine) id() provider.Machine {
	return provider.Machine{NodeName: m.node.Name, NodeUID: m.node.UID, ProviderID: m.node.Spec.ProviderID}
}

func setupMachines(manager ctrl.Manager, s shared) error {
	return ctrl.NewControllerManagedBy(manager).Named("remedy-machines").WithOptions(outlasting(4)).
		For(&v1alpha1.RemedyPolicy{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.Kind(s.Records.home.GetCache(), &v1alpha1.MachineRecord{}, wakePolicies[*v1alpha1.MachineRecord](s),
			predicate.TypedGenerationChangedPredicate[*v1alpha1.MachineRecord]{})).
		Complete(s.perPolicy(machineReconciler{s}.pass))
}

func (r machineReconciler) pass(ctx context.Context, s standing) (ctrl.Result, error) {
	policy := s.policy
	due, next := r.due(s.records, policy, time.Now())
	var errs []error
	for batch := range slices.Chunk(due, inspectBatch) {
		repairer := r.inspect(ctx, policy, batch)
		errs = append(errs, provider.Each(batch, func(m *machine) error { return r.settle(ctx, policy, m, repairer) })...)
	}
	if len(due) > 0 {
		// By then the cache has the new times of their next checks.
		next = time.Now().Add(time.Second)
	}
	if err := errors.Join(errs...); err != nil {
		return ctrl.Result{}, err
	}
	return until(next), nil
}

// due returns the machines to check now, and when the first of the others is.
func (r machineReconciler) due(records map[string]*v1alpha1.MachineRecord, policy *health.Policy, now time.Time) ([]*machine, time.Time) {
	var due []*machine
	next := now.Add(policy.SyncPeriod())
	for name, record := range records {
		node := r.View.Node(name)
		if record.Spec.PolicyUID != policy.UID || node == nil || node.UID != record.Spec.NodeUID {
			continue
		}
		if at := health.CheckAt(record, policy); !at.After(now) {
			due = append(due, &machine{record: record.DeepCopy(), node: node})
		} else if at.Before(next) {
			next = at
		}
	}
	return due, next
}

// inspect gives each machine its finding, and returns the provider if it can repair.
func (r machineReconciler) inspect(ctx context.Context, policy *health.Policy, batch []*machine) provider.Repairer {
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	owner, err := r.Providers(ctx, policy.Spec.Provider)
	ids := make([]provider.Machine, len(batch))
	for i, m := range batch {
		ids[i], m.found.Err = m.id(), err
	}
	if err != nil {
		return nil
	}
	repairer, repairable := owner.(provider.Repairer)
	for i, report := range owner.Inspect(ctx, ids, true) {
		batch[i].found = health.Finding{State: v1alpha1.MachineState(report.State), Group: report.Group, Err: report.Err, Repairable: repairable}
	}
	return repairer
}

// settle stores a finding, and then makes the repair that the stored status has counted.
func (r machineReconciler) settle(ctx context.Context, policy *health.Policy, m *machine, repairer provider.Repairer) error {
	statuses := r.Records.home.GetClient().Status()
	var repair bool
	before := m.record.Status
	m.record.Status, repair = health.Checked(m.record, m.node, policy, m.found, time.Now())
	if err := statuses.Update(ctx, m.record); apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // The next pass sees what became of the record.
	} else if err != nil || !repair {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	refusal := repairer.Repair(bounded, m.id())
	if refusal == nil {
		repairs.WithLabelValues(policy.Name, "accepted").Inc()
		r.events.Eventf(policy.RemedyPolicy, m.node, corev1.EventTypeNormal, "Repairing", "Repair", "node %s: %s", m.node.Name, m.record.Status.Message)
		return nil
	}
	counted := m.record.DeepCopy()
	if pause, throttled := provider.Throttled(refusal); throttled {
		repairs.WithLabelValues(policy.Name, "throttled").Inc()
		health.RepairThrottled(&m.record.Status, before, policy, refusal, pause, time.Now())
	} else {
		repairs.WithLabelValues(policy.Name, "refused").Inc()
		health.RepairRefused(&m.record.Status, refusal)
		r.events.Eventf(policy.RemedyPolicy, m.node, corev1.EventTypeWarning, "RepairFailed", "Repair", "node %s: %s", m.node.Name, m.record.Status.Message)
	}
	return client.IgnoreNotFound(statuses.Patch(ctx, m.record, client.MergeFrom(counted)))
}
