package source

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice-operator/sluice/controllers/provider"
)

const (
	// longestLag is how long a deletion that reads never show goes on counting against its group's minimum.
	longestLag = 2 * time.Minute
	// entryLasts bounds the ledger's size.
	entryLasts = time.Hour
)

// ledger has the deletions that one cloud was asked for, with whatever credentials. Providers read before they
// delete, and that only protects a group once the read shows the earlier calls.
type ledger struct {
	settle time.Duration
	opened time.Time

	mutex sync.Mutex
	// entries are by provider ID.
	entries map[string]*entry
}

type entry struct {
	machine provider.Machine
	// asked is the time of the last call, and err its answer.
	asked time.Time
	err   error
	// tried is set once any call may have had an effect.
	tried bool
	// unseen is the time of the last call that may have shrunk the group. It is zero once a read has shown that.
	unseen time.Time
}

func newLedger(settle time.Duration) *ledger {
	return &ledger{settle: settle, opened: time.Now(), entries: map[string]*entry{}}
}

// delete sends the machines that are due, and repeats the last answer for the others. Calls must not overlap.
func (l *ledger) delete(machines []provider.Machine, replace bool, send func([]provider.Machine) []error) []error {
	batch := l.prepare(machines, replace)
	answers := send(batch)

	l.mutex.Lock()
	defer l.mutex.Unlock()
	for i, machine := range batch {
		if !machine.CountOnly {
			l.entries[machine.ProviderID].note(time.Now(), answers[i], replace)
		}
	}
	errs := make([]error, len(machines))
	for i, machine := range machines {
		errs[i] = l.entries[machine.ProviderID].err
	}
	return errs
}

// prepare returns the machines that are due, and with them those that their groups' sizes may not show as gone.
func (l *ledger) prepare(machines []provider.Machine, replace bool) []provider.Machine {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	maps.DeleteFunc(l.entries, func(_ string, e *entry) bool { return time.Since(e.asked) >= entryLasts })
	var again, fresh []provider.Machine
	due := map[*entry]bool{}
	for _, machine := range machines {
		e := l.entryOf(machine, replace)
		if !due[e] && time.Since(e.asked) >= l.settle {
			machine.Untried, due[e] = !e.tried, true
			if e.counts() {
				again = append(again, machine)
			} else {
				fresh = append(fresh, machine)
			}
		}
	}
	// What a group can spare goes first to the machines that may have taken it already.
	batch := slices.Concat(again, fresh)
	if replace || len(batch) == 0 {
		return batch
	}
	for _, e := range l.entries {
		if !due[e] && e.counts() {
			other := e.machine
			other.CountOnly = true
			batch = append(batch, other)
		}
	}
	return batch
}

func (l *ledger) entryOf(machine provider.Machine, replace bool) *entry {
	e := l.entries[machine.ProviderID]
	if e == nil {
		e = &entry{}
		l.entries[machine.ProviderID] = e
		if !machine.Untried {
			// The last manager may have sent it just before it died.
			e.note(l.opened, nil, replace)
		}
	}
	e.machine = machine
	return e
}

// counts reports whether the deletion may have shrunk its group without reads showing it.
func (e *entry) counts() bool { return time.Since(e.unseen) < longestLag }

func (e *entry) note(at time.Time, answer error, replace bool) {
	e.asked, e.err = at, answer
	if provider.Refused(answer) {
		return
	}
	if e.tried = true; !replace {
		e.unseen = at
	}
}

// see notes the deletions that reads have caught up with, and those of the last manager that they have not.
func (l *ledger) see(machines []provider.Machine, reports []provider.Report, replace bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for i, machine := range machines {
		switch e := l.entries[machine.ProviderID]; {
		case e != nil && reports[i].Leaving():
			e.unseen = time.Time{}
		case e == nil && !reports[i].Leaving() && !machine.DeletingSince.IsZero():
			l.entryOf(machine, replace)
		}
	}
}
