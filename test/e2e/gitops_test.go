package e2e

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/hack/render"
	"github.com/sluice-operator/sluice/test/sandbox"
)

// gitopsVerdict is what Argo CD and Flux make of one state of an object.
type gitopsVerdict struct {
	Argo string
	Flux kstatus.Status
}

var (
	waveWaits  = gitopsVerdict{"Progressing", kstatus.InProgressStatus}
	wavePasses = gitopsVerdict{"Healthy", kstatus.CurrentStatus}
	waveFails  = gitopsVerdict{"Degraded", kstatus.FailedStatus}
)

// argoHealth runs the shipped script as Argo CD does: with no string or math library, and for a bounded time.
func argoHealth(object *unstructured.Unstructured) (status, message string) {
	GinkgoHelper()
	patch, err := render.Files(inProject("config/argocd/health.yaml"))
	Expect(err).NotTo(HaveOccurred())
	script, _, _ := unstructured.NestedString(patch[0].Object, "data", "resource.customizations.health.sluice.dev_"+object.GetKind())
	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer vm.Close()
	for _, open := range []lua.LGFunction{lua.OpenPackage, lua.OpenBase, lua.OpenTable} {
		Expect(vm.CallByParam(lua.P{Fn: vm.NewFunction(open), Protect: true})).To(Succeed())
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	vm.SetContext(limited)
	vm.SetGlobal("obj", luaValue(vm, object.Object))
	Expect(vm.DoString(script)).To(Succeed())
	health := vm.CheckTable(-1)
	return health.RawGetString("status").String(), lua.LVAsString(health.RawGetString("message"))
}

func luaValue(vm *lua.LState, value any) lua.LValue {
	table := vm.NewTable()
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			table.RawSetString(key, luaValue(vm, item))
		}
	case []any:
		for _, item := range v {
			table.Append(luaValue(vm, item))
		}
	case string:
		return lua.LString(v)
	case bool:
		return lua.LBool(v)
	case int64:
		return lua.LNumber(v)
	case float64:
		return lua.LNumber(v)
	default:
		return lua.LNil
	}
	return table
}

// gitopsHistory returns a function that gives the verdicts on every state that objects of a kind have had since,
// without repeats.
func gitopsHistory(kind string) func() []gitopsVerdict {
	GinkgoHelper()
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
	Expect(sb.Client.List(ctx, list)).To(Succeed())
	events, err := sb.Client.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(events.Stop)
	var verdicts []gitopsVerdict
	return func() []gitopsVerdict {
		GinkgoHelper()
		for {
			select {
			case event := <-events.ResultChan():
				object := event.Object.(*unstructured.Unstructured)
				argo, message := argoHealth(object)
				if kind != "MachineRecord" {
					Expect(message).NotTo(BeEmpty())
				}
				flux, err := kstatus.Compute(object)
				Expect(err).NotTo(HaveOccurred())
				verdicts = slices.Compact(append(verdicts, gitopsVerdict{argo, flux.Status}))
			case <-time.After(20 * time.Millisecond):
				return verdicts
			}
		}
	}
}

// inGit writes a manifest to a file, as it would be in a repository.
func inGit(manifest string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "manifest.yaml")
	Expect(os.WriteFile(path, []byte("apiVersion: sluice.dev/v1alpha1\nmetadata: {name: from-git}\n"+manifest), 0o600)).To(Succeed())
	return path
}

