package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/clouds"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var remedyBareMetal = v1alpha1.Provider{Type: v1alpha1.ProviderNodeObject}

// remedyPolicy selects the nodes of the pool named web.
func remedyPolicy(provider v1alpha1.Provider) *v1alpha1.RemedyPolicy {
	return &v1alpha1.RemedyPolicy{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: v1alpha1.RemedyPolicySpec{
		NodeSelector: v1alpha1.Selector{MatchLabels: map[string]v1alpha1.LabelValue{"pool": "web"}}, Provider: provider,
	}}
}

func remedyNode(name string) *sandbox.NodeBuilder { return sandbox.Node(name).Label("pool", "web") }

// remedyRecords returns a function that reads a cluster's records, by node.
func remedyRecords(in *sandbox.Sandbox) func() map[string]*v1alpha1.MachineRecord {
	return func() map[string]*v1alpha1.MachineRecord {
		GinkgoHelper()
		var list v1alpha1.MachineRecordList
		Expect(in.Client.List(ctx, &list, client.InNamespace(sandbox.ManagerNamespace))).To(Succeed())
		records := map[string]*v1alpha1.MachineRecord{}
		for i, record := range list.Items {
			records[string(record.Spec.NodeName)] = &list.Items[i]
		}
		return records
	}
}

// remedySees waits until a policy's records show this many machines.
func remedySees(in *sandbox.Sandbox, n int) {
	GinkgoHelper()
	Eventually(remedyRecords(in)).Should(And(HaveLen(n), HaveEach(HaveField("Status.State", v1alpha1.MachinePresent))))
}

// remedyIs matches a policy whose condition of this type is True.
func remedyIs(condition string, reason v1alpha1.Reason, text string) OmegaMatcher {
	return WithTransform(func(policy *v1alpha1.RemedyPolicy) *metav1.Condition {
		return meta.FindStatusCondition(policy.Status.Conditions, condition)
	}, HaveValue(And(HaveField("Status", metav1.ConditionTrue), HaveField("Reason", string(reason)), HaveField("Message", ContainSubstring(text)))))
}

// remedyManager replaces the suite's manager with one that serves metrics, and returns a function that reads them.
func remedyManager(args ...string) (*sandbox.Manager, func() (string, error)) {
	GinkgoHelper()
	address := freeAddress()
	manager.Kill()
	own, err := sb.StartManager(ctx, sandbox.ManagerOptions{
		Name: "remedy", Args: append(args, "--metrics-secure=false", "--metrics-bind-address="+address),
	})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(own.Kill)
	return own, func() (string, error) {
		response, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		return string(text), err
	}
}

func remedyPatch(object client.Object, merge string) {
	GinkgoHelper()
	Expect(sb.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(merge)))).To(Succeed())
}

