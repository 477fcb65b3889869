// Package provider is what Sluice needs from whoever owns a node's machine.
package provider

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Machine identifies the machine behind a node. It stays valid after the Node is gone.
type Machine struct {
	NodeName   string
	NodeUID    types.UID
	ProviderID string
	// DeletingSince is when a drain that had seen the machine passed its point of no return, and zero before that.
	// A machine made later is another one with the same name.
	DeletingSince time.Time
	// Untried tells Delete that no earlier call for this machine can have had an effect.
	Untried bool
	// CountOnly tells Delete that another call has asked for this machine. It counts against its group's minimum until
	// reads show it leaving, and nothing is done to it.
	CountOnly bool
}

// SupersededBy reports whether a machine made at this time has taken the name of the one that is being deleted.
func (m Machine) SupersededBy(made time.Time) bool {
	return !m.DeletingSince.IsZero() && made.After(m.DeletingSince)
}

// State is where a machine stands at its provider.
type State string

const (
	// Present is a machine that exists, powered on or not, and that nobody is deleting.
	Present State = "Present"
	// Failed is a machine that exists and that a Repairer may be able to mend.
	Failed State = "Failed"
	// Changing is a machine that exists and is being created or updated.
	Changing State = "Changing"
	// Deleting is a machine whose deletion the provider has accepted.
	Deleting State = "Deleting"
	// Gone is a machine that is known not to run any more.
	Gone State = "Gone"
)

// Report is what a provider knows about one machine.
type Report struct {
	State State
	// Group names the machines that one Delete call can take together. It is fit to show to a user.
	Group string
	// Spare is how many machines the group may lose before it is at its minimum. Nil means no minimum.
	Spare *int
	// Obstacle, when set, says why Delete would refuse this machine now, and what would end that.
	Obstacle string
	// Err is set, and nothing else is, when the provider does not own the machine or could not be asked.
	Err error
}

// Leaving reports whether the machine needs no call to Delete.
func (r Report) Leaving() bool { return r.State == Deleting || r.State == Gone }

// Provider removes machines. Its errors are shown to users, so they never hold a secret.
type Provider interface {
	// Inspect returns one report for each machine, in order. With replace, Spare and Obstacle are those of a deletion
	// that keeps the group's size. It changes nothing, except to take back a mark that an interrupted Delete left.
	Inspect(ctx context.Context, machines []Machine, replace bool) []Report

	// Delete starts removing machines of one group, and returns one error or nil for each, in order. It does not
	// wait. With replace the group keeps its size. It is safe to repeat after a crash or a lost reply: the group
	// shrinks once for each machine.
	Delete(ctx context.Context, machines []Machine, replace bool) []error
}

// Repairer is a Provider that can mend a Failed machine.
type Repairer interface {
	// Repair starts mending the machine, and does not wait.
	Repair(ctx context.Context, machine Machine) error
}

// Source returns the provider that a spec asks for.
type Source func(ctx context.Context, spec v1alpha1.Provider) (Provider, error)
