package sandbox

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// NodeDrain returns a drain of the named nodes with default settings. Delete gets the NodeObject provider.
func NodeDrain(name string, action v1alpha1.Action, nodes ...string) *v1alpha1.NodeDrain {
	drain := &v1alpha1.NodeDrain{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.NodeDrainSpec{Action: action}}
	for _, node := range nodes {
		drain.Spec.NodeNames = append(drain.Spec.NodeNames, v1alpha1.NodeName(node))
	}
	if action == v1alpha1.ActionDelete {
		drain.Spec.Deletion = &v1alpha1.Deletion{Provider: v1alpha1.Provider{Type: v1alpha1.ProviderNodeObject}}
	}
	return drain
}
