package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	dumpYAML = string(must(os.ReadFile("testdata/cluster.yaml")))
	dumpJSON = string(must(yaml.YAMLToJSON([]byte(dumpYAML))))
)

func planOf(dump string, args ...string) outcome {
	return sluice(dump, append([]string{"plan", "-f", "-", "--min-nodes=1", "--excess-nodes=0"}, args...)...)
}

// eachItem writes the dump's objects one after the other.
func eachItem(write func(item *unstructured.Unstructured) string) string {
	list := &unstructured.UnstructuredList{}
	if err := list.UnmarshalJSON([]byte(dumpJSON)); err != nil {
		panic(err)
	}
	var text string
	for _, item := range list.Items {
		text += write(&item)
	}
	return text
}

// endless repeats a text for ever.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

var _ = Describe("plan -f", func() {
	It("shows what goes, what that frees, and why the rest stays", func() {
		result := planOf(dumpYAML)
		Expect(result.Err).To(BeEmpty())
		Expect(strings.Split(result.Out, "\n")).To(ContainElements(
			MatchRegexp(`^a +███░░░░░░░  30% +goes, with 1 pod to move$`),
			MatchRegexp(`^b +████░░░░░░  40% +███████░░░  70% +stays: BlockedByPod$`),
			HavePrefix("b: pod shop/debug: "),
			"1 of 2 nodes can go, by moving 1 pod. That frees 4 CPUs and 16 GiB.",
			"CPU requested     ████░░░░░░  35%  ->  ███████░░░  70%",
		))
		var parsed outlook
		Expect(json.Unmarshal([]byte(planOf(dumpYAML, "-o", "json").Out), &parsed)).To(Succeed())
		Expect(parsed.Nodes).To(HaveExactElements(HaveField("Moves", []move{{"shop/web-0", "b"}}), HaveField("Blockers", ConsistOf(HaveField("Pod", "shop/debug")))))
	})

	DescribeTable("gives the same plan", func(dump string) { Expect(planOf(dump)).To(Equal(planOf(dumpYAML))) },
		Entry("from JSON", dumpJSON),
		Entry("from PowerShell", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(dumpYAML, "\n", "\r\n")))),
		Entry("from indented items", regexp.MustCompile(`(?m)^(- |   *[^r]|  +re[pq]|  +resources)`).ReplaceAllString(dumpYAML, "  $1")),
		Entry("from comments between items", strings.ReplaceAll(dumpYAML, "\n- ", "\n\n# next\n- ")),
		Entry("from a list in flow style", "---\n"+dumpJSON),
		Entry("from one document for each object", eachItem(func(o *unstructured.Unstructured) string { return "---\n" + string(must(yaml.Marshal(o))) })),
		Entry("from the API server's own lists", eachItem(func(o *unstructured.Unstructured) string {
			head := fmt.Sprintf(`{"kind": "%sList", "apiVersion": %q, "items": [`, o.GetKind(), o.GetAPIVersion())
			delete(o.Object, "kind")
			delete(o.Object, "apiVersion")
			return head + string(must(json.Marshal(o.Object))) + "]}\n"
		})),
		Entry("from dumps that overlap, among other kinds", dumpYAML+"---\n"+dumpYAML+"---\n{apiVersion: serving.knative.dev/v1, kind: Service}"),
	)

	DescribeTable("refuses a dump", func(dump, why string) { Expect(planOf(dump)).To(failWith(exitError, why)) },
		Entry("that is empty", "", "has no Node"),
		Entry("that is a table", "NAME STATUS\na Ready\n", "not a Kubernetes object"),
		Entry("of YAML cut short between items", dumpYAML[:strings.Index(dumpYAML, "- apiVersion: policy")], "cut short"),
		Entry("of JSON cut short", dumpJSON[:len(dumpJSON)/2], "cut short"),
		Entry("appended to another without ---", dumpYAML+dumpYAML, "a second list"),
		Entry("with a bad quantity, naming where", strings.Replace(dumpYAML, "cpu: 400m", "cpu: 0,4", 1), "line 100: Pod shop/debug"),
		Entry("with a budget of another version", strings.Replace(dumpYAML, "policy/v1", "policy/v1beta1", 1), "only policy/v1"),
		Entry("with a misspelt kind", strings.Replace(dumpYAML, "kind: Pod\n", "kind: pod\n", 1), `v1 has no kind "pod"`),
		Entry("with a tab", strings.Replace(dumpYAML, "  kind: Node", "\tkind: Node", 1), "line 4 is indented with a tab"),
		Entry("of manifests", strings.Replace(dumpYAML, "uid: node-a", "", 1), "does not come from a cluster"),
	)

	It("marks a node that is not ready", func() {
		Expect(planOf(strings.Replace(dumpYAML, `status: "True"`, `status: "False"`, 1)).Out).To(ContainSubstring("a (not ready)"))
		Expect(planOf(strings.Replace(dumpYAML, "type: Ready", "type: READY", 1)).Err).To(ContainSubstring("no Ready condition for node a"))
	})

	It("warns of the kinds that a dump seems to lack", func() {
		Expect(planOf(strings.NewReplacer("policy/v1", "other/v1", "\n- apiVersion: apps/v1", "\n- apiVersion: other/v1").Replace(dumpYAML)).Err).To(
			ContainSubstring("no PodDisruptionBudget, no StatefulSet"))
	})

	It("stops reading at a limit", func() {
		visit := func(manifest) error { return nil }
		for head, rest := range map[string]string{`{"items": ["`: "x", "items:\n- a:\n": "  - x\n", "": "x"} {
			tail := &endless{text: rest}
			Expect(readManifests(io.MultiReader(strings.NewReader(head), tail), visit)).To(MatchError(errObjectTooLarge))
			Expect(tail.read).To(BeNumerically("<", 2*maxObjectBytes))
		}

		huge := filepath.Join(GinkgoT().TempDir(), "huge")
		Expect(os.WriteFile(huge, nil, 0o600)).To(Succeed())
		Expect(os.Truncate(huge, maxFileBytes+1)).To(Succeed())
		Expect(sluice("", "plan", "-f", huge)).To(failWith(exitError, "larger than 4 GiB"))

		var nodes strings.Builder
		for i := range maxNodes + 1 {
			fmt.Fprintf(&nodes, `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "%d", "uid": "%[1]d"}}`, i)
		}
		Expect(planOf(nodes.String())).To(failWith(exitError, "limits are 10000 nodes"))
	})

	DescribeTable("counts up to its limits, and no further", func(kind string, limit int) {
		snap := &snapshot{view: cluster.Of(), count: map[string]int{kind: limit - 1}, total: limit - 1}
		Expect(snap.add(kind, &corev1.Service{})).To(Succeed())
		Expect(snap.add(kind, &corev1.Service{})).To(MatchError(ContainSubstring(fmt.Sprint(" ", limit, " "))))
	}, Entry(nil, "Pod", maxPods), Entry(nil, "Service", maxObjects))

	It("follows a policy from a file, and refuses one with a misspelt field", func() {
		plan := func(spec string) outcome {
			return sluice("kind: ScaleDownPolicy\nspec: "+spec, "plan", "-f", "testdata/cluster.yaml", "--policy-file", "-")
		}
		Expect(plan("{minNodes: 1, minUntaintedNodes: 1, excessNodesThreshold: 0, utilizationThreshold: 25%}").Out).To(MatchRegexp(`a .* stays: NotUnderutilized`))
		Expect(plan("{minNode: 1}")).To(failWith(exitError, `unknown field "minNode"`))
		Expect(plan("{nodeSelector: {matchLabels: {pool: typo}}}")).To(failWith(exitError, "matches none"))
	})

	It("keeps a dump's text from acting on a terminal", func() {
		dump := strings.Replace(dumpYAML, "name: debug", `name: "de\e[2Jbug\nforged"`, 1)
		for _, result := range []outcome{planOf(dump), sluice(dump, "why", "b", "-f", "-")} {
			Expect(result.Out).To(And(ContainSubstring("de [2Jbug forged"), Not(ContainSubstring("\x1b"))))
		}
	})
})
