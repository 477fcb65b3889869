package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/hack/render"
	"github.com/sluice-operator/sluice/test/sandbox"
)

func inProject(path string) string { return filepath.Join(sandbox.Root(), path) }

func kubectlOutput(args ...string) string {
	GinkgoHelper()
	output, err := sb.Kubectl(ctx, args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

var _ = Describe("Installing", func() {
	It("runs two replicas on two nodes under the restricted profile, from kubectl apply -k", func() {
		create(sandbox.Nodes("a", "b")...)
		kubectlOutput("apply", "-k", inProject("config/default"))
		Expect(kubectlOutput("get", "namespace", sandbox.ManagerNamespace, "-o", "yaml")).To(ContainSubstring("enforce: restricted"))
		Expect(sb.Settle(ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.ManagerNamespace, Name: "sluice-manager"}})).To(Succeed())
		Expect(pods(client.InNamespace(sandbox.ManagerNamespace))).To(ConsistOf(HaveField("Spec.NodeName", "a"), HaveField("Spec.NodeName", "b")))
	})

	It("gives the right to drain only to those bound to sluice-editor", func() {
		for _, role := range []string{"sluice-editor", "sluice-viewer", "admin"} {
			binding := &rbacv1.ClusterRoleBinding{
				ObjectMeta: metav1.ObjectMeta{Name: "test-" + role}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
				Subjects: []rbacv1.Subject{{Kind: "User", Name: "has-" + role}},
			}
			create(binding)
			DeferCleanup(sb.Client.Delete, ctx, binding)
		}
		create(sandbox.Nodes("a", "b")...)
		Expect(runCLI(1, "drain", "a", "--as=has-admin").Err).To(gbytes.Say("forbidden"))
		Expect(runCLI(1, "drain", "a", "--as=has-sluice-viewer").Err).To(gbytes.Say("forbidden"))
		runCLI(0, "drain", "a", "--as=has-sluice-editor")
		Expect(runCLI(0, "status", "--as=has-sluice-viewer")).To(gbytes.Say(`nodedrain/drain-a +Succeeded`))
		runCLI(0, "release", "a", "--as=has-sluice-editor")
	})

	It("drains with just the permissions and arguments of the OLM bundle, in another namespace", func() {
		const namespace = "operators"
		manifests, err := render.Files(inProject("bundle/manifests/*.yaml"))
		Expect(err).NotTo(HaveOccurred())
		csvs, err := render.OfKind[operators.ClusterServiceVersion](manifests, "ClusterServiceVersion")
		Expect(err).NotTo(HaveOccurred())
		strategy := csvs[0].Spec.InstallStrategy.StrategySpec
		pod := strategy.DeploymentSpecs[0].Spec.Template.Spec
		Expect(slices.Concat(strategy.ClusterPermissions, strategy.Permissions)).To(HaveEach(HaveField("ServiceAccountName", pod.ServiceAccountName)))

		local, global := metav1.ObjectMeta{Namespace: namespace, Name: pod.ServiceAccountName}, metav1.ObjectMeta{Name: "from-csv"}
		subjects := []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: namespace, Name: pod.ServiceAccountName}}
		for _, object := range []client.Object{
			&corev1.ServiceAccount{ObjectMeta: local},
			&rbacv1.Role{ObjectMeta: local, Rules: strategy.Permissions[0].Rules},
			&rbacv1.RoleBinding{ObjectMeta: local, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: local.Name}},
			&rbacv1.ClusterRole{ObjectMeta: global, Rules: strategy.ClusterPermissions[0].Rules},
			&rbacv1.ClusterRoleBinding{ObjectMeta: global, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: global.Name}},
		} {
			create(object)
			DeferCleanup(sb.Client.Delete, ctx, object)
		}
		config, err := sb.ServiceAccountConfig(ctx, namespace, pod.ServiceAccountName)
		Expect(err).NotTo(HaveOccurred())

		// Only the ports differ from the bundle's: the sandbox picks free ones on loopback.
		args := pod.Containers[0].Args
		Expect(args).To(ContainElements("manager", "--metrics-bind-address=:8443", "--health-probe-bind-address=:8081"))
		args = slices.DeleteFunc(args[1:], func(arg string) bool { return strings.Contains(arg, "-bind-address=") })
		manager.Kill()
		installed, err := sb.StartManager(ctx, sandbox.ManagerOptions{
			Name: "from-csv", Config: config, Args: append(args, "--metrics-bind-address="+freeAddress()), Env: []string{"POD_NAMESPACE=" + namespace},
		})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(installed.Stop, ctx)

		create(sandbox.Nodes("a", "b", "c")...)
		run(sandbox.Deployment("lone").On("a").Obj(), sandbox.Deployment("web").On("a", "b").Obj(), sandbox.Budget("web").MaxUnavailable(1).Obj())
		runCLI(0, "drain", "a")
		Expect(pods(sandbox.OnNode("a"))).To(BeEmpty())
		runCLI(0, "release", "a")
		runCLI(0, "drain", "a", "--action=Delete", "--provider=NodeObject")

		Expect(sb.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "sluice-manager"}, &coordinationv1.Lease{})).To(Succeed())
		requests, err := sb.Requests(specStart)
		Expect(err).NotTo(HaveOccurred())
		requests = requests.By("system:serviceaccount:" + namespace + ":" + pod.ServiceAccountName)
		Expect(requests.To("pods/eviction")).NotTo(BeEmpty())
		Expect(requests).NotTo(ContainElement(HaveField("Code", BeEquivalentTo(403))))
		Expect(installed.Log()).NotTo(ContainSubstring("forbidden"))

		By("refusing to clean up while that manager leads")
		Expect(runCLI(1, "cleanup").Err).To(gbytes.Say("a manager is running in namespace operators"))
	})

	It("accepts every manifest in the README, the docs and the samples", func() {
		samples, err := render.Files(inProject("config/samples/*.yaml"))
		Expect(err).NotTo(HaveOccurred())
		Expect(samples).NotTo(BeEmpty())
		expectAccepted("config/samples", samples)
		pages, err := filepath.Glob(inProject("docs/*.md"))
		Expect(err).NotTo(HaveOccurred())
		top, err := filepath.Glob(inProject("*.md"))
		Expect(err).NotTo(HaveOccurred())
		found := 0
		for _, page := range slices.Concat(top, pages) {
			objects := manifestsIn(page)
			found += len(objects)
			expectAccepted(filepath.Base(page), objects)
		}
		Expect(found).NotTo(BeZero())
	})
})

