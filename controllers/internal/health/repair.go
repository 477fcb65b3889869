package health

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
	"github.com/sluice-operator/sluice/controllers/internal/timing"
)

// Finding is what a provider says about a machine.
type Finding struct {
	State v1alpha1.MachineState
	Group string
	Err   error
	// Repairable says that the provider can repair a Failed machine.
	Repairable bool
}

// CheckAt returns when the provider should next be asked about a record's machine. It is zero for "at once".
func CheckAt(record *v1alpha1.MachineRecord, policy *Policy) time.Time {
	status := record.Status
	if status.ObservedGeneration != record.Generation || status.PolicyGeneration != policy.Generation || status.NextCheckAt == nil {
		return time.Time{}
	}
	return status.NextCheckAt.Time
}

type check struct {
	v1alpha1.MachineRecordStatus
	policy *Policy
	now    time.Time
}

// Checked returns a record's status after a finding, and whether to repair the machine. The status already counts
// that attempt: it must be stored first, so that no restart can exceed the bound.
func Checked(record *v1alpha1.MachineRecord, node *corev1.Node, policy *Policy, found Finding, now time.Time) (v1alpha1.MachineRecordStatus, bool) {
	c := check{*record.Status.DeepCopy(), policy, now}
	c.ObservedGeneration, c.PolicyGeneration, c.CheckedAt = record.Generation, policy.Generation, new(report.Stamp(now))
	c.State, c.Group, c.Message = found.State, report.Line(found.Group), ""
	wait, repair := policy.SyncPeriod(), false
	if found.Err == nil {
		c.forget(v1alpha1.OperationInspect)
	}
	switch {
	case found.Err != nil:
		c.State, c.Message = v1alpha1.MachineUnknown, report.Line(found.Err.Error())
		wait = c.count(v1alpha1.OperationInspect, c.Message)
	case found.State == v1alpha1.MachineFailed:
		wait, repair = c.failed(node, record.Spec, found.Repairable)
	case found.State == v1alpha1.MachineChanging || found.State == v1alpha1.MachineDeleting:
		wait = policy.backoff(1)
	default:
		c.forget(v1alpha1.OperationRepair)
		// A machine often fails a little after its node does. The wait doubles as the outage goes on.
		if outage := record.Spec.Outage; outage != nil {
			wait = max(now.Sub(outage.CountsFrom.Time), policy.backoff(1))
		}
	}
	c.NextCheckAt = policy.checkAfter(now, wait)
	return c.MachineRecordStatus, repair
}

// checkAfter rounds up, since times are stored in whole seconds and a check must not come early.
func (p *Policy) checkAfter(now time.Time, wait time.Duration) *metav1.Time {
	return new(report.Stamp(now.Add(min(wait, p.SyncPeriod()) + time.Second - 1)))
}

func (c *check) failed(node *corev1.Node, spec v1alpha1.MachineRecordSpec, repairable bool) (wait time.Duration, repair bool) {
	last, limit := operation(c.FailedOperations, v1alpha1.OperationRepair), c.policy.maxAttempts()
	reason, exempt := exemption(node, spec, c.policy, c.now)
	due := last.LastAttemptAt.Add(c.policy.backoff(last.Attempts))
	wait = c.policy.SyncPeriod()
	switch {
	case !repairable || limit == 0:
		c.Message = "the machine has failed, and the policy does not repair it"
	case reason == v1alpha1.ReasonStillStarting:
		c.Message, wait = exempt, c.policy.startedBy(node).Sub(c.now)
	case reason != "":
		c.Message = report.Line(exempt)
	case node.Spec.Unschedulable:
		c.Message, wait = "the machine has failed, and is being replaced", c.policy.backoff(1)
	case last.Attempts > 0 && c.now.Before(due):
		c.Message, wait = fmt.Sprintf("the machine is still Failed after repair %d of %d", last.Attempts, limit), due.Sub(c.now)
	case last.Attempts >= limit:
		c.Message = fmt.Sprintf("the machine is still Failed after %s; mend or replace it, or delete this record to try again",
			report.Count(last.Attempts, "repair"))
	default:
		c.Message = fmt.Sprintf("repair %d of %d was asked for", last.Attempts+1, limit)
		return c.count(v1alpha1.OperationRepair, ""), true
	}
	return wait, false
}

// RepairRefused adds the provider's answer to the attempt that Checked counted.
func RepairRefused(status *v1alpha1.MachineRecordStatus, err error) {
	attempt := operation(status.FailedOperations, v1alpha1.OperationRepair)
	attempt.Error = report.Line(err.Error())
	status.Message = report.Line(fmt.Sprintf("repair %d failed: %s", attempt.Attempts, attempt.Error))
}

// RepairThrottled takes back the attempt that Checked counted, since the provider did not look at it. before is the
// status that Checked started from, and pause is what the provider asked for.
func RepairThrottled(status *v1alpha1.MachineRecordStatus, before v1alpha1.MachineRecordStatus, policy *Policy, err error, pause time.Duration, now time.Time) {
	c := check{*status, policy, now}
	c.forget(v1alpha1.OperationRepair)
	if last := operation(before.FailedOperations, v1alpha1.OperationRepair); last.Attempts > 0 {
		c.FailedOperations = append(c.FailedOperations, *last)
	}
	c.Message = report.Line("the repair waits, since the provider asks for fewer requests: " + err.Error())
	c.NextCheckAt = policy.checkAfter(now, max(pause, policy.backoff(1)))
	*status = c.MachineRecordStatus
}

// GivenUp reports whether a machine is Failed and has used all its repairs.
func GivenUp(record *v1alpha1.MachineRecord, policy *Policy) bool {
	return record.Status.State == v1alpha1.MachineFailed &&
		operation(record.Status.FailedOperations, v1alpha1.OperationRepair).Attempts >= policy.maxAttempts()
}

// count adds an attempt, and returns the wait that follows it.
func (c *check) count(kind v1alpha1.OperationType, failure string) time.Duration {
	attempts := operation(c.FailedOperations, kind).Attempts + 1
	c.forget(kind)
	c.FailedOperations = append(c.FailedOperations,
		v1alpha1.FailedOperation{Type: kind, Attempts: attempts, Error: failure, LastAttemptAt: report.Stamp(c.now)})
	return c.policy.backoff(attempts)
}

func (c *check) forget(kind v1alpha1.OperationType) {
	c.FailedOperations = slices.DeleteFunc(c.FailedOperations, func(o v1alpha1.FailedOperation) bool { return o.Type == kind })
}

// operation returns the entry of a kind, or an empty one.
func operation(operations []v1alpha1.FailedOperation, kind v1alpha1.OperationType) *v1alpha1.FailedOperation {
	for i := range operations {
		if operations[i].Type == kind {
			return &operations[i]
		}
	}
	return &v1alpha1.FailedOperation{}
}

func (p *Policy) maxAttempts() int32 {
	return ptr.Deref(p.Spec.Repair.MaxAttempts, v1alpha1.DefaultRepairAttempts)
}

// backoff returns the wait after this many attempts.
func (p *Policy) backoff(attempts int32) time.Duration {
	return timing.Backoff(max(p.Spec.Repair.Backoff.Or(v1alpha1.DefaultRepairBackoff), time.Second), p.SyncPeriod(), attempts)
}
