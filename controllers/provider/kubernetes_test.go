package provider_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/provider"
	"github.com/sluice-operator/sluice/controllers/provider/nodeobject"
	"github.com/sluice-operator/sluice/test/clouds"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// grant makes a service account in the default namespace that has these rights until the spec ends.
func grant(account string, rules ...rbacv1.PolicyRule) {
	GinkgoHelper()
	named := metav1.ObjectMeta{Name: account}
	subject := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: account}}
	Expect(client.IgnoreAlreadyExists(sb.Client.Create(ctx, subject))).To(Succeed())
	for _, object := range []client.Object{&rbacv1.ClusterRole{ObjectMeta: named, Rules: rules}, &rbacv1.ClusterRoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: account},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: subject.Namespace, Name: account}},
	}} {
		Expect(sb.Client.Create(ctx, object)).To(Succeed())
		DeferCleanup(func() { Expect(client.IgnoreNotFound(sb.Client.Delete(ctx, object))).To(Succeed()) })
	}
}

var _ = Describe("Cluster API", func() {
	var cloud *clouds.ClusterAPI
	var r *rig
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
	}
	machine := func(name string) *clusterv1.Machine { return &clusterv1.Machine{ObjectMeta: named(name)} }
	web := func() client.Object { return &clusterv1.MachineDeployment{ObjectMeta: named("web")} }
	parent := func() client.Object { return &clusterv1.Cluster{ObjectMeta: named(clouds.ClusterName)} }
	patch := func(object client.Object, merge string) {
		GinkgoHelper()
		Expect(cloud.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(merge)))).To(Succeed())
	}
	lowering := func(call sandbox.Call) bool { return call.IsWrite() && call.Resource == "machinedeployments" }
	BeforeEach(func() {
		cloud = newClusterAPI()
		r = newRig(cloud)
		r.group("web", 0, "a", "b", "c", "d")
	})

	DescribeTable("refuses to lower the replicas", func(object client.Object, merge, obstacle string) {
		patch(web(), `{"metadata": {"labels": {"topology.cluster.x-k8s.io/deployment-name": "workers"}}}`)
		patch(object, merge)
		Expect(r.inspect(r.queued("a"))).To(ConsistOf(HaveField("Obstacle", ContainSubstring(obstacle))))
		Expect(r.delete(false, "a")).To(MatchError(ContainSubstring(obstacle)))
		Expect(r.writes()).To(BeEmpty())
	},
		Entry("during a rollout", web(), `{"status": {"conditions": [{"type": "RollingOut", "status": "True"}]}}`, "rolling out"),
		Entry("while another MachineSet has Machines", machine("d"), `{"metadata": {"ownerReferences": null}}`, "rolling out"),
		Entry("of a paused owner", web(), `{"metadata": {"annotations": {"cluster.x-k8s.io/paused": ""}}}`, "is paused"),
		Entry("of a paused Cluster", parent(), `{"spec": {"paused": true}}`, "is paused"),
		Entry("that a topology sets", parent(), `{"spec": {"topology": {"workers": {"machineDeployments": [{"name": "workers", "replicas": 4}]}}}}`, "topology"),
		Entry("while someone else's mark could take the step", machine("d"), `{"metadata": {"annotations": {"cluster.x-k8s.io/delete-machine": ""}}}`, "default/d"),
		Entry("for a control-plane Machine", machine("a"), `{"metadata": {"labels": {"cluster.x-k8s.io/control-plane": ""}}}`, "control plane"),
		Entry("of a MachinePool", machine("a"),
			`{"metadata": {"ownerReferences": [{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "MachinePool", "name": "p", "uid": "1", "controller": true}]}}`,
			"MachinePool default/p"),
	)

	It("removes its Machine although another, already being deleted, takes the step", func() {
		Expect(cloud.Client.Delete(ctx, machine("d"))).To(Succeed())
		r.finish(false, "a")
		r.expect("web", 3, "b", "c")
	})

	It("does not lower the replicas again after someone else has, over its mark", func() {
		r.Intercept(sandbox.Nth(1, lowering, sandbox.Fault{Before: func() {
			defer GinkgoRecover()
			patch(web(), `{"spec": {"replicas": 3}}`)
		}}))
		Expect(r.delete(false, "a")).To(MatchError(ContainSubstring("has been modified")))
		r.finish(false, "a")
		r.expect("web", 3, "b", "c", "d")
	})

	marks := func(name string) map[string]string {
		m := machine(name)
		Expect(cloud.Client.Get(ctx, client.ObjectKeyFromObject(m), m)).To(Succeed())
		return m.Annotations
	}

	DescribeTable("takes its mark back when the replicas are not lowered", func(status int) {
		r.Intercept(sandbox.Nth(1, lowering, sandbox.Fault{Status: status}))
		Expect(r.delete(false, "a")).To(MatchError(ContainSubstring("lowering the replicas of MachineDeployment default/web")))
		Expect(marks("a")).To(BeEmpty())
		r.expect("web", 4, "a", "b", "c", "d")
	}, Entry(nil, http.StatusForbidden), Entry(nil, http.StatusConflict), Entry(nil, http.StatusGatewayTimeout))

	It("takes back the mark of a manager that died, and shuts out that manager's last request", func() {
		var late []byte
		r.Intercept(func(call sandbox.Call) sandbox.Fault {
			if late == nil && lowering(call) {
				late = call.Body
			}
			return map[bool]sandbox.Fault{true: {Status: http.StatusBadGateway}}[late != nil]
		})
		Expect(r.delete(false, "a")).NotTo(Succeed())
		Expect(marks("a")).To(HaveKey(clusterv1.DeleteMachineAnnotation))
		r.Intercept(nil)
		r.restart(0)

		Expect(r.inspect(r.doomed("a"))).To(ConsistOf(is(provider.Present)))
		Expect(marks("a")).To(BeEmpty())
		Expect(cloud.Client.Patch(ctx, web(), client.RawPatch(types.MergePatchType, late))).To(MatchError(ContainSubstring("has been modified")))
		r.expect("web", 4, "a", "b", "c", "d")
	})

	It("says before the drain which write its credentials lack", func() {
		rule := func(resource string, verbs ...string) rbacv1.PolicyRule {
			return rbacv1.PolicyRule{APIGroups: []string{clusterv1.GroupVersion.Group}, Resources: []string{resource}, Verbs: verbs}
		}
		grant(string(clouds.Stranger), rule("*", "get", "list"), rule("machines", "patch", "delete"))
		r.store(r.Secret(clouds.Stranger))
		Eventually(r.inspect).WithArguments(r.queued("a")).Should(ConsistOf(
			HaveField("Obstacle", "Sluice may not patch machinedeployments.cluster.x-k8s.io default/web; allow it in RBAC")))
		Expect(r.provider().Inspect(ctx, r.queued("a"), true)).To(ConsistOf(And(is(provider.Present), HaveField("Obstacle", BeEmpty()))))
		Expect(r.writes()).To(BeEmpty())
	})

	It("does not take a Cluster that is being moved, or is elsewhere, for a machine's end", func() {
		patch(machine("a"), `{"metadata": {"finalizers": null}}`)
		Expect(cloud.Client.Delete(ctx, machine("a"))).To(Succeed())
		Expect(r.inspect(r.queued("a"))).To(ConsistOf(fails("no Machine has node a")))
		patch(parent(), `{"spec": {"paused": true}}`)
		Expect(r.inspect(r.doomed("a"))).To(ConsistOf(fails("as during a move")))
		Expect(cloud.Client.Delete(ctx, parent())).To(Succeed())
		Expect(r.inspect(r.doomed("a"))).To(ConsistOf(fails("reading its Cluster")))
	})

	It("does not take a Machine that was moved or restored for a machine's end", func() {
		patch(machine("a"), `{"status": null}`)
		r.began = time.Now().Add(-time.Hour)
		machines := r.doomed("a", "b")
		Expect(r.inspect(machines)).To(HaveExactElements(fails("Machine default/a has its"), fails("Machine default/b has its")))

		By("taking it for a new machine once the old Node is gone")
		r.view.Remove(r.view.Node("b"))
		Expect(r.inspect(machines[1:])).To(ConsistOf(is(provider.Gone)))
	})

	It("does not let the mark of a deletion that was given up take the step of a later one", func() {
		patch(machine("d"), `{"metadata": {"annotations": {"cluster.x-k8s.io/delete-machine": "sluice"}}}`)
		// The MachineSet acts on the lower replicas before our deletion of the Machine arrives.
		r.Intercept(sandbox.Nth(1, func(call sandbox.Call) bool { return call.Method == http.MethodDelete },
			sandbox.Fault{Before: func() { _ = r.Advance() }}))
		r.finish(false, "a")
		r.expect("web", 3, "b", "c", "d")
	})

	It("follows a Machine after its Node is gone, in the manager's own cluster", func() {
		owner, machines := must(r.source(ctx, v1alpha1.Provider{Type: v1alpha1.ProviderClusterAPI})), r.doomed("a")
		r.view.Remove(r.view.Node("a"))
		Expect(owner.Delete(ctx, machines, false)).To(HaveEach(Succeed()))
		Expect(owner.Inspect(ctx, machines, false)).To(ConsistOf(is(provider.Deleting)))
		r.expect("web", 3, "b", "c", "d")
		Expect(owner.Inspect(ctx, machines, false)).To(ConsistOf(is(provider.Gone)))
	})

	It("refuses a kubeconfig that names a file, and does not quote one that is broken", func() {
		secret := r.Secret(clouds.Owner)
		file := must(clientcmd.Load(secret.Data["kubeconfig"]))
		for _, user := range file.AuthInfos {
			user.TokenFile = GinkgoT().TempDir() + "/token"
		}
		for text, problem := range map[string]string{
			string(must(clientcmd.Write(*file))): "embed a token or a client certificate",
			"users: " + clouds.Confidential:      "kubeconfig does not parse",
		} {
			secret = r.Secret(clouds.Owner)
			secret.Data["kubeconfig"] = []byte(text)
			r.store(secret)
			_, err := r.source(ctx, r.Provider())
			Expect(err).To(MatchError(HaveSuffix(problem)))
		}
	})
})