var _ = Describe("GitOps", func() {
	BeforeEach(func() {
		create(sandbox.Node("a").Label("pool", "old").Obj(), sandbox.Node("b").Obj())
	})

	It("holds the next wave until the node is empty, and sees no drift and no second drain afterwards", func() {
		budget := sandbox.Budget("web").MaxUnavailable(0).Obj()
		run(sandbox.Deployment("web").On("a", "b").Obj(), budget)
		history := gitopsHistory("NodeDrain")
		file := inGit("kind: NodeDrain\nspec: {nodeNames: [a], nodeTimeout: 90m, paused: false, eviction: {maxGracePeriod: 5m}}")
		kubectlOutput("apply", "--server-side", "-f", file)
		Eventually(kubectlOutput).WithArguments("get", "nd", "from-git", "-o", "yaml").Should(ContainSubstring("default/web"))
		Expect(history()).To(HaveExactElements(waveWaits))

		Expect(sb.Client.Delete(ctx, budget)).To(Succeed())
		Eventually(history).Should(HaveExactElements(waveWaits, wavePasses))
		Expect(pods(sandbox.OnNode("a"))).To(BeEmpty())

		mark := sb.Mark()
		Expect(kubectlOutput("get", "nd", "from-git", "-o", "jsonpath={.spec}")).To(MatchJSON(
			`{"action": "Drain", "nodeNames": ["a"], "nodeTimeout": "90m", "paused": false, "eviction": {"maxGracePeriod": "5m"}}`))
		kubectlOutput("apply", "--server-side", "-f", file)
		Consistently(history).Should(HaveExactElements(waveWaits, wavePasses))
		Expect(kubectlOutput("get", "nd", "from-git", "-o", "jsonpath={.metadata.generation}")).To(Equal("1"))
		requests, err := sb.Requests(mark)
		Expect(err).NotTo(HaveOccurred())
		Expect(requests.By(sandbox.ManagerUser).To("pods/eviction")).To(BeEmpty())
		Expect(requests.By(sandbox.ManagerUser).To("nodes").Writes()).To(BeEmpty())
	})

	It("passes a dry run, and waits again from the moment it becomes real", func() {
		run(sandbox.Deployment("web").On("a").Obj())
		history := gitopsHistory("NodeDrain")
		kubectlOutput("apply", "-f", inGit("kind: NodeDrain\nspec: {nodeNames: [a], dryRun: true}"))
		Eventually(history).Should(HaveExactElements(waveWaits, wavePasses))
		kubectlOutput("apply", "-f", inGit("kind: NodeDrain\nspec: {nodeNames: [a], paused: true}"))
		suspended := gitopsVerdict{"Suspended", kstatus.InProgressStatus}
		Eventually(history).Should(HaveExactElements(waveWaits, wavePasses, waveWaits, suspended))
	})

	DescribeTable("fails the sync", func(spec string) {
		run(sandbox.Deployment("web").On("a", "b").Obj(), sandbox.Budget("web").MaxUnavailable(0).Obj(), sandbox.Pod("bare").On("b").Obj())
		history := gitopsHistory("NodeDrain")
		kubectlOutput("apply", "-f", inGit("kind: NodeDrain\nspec: "+spec))
		Eventually(history).Should(HaveExactElements(waveWaits, waveFails))
	},
		Entry("when a node times out", "{nodeNames: [a], nodeTimeout: 1s}"),
		Entry("when a rule blocks a pod", "{nodeNames: [b]}"),
		Entry("when no node matches", "{nodeNames: [typo]}"),
	)

	It("never takes replacement nodes when a Delete is created again", func() {
		cutoff := time.Now().Add(time.Second).Truncate(time.Second)
		file := inGit("kind: NodeDrain\nspec: {action: Delete, nodeSelector: {matchLabels: {pool: old}}, deletion: {provider: {type: NodeObject}}, createdBefore: '" +
			string(v1alpha1.TimestampOf(cutoff)) + "'}")
		history := gitopsHistory("NodeDrain")
		kubectlOutput("apply", "-f", file)
		Eventually(history).Should(HaveExactElements(waveWaits, wavePasses))
		Expect(kubectlOutput("get", "nodes", "-o", "name")).To(Equal("node/b\n"))

		Eventually(time.Now).Should(BeTemporally(">", cutoff))
		replacement := sandbox.Node("a").Label("pool", "old").Obj()
		create(replacement)
		kubectlOutput("delete", "-f", file)
		kubectlOutput("apply", "-f", file)
		Eventually(kubectlOutput).WithArguments("get", "nd", "from-git", "-o", "jsonpath={.status.observedGeneration}").Should(Equal("1"))
		Consistently(func() (*corev1.Node, error) {
			return sb.Clientset.CoreV1().Nodes().Get(ctx, "a", metav1.GetOptions{})
		}).Should(HaveField("ResourceVersion", replacement.ResourceVersion))
	})

	DescribeTable("reads a policy as healthy once the manager has seen it", func(kind, spec string) {
		history := gitopsHistory(kind)
		kubectlOutput("apply", "-f", inGit("kind: "+kind+"\nspec: {nodeSelector: {matchLabels: {pool: old}}, "+spec+"}"))
		Eventually(history).Should(HaveExactElements(waveWaits, wavePasses))
	},
		Entry(nil, "ScaleDownPolicy", "dryRun: true"),
		Entry(nil, "RemedyPolicy", "provider: {type: NodeObject}"),
	)

	It("shows a MachineRecord as degraded while its node is down", func() {
		history := gitopsHistory("MachineRecord")
		kubectlOutput("apply", "-f", inGit("kind: RemedyPolicy\nspec: {nodeSelector: {matchLabels: {pool: old}}, provider: {type: NodeObject}}"))
		Eventually(history).Should(HaveExactElements(waveWaits, wavePasses))
		Expect(sb.Kubelets.KillNode(ctx, "a")).To(Succeed())
		Eventually(history).Should(ContainElement(HaveField("Argo", "Degraded")))
	})
})
