// Package nodedrain is the only code that taints, cordons, evicts or deletes.
package nodedrain

import (
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/provider"
)

// Options are what the reconcilers need from the manager.
type Options struct {
	View      *cluster.View
	Providers provider.Source
	// Self is the manager's own pod.
	Self types.NamespacedName
}

// Setup adds the reconcilers to a manager.
func Setup(ctrl.Manager, Options) error { return nil }