var _ = Describe("NodeObject", func() {
	It("says before the drain which Nodes it may not delete", func() {
		grant("limited", rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"delete"}, ResourceNames: []string{"a"}})
		r := &rig{view: cluster.Of(sandbox.Node("a").Obj(), sandbox.Node("b").Obj())}
		limited := must(client.New(must(sb.ServiceAccountConfig(ctx, metav1.NamespaceDefault, "limited")), client.Options{}))
		Eventually(nodeobject.New(limited, r.view).Inspect).WithArguments(ctx, r.queued("a", "b"), false).Should(HaveExactElements(
			And(is(provider.Present), HaveField("Obstacle", BeEmpty())), HaveField("Obstacle", "Sluice may not delete nodes b; allow it in RBAC")))
	})

	It("deletes Nodes once, follows a finalizer, and spares a new Node with an old name", func() {
		DeferCleanup(func() { Expect(sb.Reset(ctx)).To(Succeed()) })
		held := sandbox.Node("held").Obj()
		held.Finalizers = []string{"karpenter.sh/termination"}
		r := &rig{view: cluster.Of()}
		look := func() provider.Provider {
			var nodes corev1.NodeList
			Expect(sb.Client.List(ctx, &nodes)).To(Succeed())
			r.view = cluster.Of()
			for i := range nodes.Items {
				r.view.Put(&nodes.Items[i])
			}
			r.restart(0)
			return must(r.source(ctx, v1alpha1.Provider{Type: v1alpha1.ProviderNodeObject}))
		}
		Expect(sb.Create(ctx, append(sandbox.Nodes("plain", "reborn"), held)...)).To(Succeed())
		owner := look()
		machines := r.doomed("plain", "held", "reborn")
		Expect(owner.Inspect(ctx, machines, false)).To(HaveEach(is(provider.Present)))
		Expect(sb.Client.Delete(ctx, sandbox.Node("reborn").Obj())).To(Succeed())
		Expect(sb.Create(ctx, sandbox.Nodes("reborn")...)).To(Succeed())

		for range 2 {
			Expect(owner.Delete(ctx, machines, false)).To(HaveEach(Succeed()))
		}
		Expect(look().Inspect(ctx, machines, false)).To(HaveExactElements(is(provider.Gone), is(provider.Deleting), is(provider.Gone)))
		Expect(r.view.Node("reborn")).NotTo(BeNil())
	})
})
