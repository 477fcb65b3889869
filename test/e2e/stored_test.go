package e2e

import (
	"flag"
	"os"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/fleet"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// What a release has stored must open in every later one, so a file in testdata is never rewritten once released.
var record = flag.String("record-stored", "", "write what the manager stores in mid-drain to this `file`")

// storedKinds has the prefix in etcd of each kind in a backup.
var storedKinds = map[string]schema.GroupVersionKind{
	"/registry/minions":                      corev1.SchemeGroupVersion.WithKind("Node"),
	"/registry/pods":                         corev1.SchemeGroupVersion.WithKind("Pod"),
	"/registry/deployments":                  appsv1.SchemeGroupVersion.WithKind("Deployment"),
	"/registry/replicasets":                  appsv1.SchemeGroupVersion.WithKind("ReplicaSet"),
	"/registry/sluice.dev/nodedrains":        v1alpha1.GroupVersion.WithKind("NodeDrain"),
	"/registry/sluice.dev/scaledownpolicies": v1alpha1.GroupVersion.WithKind("ScaleDownPolicy"),
	"/registry/sluice.dev/remedypolicies":    v1alpha1.GroupVersion.WithKind("RemedyPolicy"),
	"/registry/sluice.dev/machinerecords":    v1alpha1.GroupVersion.WithKind("MachineRecord"),
}

func backUp() sandbox.Backup {
	GinkgoHelper()
	backup := sandbox.Backup{}
	for prefix, kind := range storedKinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		Expect(sb.Client.List(ctx, &list)).To(Succeed())
		for _, object := range list.Items {
			object.SetManagedFields(nil)
			object.SetResourceVersion("")
			backup[path.Join(prefix, object.GetNamespace(), object.GetName())] = &object
		}
	}
	return backup
}

var _ = Describe("What was stored in mid-drain", Label("drain"), func() {
	const forever = "99999h"
	surging, held, deleting := ask{"surging"}, ask{"held"}, ask{"deleting"}
	pool := v1alpha1.Selector{MatchLabels: map[string]v1alpha1.LabelValue{"pool": "spare"}}

	resumes := func(backup sandbox.Backup) {
		GinkgoHelper()
		manager.Kill()
		Expect(sb.Restore(ctx, backup)).To(Succeed())
		opened := backUp()
		for key, stored := range backup {
			if stored.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
				Expect(opened[key]).To(Equal(stored), "the CRD drops or changes nothing")
				typed, err := sb.Client.Scheme().New(stored.GroupVersionKind())
				Expect(err).NotTo(HaveOccurred())
				Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(stored.Object, typed, true)).To(Succeed())
			}
		}
		policy := fleet.Policy("shrink", v1alpha1.ActionDrain)
		Expect(sb.Client.Get(ctx, client.ObjectKeyFromObject(policy), policy)).To(Succeed())
		unneeded := policy.Status.UnneededNodes
		Expect(unneeded).NotTo(BeEmpty())

		Expect(manager.Start(ctx)).To(Succeed())
		surging.succeeds()
		Expect(surging.results("web")).To(ConsistOf(fated(v1alpha1.OutcomeEvicted, v1alpha1.ReasonReplaced)))
		edited(liveNode("deleting"), func(n *corev1.Node) { n.Finalizers = nil })
		deleting.succeeds()
		Expect(marksOn("held")).To(ContainElements("cordon", "Drained=True"))
		Expect(sb.Client.Get(ctx, client.ObjectKeyFromObject(policy), policy)).To(Succeed())
		Expect(policy.Status.UnneededNodes).To(Equal(unneeded))

		Expect(sb.Client.Delete(ctx, policy)).To(Succeed())
		surging.cancel()
		held.cancel()
		for _, name := range []string{"surging", "queued", "spare-1", "spare-2"} {
			Eventually(marksOn).WithArguments(name).Should(BeEmpty())
		}
		Expect(liveNode("held").Annotations).To(Equal(map[string]string{v1alpha1.ScaleDownDisabledAnnotation: "false"}))
	}

	It("resumes, as the first release stored it", func() {
		text, err := os.ReadFile("testdata/stored-v0.1.yaml")
		Expect(err).NotTo(HaveOccurred())
		var backup sandbox.Backup
		Expect(yaml.Unmarshal(text, &backup)).To(Succeed())
		resumes(backup)
	})

	It("resumes, as this tree stores it", func() {
		create(append(sandbox.Nodes("surging", "queued", "deleting", "other"),
			sandbox.Node("held").Annotate(v1alpha1.ScaleDownDisabledAnnotation, "false").Obj(),
			sandbox.Node("spare-1").Label("pool", "spare").Obj(), sandbox.Node("spare-2").Label("pool", "spare").Obj())...)
		edited(liveNode("other"), func(n *corev1.Node) { n.Labels["runs"] = "web" })
		edited(liveNode("deleting"), func(n *corev1.Node) { n.Finalizers = []string{"karpenter.sh/termination"} })
		run(sandbox.Deployment("web").On("surging").NodeSelector("runs", "web").Obj())
		sb.Kubelets.HoldUnready("web")
		request(held.name, v1alpha1.ActionDrain, "held").succeeds()
		request(deleting.name, v1alpha1.ActionDelete, "deleting", func(s *drainSpec) { s.Deletion.Timeout = forever }).says(v1alpha1.ReasonMachineDeleting)
		request(surging.name, v1alpha1.ActionDrain, "surging queued", func(s *drainSpec) { s.NodeTimeout = forever }).says(v1alpha1.ReasonSurging, "to become ready")
		policy := fleet.Policy("shrink", v1alpha1.ActionDrain)
		policy.Spec.NodeSelector, policy.Spec.UnneededFor = pool, forever
		create(policy, &v1alpha1.RemedyPolicy{ObjectMeta: metav1.ObjectMeta{Name: "mend"},
			Spec: v1alpha1.RemedyPolicySpec{NodeSelector: pool, Provider: v1alpha1.Provider{Type: v1alpha1.ProviderNodeObject}}})
		Eventually(func() []string { return append(marksOn("spare-1"), marksOn("spare-2")...) }).Should(ContainElement(v1alpha1.UnneededTaint))
		Eventually(sb.Kubectl).WithArguments(ctx, "get", "machinerecords", "-A", "-o", "jsonpath={.items[*].status.state}").Should(Equal("Present Present"))

		manager.Kill()
		backup := backUp()
		if *record != "" {
			text, err := yaml.Marshal(backup)
			Expect(err).NotTo(HaveOccurred())
			Expect(os.WriteFile(*record, text, 0o644)).To(Succeed())
		}
		Expect(sb.Reset(ctx)).To(Succeed())
		resumes(backup)
	})
})