var _ = Describe("MachineRecords", func() {
	It("follow their nodes, come back when deleted or changed, and put nothing on a Node", func() {
		records, policy := remedyRecords(sb), remedyPolicy(remedyBareMetal)
		long := strings.Repeat("long.", 50) + "end"
		a := remedyNode("a").ProviderID("metal://a").Obj()
		create(a, remedyNode("b").Obj(), remedyNode(long).Label(corev1.LabelHostname, "long").Obj(), sandbox.Node("other").Obj(), policy)
		remedySees(sb, 3)
		first := records()["a"]
		Expect(first.Spec).To(Equal(v1alpha1.MachineRecordSpec{
			NodeName: "a", NodeUID: a.UID, PolicyUID: policy.UID, Hostname: "a", ProviderID: "metal://a", SeenReady: true,
		}))
		Eventually(latest(sb.Client, policy)).Should(remedyIs("Ready", v1alpha1.ReasonHealthy, "0 of 3 nodes down"))

		Expect(sb.Client.Delete(ctx, first)).To(Succeed())
		Eventually(records).Should(HaveKeyWithValue("a", HaveField("UID", Not(Equal(first.UID)))))
		remedyPatch(records()["a"], `{"metadata": {"labels": null}, "spec": {"providerID": "wrong"}}`)
		Eventually(records).Should(HaveKeyWithValue("a", And(HaveField("Labels", first.Labels), HaveField("Spec", first.Spec))))

		Expect(sb.Kubelets.KillNode(ctx, "a")).To(Succeed())
		Eventually(records).Should(HaveKeyWithValue("a", HaveField("Spec.NotReadyOrUnreachable", true)))
		Eventually(latest(sb.Client, policy)).Should(HaveField("Status.Nodes", ConsistOf(HaveField("Reason", v1alpha1.ReasonReplacementOff))))
		Expect(managerRequests().Writes().To("nodes")).To(BeEmpty())

		By("counting on when Ready turns from Unknown to False")
		outage := records()["a"].Spec.Outage
		flip := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": %q}]}}`,
			v1alpha1.TimestampOf(time.Now().Add(time.Minute)))
		Expect(sb.Client.Status().Patch(ctx, sandbox.Node("a").Obj(), client.RawPatch(types.StrategicMergePatchType, flip))).To(Succeed())
		Eventually(records).Should(HaveKeyWithValue("a", HaveField("Spec.Outage.Ready", corev1.ConditionFalse)))
		Expect(records()["a"].Spec.Outage.CountsFrom).To(Equal(outage.CountsFrom))

		By("going with their node, even while there is no manager")
		manager.Kill()
		Expect(sb.Client.Delete(ctx, a)).To(Succeed())
		Eventually(records).WithTimeout(2 * time.Minute).Should(HaveLen(2))
		Expect(manager.Start(ctx)).To(Succeed())

		By("going with the node's label, and with the policy")
		remedyPatch(sandbox.Node("b").Obj(), `{"metadata": {"labels": {"pool": null}}}`)
		Eventually(records).Should(And(HaveLen(1), HaveKey(long)))
		Expect(sb.Client.Delete(ctx, policy)).To(Succeed())
		Eventually(records).Should(BeEmpty())
	})

	It("live in a control cluster that others share, and are swept after the manager was down", func() {
		control, err := sandbox.Start(ctx, sandbox.Options{APIServerOnly: true})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(control.Stop)
		Expect(control.Install(ctx)).To(Succeed())
		account, err := control.ServiceAccountConfig(ctx, sandbox.ManagerNamespace, "sluice-manager")
		Expect(err).NotTo(HaveOccurred())
		gate, err := control.StartProxy()
		Expect(err).NotTo(HaveOccurred())
		account.Host = gate.URL
		kubeconfig, err := control.WriteKubeconfig("control", account)
		Expect(err).NotTo(HaveOccurred())
		Expect(control.Create(ctx, &v1alpha1.MachineRecord{
			ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.ManagerNamespace, Name: "a", Labels: map[string]string{v1alpha1.RecordClusterLabel: "other"}},
			Spec:       v1alpha1.MachineRecordSpec{NodeName: "theirs"},
		})).To(Succeed())
		own, _ := remedyManager("--control-kubeconfig=" + kubeconfig)
		records := remedyRecords(control)

		create(remedyNode("a").Obj(), remedyNode("b").Obj(), remedyNode("c").Obj(), remedyPolicy(remedyBareMetal))
		Eventually(records).Should(And(HaveLen(4), HaveKeyWithValue("a", HaveField("Status.State", v1alpha1.MachinePresent))))
		system, err := latest(sb.Client, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}})()
		Expect(records()["a"].Labels, err).To(Equal(map[string]string{
			v1alpha1.RecordClusterLabel: string(system.UID), v1alpha1.RecordNodeLabel: "a", v1alpha1.RemedyPolicyLabel: "web",
		}))
		Expect(remedyRecords(sb)()).To(BeEmpty())

		own.Kill()
		for _, node := range sandbox.Nodes("a", "b") {
			Expect(sb.Client.Delete(ctx, node)).To(Succeed())
		}
		reborn := remedyNode("b").Obj()
		create(reborn)

		By("not holding up drains while that cluster is down")
		gate.Intercept(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Status: http.StatusServiceUnavailable} })
		Expect(own.Start(ctx)).To(Succeed())
		cordon := sandbox.NodeDrain("cordon", v1alpha1.ActionCordon, "c")
		create(cordon)
		Eventually(latest(sb.Client, cordon)).Should(HaveField("Status.Phase", v1alpha1.DrainSucceeded))
		gate.Reset()
		Expect(own.Restart(ctx)).To(Succeed())
		Eventually(records).Should(And(HaveLen(3), HaveKey("theirs"), HaveKey("c"), HaveKeyWithValue("b", HaveField("Spec.NodeUID", reborn.UID))))
	})

	It("hear nothing of heartbeats", func() {
		_, metrics := remedyManager()
		policy := remedyPolicy(remedyBareMetal)
		create(remedyNode("a").Obj(), remedyNode("b").Obj(), policy)
		remedySees(sb, 2)
		reconciles := func() (lines []string) {
			text, err := metrics()
			Expect(err).NotTo(HaveOccurred())
			for line := range strings.Lines(text) {
				if strings.HasPrefix(line, `controller_runtime_reconcile_total{controller="remedy-records"`) {
					lines = append(lines, line)
				}
			}
			return lines
		}
		Eventually(latest(sb.Client, policy)).Should(remedyIs("Ready", v1alpha1.ReasonHealthy, "2 nodes"))
		var before []string
		Eventually(func() bool {
			last := before
			before = reconciles()
			return len(before) > 0 && fmt.Sprint(before) == fmt.Sprint(last)
		}).WithPolling(time.Second).Should(BeTrue())

		mark := sb.Mark()
		for i := range 20 {
			beat := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "lastHeartbeatTime": "2027-01-02T12:00:%02dZ"}]}}`, i)
			Expect(sb.Client.Status().Patch(ctx, sandbox.Node("a").Obj(), client.RawPatch(types.StrategicMergePatchType, beat))).To(Succeed())
		}
		Consistently(reconciles).Should(Equal(before))
		requests, err := sb.Requests(mark)
		Expect(requests.By(sandbox.ManagerUser).Writes(), err).To(BeEmpty())
	})
})

var _ = Describe("Repair", func() {
	It("reapplies failed VMs a bounded number of times across restarts, and one bad node stops no other", func() {
		own, metrics := remedyManager()
		cloud, records := clouds.NewAzure(clouds.Single), remedyRecords(sb)
		policy := remedyPolicy(cloudPool(sb, cloud, "web", 0, "well", "mends", "broken"))
		policy.Spec.Repair, policy.Spec.SyncPeriod = v1alpha1.Repair{MaxAttempts: new(int32(2)), Backoff: "1s"}, "2s"
		cloud.Break("mends")
		cloud.Break("broken")
		cloud.Refuse("broken", true)
		cloudRuns(cloud)
		cloud.Intercept(sandbox.Nth(3, sandbox.Call.IsWrite, sandbox.Fault{After: own.Kill}))
		create(remedyNode("odd").ProviderID("azure://nonsense").Obj(), policy)

		Eventually(own.Running).Should(BeFalse())
		Expect(own.Start(ctx)).To(Succeed())
		Eventually(records).Should(And(
			HaveKeyWithValue("broken", And(
				HaveField("Status.Message", ContainSubstring("still Failed after 2 repairs")),
				HaveField("Status.FailedOperations", ConsistOf(And(HaveField("Type", v1alpha1.OperationRepair), HaveField("Attempts", int32(2))))))),
			HaveKeyWithValue("mends", And(HaveField("Status.State", v1alpha1.MachinePresent), HaveField("Status.FailedOperations", BeEmpty()))),
			HaveKeyWithValue("odd", And(
				HaveField("Status.State", v1alpha1.MachineUnknown),
				HaveField("Status.FailedOperations", ConsistOf(HaveField("Error", ContainSubstring(`"azure://nonsense"`)))))),
		))
		Expect(cloudWrites(cloud)).To(HaveLen(3))
		Eventually(latest(sb.Client, policy)).Should(remedyIs("Ready", v1alpha1.ReasonHealthy, "1 machine cannot be inspected, as for node odd"))
		Eventually(metrics).Should(And(
			ContainSubstring(`sluice_remedy_machines{policy="web",state="Present"} 2`),
			ContainSubstring(`sluice_remedy_machines{policy="web",state="GivenUp"} 1`),
			ContainSubstring(`sluice_remedy_machines{policy="web",state="Unknown"} 1`),
			ContainSubstring(`sluice_provider_calls_total{operation="inspect",provider="Azure",result=`),
		))

		By("starting afresh when the record is deleted, and using no attempt while the provider is throttling")
		answerWrites := func(status int) {
			cloud.Intercept(func(call sandbox.Call) sandbox.Fault {
				return map[bool]sandbox.Fault{true: {Status: status}}[call.IsWrite()]
			})
		}
		answerWrites(http.StatusTooManyRequests)
		Expect(sb.Client.Delete(ctx, records()["broken"])).To(Succeed())
		Eventually(metrics).Should(MatchRegexp(`sluice_remedy_repairs_total{policy="web",result="throttled"} [3-9]`))
		Eventually(records).Should(HaveKeyWithValue("broken", And(
			HaveField("Status.Message", ContainSubstring("429")), HaveField("Status.FailedOperations", BeEmpty()))))

		By("showing the provider's refusal")
		answerWrites(http.StatusConflict)
		Eventually(records).Should(HaveKeyWithValue("broken", HaveField("Status.FailedOperations", ConsistOf(HaveField("Error", ContainSubstring("409"))))))
		Eventually(metrics).Should(ContainSubstring(`sluice_remedy_repairs_total{policy="web",result="refused"}`))
	})

	It("stalls a policy whose Secret is missing, until it is there", func() {
		cloud := clouds.NewGCE(false)
		cloudPool(sb, cloud, "web", 0, "a")
		policy := remedyPolicy(cloud.Provider())
		policy.Spec.Repair.Backoff = "1s"
		create(policy)
		Eventually(latest(sb.Client, policy)).Should(remedyIs("Stalled", v1alpha1.ReasonProviderError, "Secret sluice-system/cloud"))
		create(cloud.Secret(clouds.Owner))
		Eventually(latest(sb.Client, policy)).Should(remedyIs("Ready", v1alpha1.ReasonHealthy, "0 of 1 node down"))
	})
})

var _ = Describe("A RemedyPolicy", func() {
	It("is refused with a message that says what to write", func() {
		type policy = *v1alpha1.RemedyPolicy
		for message, spoil := range map[string]func(policy){
			"an empty selector":               func(p policy) { p.Spec.NodeSelector = v1alpha1.Selector{} },
			"63 characters at most":           func(p policy) { p.Name = strings.Repeat("a", 64) },
			"replaceAfter must be above zero": func(p policy) { p.Spec.ReplaceAfter = "0s" },
			"write a duration with a unit":    func(p policy) { p.Spec.SyncPeriod = "1d" },
			"a percentage from 1% to 100%":    func(p policy) { p.Spec.MaxUnhealthy = new(intstr.FromString("0%")) },
			"a replacement refuses Leave":     func(p policy) { p.Spec.Drain.Eviction.BarePods = v1alpha1.Leave },
			"refuses eviction.podSelector":    func(p policy) { p.Spec.Drain.Eviction.PodSelector = &p.Spec.NodeSelector },
		} {
			bad := remedyPolicy(remedyBareMetal)
			spoil(bad)
			Expect(sb.Client.Create(ctx, bad)).To(MatchError(ContainSubstring(message)))
		}
	})
})
