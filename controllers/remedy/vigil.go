package remedy

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-operator/sluice/controllers/internal/health"
)

// vigil knows since when every change of a node has reached its record. Before that, a node may have been Ready for a
// while without its record showing it.
type vigil struct {
	mutex sync.Mutex
	since time.Time
	// stale are the nodes whose records could not be kept.
	stale sets.Set[string]
}

// watch starts the vigil if it has not begun. Only reconcilers call it, since only the leader keeps records.
func (v *vigil) watch() health.Watch {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	now := time.Now()
	if v.since.IsZero() || v.stale.Len() > 0 {
		v.since = now.Truncate(time.Second) // As are the times of conditions.
	}
	return health.Watch{Since: v.since, Now: now}
}

// note records whether a node's record could be kept.
func (v *vigil) note(node string, kept bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	switch {
	case !kept:
		if v.stale == nil {
			v.stale = sets.New[string]()
		}
		v.stale.Insert(node)
	case v.stale.Has(node):
		v.stale.Delete(node)
		v.since = time.Time{}
	}
}
