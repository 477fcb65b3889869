package cli

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

func importedSpec(stdin string, args ...string) (v1alpha1.ScaleDownPolicySpec, string) {
	GinkgoHelper()
	result := sluice(stdin, append([]string{"import"}, args...)...)
	Expect(result.Code).To(BeZero(), result.Err)
	var policy v1alpha1.ScaleDownPolicy
	Expect(yaml.UnmarshalStrict([]byte(result.Out), &policy)).To(Succeed())
	return policy.Spec, result.Err
}

const refinerMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: node-refiner-cm}, data: {%s}}"

func refinerWith(data string) string { return "---\n" + strings.Replace(refinerMap, "%s", data, 1) }

var _ = Describe("import", func() {
	It("carries over every key of node-refiner", func() {
		spec, notes := importedSpec("", "-f", "testdata/node-refiner.yaml", "-l", "pool=web")
		Expect(yaml.Marshal(spec)).To(MatchYAML(`{nodeSelector: {matchLabels: {pool: web}}, enabled: true, dryRun: true,
			minNodes: 5, minUntaintedNodes: 4, excessNodesThreshold: 1.5, unneededFor: 0s, maxNodesPerRound: 1,
			cooldown: {afterNodeAdded: 1h30m, afterScaleDown: 15m, afterFailure: 15m}, drain: {eviction: {maxGracePeriod: 8m}}}`))
		Expect(notes).To(ContainSubstring("one below"))
	})

	It("names a key that node-refiner does not read", func() {
		spec, notes := importedSpec(refinerWith(`minimum_node: "9"`), "-f", "-")
		Expect(spec.MinNodes).To(HaveValue(BeEquivalentTo(3)))
		Expect(notes).To(ContainSubstring(`"minimum_node" is not carried over`))
	})

	It("carries over Cluster Autoscaler's flags and defaults from its Deployment, and names the rest", func() {
		spec, notes := importedSpec("", "-f", "testdata/cluster-autoscaler.yaml", "-l", "pool=web")
		Expect(yaml.Marshal(spec)).To(MatchYAML(`{nodeSelector: {matchLabels: {pool: web}}, enabled: true, dryRun: true,
			excessNodesThreshold: 0, utilizationThreshold: 65%, unneededFor: 5m, unreadyFor: 20m, maxUnreadyNodes: 45%,
			maxNodesPerRound: 1, maxEmptyNodesPerRound: 10, cooldown: {afterNodeAdded: 10m, afterScaleDown: 0s, afterFailure: 3m},
			drain: {eviction: {localStorage: Evict, systemCritical: IfBudgeted, daemonSetPods: Evict,
			  priorityBands: [{priority: 0, gracePeriod: 1m}, {priority: 1000, gracePeriod: 5m}]}}}`))
		Expect(notes).To(And(ContainSubstring("--cloud-provider is not carried over"), ContainSubstring("--expander"), Not(ContainSubstring("--listen"))))
	})

	It("reads flags as Cluster Autoscaler does", func() {
		spec, notes := importedSpec("", "--", "--scale_down_unneeded_time", "1m", "--scale-down-unneeded-time=10m30s", "--skip-nodes-with-local-storage",
			"--drain-priority-config", "-10:0", "--scale-down-utilization-threshold=0.555")
		Expect(spec.UnneededFor).To(BeEquivalentTo("10m30s"))
		Expect(spec.Drain.Eviction.LocalStorage).To(Equal(v1alpha1.Block))
		Expect(spec.Drain.Eviction.PriorityBands).To(Equal([]v1alpha1.PriorityBand{{Priority: -10}}))
		Expect(notes).To(ContainSubstring("0.555 became 56%"))
	})

	DescribeTable("refuses flags", func(line, why string) {
		Expect(sluice("", strings.Split("import|--|"+line, "|")...)).To(failWith(exitError, why))
	},
		Entry(nil, "--drain-priority-config=0:60, 1000:300", `" 1000:300" is not priority:seconds`),
		Entry(nil, "--drain-priority-config=0:60,0:30", "two bands"),
		Entry(nil, "--drain-priority-config=0:60|--max-graceful-termination-sec=5", "exclude each other"),
		Entry(nil, "--drain-priority-config="+strings.Repeat("0:1,", 16)+"0:1", "16 bands at most"),
		Entry(nil, "--max-drain-parallelism=1001", "from 1 to 1000"),
		Entry(nil, "--scale-down-unneeded-time=100000h", "99999h at most"),
		Entry(nil, "--scale-down-utilization-threshold=50", "from 0 to 1"),
		Entry(nil, "--scale-down-unneeded-time=10", "with a unit"),
		Entry(nil, "--scale-down-unneeded-time=$(WAIT)", "$(WAIT)"),
		Entry(nil, "--scale-down-enabled|false", `"false" is not a flag`),
		Entry(nil, "--scale-down-unneeded-time 5m", "is not a flag"),
	)

	DescribeTable("refuses files", func(text, why string) { Expect(sluice(text, "import", "-f", "-")).To(failWith(exitError, why)) },
		Entry("with nothing to import", "", "neither a ConfigMap"),
		Entry("with two sources", refinerWith("")+"\n"+refinerWith(""), "pass one of them"),
		Entry("with a decimal comma", refinerWith(`excess_nodes_threshold: "1,5"`), `excess_nodes_threshold is "1,5"`),
		Entry("with a unit on minutes", refinerWith(`time_gap: 10m`), "whole number"),
		Entry("with a bare number", refinerWith(`time_gap: 10`), "quote the value"),
		Entry("with flags behind a shell", `{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "cluster-autoscaler", "command": ["sh", "-c", "run"]}]}}`, "through a shell"),
	)
})