// manifestsIn returns the whole objects in a page's YAML blocks and here-documents. A fragment only has to be YAML.
func manifestsIn(page string) []*unstructured.Unstructured {
	GinkgoHelper()
	text, err := os.ReadFile(page)
	Expect(err).NotTo(HaveOccurred())
	var objects []*unstructured.Unstructured
	for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```|<<'?EOF'?\n(.*?)EOF\n").FindAllStringSubmatch(string(text), -1) {
		block := []byte(match[1] + match[2])
		if !regexp.MustCompile(`(?m)^kind: `).Match(block) {
			Expect(yaml.YAMLToJSONStrict(block)).Error().NotTo(HaveOccurred(), "%s:\n%s", page, block)
			continue
		}
		found, err := render.Read(block)
		Expect(err).NotTo(HaveOccurred(), "%s:\n%s", page, block)
		objects = append(objects, found...)
	}
	return objects
}

// otherProjects are the API groups in the docs that the sandbox does not serve.
var otherProjects = []string{"argoproj.io", "kustomize.config.k8s.io", "kustomize.toolkit.fluxcd.io", "olm.operatorframework.io"}

func expectAccepted(where string, objects []*unstructured.Unstructured) {
	GinkgoHelper()
	for _, object := range objects {
		if slices.Contains(otherProjects, object.GroupVersionKind().Group) {
			continue
		}
		if namespace := object.GetNamespace(); namespace != "" {
			Expect(client.IgnoreAlreadyExists(sb.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))).To(Succeed())
		} else {
			object.SetNamespace(metav1.NamespaceDefault) // The server drops it from a cluster-scoped kind.
		}
		err := sb.Client.Create(ctx, object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
		Expect(client.IgnoreAlreadyExists(err)).To(Succeed(), "%s %s in %s", object.GetKind(), object.GetName(), where)
	}
}
