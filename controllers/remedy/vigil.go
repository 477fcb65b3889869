package remedy

import (
	"sync"
	"time"

	"github.com/sluice-operator/sluice/controllers/internal/health"
)

// vigil knows since when every change of a node has reached its record. Before that, a node may have been Ready for a
// while without its record showing it.
type vigil struct {
	mutex sync.Mutex
	since time.Time
}

// watch starts the vigil if it has not begun. Only reconcilers call it, since only the leader keeps records.
func (v *vigil) watch() health.Watch {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	now := time.Now()
	if v.since.IsZero() {
		v.since = now.Truncate(time.Second) // As are the times of conditions.
	}
	return health.Watch{Since: v.since, Now: now}
}

// interrupt notes that a record could not be kept.
func (v *vigil) interrupt() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.since = time.Time{}
}
