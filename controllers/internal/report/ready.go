package report

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Summary returns the reason and the message that Set stored. Both are empty for an object that no manager has seen.
func Summary(conditions []metav1.Condition) (v1alpha1.Reason, string) {
	if ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); ready != nil {
		return v1alpha1.Reason(ready.Reason), ready.Message
	}
	return "", ""
}
