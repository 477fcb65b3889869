package cli

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

var _ = DescribeTable("drain makes its NodeDrain",
	func(line, name, spec string) {
		result := sluice("", strings.Fields("drain --dry-run=client "+line)...)
		var drain v1alpha1.NodeDrain
		Expect(yaml.UnmarshalStrict([]byte(result.Out), &drain)).To(Succeed())
		Expect(drain.Name).To(Equal(name), result.Err)
		Expect(yaml.Marshal(drain.Spec)).To(MatchYAML(spec))
	},
	Entry("with nothing that was not asked for", "ip-1.internal node/b ip-1.internal", "drain-ip-1-and-1-more", "{action: Drain, nodeNames: [ip-1.internal, b]}"),
	Entry("from kubectl's flags", "a --force --delete-emptydir-data --ignore-daemonsets --grace-period=90 --pod-selector=app!=db --chunk-size=500 --timeout=5m", "drain-a",
		`{action: Drain, nodeNames: [a], eviction: {barePods: Evict, localStorage: Evict, maxGracePeriod: 1m30s,
		  podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}}}`),
	Entry("with pods that go last", "a --evict-last=app=proxy", "drain-a", "{action: Drain, nodeNames: [a], eviction: {evictLast: {matchLabels: {app: proxy}}}}"),
	Entry("with a selector whose terms all hold", "-l pool=Old_1,pool=b,!gpu --action=cordon --max-concurrent=20%", "cordon-nodes",
		`{action: Cordon, maxConcurrent: 20%, nodeSelector: {matchLabels: {pool: Old_1},
		  matchExpressions: [{key: gpu, operator: DoesNotExist}, {key: pool, operator: In, values: [b]}]}}`),
)

func drainOf(name string, phase v1alpha1.NodePhase, nodes ...string) v1alpha1.NodeDrain {
	drain := v1alpha1.NodeDrain{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
	for _, node := range nodes {
		drain.Status.Nodes = append(drain.Status.Nodes, v1alpha1.NodeStatus{Name: node, UID: types.UID(node), Phase: phase})
	}
	return drain
}

// resolve finds what to release from the drains' own reports.
func resolve(args []string, drains []v1alpha1.NodeDrain) ([]*release, error) {
	return releasesFor(args, drains, nil)
}

var _ = Describe("release", func() {
	It("refuses a name that means two things, and takes either when told which", func() {
		drains := []v1alpha1.NodeDrain{drainOf("a", v1alpha1.NodePhaseDrained, "a", "b")}
		Expect(resolve([]string{"a"}, drains)).Error().To(MatchError(ContainSubstring("write nodedrain/a or node/a")))
		Expect(resolve([]string{"node/a"}, drains)).To(ConsistOf(&release{drain: &drains[0], nodes: []string{"a"}}))
		Expect(resolve([]string{"nd/a"}, drains)).To(ConsistOf(&release{drain: &drains[0], nodes: []string{"a", "b"}, whole: true}))
	})

	It("finds a node in its drain although an older drain lists another of that name", func() {
		drains := []v1alpha1.NodeDrain{drainOf("old", v1alpha1.NodePhaseFailed, "a"), drainOf("new", v1alpha1.NodePhaseDrained, "a", "b")}
		drains[0].Status.Nodes[0].UID = "earlier"
		Expect(resolve([]string{"a"}, drains)).To(ContainElement(&release{drain: &drains[1], nodes: []string{"a"}}))
	})

	It("refuses a node whose machine is being deleted", func() {
		Expect(resolve([]string{"a"}, []v1alpha1.NodeDrain{drainOf("d", v1alpha1.NodePhaseDeleting, "a")})).Error().To(MatchError(ContainSubstring("deleting its machine")))
	})
})

var _ = Describe("The display", func() {
	It("gives a pod's cause once, whatever its wording, and all the causes that a dry run finds", func() {
		node := v1alpha1.NodeStatus{Reason: v1alpha1.ReasonBarePod, Message: "held up", PodEvictionResults: []v1alpha1.PodEvictionResult{
			{Outcome: v1alpha1.OutcomeBlocked, Reason: v1alpha1.ReasonBarePod, Message: "no controller"},
		}}
		Expect(nodeNote(node, false)).To(BeEmpty())
		Expect(nodeNote(node, true)).To(Equal("held up"))
		node.Reason = v1alpha1.ReasonLocalVolume
		Expect(nodeNote(node, false)).To(Equal("held up"))
	})

	It("fits the window, puts trouble first, and erases just what it drew", func() {
		drain := drainOf("d", v1alpha1.NodePhasePending)
		for i := range 50 {
			drain.Status.Nodes = append(drain.Status.Nodes, v1alpha1.NodeStatus{Name: fmt.Sprint("node-", i), Phase: v1alpha1.NodePhasePending, Reason: v1alpha1.ReasonQueued})
		}
		drain.Status.Nodes[49] = v1alpha1.NodeStatus{Name: "broken", Phase: v1alpha1.NodePhaseFailed, Message: strings.Repeat("long \x1b[2J", 12)}
		var out strings.Builder
		s := &screen{out: &out, size: func() (int, int, error) { return 40, 12, nil }}
		s.show(&drain)
		first := out.String()
		rows := strings.Split(strings.TrimSuffix(first, "\n"), "\n")
		Expect(rows).To(And(HaveLen(11), HaveEach(MatchRegexp(`^[^\x1b]{1,40}$`)), ContainElement(HavePrefix("broken"))))
		Expect(rows[10]).To(HaveSuffix("more lines"))
		s.show(&drain)
		Expect(out.String()).To(Equal(first + "\x1b[11F\x1b[J" + first))
	})

	It("writes a plain line for each change, and none for a count that moves", func() {
		drain := drainOf("d", v1alpha1.NodePhaseEvicting, "a")
		var out strings.Builder
		j := displayOn(&out)
		for _, pod := range []v1alpha1.PodEvictionResult{
			{Outcome: v1alpha1.OutcomeWaiting, Reason: v1alpha1.ReasonDisruptionBudget, Message: "1 of 3 ready"},
			{Outcome: v1alpha1.OutcomeWaiting, Reason: v1alpha1.ReasonDisruptionBudget, Message: "2 of 3 ready"},
			{Outcome: v1alpha1.OutcomeWaiting, Reason: v1alpha1.ReasonTerminating},
			{Outcome: v1alpha1.OutcomeEvicted, Reason: v1alpha1.ReasonEvicted},
		} {
			pod.Namespace, pod.Name, pod.UID = "shop", "web", "web"
			drain.Status.Nodes[0].PodEvictionResults = []v1alpha1.PodEvictionResult{pod}
			j.show(&drain)
		}
		Expect(strings.Split(out.String(), "\n")).To(HaveExactElements("node/a Evicting",
			"node/a pod shop/web Waiting (DisruptionBudget): 1 of 3 ready", "node/a pod shop/web Evicted", ""))
	})
})
