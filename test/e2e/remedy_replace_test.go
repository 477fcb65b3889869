package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/clouds"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("Replacing dead nodes", func() {
	replacing := func(provider v1alpha1.Provider) *v1alpha1.RemedyPolicy {
		policy := remedyPolicy(provider)
		policy.Spec.ReplaceAfter = "1s"
		return policy
	}
	listed := func(node string, reason v1alpha1.Reason) OmegaMatcher {
		return HaveField("Status.Nodes", ContainElement(And(HaveField("Name", node), HaveField("Reason", reason))))
	}
	members := func() (nodes []v1alpha1.NodeStatus, err error) {
		var drains v1alpha1.NodeDrainList
		err = sb.Client.List(ctx, &drains)
		for _, drain := range drains.Items {
			nodes = append(nodes, drain.Status.Nodes...)
		}
		return nodes, err
	}

	It("ends the machine of a node that Kubernetes marks unreachable, and only then lets its StatefulSet move", func() {
		live, err := sandbox.Start(ctx, sandbox.Options{NodeLifecycle: true})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(live.Stop)
		Expect(live.Install(ctx)).To(Succeed())
		_, err = live.StartManager(ctx, sandbox.ManagerOptions{})
		Expect(err).NotTo(HaveOccurred())
		cloud, disk := clouds.NewAWS(), sandbox.Volume("data")
		policy := replacing(cloudPool(live, cloud, "web", 3, "a", "b", "c"))
		Expect(live.Run(ctx, disk.PV(), disk.PVC(), disk.Attachment("a"), sandbox.StatefulSet("db").On("a").Claim("data").Obj(),
			sandbox.Budget("db").MinAvailable(1).Obj(), policy)).To(Succeed())
		remedySees(live, 3)
		db := func() ([]*corev1.Pod, error) { return live.Pods(ctx, sandbox.OfApp("db")) }
		before, err := db()
		Expect(before, err).To(HaveLen(1))

		Expect(live.Kubelets.KillNode(ctx, "a")).To(Succeed())
		Eventually(cloudWrites).WithArguments(cloud).WithTimeout(3 * time.Minute).Should(HaveLen(1))
		Expect(latest(live.Client, sandbox.Node("a").Obj())()).To(HaveField("Status.Conditions", ContainElement(HaveField("Reason", "NodeStatusUnknown"))))
		Consistently(db).WithTimeout(3 * time.Second).Should(ConsistOf(HaveField("UID", before[0].UID)))

		expectCensus(cloud, "web", 3, "b", "c")
		Eventually(db).Should(ConsistOf(HaveField("Spec.NodeName", BeElementOf("b", "c"))))
		Eventually(latest(live.Client, policy)).Should(And(listed("a", v1alpha1.ReasonRecentlyReplaced), HaveField("Status.Unhealthy", int32(1))))
		Expect(live.Kubectl(ctx, "get", "nodedrains", "-o", "jsonpath={..podEvictionResults[*].outcome}")).To(BeEquivalentTo(v1alpha1.OutcomeAbandoned))
		Eventually(remedyRecords(live)).Should(And(HaveLen(2), Not(HaveKey("a"))))
	})

	It("gives back a node that recovers before its machine is deleted, and replaces it when it dies again", func() {
		cloud := clouds.NewAzure(clouds.Uniform)
		policy, a := replacing(cloudPool(sb, cloud, "web", 0, "a", "b")), sandbox.Node("a").Obj()
		hook := v1alpha1.DelayDeletionPrefix + "backup"
		remedyPatch(a, `{"metadata": {"annotations": {"`+hook+`": "true"}}}`)
		create(policy)
		remedySees(sb, 2)
		Expect(sb.Kubelets.KillNode(ctx, "a")).To(Succeed())
		Eventually(members).Should(ConsistOf(HaveField("Reason", v1alpha1.ReasonDeletionHook)))
		Eventually(latest(sb.Client, policy)).Should(remedyIs("Reconciling", v1alpha1.ReasonReplacing, "replacing a"))

		Expect(sb.Kubelets.RecoverNode(ctx, "a")).To(Succeed())
		Eventually(members).Should(BeEmpty())
		Expect(latest(sb.Client, sandbox.Node("a").Obj())()).To(And(HaveField("Spec.Unschedulable", false), HaveField("Spec.Taints", BeEmpty())))
		Eventually(latest(sb.Client, policy)).Should(remedyIs("Ready", v1alpha1.ReasonHealthy, ""))
		Expect(cloudWrites(cloud)).To(BeEmpty())

		remedyPatch(a, `{"metadata": {"annotations": {"`+hook+`": null}}}`)
		cloudRuns(cloud)
		Expect(sb.Kubelets.KillNode(ctx, "a")).To(Succeed())
		Eventually(latest(sb.Client, policy)).Should(listed("a", v1alpha1.ReasonRecentlyReplaced))
		expectCensus(cloud, "web", 2, "b")
	})

	It("tries again after the provider has failed", func() {
		cloud := clouds.NewGCE(false)
		policy := replacing(cloudPool(sb, cloud, "web", 0, "a", "b"))
		policy.Spec.Drain.Deletion.Timeout = "1s"
		cloud.Refuse("a", true)
		create(policy)
		remedySees(sb, 2)
		Expect(sb.Kubelets.KillNode(ctx, "a")).To(Succeed())
		Eventually(latest(sb.Client, policy)).Should(And(remedyIs("Stalled", v1alpha1.ReasonReplaceFailed, "a"), listed("a", v1alpha1.ReasonReplaceFailed)))

		cloud.Refuse("a", false)
		cloudRuns(cloud)
		remedyPatch(policy, `{"spec": {"drain": {"deletion": null}}}`)
		Eventually(latest(sb.Client, policy)).Should(listed("a", v1alpha1.ReasonRecentlyReplaced))
		expectCensus(cloud, "web", 2, "b")
	})

	It("replaces nothing above maxUnhealthy, and never a node in maintenance, starting or of the control plane", func() {
		policy := replacing(remedyBareMetal)
		policy.Spec.ReplaceAfter = ""
		create(remedyNode("a").Obj(), remedyNode("b").Obj(), remedyNode("well").Obj(), remedyNode("held").Obj(),
			remedyNode("master").Label("node-role.kubernetes.io/control-plane", "").Obj(),
			remedyNode("new").Ready(corev1.ConditionFalse, time.Now()).Obj(),
			sandbox.NodeDrain("kernel", v1alpha1.ActionCordon, "held"), policy)
		remedySees(sb, 6)
		Eventually(members).Should(ConsistOf(HaveField("Phase", v1alpha1.NodePhaseCordoned)))
		for _, node := range []string{"held", "master", "a", "b"} {
			Expect(sb.Kubelets.KillNode(ctx, node)).To(Succeed())
		}
		Eventually(latest(sb.Client, policy)).Should(HaveField("Status.Unhealthy", int32(2)))

		remedyPatch(policy, `{"spec": {"replaceAfter": "1s"}}`)
		Eventually(latest(sb.Client, policy)).Should(And(
			remedyIs("Stalled", v1alpha1.ReasonTooManyUnhealthy, "2 of 6 nodes"),
			listed("a", v1alpha1.ReasonTooManyUnhealthy), listed("b", v1alpha1.ReasonTooManyUnhealthy)))
		Expect(members()).To(HaveLen(1))

		remedyPatch(policy, `{"spec": {"maxUnhealthy": "100%"}}`)
		Eventually(latest(sb.Client, policy)).Should(And(
			listed("a", v1alpha1.ReasonRecentlyReplaced), listed("b", v1alpha1.ReasonRecentlyReplaced),
			listed("held", v1alpha1.ReasonInMaintenance), listed("master", v1alpha1.ReasonControlPlane), listed("new", v1alpha1.ReasonStillStarting)))
		Expect(members()).To(HaveLen(3))

		By("noticing that a node has left the control plane")
		remedyPatch(sandbox.Node("master").Obj(), `{"metadata": {"labels": {"node-role.kubernetes.io/control-plane": null}}}`)
		Eventually(latest(sb.Client, policy)).Should(listed("master", v1alpha1.ReasonRecentlyReplaced))
	})

	It("keeps a node with a local volume, and with NodeObject one whose StatefulSet may still run", func() {
		policy, disk := replacing(remedyBareMetal), sandbox.Volume("data").LocalTo("disk")
		policy.Spec.MaxUnhealthy = new(intstr.FromInt32(2))
		run(remedyNode("disk").Obj(), remedyNode("db").Obj(), remedyNode("well").Obj(), disk.PV(), disk.PVC(), sandbox.StatefulSet("db").On("db").Obj(), policy)
		remedySees(sb, 3)
		Expect(sb.Kubelets.KillNode(ctx, "disk")).To(Succeed())
		Expect(sb.Kubelets.KillNode(ctx, "db")).To(Succeed())
		Eventually(members).Should(ConsistOf(HaveField("Reason", v1alpha1.ReasonLocalVolume), HaveField("Reason", v1alpha1.ReasonMachineMayRun)))

		Expect(sb.Kubectl(ctx, "taint", "node", "db", corev1.TaintNodeOutOfService+"=off:NoExecute")).NotTo(BeEmpty())
		Eventually(latest(sb.Client, policy)).Should(And(listed("db", v1alpha1.ReasonRecentlyReplaced), listed("disk", v1alpha1.ReasonReplacing)))
		Expect(sb.Kubectl(ctx, "get", "nodes", "-o", "name")).To(Equal("node/disk\nnode/well\n"))
	})
})
