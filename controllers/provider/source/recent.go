package source

import (
	"maps"
	"time"

	"github.com/sluice-operator/sluice/controllers/provider"
)

// recent keeps a deletion from being sent again before the cloud's reads can show the first one. Providers read
// before they delete, and that only protects a group once the read is current.
type recent struct {
	settle time.Duration
	born   time.Time
	sent   map[string]attempt
}

type attempt struct {
	at  time.Time
	err error
}

func newRecent(settle time.Duration) *recent {
	return &recent{settle: settle, born: time.Now(), sent: map[string]attempt{}}
}

// once sends the machines that are due, and repeats the last answer for the others. Calls must not overlap.
func (r *recent) once(machines []provider.Machine, send func([]provider.Machine) []error) []error {
	maps.DeleteFunc(r.sent, func(_ string, a attempt) bool { return time.Since(a.at) >= r.settle })
	var due []provider.Machine
	for _, machine := range machines {
		// A manager that died may have sent anything that began before us. Its times are stored in whole seconds.
		inherited := machine.DeletingSince.Before(r.born.Truncate(time.Second)) && time.Since(r.born) < r.settle
		if _, sent := r.sent[machine.ProviderID]; !sent && !inherited {
			r.sent[machine.ProviderID] = attempt{}
			due = append(due, machine)
		}
	}
	for i, err := range send(due) {
		r.sent[due[i].ProviderID] = attempt{time.Now(), err}
	}
	errs := make([]error, len(machines))
	for i, machine := range machines {
		errs[i] = r.sent[machine.ProviderID].err
	}
	return errs
}
