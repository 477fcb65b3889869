package cluster

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAViewHoldsWorkloadsInCompactTypes(t *testing.T) {
	g := NewWithT(t)
	deployment := &appsv1.Deployment{ObjectMeta: named("web"), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(3)), MinReadySeconds: 5, Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
	}}
	set := &appsv1.ReplicaSet{
		ObjectMeta: named("web-1"),
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(2)), Selector: selecting("web")},
		Status:     appsv1.ReplicaSetStatus{Conditions: []appsv1.ReplicaSetCondition{{Type: appsv1.ReplicaSetReplicaFailure}}},
	}
	set.OwnerReferences = []metav1.OwnerReference{{UID: deployment.UID, Controller: new(true)}}
	view := Of(deployment, set)

	d, s := Get[*Deployment](view, "shop", "web"), Get[*ReplicaSet](view, "shop", "web-1")
	g.Expect(d.Spec).To(And(HaveField("Replicas", new(int32(3))), HaveField("MinReadySeconds", int32(5)), HaveField("Strategy", deployment.Spec.Strategy)))
	g.Expect(s.Spec).To(And(HaveField("Replicas", new(int32(2))), HaveField("Selector", selecting("web"))))
	g.Expect(s.Status.Conditions).To(Equal(set.Status.Conditions))
	g.Expect(view.ReplicaSetsOf(deployment.UID)).To(ConsistOf(s))
	g.Expect(d.DeepCopyObject()).To(Equal(d))
	g.Expect(s.DeepCopyObject()).To(Equal(s))

	view.Remove(set)
	g.Expect([]int{Count[*Deployment](view), Count[*ReplicaSet](view)}).To(Equal([]int{1, 0}))
}
