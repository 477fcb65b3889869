package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("A ScaleDownPolicy over nodes that publish devices", func() {
	const driver = "gpu.example.com"
	// The sandbox's reset does not know these kinds.
	publish := func(object client.Object) {
		create(object)
		DeferCleanup(func() error { return client.IgnoreNotFound(sb.Client.Delete(ctx, object)) })
	}
	claims := func(name string, adminAccess *bool) func(*corev1.PodSpec) {
		publish(&resourcev1.ResourceClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
			Spec: resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{
				{Name: "gpu", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: driver, AdminAccess: adminAccess}},
			}}},
		})
		return func(s *corev1.PodSpec) {
			s.ResourceClaims = []corev1.PodResourceClaim{{Name: name, ResourceClaimName: &name}}
		}
	}

	It("keeps only the node where a pod that must move has a claim", func() {
		kubectlOutput("label", "namespace", metav1.NamespaceDefault, resourcev1.DRAAdminNamespaceLabelKey+"=true")
		DeferCleanup(func() {
			kubectlOutput("label", "namespace", metav1.NamespaceDefault, resourcev1.DRAAdminNamespaceLabelKey+"-")
		})
		publish(&resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: driver}})
		run(keeperNode("keep"))
		for _, name := range []string{"idle", "monitored", "used"} {
			run(smallNode(name).Obj())
			publish(&resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: resourcev1.ResourceSliceSpec{
				Driver: driver, NodeName: &name, Pool: resourcev1.ResourcePool{Name: name, ResourceSliceCount: 1}, Devices: []resourcev1.Device{{Name: "gpu-0"}},
			}})
		}
		run(sandbox.Deployment("web").On("idle", "monitored").Requests("400m", "1Gi").Obj(),
			sandbox.DaemonSet("monitor").NodeSelector(corev1.LabelHostname, "monitored").Spec(claims("watch", new(true))).Obj(),
			sandbox.Deployment("train").On("used", "used").Spec(claims("work", nil)).Obj())

		policy := shrink("pool", v1alpha1.ActionDelete, func(s *shrinkSpec) { s.UtilizationThreshold = new(intstr.FromString("50%")) })
		policy.rests(1)
		Expect(nodesLeft()).To(ConsistOf("keep", "used"))
		Expect(policy.stays("used")).To(And(HaveField("Reason", v1alpha1.ReasonCannotProve),
			HaveField("BlockingPod", And(HaveField("Name", HavePrefix("train-")), HaveField("Message", ContainSubstring("resource claim work"))))))
	})
})
